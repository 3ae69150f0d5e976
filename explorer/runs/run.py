"""`explorer.run`: everything from a file's name to a result."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from explorer.engine import OnProgress, ensure_built, run_to_end
from explorer.engine.sharing import host_cores
from explorer.engine.totals import Finished
from explorer.errors import Diagnostic, InputError, KernelFaultError, did_you_mean, located
from explorer.escaping import printable
from explorer.estimating import Estimate, estimate
from explorer.experiment.buffers import UNINITIALIZED
from explorer.experiment.edits import set_up
from explorer.experiment.expressions import evaluate_integer
from explorer.experiment.files import Openable
from explorer.experiment.prepare import GpuChoice, Prepared, kernels_of, prepare
from explorer.runs.result import Result, WrongResultError
from explorer.sanitizing import Verdict

MODES = ("timed", "functional", "estimate")


def run(
    target: Openable,
    /,
    gpu: GpuChoice = None,
    *,
    kernel: str | None = None,
    global_size: Sequence[int] | int | None = None,
    local_size: Sequence[int] | int | None = None,
    args: Sequence[Any] | Mapping[str, Any] | None = None,
    options: Sequence[str] | str | None = None,
    overrides: Mapping[str, object] | None = None,
    dynamic_lds: int | None = None,
    symbols: Mapping[str, Any] | None = None,
    parameters: Mapping[str, Any] | None = None,
    mode: str = "timed",
    max_cycles: int | None = None,
    check_lds: bool = True,
    on_progress: OnProgress | None = None,
    global_offset: Sequence[int] | int | None = None,
    sanitize: bool = False,
) -> Result:
    """Run a kernel file, an `explorer.Source`, an experiment file or a bundled example on a simulated GPU.

    `global_size` counts work-items in every language. `args` is a list, or a dict by name: arrays for
    pointers, vectors and structs, numbers, and `explorer.Local(nbytes)` for a local pointer. The arrays
    are not changed: read `result.outputs`. A bare kernel with no sizes and no arguments gets a guessed
    launch. `sanitize` checks every access to memory, and gives what it finds as hazards in `result.findings`.
    Every error that the caller can cause is an `explorer.ExplorerError`.
    """
    check_mode(mode, sanitize)
    experiment = set_up(
        target,
        gpu,
        kernel=kernel,
        global_size=global_size,
        local_size=local_size,
        global_offset=global_offset,
        args=args,
        options=options,
        overrides=overrides,
        dynamic_lds=dynamic_lds,
        symbols=symbols,
        parameters=parameters,
    )
    prepared = prepare(experiment, gpu)
    result = simulate(
        prepared,
        mode=mode,
        max_cycles=max_cycles,
        check_lds=check_lds,
        on_progress=on_progress,
        sanitize=sanitize,
    )
    issue_warnings(result)
    if not all(check.passed for check in result.checks):
        raise WrongResultError(result)
    return result


def simulate(
    prepared: Prepared,
    *,
    mode: str = "timed",
    max_cycles: int | None = None,
    check_lds: bool = True,
    on_progress: OnProgress | None = None,
    sanitize: bool = False,
) -> Result:
    check_mode(mode, sanitize)
    ensure_built(on_progress)
    verdict = sanitized(prepared, max_cycles, on_progress) if sanitize else None
    perform = (
        estimate if mode == "estimate" else partial(run_to_end, timed=mode == "timed", cores=host_cores())
    )
    try:
        simulation = perform(
            prepared.workload,
            max_cycles=cycle_budget(max_cycles),
            check_lds=check_lds,
            on_progress=on_progress,
        )
    except KernelFaultError as error:
        fault = verdict.explaining(error) if verdict else error
        guessed = sorted({key for launch in prepared.experiment.dispatches for key in launch.guessed})
        if not guessed:
            raise fault from None
        names = ", ".join(dict.fromkeys(key.partition(".")[2] or key for key in guessed))
        note = Diagnostic(f"These were guessed, and may be the cause: {names}.", severity="note")
        raise KernelFaultError(*fault.diagnostics, note) from fault
    return checked_result(prepared, simulation, verdict)


def checked_result(prepared: Prepared, simulation: Finished | Estimate, verdict: Verdict | None) -> Result:
    if verdict is None or isinstance(simulation, Estimate):
        return Result(prepared, simulation)
    return Result(
        replace(prepared, warnings=(*prepared.warnings, *verdict.notes)), verdict.added_to(simulation)
    )


def sanitized(prepared: Prepared, max_cycles: int | None, on_progress: OnProgress | None) -> Verdict:
    experiment, workload = prepared.experiment, prepared.workload
    kernels = kernels_of(experiment, workload.gpu, prepared.parameters)
    written = {
        name: np.zeros(workload.buffers[name].nbytes, np.uint8)
        for name, buffer in experiment.buffers.items()
        if buffer.fill in UNINITIALIZED
    }
    return kernels.sanitizer.check(workload, written, cycle_budget(max_cycles), on_progress)


def issue_warnings(result: Result) -> None:
    """As Python warnings at the caller's caller, all but the compiler's."""
    from_compiler = {
        each for dispatch in result.prepared.workload.dispatches for each in dispatch.program.listing.warnings
    }
    for warning in result.warnings:
        if warning not in from_compiler:
            warnings.warn(
                printable(f"{warning.place}: {warning.message}" if warning.place else warning.message),
                stacklevel=3,
            )


def cycle_budget(max_cycles: int | None) -> int | None:
    with located("max_cycles"):
        return None if max_cycles is None else evaluate_integer(max_cycles, {}, least=1)


def check_mode(mode: str, sanitize: bool = False) -> None:
    if sanitize and mode == "estimate":
        raise InputError("The sanitiser checks a whole launch, so it goes with a timed or a functional run.")
    if mode not in MODES:
        raise InputError(
            f"The mode is timed, functional or estimate, not {mode!r}.{did_you_mean(str(mode), MODES)}"
        )
