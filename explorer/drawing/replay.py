"""Moments of a run for export. A run is deterministic, so running it again finds any cycle's waves."""

from collections.abc import Callable, Iterator
from itertools import pairwise

from explorer.analysis.hive import seat_of
from explorer.drawing import typical
from explorer.drawing.moment import Moment
from explorer.drawing.place import Zoom
from explorer.engine import Simulation, run_to_end
from explorer.engine.recording import Recording
from explorer.engine.workload import Workload
from explorer.errors import InputError

FILM_FRAMES = 48


def record(
    workload: Workload, max_cycles: int | None, on_progress: Callable[[float, str], None]
) -> Recording:
    return run_to_end(workload, on_progress, record=True, max_cycles=max_cycles, check_lds=False).recording


def _place_of(cus: range) -> Zoom:
    return Zoom(cus.start) if cus else Zoom()


def typical_cycle(workload: Workload, recording: Recording, place: Zoom) -> int:
    """The place's typical busy moment, or the chip's if no wave runs there."""
    series = recording.series()
    if not (stretch := typical.typical_stretch(series, place)):
        return (typical.typical_stretch(series, Zoom()) or (0, recording.end))[1]

    def reach(cycle: int) -> Simulation:
        return _advance(Simulation(workload, trace=True, max_cycles=cycle + 1, check_lds=False), cycle)

    return typical.cycle_in(stretch, place, [dispatch.program for dispatch in workload.dispatches], reach)


def film(workload: Workload, recording: Recording, cus: range, frames: int = FILM_FRAMES) -> Iterator[Moment]:
    """A run in equal steps, with snapshots of `cus`."""
    series = recording.series()
    seat = seat_of(workload)
    busy = typical.busy_stretch(series, _place_of(cus)) or typical.busy_stretch(series, Zoom())
    if busy and seat.hive > 1 and not cus:  # copies and other GPUs work while this one has no waves
        busy = typical.Stretch(0, recording.end)
    start, end = busy or (0, recording.end)  # the launch before the first wave shows nothing
    cycles = sorted({start + (end - start) * frame // frames for frame in range(frames + 1)})
    if not cus:
        return (
            Moment(recording.between(*span), cycle=span[1], clock=recording.clock, seat=seat)
            for span in pairwise(cycles)
        )
    return _moments(workload, cycles, cus)


def still(
    workload: Workload, recording: Recording, cus: range, cycle: int | None = None, of_hive: bool = False
) -> Moment:
    """At that cycle, or at the typical busy moment of these CUs or of the whole hive."""
    place = Zoom(hive=seat_of(workload)) if of_hive else _place_of(cus)
    if cycle is None:
        cycle = typical_cycle(workload, recording, place)
    elif cycle > recording.end:
        raise InputError(f"The run ends at cycle {recording.end:,}, so it has no cycle {cycle:,}.")
    span = typical.smoothing(recording.series(), place)
    return next(_moments(workload, [max(cycle - span, 0), cycle], cus))


def _advance(simulation: Simulation, cycle: int) -> Simulation:
    while simulation.cycle < cycle and not simulation.finished:
        simulation.advance(cycle)
    return simulation


def _moments(workload: Workload, cycles: list[int], cus: range) -> Iterator[Moment]:
    """One for each cycle but the first, which starts the first span."""
    simulation = Simulation(workload, trace=bool(cus), max_cycles=cycles[-1] + 1, check_lds=False)
    programs = [dispatch.program for dispatch in workload.dispatches]
    earlier = None
    for cycle in cycles:
        totals = _advance(simulation, cycle).activity()
        if earlier is not None:
            snapshots = {cu: simulation.snapshot(cu) for cu in cus}
            clock, seat = simulation.recording.clock, seat_of(workload)
            yield Moment(totals - earlier, snapshots, programs, cycle, clock=clock, seat=seat)
        earlier = totals
