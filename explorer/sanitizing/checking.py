"""Runs the check: from the source if it can, and otherwise from the listing's own instructions."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from explorer.compiler import Source, compile_source
from explorer.compiler.checked.sites import Checks, read_checks
from explorer.compiler.listing import Signature
from explorer.engine import OnProgress, Simulation
from explorer.engine.faults import BUDGET_USED_UP, LDS_CHECK
from explorer.engine.setup.shadows import Shadows
from explorer.engine.setup.storage import Table, address
from explorer.engine.simulation import Loaded, new_device
from explorer.engine.totals import Finished
from explorer.engine.workload import Dispatch, Workload
from explorer.errors import Diagnostic, InputError, KernelFaultError, LocatedError
from explorer.hardware import Gpu, load_gpu
from explorer.hardware.processors import Target
from explorer.isa import Program, read_program
from explorer.sanitizing.plans import Plan, instruction_plan, source_plan
from explorer.sanitizing.reports import BUFFER_OVERRUN, OVERRUN, hazards

# A checked listing needs flat addresses. This GPU has them, and waves of 64 like the chips that lack them.
_STAND_IN = "mi100"
_BUDGET_FACTOR = 50  # a checked listing has more instructions, and a functional run counts them as cycles


@dataclass(frozen=True)
class Verdict:
    hazards: Sequence[Diagnostic] = ()
    notes: Sequence[Diagnostic] = ()  # on what could not be checked
    written: Mapping[str, Table] = field(default_factory=dict)  # as `Sanitizer.check` takes it, after the run
    is_whole: bool = True  # the check ran to the end

    def added_to(self, finished: Finished) -> Finished:
        """The sanitiser's hazards replace the LDS check's, which they include."""
        kept = [each for each in finished.warnings if each.kind != LDS_CHECK or not self.is_whole]
        return replace(finished, warnings=[*self.hazards, *kept])

    def explaining(self, fault: KernelFaultError) -> KernelFaultError:
        """A fault often comes of an earlier hazard."""
        return KernelFaultError(
            *fault.diagnostics, *(each for each in self.hazards if each.kind != BUFFER_OVERRUN)
        )


class Sanitizer:
    """For the kernels of one source. It keeps their checked programs from one launch to the next."""

    def __init__(self, source: Source, gpu: Gpu, options: Sequence[str]) -> None:
        self._source, self._options = source, options
        self._gpu = gpu if Target(gpu.chip.processor).has_flat_addresses else load_gpu(_STAND_IN)
        self._programs: dict[tuple[str, int, bool], tuple[Program, Checks] | LocatedError] = {}

    def check(
        self,
        workload: Workload,
        written: Mapping[str, Table],
        max_cycles: int | None,
        on_progress: OnProgress | None,
        copy_device: Callable[[Gpu], Loaded] | None = None,
    ) -> Verdict:
        """Call it before the workload runs. `written` has a flag for each byte of the unwritten buffers.

        `copy_device` gives a functional copy of the device that the workload is for, if that one lasts.
        """

        def run(gpu: Gpu, plans: Sequence[Plan]) -> tuple[Verdict, Diagnostic | None]:
            checked = replace(workload, gpu=gpu, dispatches=tuple(plan.dispatch for plan in plans))
            try:
                on = copy_device(gpu) if copy_device else new_device(checked, timed=False, check_lds=False)
                return _run(checked, on, plans, written, max_cycles, on_progress)
            except MemoryError:
                raise InputError("This computer has too little memory to sanitise these buffers.") from None

        if workload.has_draws:
            return Verdict(notes=[_note("does not check a run that draws")], is_whole=False)
        notes = []
        if not workload.dispatches[0].program.listing.from_assembly:
            try:
                verdict, fault = run(self._gpu, [self._plan(each, written) for each in workload.dispatches])
            except (LocatedError, InputError) as error:
                cause = str(error).splitlines()[0]
            else:
                is_explained = any(each.kind in (OVERRUN, BUFFER_OVERRUN) for each in verdict.hazards)
                if fault is None or fault.kind == BUDGET_USED_UP or is_explained:
                    return verdict
                cause = fault.message
            notes = [
                _note(f"checked only the instructions, as for assembly. Its own listing failed: {cause}")
            ]
        verdict, _ = run(workload.gpu, [instruction_plan(each) for each in workload.dispatches])
        return replace(verdict, notes=[*notes, *verdict.notes])

    def _plan(self, dispatch: Dispatch, written: Mapping[str, Table]) -> Plan:
        own = dispatch.program.signature
        key = (own.symbol, dispatch.group_size, bool(dispatch.global_offset))
        if key not in self._programs:
            try:
                self._programs[key] = self._build(own, *key[1:])
            except LocatedError as error:
                self._programs[key] = error
        built = self._programs[key]
        if isinstance(built, LocatedError):
            raise built.with_traceback(None)
        for given, taken in zip(own.arguments, built[0].signature.arguments, strict=True):
            if given.element_size != taken.element_size:
                raise InputError(f"the type of '{given.name}' has another size with 64-bit addresses")
        return source_plan(dispatch, *built, written, self._gpu.lds.max_per_group)

    def _build(self, kernel: Signature, group_size: int, has_offset: bool) -> tuple[Program, Checks]:
        build = partial(compile_source, self._source, self._gpu.chip.processor, self._options, group_size)
        listing, name = build(global_offset=has_offset, checked=True), kernel.symbol
        # A template is in the listing only when it is asked for.
        if all(each.symbol != name for each in listing.kernels):
            listing, name = build(kernel.name, has_offset, checked=True), kernel.name
        return read_program(listing, name), read_checks(listing.text)


def _run(
    workload: Workload,
    loaded: Loaded,
    plans: Sequence[Plan],
    written: Mapping[str, Table],
    max_cycles: int | None,
    on_progress: OnProgress | None,
) -> tuple[Verdict, Diagnostic | None]:
    """Also gives the fault that stopped it."""
    device, buffers, _ = loaded
    simulation = Simulation(workload, on=loaded, max_cycles=max_cycles and _BUDGET_FACTOR * max_cycles)
    flags = {name: np.array(each) for name, each in written.items()}
    shadows = Shadows(
        simulation.batch,
        [plan.watch for plan in plans],
        {buffers[name]: each for name, each in flags.items()},
    )
    device.system["sanitizer"] = address(shadows.record)
    try:
        simulation.run(
            on_progress and (lambda share, _: on_progress(share, "Checking every access to memory"))
        )
    except KernelFaultError as error:
        fault = error.diagnostics[0]
        note = replace(
            _note(f"stopped early, so it may have missed hazards: {fault.message}"),
            file=fault.file,
            line=fault.line,
        )
        return Verdict(hazards(simulation.batch, shadows, plans), [note], is_whole=False), fault
    return Verdict(hazards(simulation.batch, shadows, plans), written=flags), None


def _note(text: str) -> Diagnostic:
    return Diagnostic(f"the sanitiser {text}", severity="warning")
