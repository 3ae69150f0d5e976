"""A run's typical busy moment: for the whole chip, one compute unit or one SIMD."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from explorer.drawing.meters import LANE_KINDS
from explorer.drawing.place import Zoom
from explorer.engine import Simulation
from explorer.engine.activity import Activity
from explorer.hardware import Gpu
from explorer.isa.kinds import Kind
from explorer.isa.program import Program

_SPANS_IN_A_RUN = 24  # a still picture shows the mean over one of these
_LEAST_SPAN = 16
_ARITHMETIC = (Kind.VECTOR, Kind.MATRIX)
Series = tuple[NDArray[np.int64], Activity]  # from `Recording.series`


class Stretch(NamedTuple):
    start: int
    end: int


def simds_at(gpu: Gpu, place: Zoom) -> range:
    """The SIMDs that a place shows, numbered over the chip."""
    cus, each = place.cus(gpu) or range(gpu.chip.compute_units), gpu.cu.simds
    if place.simd is None:
        return range(cus.start * each, cus.stop * each)
    return range(cus.start * each + place.simd, cus.start * each + place.simd + 1)


def _counted(series: Series, counter: str, place: Zoom) -> NDArray[np.int64]:
    simds = simds_at(series[1].layout.gpu, place)
    counts: NDArray[np.int64] = series[1].count("simd", counter)[:, simds.start : simds.stop].sum(axis=-1)
    return counts


def _presence(series: Series, place: Zoom) -> NDArray[np.int64]:
    """The time that waves spent there. A hive's picture is about its links, so their bytes count first."""
    if not place.hive or series[1].layout.hive == 1:
        return _counted(series, "wave_cycles", place)
    carried, waves = series[1].count("wire", "bytes"), series[1].count("card", "wave_cycles")
    counts: NDArray[np.int64] = (carried if carried.any() else waves).sum(axis=-1)
    return counts


def busy_stretch(series: Series, place: Zoom) -> Stretch | None:
    """From the place's first wave to its last. None if it never holds one."""
    edges, held = series[0], _presence(series, place).nonzero()[0]
    return Stretch(int(edges[held[0]]), int(edges[held[-1] + 1])) if len(held) else None


def typical_stretch(series: Series, place: Zoom) -> Stretch | None:
    """The step of the series in which the place's waves have spent half of their time.

    If nothing is issued there, it is the nearest step in which something is.
    """
    edges, presence = series[0], _presence(series, place)
    if place.hive:
        return _in_a_burst(edges, presence, smoothing(series, place))
    spent, issuing = presence.cumsum(), _counted(series, "instructions", place).nonzero()[0]
    if not len(issuing):
        return None
    step = issuing[np.abs(issuing - spent.searchsorted(spent[-1] / 2)).argmin()]
    return Stretch(int(edges[step]), int(edges[step + 1]))


def _in_a_burst(edges: NDArray[np.int64], presence: NDArray[np.int64], span: int) -> Stretch | None:
    """The middle one of the steps that end the busiest spans. Half of the bytes may end with a pause."""
    totals = np.concatenate([[0], presence.cumsum()])
    recent = totals[1:] - np.interp(edges[1:] - span, edges, totals)
    steps = np.flatnonzero(recent > 0.95 * recent.max(initial=0))
    return Stretch(*edges[steps[len(steps) // 2] :][:2].tolist()) if len(steps) else None


def smoothing(series: Series, place: Zoom) -> int:
    """The cycles over which a still picture averages its counters."""
    start, end = busy_stretch(series, place) or (0, 0)
    return max((end - start) // _SPANS_IN_A_RUN, _LEAST_SPAN)


def cycle_in(
    stretch: Stretch, place: Zoom, programs: Sequence[Program], reach: Callable[[int], Simulation]
) -> int:
    """A cycle in which the place issues an instruction, if possible arithmetic, or else one that uses lanes.

    `reach` takes a traced simulation to a cycle.
    """
    if place.cu is None:
        return stretch.end
    simulation = reach(stretch.end)
    issues = np.concatenate([simulation.issues(cu) for cu in place.cus(simulation.workload.gpu)])
    issues = issues[(stretch.start <= issues["cycle"]) & (issues["cycle"] < stretch.end)]
    if place.simd is not None:
        issues = issues[issues["simd"] == place.simd]
    if not len(issues):
        return stretch.end
    kinds = np.array([programs[issue["dispatch"]].instructions[issue["pc"]].kind for issue in issues])
    interest = (np.isin(kinds, LANE_KINDS).astype(int) + np.isin(kinds, _ARITHMETIC)) * (
        issues["exec_mask"] != 0
    )
    cycles = sorted(issues["cycle"][interest == interest.max()].tolist())
    return int(cycles[len(cycles) // 2]) + 1  # the cursor stands after its cycle
