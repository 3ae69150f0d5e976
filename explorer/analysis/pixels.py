"""What the draws left in a target, and what became of each triangle at one of its pixels."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.engine import Simulation
from explorer.engine.activity import Activity
from explorer.engine.draws import Draw
from explorer.engine.state.graphics import MAX_LOGGED_PIXELS, Outcome
from explorer.engine.totals import Finished
from explorer.engine.workload import Workload
from explorer.errors import InputError, require_known

_LOOK_BACK_CYCLES = 2048
_STEP_CYCLES = 4  # no wave comes and goes within so few
_QUARTER_BITS = 32 + 4 * 4  # its first pixel, and a width for each channel
_BIT_LENGTHS = np.array([value.bit_length() for value in range(256)], np.uint8)


def draws_into(workload: Workload, target: str) -> dict[int, Draw]:
    """The draws into this target, keyed by the index of their vertex shader's dispatch."""
    draws = ((number, each.draw) for number, each in enumerate(workload.dispatches) if each.draw)
    return {number: draw for number, draw in draws if (draw.state.colour or draw.state.depth) == target}


def depth_buffer(workload: Workload, target: str) -> str | None:
    """Of the last draw into this target that has one."""
    names = (each.state.depth for each in reversed(draws_into(workload, target).values()))
    return next(filter(None, names), None)


def drawn_targets(workload: Workload) -> list[str]:
    """The last draw's comes first. A depth buffer is one only for draws that have no colour."""
    states = (each.draw.state for each in reversed(workload.dispatches) if each.draw)
    return list(dict.fromkeys(state.colour or state.depth or "" for state in states))


def surfaces(workload: Workload) -> list[str]:
    """The targets, and then the compressed surfaces that only kernels use."""
    return list(dict.fromkeys([*drawn_targets(workload), *workload.compressed]))


def draw_number(workload: Workload, dispatch: int) -> int:
    """Counted from 1."""
    return sum(bool(each.draw) for each in workload.dispatches[: dispatch + 1])


@dataclass(frozen=True, eq=False)
class Canvas:
    """A surface at one moment."""

    workload: Workload
    name: str
    cycle: int | None  # None once the run has ended
    totals: Activity  # of all the GPU's draws so far
    values: NDArray[Any]
    depths: NDArray[np.float32] | None
    log: NDArray[np.void] | None  # see `state.graphics.PixelRecord`
    keys: NDArray[np.uint8] | None  # each block's sectors below L2, if it is compressed

    @property
    def width(self) -> int:
        return int(self.values.shape[1])

    @property
    def height(self) -> int:
        return int(self.values.shape[0])

    @cached_property
    def draws(self) -> dict[int, Draw]:
        return draws_into(self.workload, self.name)

    @cached_property
    def sectors(self) -> NDArray[np.uint8] | None:
        """What each block's pixels compress to, even if they are still in L2. A cleared block takes none."""
        if self.keys is None:
            return None
        sizes = block_sectors(self.values)
        is_clear = (self.keys.reshape(sizes.shape) == 0) & (sizes == 1)
        if self.log is not None:
            is_clear &= ~self.log["written"].reshape(len(sizes), 8, -1, 8).any(axis=(1, 3))
        return np.where(is_clear, 0, sizes).astype(np.uint8)


def canvas_of(run: Simulation | Finished, name: str) -> Canvas:
    """A simulation's arrays are copied, since it goes on."""
    workload, log = run.workload, run.pixel_logs.get(name)
    depth = depth_buffer(workload, name)
    if isinstance(run, Finished):
        values, depths, keys = run.buffers[name], run.buffers.get(depth or ""), run.compression_keys.get(name)
        return Canvas(workload, name, None, run.activity(), values, depths, log, keys)
    keys = run.batch.keys[name].copy() if name in run.batch.keys else None
    log = None if log is None else log.copy()
    cycle, depths = None if run.finished else run.cycle, run.buffer(depth) if depth else None
    return Canvas(workload, name, cycle, run.activity(), run.buffer(name), depths, log, keys)


def block_sectors(values: NDArray[Any]) -> NDArray[np.uint8]:
    """The 32-byte sectors of each 8 x 8 block, by the code of `engine/core/compression.py`."""
    height, width = values.shape[:2]
    pixels = np.ascontiguousarray(values).view(np.int8).reshape(height // 4, 4, width // 4, 4, 4)
    pixels = np.ascontiguousarray(pixels.transpose(1, 3, 0, 2, 4))  # by place in the quarter
    across = (pixels[:, 1:] - pixels[:, :-1]).reshape(12, *pixels.shape[2:])
    steps = np.concatenate([across, pixels[1:, 0] - pixels[:-1, 0]])
    spread = np.bitwise_or.reduce((steps << 1 ^ steps >> 7).view(np.uint8), axis=0)
    quarters = _QUARTER_BITS + 15 * _BIT_LENGTHS[spread].sum(axis=-1, dtype=np.int32)
    bits = quarters.reshape(height // 8, 2, width // 8, 2).sum(axis=(1, 3))
    sectors: NDArray[np.uint8] = np.minimum(-(-bits // 256), 8).astype(np.uint8)
    return sectors


def choose_target(workload: Workload, target: str | None) -> str:
    if not (targets := drawn_targets(workload)):
        raise InputError("This run has no draws, so it has no pixels.")
    require_known([] if target is None else [target], targets, "target")
    return target or targets[0]


def pixel_log(run: Finished, target: str | None = None) -> NDArray[np.void]:
    name = choose_target(run.workload, target)
    if name not in run.pixel_logs:
        raise InputError(f"{name} has over {MAX_LOGGED_PIXELS:,} pixels, so no record is kept of them.")
    return run.pixel_logs[name].copy()


@dataclass(frozen=True)
class PixelFate:
    """One triangle at one pixel. The last four are None if it was not shaded there."""

    draw: int  # counted from 1
    dispatch: int  # of its vertex shader; the pixel shader's is the next
    triangle: int  # its number in the draw
    outcome: Outcome
    cycle: int  # when that was settled
    depth: float
    colour: tuple[float, ...] | None = None  # what the shader gave, before blending
    wave: int | None = None  # its number among the pixel shader's waves
    lane: int | None = None
    cu: int | None = None


def follow_pixel(
    workload: Workload,
    x: int,
    y: int,
    target: str | None = None,
    *,
    timed: bool = True,
    max_cycles: int | None = None,
    step: Callable[[], object] = lambda: None,
) -> list[PixelFate]:
    """In the order of submission. The run is repeated, up to the target's last draw."""
    name = choose_target(workload, target)
    height, width = workload.buffers[name].shape[:2]
    if not (0 <= x < width and 0 <= y < height):
        raise InputError(f"{name} is {width} by {height}, so it has no pixel ({x}, {y}).")
    draws, dispatches = draws_into(workload, name), list(workload.dispatches)
    for number, draw in draws.items():
        dispatches[number] = replace(dispatches[number], draw=replace(draw, followed=(x, y)))
    followed = replace(workload, dispatches=tuple(dispatches))
    simulation = Simulation(followed, timed=timed, max_cycles=max_cycles, check_lds=False)
    numbers = list(draws)
    while not (simulation.finished or simulation.batch.commands["end_order"][numbers].all()):
        simulation.advance()
        step()
    gpus = {dispatches[number].gpu for number in draws}
    fates = [_fate(workload, record) for gpu in gpus for record in simulation.fates(gpu)]
    return sorted(fates, key=lambda fate: (fate.dispatch, fate.triangle))


def _fate(workload: Workload, record: Any) -> PixelFate:
    dispatch, triangle, cycle = (int(record[key]) for key in ("dispatch", "triangle", "cycle"))
    depth, outcome = float(record["depth"].view(np.float32)), Outcome(record["outcome"])
    fate = PixelFate(draw_number(workload, dispatch), dispatch, triangle, outcome, cycle, depth)
    if record["wave"] < 0:
        return fate
    wave, lane, cu = (int(record[key]) for key in ("wave", "lane", "cu"))
    return replace(
        fate, colour=tuple(record["colour"].view(np.float32).tolist()), wave=wave, lane=lane, cu=cu
    )


@dataclass(frozen=True)
class ShadingWave:
    """A wave of a pixel shader, as the records of pixels name it."""

    dispatch: int  # the pixel shader's
    number: int
    cu: int
    written_at: int  # a cycle after its end


def find_wave(wave: ShadingWave, reach: Callable[[int], Simulation]) -> tuple[int, int] | None:
    """The cycle just after it starts, and its number among all the GPU's waves. `reach` seeks to a cycle."""

    def has_started(simulation: Simulation) -> bool:
        return bool(simulation.batch.table["started_groups"][wave.dispatch] > wave.number)

    back = _LOOK_BACK_CYCLES
    while has_started(simulation := reach(max(wave.written_at - back, 0))):
        back *= 4
    while not (has_started(simulation) or simulation.finished):
        simulation.advance(simulation.cycle + _STEP_CYCLES)
    for each in simulation.snapshot(wave.cu).waves:
        if (each.dispatch, each.group[0]) == (wave.dispatch, wave.number):
            return simulation.cycle, each.wave
    return None
