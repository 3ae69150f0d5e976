"""Kernels that do real work. Where a launch is billions of instructions, a full chip's pace is scaled up."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from explorer.engine import Simulation
from explorer.engine.workload import Pointer, Workload
from explorer.estimating.window import time_window
from explorer.experiment.edits import set_up
from explorer.experiment.prepare import prepare
from explorer.hardware import Gpu, load_gpu, occupancy
from explorer.validation.measurements import FOLDER

_SAMPLES, _TRIALS, _BANDS, _PITCH = 25000, 2048, 1536, 25650
_SHRINK = 16  # of the bands, and so of the caches that could hold a sweep over them
_SHRINK_L0 = 4  # it holds no sweep either way, and less would part the waves that run in step
_SIDE, _TAPS = 4096, 15
_LINE = 128
_Pair = tuple[int, int]


def _workload(
    gpu: Gpu, kernel: str, groups: _Pair, group: _Pair, args: Sequence[Any], macros: Mapping[str, int]
) -> Workload:
    """`kernel` is `file.function`."""
    file, name = kernel.split(".")
    experiment = set_up(
        FOLDER / f"{file}.hip",
        gpu,
        kernel=name,
        global_size=[count * size for count, size in zip(groups, group, strict=True)],
        local_size=group,
        args=args,
        options=[f"-D{macro.upper()}={value}" for macro, value in macros.items()],
    )
    return prepare(experiment, gpu).workload


def _tuned(gpu: Gpu, kernel: str, extent: _Pair, args: Sequence[Any], tuning: Mapping[str, int]) -> Workload:
    wide, high = tuning["group_x"], tuning["group_y"]
    groups = -(-extent[0] // (wide * tuning["tile_x"])), -(-extent[1] // (high * tuning["tile_y"]))
    return _workload(gpu, kernel, groups, (wide, high), args, tuning)


def _after_reading(workload: Workload, buffer: str) -> Workload:
    """With a dispatch in front that leaves the buffer in the last cache, as earlier work would."""
    lines = workload.buffers[buffer].nbytes // _LINE
    args = [np.zeros(1, np.uint8), lines]
    (reader,) = _workload(
        workload.gpu, "reader.read_lines", (-(-lines // 256), 1), (256, 1), args, {}
    ).dispatches
    reader = replace(reader, arguments=(Pointer(buffer), *reader.arguments[1:]))
    return replace(workload, dispatches=(reader, *workload.dispatches))


def _cycles_per_group(workload: Workload, first: int, warming: float, rounds: float) -> float:
    """Of the last dispatch, from that group on. A round is as many groups as the chip holds at once."""
    (*earlier, dispatch), gpu = workload.dispatches, workload.gpu
    resident = occupancy(gpu, dispatch.demand).waves_per_cu * gpu.chip.compute_units / dispatch.demand.waves

    def start(groups: int, timed: bool) -> Simulation:
        part = replace(dispatch, sample=tuple(range(first, min(first + groups, dispatch.groups))))
        dispatches = (*earlier, part) if timed else (part,)
        return Simulation(replace(workload, dispatches=dispatches), timed=timed, check_lds=False)

    length = start(1, timed=False).run().instructions
    simulation = start(dispatch.groups, timed=True)
    while earlier and not simulation.dispatch_spans[-2][1]:
        simulation.advance()
    marks = (simulation.instructions + share * resident * length for share in (warming, warming + rounds))
    return time_window(simulation, next(marks), next(marks), Simulation.advance).pace * length


def dedispersion(gpu: Gpu, **tuning: int) -> float:
    """Milliseconds."""
    sizes = {f"{level}.size": gpu.caches[level].size // _SHRINK for level in gpu.data_levels}
    small = load_gpu(gpu, sizes | {"l0.size": gpu.caches["l0"].size // _SHRINK_L0})
    bands = _BANDS // _SHRINK
    megahertz = np.linspace(1425, 1724.8, bands)
    delays = 4148.808 / 40.96e-6 * (megahertz**-2 - megahertz[-1] ** -2)  # in samples, per unit of distance
    args = [np.zeros(bands * _PITCH, np.uint8), np.zeros(1, np.float32), delays.astype(np.float32)]
    workload = _tuned(small, "dedisperse.dedisperse", (_SAMPLES, _TRIALS), args, tuning | {"bands": bands})
    across, down, _ = workload.dispatches[0].grid
    # The last row of groups may hang over the edge, and then has less to do.
    whole = _TRIALS // (tuning["group_y"] * tuning["tile_y"])
    rows = [(whole // 2, whole), (whole, down - whole)]
    workload = _after_reading(workload, "signal")
    cycles = sum(
        count * across * _cycles_per_group(workload, row * across, 0.5, 1) for row, count in rows if count
    )
    return 1e3 * _SHRINK * cycles / gpu.clock_hz


def convolution_workload(gpu: Gpu, **tuning: int) -> Workload:
    args = [np.zeros(side * side, np.float32) for side in (_SIDE, _SIDE + _TAPS - 1)]
    return _tuned(gpu, "convolve.convolve", (_SIDE, _SIDE), args, tuning)


def convolution(gpu: Gpu, **tuning: int) -> float:
    """Milliseconds."""
    workload = convolution_workload(gpu, **tuning)
    return 1e3 * workload.dispatches[0].groups * _cycles_per_group(workload, 0, 1, 2) / gpu.clock_hz


def matrix_product(gpu: Gpu, kernel: str, tile: int) -> float:
    """Milliseconds, for 4096 x 4096 floats. A row of groups finds B where the row before left it."""
    args = [np.zeros(_SIDE * _SIDE, np.float32) for _ in range(3)]
    workload = _workload(gpu, f"products.{kernel}", (_SIDE // tile,) * 2, (tile, tile), [*args, _SIDE], {})
    cycles = workload.dispatches[0].groups * _cycles_per_group(_after_reading(workload, "b"), 0, 0.03, 0.06)
    return 1e3 * cycles / gpu.clock_hz


def matrix_vector(gpu: Gpu, rows: int, columns: int, warm: bool) -> float:
    """Microseconds, in halves. A warm launch follows one on the same weights."""
    shape = np.array([rows, columns], np.int32)
    args = [
        np.zeros(rows, np.float32),
        np.zeros(rows * columns // 2, np.uint32),
        np.zeros(columns // 2, np.uint32),
    ]
    workload = _workload(gpu, "products.matrix_vector", (rows // 16, 1), (256, 1), [*args, shape], {})
    simulation = Simulation(replace(workload, dispatches=workload.dispatches * (1 + warm))).run()
    start, end = simulation.dispatch_spans[-1]
    return 1e6 * (end - start) / gpu.clock_hz
