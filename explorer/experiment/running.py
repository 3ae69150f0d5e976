"""`explorer.run`: everything from a file's name to a result."""

import shlex
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from explorer.errors import Diagnostic, InputError, KernelFaultError, did_you_mean, located
from explorer.escaping import printable
from explorer.estimating import estimate
from explorer.experiment.arguments import arguments_by_name
from explorer.experiment.expressions import evaluate_integer, resolve_parameters
from explorer.experiment.filling import fill_launch
from explorer.experiment.messages import describe, require_known
from explorer.experiment.model import Buffer, Experiment, Launch
from explorer.experiment.opening import Target, open_experiment
from explorer.experiment.preparation import GpuChoice, Prepared, first_signature, prepare
from explorer.experiment.result import Result, WrongResultError
from explorer.experiment.simulating import OnProgress, ensure_engine, run_to_end
from explorer.textfiles import dotted

MODES = ("timed", "functional", "estimate")


def run(
    target: Target,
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
) -> Result:
    """Run a kernel file, an `explorer.Source`, an experiment file or a bundled example on a simulated GPU.

    `global_size` counts work-items in every language. `args` is a list, or a dict by name: arrays for
    pointers, vectors and structs, numbers, and `explorer.Local(nbytes)` for a local pointer. The arrays
    are not changed: read `result.outputs`. A bare kernel with no sizes and no arguments gets a guessed
    launch. Every error that the caller can cause is an `explorer.ExplorerError`.
    """
    check_mode(mode)
    experiment = set_up(
        target,
        gpu,
        kernel=kernel,
        global_size=global_size,
        local_size=local_size,
        args=args,
        options=options,
        overrides=overrides,
        dynamic_lds=dynamic_lds,
        symbols=symbols,
        parameters=parameters,
    )
    prepared = prepare(experiment, gpu)
    result = simulate(
        prepared, mode=mode, max_cycles=max_cycles, check_lds=check_lds, on_progress=on_progress
    )
    from_compiler = {
        each for dispatch in prepared.workload.dispatches for each in dispatch.program.listing.warnings
    }
    for warning in result.warnings:
        if warning not in from_compiler:
            warnings.warn(printable(warning).replace("warning: ", "", 1), stacklevel=2)
    if not all(check.passed for check in result.checks):
        raise WrongResultError(result)
    return result


def set_up(
    target: Target,
    gpu: GpuChoice,
    *,
    kernel: str | None = None,
    options: Sequence[str] | str | None = None,
    overrides: Mapping[str, object] | None = None,
    symbols: Mapping[str, Any] | None = None,
    parameters: Mapping[str, Any] | None = None,
    **launch: Any,
) -> Experiment:
    """The experiment that these arguments of `run` describe. `launch` holds the sizes and `args`."""
    require_known(launch, ("global_size", "local_size", "args", "dynamic_lds"), "argument")
    for name, table in (("overrides", overrides), ("symbols", symbols), ("parameters", parameters)):
        if not isinstance(table, Mapping | None):
            raise InputError(f"{name} must be a dict, not {describe(table)}.")
    if not isinstance(kernel, str | None):
        raise InputError(f"kernel must be a name, not {describe(kernel)}.")
    experiment = open_experiment(target)
    with located(experiment.origin):
        resolve_parameters(experiment.parameters, parameters or {})
    experiment = replace(
        experiment,
        parameters={**experiment.parameters, **(parameters or {})},
        overrides={**experiment.overrides, **dict(dotted(overrides or {}))},
        options=(*experiment.options, *option_list(options)),
        symbols={**experiment.symbols, **{name: _symbol(each) for name, each in (symbols or {}).items()}},
    )
    is_guessed = not experiment.dispatches and all(
        launch.get(key) is None for key in ("global_size", "local_size", "args")
    )
    experiment = change_launch(experiment, gpu, kernel=kernel, **launch)
    if is_guessed:
        experiment = fill_launch(experiment, first_signature(experiment, gpu))
        warnings.warn("No launch was given, so its sizes and arguments are guesses.", stacklevel=3)
    return experiment


def simulate(
    prepared: Prepared,
    *,
    mode: str = "timed",
    max_cycles: int | None = None,
    check_lds: bool = True,
    on_progress: OnProgress | None = None,
) -> Result:
    check_mode(mode)
    if max_cycles is not None:
        with located("max_cycles"):
            max_cycles = min(evaluate_integer(max_cycles, {}, least=1), 1 << 50)
    if mode == "estimate":
        ensure_engine(on_progress)
    perform = estimate if mode == "estimate" else partial(run_to_end, timed=mode == "timed")
    try:
        simulation = perform(
            prepared.workload, max_cycles=max_cycles, check_lds=check_lds, on_progress=on_progress
        )
    except KernelFaultError as fault:
        guessed = sorted({key for launch in prepared.experiment.dispatches for key in launch.guessed})
        if not guessed:
            raise
        names = ", ".join(dict.fromkeys(key.partition(".")[2] or key for key in guessed))
        note = Diagnostic(f"These were guessed, and may be the cause: {names}.", severity="note")
        raise KernelFaultError(*fault.diagnostics, note) from fault
    return Result(prepared, simulation)


def check_mode(mode: str) -> None:
    if mode not in MODES:
        raise InputError(
            f"The mode is timed, functional or estimate, not {mode!r}.{did_you_mean(str(mode), MODES)}"
        )


def change_launch(experiment: Experiment, gpu: GpuChoice, **changes: Any) -> Experiment:
    """The experiment with those of a `Launch`'s fields changed that are not None."""
    changes = {key: value for key, value in changes.items() if value is not None}
    if len(experiment.dispatches) > 1:
        if changes:
            raise InputError(
                f"{experiment.origin} has several dispatches, so {next(iter(changes))} is ambiguous."
            )
        return experiment
    launch = experiment.dispatches[0] if experiment.dispatches else Launch()
    changed = replace(experiment, dispatches=(replace(launch, **changes),))
    if isinstance(changes.get("args"), Mapping) and launch.args:
        kept = arguments_by_name(first_signature(changed, gpu), launch.args)
        changed = replace(changed, dispatches=(replace(changed.dispatches[0], args=kept | changes["args"]),))
    return (
        _with_arrays_as_buffers(changed, launch)
        if launch.args and isinstance(changes.get("args"), Mapping | list | tuple)
        else changed
    )


def _with_arrays_as_buffers(experiment: Experiment, before: Launch) -> Experiment:
    """An array given in place of one of the experiment's buffers becomes it, so `[expect]` still holds."""
    (launch,) = experiment.dispatches
    earlier, given = _keyed(before.args), _keyed(launch.args)
    if len(earlier) != len(given):
        return experiment
    buffers = dict(experiment.buffers)
    names: dict[int, str] = {}
    for position, (key, value) in enumerate(given.items()):
        name = earlier.get(key, list(earlier.values())[position])
        if isinstance(value, np.ndarray) and isinstance(name, str) and name in buffers:
            given[key] = names.setdefault(id(value), name)
            buffers[given[key]] = Buffer(values=value)
    args = given if isinstance(launch.args, Mapping) else list(given.values())
    return replace(experiment, buffers=buffers, dispatches=(replace(launch, args=args),))


def _keyed(args: Sequence[Any] | Mapping[str, Any]) -> dict[Any, Any]:
    return dict(args) if isinstance(args, Mapping) else dict(enumerate(args))


def option_list(options: Sequence[str] | str | None) -> Sequence[str]:
    if isinstance(options, str):
        try:
            return shlex.split(options)
        except ValueError as error:
            raise InputError(f"options: {error}.") from error
    if not isinstance(options, list | tuple | None) or not all(
        isinstance(each, str) for each in options or ()
    ):
        raise InputError(f'options must be a list of texts, such as ["-DTILE=16"], not {describe(options)}.')
    return options or ()


def _symbol(value: Any) -> Buffer:
    if isinstance(value, Buffer):
        return value
    if isinstance(value, bytes | bytearray):
        return Buffer(values=np.frombuffer(value, np.uint8))
    if isinstance(value, np.void):
        return Buffer(values=np.asarray(value))
    return Buffer(values=value if isinstance(value, np.ndarray | list | tuple) else [value])
