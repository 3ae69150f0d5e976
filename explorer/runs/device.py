"""`explorer.Device`: the runtime, given kernels as `explorer.run` takes them, and giving results."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Any, Self

from explorer.engine import OnProgress
from explorer.engine.workload import Workload
from explorer.errors import InputError, describe, located
from explorer.experiment import DEFAULT_GPU, Experiment
from explorer.experiment.edits import check_kinds, option_list, symbol_contents
from explorer.experiment.expressions import resolve_parameters
from explorer.experiment.files import Openable, open_experiment
from explorer.experiment.prepare import GpuChoice, kernels_of, with_symbols
from explorer.hardware import load_gpu
from explorer.runs.result import Result
from explorer.runs.run import check_mode, cycle_budget, issue_warnings
from explorer.runtime.buffers import DeviceBinder
from explorer.runtime.device import Runtime
from explorer.runtime.kernels import Kernels
from explorer.textfiles import dotted


@dataclass(frozen=True)
class Compiled:
    kernels: Kernels
    set_variables: set[str] = field(default_factory=set)  # by an earlier launch


class Device(Runtime):
    """A simulated GPU whose buffers, variables and warm caches last from one launch to the next."""

    def __init__(
        self,
        gpu: GpuChoice = None,
        *,
        mode: str = "timed",
        overrides: Mapping[str, object] | None = None,
        check_lds: bool = True,
        on_progress: OnProgress | None = None,
        sanitize: bool = False,
    ) -> None:
        check_mode(mode)
        if mode == "estimate":
            raise InputError("An estimate leaves buffers unfinished, so a device is timed or functional.")
        check_kinds(None, overrides=overrides)
        chip = load_gpu(DEFAULT_GPU if gpu is None else gpu, dict(dotted(overrides or {})))
        super().__init__(
            chip, timed=mode == "timed", check_lds=check_lds, on_progress=on_progress, sanitize=sanitize
        )

    def __repr__(self) -> str:
        return f"<Device: {self.gpu.name}>"

    @classmethod
    def hive(cls, gpu: GpuChoice, count: int, **settings: Any) -> list[Self]:
        """GPUs of one simulation. A kernel on any of them may use the buffers of all."""
        if not isinstance(count, Integral):
            raise InputError(f"A hive takes a number of GPUs, not {describe(count)}.")
        return cls(gpu, **settings).into_hive(int(count))

    def compile(self, target: Openable, /, options: Sequence[str] | str | None = None) -> Compiled:
        """A kernel file or an `explorer.Source`; or the source of an experiment or an example."""
        experiment = open_experiment(target)
        experiment = replace(experiment, options=(*experiment.options, *option_list(options)))
        with located(experiment.origin):
            kernels = kernels_of(experiment, self.gpu, resolve_parameters(experiment.parameters, {}))
        kernels.listing()  # so that an error in the source shows now
        return Compiled(kernels)

    def launch(
        self,
        program: Compiled,
        /,
        kernel: str | None = None,
        *,
        global_size: Sequence[int] | int | None = None,
        local_size: Sequence[int] | int | None = None,
        global_offset: Sequence[int] | int | None = None,
        args: Sequence[Any] | Mapping[str, Any] = (),
        dynamic_lds: int = 0,
        symbols: Mapping[str, Any] | None = None,
        max_cycles: int | None = None,
        record: bool = False,
        on_progress: OnProgress | None = None,
    ) -> Result:
        """Runs one kernel to its end. The arguments are those of `explorer.run`.

        A pointer also takes one of this device's buffers, or an address in one. `record` keeps `series`.
        """
        if not isinstance(program, Compiled):
            raise InputError(f"launch takes what Device.compile returns, not {describe(program)}.")
        if program.kernels.gpu is not self.gpu and program.kernels.gpu != self.gpu:
            raise InputError("This program was compiled on a different GPU. Compile it on this device too.")
        check_kinds(kernel, symbols=symbols)
        binder, kernels = DeviceBinder(self), program.kernels
        dispatch = kernels.dispatch(binder, kernel, global_size, local_size, global_offset, args, dynamic_lds)
        given = Experiment(
            kernels.source, symbols={name: symbol_contents(each) for name, each in (symbols or {}).items()}
        )
        workload = Workload(self.gpu, binder.arrays, (dispatch,), images=binder.images)
        prepared = with_symbols(given, {}, workload, binder, program.set_variables)
        budget = cycle_budget(max_cycles)
        finished, notes = self.submit(
            kernels, prepared.workload, binder, on_progress, max_cycles=budget, record=record
        )
        program.set_variables.update(prepared.variables)
        prepared = replace(prepared, workload=finished.workload, warnings=(*prepared.warnings, *notes))
        result = Result(prepared, finished, is_repeatable=False)
        issue_warnings(result)
        return result
