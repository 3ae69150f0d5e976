"""A run's headline: its time, and the unit that was busiest."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from explorer.analysis.alu_use import alu_fill
from explorer.analysis.hive import Seat
from explorer.engine.activity import Activity
from explorer.engine.causes import Cause
from explorer.engine.state.counters import TICKS_PER_CYCLE
from explorer.engine.totals import Totals
from explorer.hardware import LEVEL_TITLES, Gpu

SATURATED = 0.5  # if the busiest kind of unit works for less of the time than this, the run is latency-bound
BOTTLENECK = 0.7  # unless one of its instances, such as a channel, is this busy
NEARLY_FULL = 0.8  # of busy ALUs' lanes and slots: below this, the headline says how many had work
_NOTABLE_COPYING = 0.2  # of the run, with no kernel beside it
_CLEARLY_BUSIER = 0.05  # than the shown GPU, for another of the hive to be named as the limit

_UNITS = {
    "vector": ("compute-bound", "vector ALUs"),
    "matrix": ("matrix-bound", "matrix units"),
    "scalar": ("scalar-bound", "scalar units"),
    "address": ("address-bound", "load and store units"),
    "texture": ("filter-bound", "texture filters"),
    "ray": ("ray-bound", "ray accelerators"),
    "lds": ("LDS-bound", "LDS"),
    "memory": ("memory-bound", "memory channels"),
}
_PIPELINE = {
    "vertices": ("vertex-bound", "vertex intake"),
    "geometry": ("triangle-bound", "triangle set-up"),
    "raster": ("raster-bound", "rasterisers"),
    "back_end": ("fill-bound", "back ends' colour units"),
    "depth": ("depth-bound", "back ends' depth units"),
}


@dataclass(frozen=True)
class Headline:
    bound: str  # such as "memory-bound"
    detail: str  # its evidence
    text: str  # the time, the bound and the evidence
    is_guessed: bool = False  # the launch was, in whole or in part


def format_seconds(seconds: float) -> str:
    scale, unit = next(
        pair for pair in ((1, "s"), (1e3, "ms"), (1e6, "µs")) if seconds * pair[0] >= 1 or pair[0] == 1e6
    )
    value = seconds * scale
    return f"{value:.{2 if value < 10 else 1 if value < 100 else 0}f} {unit}"


def _words(unit: str) -> tuple[str, str]:
    """The bound that a unit gives its name to, and its title."""
    return (_UNITS | _PIPELINE).get(unit) or (f"{LEVEL_TITLES[unit]}-bound", LEVEL_TITLES[unit])


def unit_title(unit: str) -> str:
    return _words(unit)[1]


def launch_cycles(gpu: Gpu) -> float:
    return gpu.dispatch.launch_ns * 1e-9 * gpu.clock_hz


def working_spans(simulation: Totals) -> list[tuple[int, int]]:
    """When each dispatch worked. Its launch overhead is hidden if it overlaps the one before in its queue."""
    overhead = round(launch_cycles(simulation.workload.gpu))
    queues: dict[object, tuple[int, int]] = {}  # when its latest dispatch began work, and all had ended
    spans = []
    for dispatch, (start, end) in zip(simulation.workload.dispatches, simulation.dispatch_spans, strict=True):
        began, drained = queues.get((dispatch.gpu, dispatch.queue), (0, 0))
        began = max(start, began) if start < drained and not dispatch.barrier else start + overhead
        queues[dispatch.gpu, dispatch.queue] = (began, max(end, drained))
        spans.append((began, end))
    return spans


def copy_spans(simulation: Totals) -> list[tuple[int, int]]:
    """When each copy held a DMA engine."""
    workload = simulation.workload
    return (
        simulation.command_log[["began", "end"]][len(workload.dispatches) :].tolist()
        if workload.copies
        else []
    )


def covered_cycles(spans: Iterable[tuple[int, int]]) -> int:
    cycles = covered = 0
    for start, end in sorted(spans):
        cycles += max(end - max(start, covered), 0)
        covered = max(covered, end)
    return cycles


def working_activity(simulation: Totals, dispatch: int | None = None) -> Activity:
    """The totals of the run or of one dispatch, over the cycles that are not launch overhead."""
    spans = working_spans(simulation)
    cycles = covered_cycles(spans + copy_spans(simulation) if dispatch is None else [spans[dispatch]])
    totals = simulation.activity() if dispatch is None else simulation.dispatch_activity(dispatch)
    return Activity(totals.layout, max(cycles, 1), totals.values)


def busy_shares(activity: Activity) -> dict[str, float]:
    """For each kind of unit, the mean over the chip. The graphics pipeline's are there if it worked."""
    units = (*_UNITS, *activity.layout.gpu.data_levels, *(_PIPELINE if activity.has_draws else ()))
    return {unit: float(activity.utilisation(unit).mean()) for unit in units}


def limiting_shares(activity: Activity) -> dict[str, float]:
    """`busy_shares`, and those of the GDS and of each link's busier direction."""
    shares = busy_shares(activity) | {"gds": float(activity.utilisation("gds")[0])}
    # An address unit counts as busy while it waits for the unit behind it.
    if (behind := max(shares["texture"], shares["ray"])) > NEARLY_FULL * shares["address"]:
        shares["address"] = max(shares["address"] - behind, 0)
    # Likewise a rasteriser, while it waits for the back ends.
    if (
        activity.has_draws
        and (behind := max(shares["depth"], shares["back_end"])) > NEARLY_FULL * shares["raster"]
    ):
        shares["raster"] = max(shares["raster"] - behind, 0)
    for link, model in activity.layout.gpu.links.items():
        read, written = (activity.count(link, f"{way}_bytes") for way in ("read", "write"))
        both_ways = activity.per_cycle(link, "busy_ticks") / TICKS_PER_CYCLE
        # The other direction's requests and acknowledgements take a part of this one.
        load = (
            np.maximum(read, written) + np.minimum(read, written) * model.return_share * model.payload_share
        )
        busier = both_ways * load / np.maximum(read + written, 1)
        shares[link] = min(float(busier.max()), 1.0)
    return shares


def _limiting_gpu(simulation: Totals) -> tuple[Seat, Activity]:
    """The GPU whose busiest unit is busiest, with its totals over the run's working cycles."""
    workload, working = simulation.workload, working_activity(simulation)
    if workload.hive == 1:
        return Seat(), working
    cards = [replace(simulation.activity(gpu), cycles=working.cycles) for gpu in range(workload.hive)]
    loads = [max(limiting_shares(card).values()) for card in cards]
    loads[workload.shown_gpu] += _CLEARLY_BUSIER
    gpu = loads.index(max(loads))
    return Seat(gpu, workload.hive), cards[gpu]


def _copying_alone(simulation: Totals, working: Activity) -> float:
    """The share of the run in which a copy is under way and no kernel is."""
    if not simulation.workload.copies:
        return 0.0
    return float(working.cycles - covered_cycles(working_spans(simulation))) / simulation.cycle


def context_share(activity: Activity) -> float:
    """Of the time, in which a draw waited for a context."""
    return min(float(activity.per_cycle("geometry", "context_stalls")[0]), 1.0) if activity.has_draws else 0.0


def _reading_share(simulation: Totals, working: Activity, gpu: int) -> float:
    """Of the time, in which commands were read. It is understated if only some indirect draws rebind."""
    if not working.has_draws:
        return 0.0
    costs = simulation.workload.gpu.graphics
    draws = [each.draw for each in simulation.workload.dispatches if each.draw and each.gpu == gpu]
    direct = sum(not each.records for each in draws)
    parts = int(working.count("geometry", "draws")[0]) - direct
    part_ns = costs.draw_ns if any(each.is_generated for each in draws) else costs.indirect_ns
    nanoseconds = direct * costs.draw_ns + parts * part_ns
    return min(float(nanoseconds * 1e-9 * simulation.workload.gpu.clock_hz / working.cycles), 1.0)


def _held_up(simulation: Totals, working: Activity, seat: Seat, busiest: float) -> tuple[str, str] | None:
    """The bound and its evidence, if the way that draws are submitted is the limit."""
    reading, waiting = _reading_share(simulation, working, seat.gpu), context_share(working)
    # Draws also wait for contexts behind a busy unit, which is then the cause.
    if waiting >= max(SATURATED, reading) and busiest < SATURATED:
        return "context-bound", f"draws wait for a free context for {waiting:.0%} of the time"
    if reading >= max(SATURATED, busiest):
        return "draw-bound", f"reading the draws' commands takes {reading:.0%} of the time"
    return None


def headline(simulation: Totals) -> Headline:
    gpu = simulation.workload.gpu
    seat, working = _limiting_gpu(simulation)
    shares = limiting_shares(working)
    peaks = shares | {unit: float(working.utilisation(unit).max()) for unit in busy_shares(working)}
    is_uneven = max(shares.values()) < SATURATED and max(peaks.values()) >= BOTTLENECK
    unit = max(shares, key=(peaks if is_uneven else shares).__getitem__)
    bound, title = _words(unit)
    overhead = 1 - working.cycles / max(simulation.cycle, 1)
    copying, whose = _copying_alone(simulation, working), seat.words(" on {}")
    if overhead > 0.5:
        what = "kernels and copies" if simulation.workload.copies else "the kernel"
        if simulation.workload.has_draws:
            is_mixed = simulation.workload.copies or not all(
                each.stage for each in simulation.workload.dispatches
            )
            what = "the commands" if is_mixed else "the draws"
        bound, detail, whose = "launch-bound", f"starting {what} takes {overhead:.0%} of the time", ""
    elif copying > 0.5 and shares[unit] < SATURATED:
        bound, detail, whose = "copy-bound", f"only copies run for {copying:.0%} of the time", ""
    elif held := _held_up(simulation, working, seat, shares[unit]):
        bound, detail = held
    elif is_uneven:
        detail = f"{title} unevenly used: {peaks[unit]:.0%} busy at most, {shares[unit]:.0%} on average"
    elif shares[unit] < SATURATED:
        bound, detail = (
            "latency-bound",
            f"the busiest units work under {math.floor(100 * shares[unit]) + 1}% of the time",
        )
    elif unit == "memory":
        rate = replace(working, cycles=simulation.cycle).bandwidth("memory")
        detail = f"{rate / 1e9:,.0f} of {gpu.peak_bandwidth('memory') / 1e9:,.0f} GB/s"
    else:
        title = "a fabric link" if unit == "peer_link" and seat.hive > 2 else title
        detail = f"{title} {shares[unit]:.0%} busy"
        if unit == "vector" and (full := alu_fill(simulation).share) < NEARLY_FULL:
            detail += f", but only {full:.0%} full"
    detail += whose
    if copying >= _NOTABLE_COPYING and bound not in ("copy-bound", "launch-bound"):
        detail += f"; only copies run for {copying:.0%} of the time"
    if (mhz := round(working.clock_hz / 1e6)) < round(gpu.chip.clock_mhz):
        detail += f", at {mhz} MHz under PowerTune"
    return Headline(bound, detail, f"{format_seconds(simulation.activity().seconds)}, {bound}: {detail}")


def closeness(simulation: Totals) -> str:
    """How near the run is to the time that its busiest unit and its launch need."""
    seat, working = _limiting_gpu(simulation)
    shares = limiting_shares(working)
    unit = max(shares, key=shares.__getitem__)
    title = unit_title(unit)
    busy, overhead = shares[unit] * working.cycles, max(simulation.cycle - working.cycles, 0)
    share = (busy + overhead) / simulation.cycle
    text = (
        f"The run is at {share:.0%} of its bound: {format_seconds(busy / working.clock_hz)} of work for the "
        f"{title}{seat.words(' of {}')}, and {format_seconds(overhead / working.clock_hz)} to launch."
    )
    if overhead > working.cycles:
        return f"{text} Only fewer and larger launches would be much faster."
    if (
        unit == "peer_link"
        and (carried := working.bytes_per_cycle(unit)).mean() < NEARLY_FULL * carried.max()
    ):
        return f"{text} That is its busiest link: the others could take a part of the traffic."
    if held := _held_up(simulation, working, seat, shares[unit]):
        advice = "Fewer changes of state" if held[0] == "context-bound" else "Fewer and larger draws"
        return f"{text} But {held[1]}. {advice} would be faster."
    if share >= NEARLY_FULL:
        return f"{text} Only less work for the {title} would be much faster."
    if (copying := _copying_alone(simulation, working)) >= _NOTABLE_COPYING:
        advice = "Work that does not need them could run beside them."
        return f"{text} For {copying:.0%} of the time only copies run. {advice}"
    waits = working.count("cause", "wave_cycles")
    if not waits.any():  # its memory is the limit, but the waves are on other GPUs
        return text
    cause = max((each for each in Cause if each != Cause.ISSUED), key=lambda each: waits[each])
    waiting = waits[cause] / waits.sum()
    return f"{text} The waves' longest wait is '{cause.label}', for {waiting:.0%} of their time."
