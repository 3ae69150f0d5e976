"""From an experiment and a GPU to what the engine runs."""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any

from numpy.typing import NDArray

from explorer.compiler import Source
from explorer.compiler.listing import Listing, Signature, Variable
from explorer.engine.setup.checks import check_gpu_number, check_hive
from explorer.engine.workload import MAX_DISPATCHES, Dispatch, Placement, Workload
from explorer.errors import Diagnostic, InputError, located
from explorer.experiment.draws import check_compressed, check_draws
from explorer.experiment.expressions import (
    Parameters,
    evaluate_integer,
    evaluate_number,
    evaluate_size,
    resolve_parameters,
    substitute,
    with_iteration,
)
from explorer.experiment.memory import Memory, make_symbols
from explorer.experiment.model import DEFAULT_GPU, Experiment, Launch
from explorer.experiment.scheduling import Schedule, add_shader
from explorer.hardware import Gpu, bundled_gpus, load_gpu
from explorer.runtime.arguments import Binder
from explorer.runtime.buffers import placement_named, surface_width
from explorer.runtime.elements import FLOAT
from explorer.runtime.kernels import Kernels

NO_LAUNCH = -1

GpuChoice = str | PathLike[str] | Gpu | None


@dataclass(frozen=True)
class Prepared:
    experiment: Experiment  # with the changed parameters
    parameters: Parameters
    workload: Workload
    given: Mapping[str, NDArray[Any]]  # the caller's own arrays, by buffer name
    variables: Mapping[str, Variable]
    symbols: Mapping[str, NDArray[Any]]  # first values, by the variable's name
    warnings: tuple[Diagnostic, ...]
    launches: tuple[int, ...] = (0,)  # for each of the workload's dispatches, which launch made it

    def first_dispatch(self, launch: int) -> Dispatch | None:
        """A launch may be repeated, or be repeated no times."""
        return self.workload.dispatches[self.launches.index(launch)] if launch in self.launches else None


def choose_gpu(experiment: Experiment, gpu: GpuChoice, overrides: Mapping[str, object] | None = None) -> Gpu:
    """The GPU with the experiment's overrides, and the caller's on top."""
    chosen = (experiment.gpu or gpu_of_assembly(experiment.source) or DEFAULT_GPU) if gpu is None else gpu
    with located(experiment.origin if gpu is None and experiment.gpu else ""):
        return load_gpu(chosen, {**experiment.overrides, **(overrides or {})})


def gpu_of_assembly(source: Source, current: Gpu | None = None) -> str | None:
    """The bundled GPU whose processor it names. None for another language, or if `current` will do."""
    named = re.findall(r"-(?:unknown)?-(\w+)", source.text) if source.language == "assembly" else []
    if not named or (current and current.chip.processor in named):
        return None
    return next((name for name in bundled_gpus() if load_gpu(name).chip.processor in named), None)


def compile_experiment(experiment: Experiment, gpu: GpuChoice = None, dispatch: int = 0) -> Listing:
    """The listing that a dispatch would run. It needs no launch, and a bad one does not stop it."""
    launch = experiment.dispatches[dispatch] if experiment.dispatches else Launch()
    with located(experiment.origin):
        parameters = resolve_parameters(experiment.parameters, {})
    chip = choose_gpu(experiment, gpu)
    local_size = None
    with suppress(InputError):
        local_size = evaluate_size("local_size", launch.local_size, with_iteration(parameters))
    return kernels_of(experiment, chip, parameters).listing(
        _kernel_name(launch, with_iteration(parameters)),
        local_size,
        launch.global_offset is not None,
        launch.stage,
    )


def variable_names(experiment: Experiment, gpu: GpuChoice) -> list[str]:
    """Those that a launch may set. A shader has none."""
    kernels = [index for index, each in enumerate(experiment.dispatches or [Launch()]) if not each.stage]
    return [
        each.name for index in kernels[:1] for each in compile_experiment(experiment, gpu, index).variables
    ]


def first_signature(experiment: Experiment, gpu: GpuChoice) -> Signature:
    """Of the kernel that the first dispatch names, or of the source's only one."""
    listing = compile_experiment(experiment, gpu)
    launch = experiment.dispatches[0] if experiment.dispatches else Launch()
    return listing.kernel(_kernel_name(launch, with_iteration(resolve_parameters(experiment.parameters, {}))))


def prepare(
    experiment: Experiment,
    gpu: GpuChoice = None,
    *,
    parameters: Mapping[str, Any] | None = None,
    overrides: Mapping[str, object] | None = None,
    listing: Listing | None = None,
) -> Prepared:
    """Compiles the source, unless an edited `listing` stands in for it, and makes the buffers."""
    chip, launches = choose_gpu(experiment, gpu, overrides), experiment.dispatches
    with located(experiment.origin):
        values = resolve_parameters(experiment.parameters, parameters or {})
        experiment = replace(experiment, parameters={**experiment.parameters, **(parameters or {})})
        if not launches:
            raise InputError("there is nothing to run: add a [[dispatch]].")
        titles = _titles(launches)
        memory, steps = Memory(experiment.buffers, values), _unroll(launches, titles, values)
        with located("hive"):
            check_hive(chip, hive := memory.integer(experiment.hive))
        with located("shown_gpu"):
            check_gpu_number(shown := memory.integer(experiment.shown_gpu), hive)
        schedule, made_by = Schedule(memory, hive), list[int]()
        kernels = kernels_of(experiment, chip, values, listing)
        for index, iteration in steps:
            launch, memory.parameters = launches[index], with_iteration(values, iteration)
            with located(_place(titles, index, iteration)):
                sizes = (launch.global_size, launch.local_size, launch.global_offset)
                name = _kernel_name(launch, memory.parameters if launch.stage else values)
                if launch.stage:
                    add_shader(schedule, kernels, name, launch, memory)
                else:
                    schedule.add(
                        kernels.dispatch(memory, name, *sizes, launch.args, launch.dynamic_lds), launch
                    )
            # A kernel of our own may come before a draw.
            made_by += [NO_LAUNCH] * (len(schedule.dispatches) - len(made_by) - 1) + [index]
        check_draws(schedule.dispatches, memory)
        placements: dict[str, Placement] = {}
        surfaces, homes, compressed = {}, {}, []
        for name, buffer in experiment.buffers.items():
            memory.buffer_for(name, name, FLOAT)  # in case no argument has
            with located(f"buffers.{name}"):
                if placement := placement_named(buffer.placement):
                    placements[name] = placement
                with located("gpu"):
                    if home := evaluate_integer(buffer.gpu, values, least=0):
                        check_gpu_number(home, hive)
                        homes[name] = home
                    if home and placement:
                        raise InputError(f"a buffer that is on one GPU has no placement '{placement}'.")
                with located("compressed"):
                    if evaluate_number(buffer.compressed, values):
                        check_compressed(name, chip, memory)
                        compressed.append(name)
                if buffer.surface or name in compressed:
                    surfaces[name] = surface_width(memory.arrays[name])
        addresses = {name: each.address for name, each in experiment.buffers.items() if each.address}
        workload = Workload(
            chip,
            memory.arrays,
            tuple(schedule.dispatches),
            placements=placements,
            surfaces=surfaces,
            addresses=addresses,
            images=memory.images,
            copies=tuple(schedule.copies),
            hive=hive,
            homes=homes,
            shown=shown,
            compressed=tuple(compressed),
        )
        prepared = with_symbols(experiment, values, workload, memory)
    return replace(prepared, launches=tuple(made_by))


def kernels_of(
    experiment: Experiment, gpu: Gpu, parameters: Parameters, edited: Listing | None = None
) -> Kernels:
    with located("options"):
        options = [substitute(option, parameters) for option in experiment.options]
    return Kernels(experiment.source, gpu, options, edited)


def with_symbols(
    experiment: Experiment,
    parameters: Parameters,
    workload: Workload,
    binder: Binder,
    set_before: Collection[str] = (),
) -> Prepared:
    """Gives the workload its variables' first values, and gathers the warnings."""
    programs = {id(each.program): each.program for each in workload.dispatches}.values()
    variables = {each.name: each for program in programs for each in program.listing.variables}
    symbols = make_symbols(experiment.symbols, variables, parameters)
    initial = {
        variables[name].symbol: array.tobytes().ljust(variables[name].size, b"\0")
        for name, array in symbols.items()
    }
    warnings = [Diagnostic(message, severity="warning") for message in binder.warnings]
    for program in programs:
        warnings += [*program.listing.warnings, *program.warnings]
        for each in program.listing.variables:
            if not (each.initialised or each.name in symbols or each.name in set_before):
                message = (
                    f"'{each.name}' is not set, so it starts as zeros. Give it a first value in the launch."
                )
                warnings.append(Diagnostic(message, program.listing.file_name, each.line, severity="warning"))
    workload = replace(workload, symbols=initial)
    return Prepared(
        experiment, parameters, workload, binder.given, variables, symbols, tuple(dict.fromkeys(warnings))
    )


def _kernel_name(launch: Launch, parameters: Parameters) -> str | None:
    return substitute(launch.kernel, parameters) if launch.kernel else None


def _titles(launches: Sequence[Launch]) -> list[str]:
    """What messages call each launch. Dispatches and draws are counted separately."""
    titles, dispatches, draws = [], 0, 0
    for launch in launches:
        dispatches += not launch.stage
        draws += bool(launch.draw)
        titles.append(f"draw {draws}" if launch.stage else f"dispatch {dispatches}")
    return titles


def _place(titles: Sequence[str], index: int, iteration: int = 0) -> str:
    """What a message about a launch starts with. A lone dispatch needs no title."""
    if iteration:
        return f"{titles[index]}, iteration {iteration}"
    return "" if titles == ["dispatch 1"] else titles[index]


def _unroll(
    launches: Sequence[Launch], titles: Sequence[str], parameters: Parameters
) -> list[tuple[int, int]]:
    """Each dispatch's launch, by its index, and its iteration."""
    steps: list[tuple[int, int]] = []
    first = 0
    while first < len(launches):
        with located(_place(titles, first)):
            with located("repeat"):
                count = evaluate_integer(launches[first].repeat, parameters, least=0)
            with located("with_next"):
                loop = _loop(launches, first)
            if len(steps) + count * len(loop) > MAX_DISPATCHES:
                raise InputError(f"the repeats come to more than the limit of {MAX_DISPATCHES:,} dispatches.")
        steps += [(index, iteration) for iteration in range(count) for index in loop]
        first = loop.stop
    if not steps:
        raise InputError("there is nothing to run: every dispatch has repeat = 0.")
    return steps


def _loop(launches: Sequence[Launch], first: int) -> range:
    loop = range(first, first + 1 + evaluate_integer(launches[first].with_next, {}, least=0))
    if loop.stop > len(launches):
        raise InputError(f"it takes in {len(loop) - 1} dispatches, but {len(launches) - first - 1} follow.")
    for index in loop[1:]:
        if launches[index].repeat != 1 or launches[index].with_next:
            raise InputError(f"dispatch {index + 1} is inside this loop, so it cannot repeat by itself.")
    return loop
