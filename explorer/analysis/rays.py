"""What the ray accelerators did: tests for each work-item, and one work-item's way through the tree."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.engine import Simulation
from explorer.engine.state.rays import MAX_COUNTED_RAYS, NO_NODE, Node
from explorer.engine.totals import Finished
from explorer.engine.workload import Dispatch
from explorer.errors import InputError


@dataclass(frozen=True)
class RayStep:
    """One test of a node."""

    ray: int  # which of the work-item's rays
    offset: int  # of the node in its buffer, in bytes
    parent: int | None  # the step whose test led here
    depth: int
    instance: int | None  # the offset of the instance that it lies in
    children: int | None  # how many of a box node's four were hit; None for a triangle
    distance: float  # of a triangle's hit, or else infinity
    extent: float  # how far the ray still reached


def ray_dispatches(run: Finished) -> list[int]:
    return [number for number in range(len(run.workload.dispatches)) if len(run.ray_tests(number))]


def _choose(run: Finished, dispatch: int | None) -> int:
    counted = ray_dispatches(run)
    if dispatch in counted or (counted and dispatch is None):
        return counted[0] if dispatch is None else dispatch
    raise InputError(
        f"{'No dispatch' if dispatch is None else f'Dispatch {dispatch} is not one that'} uses the ray "
        f"accelerator, within the first {MAX_COUNTED_RAYS:,} work-items that do."
    )


def _lanes(dispatch: Dispatch) -> NDArray[np.int64]:
    """Each work-item's number among all waves' lanes. Its rows are y, and then z."""
    (across, down, deep), (wide, high, thick) = dispatch.grid, dispatch.local_size
    lanes = np.arange(dispatch.groups * dispatch.demand.waves * dispatch.demand.wave_size)
    by_group = lanes.reshape(dispatch.groups, -1)[:, : dispatch.group_size]
    in_place = by_group.reshape(deep, down, across, thick, high, wide).transpose(0, 3, 1, 4, 2, 5)
    return in_place.reshape(-1, across * wide)


def ray_tests(run: Finished, dispatch: int | None = None) -> NDArray[np.void]:
    """`boxes` and `triangles`, by row and column of the grid."""
    number = _choose(run, dispatch)
    return run.ray_tests(number)[_lanes(run.workload.dispatches[number])]


def follow_ray(
    run: Finished, x: int, y: int, dispatch: int | None = None, step: Callable[[], object] = lambda: None
) -> list[RayStep]:
    """The run is repeated untimed, and of that dispatch only the work-item's own group."""
    number = _choose(run, dispatch)
    earlier, last = run.workload.before(number), run.workload.dispatches[number]
    lanes = _lanes(last)
    if not (0 <= y < lanes.shape[0] and 0 <= x < lanes.shape[1]):
        raise InputError(
            f"The grid is {lanes.shape[1]} by {lanes.shape[0]}, so it has no work-item ({x}, {y})."
        )
    item = int(lanes[y, x])
    group = item // (last.demand.waves * last.demand.wave_size)
    followed = replace(last, followed_item=item, sample=() if last.indirect else (group,))
    workload = replace(earlier, dispatches=(*earlier.dispatches, followed))
    simulation = Simulation(workload, timed=False, max_cycles=run.max_cycles, check_lds=False)
    while not simulation.finished:
        simulation.advance()
        step()
    visits = simulation.visits(number)
    starts = np.sort([0, *(each.physical for each in simulation.batch.buffers.values())])
    offsets = visits["address"] - starts[np.searchsorted(starts, visits["address"], side="right") - 1]
    return _as_steps(visits, offsets.tolist())


def _as_steps(visits: NDArray[Any], offsets: list[int]) -> list[RayStep]:
    """A node follows the test that gave its pointer. The shader itself goes from an instance to its root."""
    steps: list[RayStep] = []
    pending: list[tuple[int, int]] = []  # a pointer and the step that gave it, the next one last
    ray = -1
    for visit, offset in zip(visits, offsets, strict=True):
        pointer, is_box = offset >> 3 | int(visit["kind"]), visit["kind"] >= Node.BOX16
        if offset == offsets[0]:
            ray, pending = ray + 1, []
        is_known = any(each == pointer for each, _ in pending)
        while pending and pending[-1][0] != pointer and (is_known or pending[-1][0] & 7 != Node.INSTANCE):
            pending.pop()
        via, parent = pending.pop() if pending else (pointer, None)
        above = None if parent is None else steps[parent]
        instance = via >> 3 << 6 if via != pointer else above.instance if above else None
        hits = [each for each in visit["answer"].tolist() if each != NO_NODE] if is_box else []
        pending += [(each, len(steps)) for each in reversed(hits)]
        numerator, denominator = visit["answer"][:2].view(np.float32).tolist()
        steps.append(
            RayStep(
                *(ray, offset, parent, above.depth + 1 if above else 0, instance),
                children=len(hits) if is_box else None,
                distance=np.inf if is_box else numerator / denominator,
                extent=float(visit["ray"][:1].view(np.float32)[0]),
            )
        )
    return steps
