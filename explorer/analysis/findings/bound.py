"""A run's headline: its time, and the unit that was busiest."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

from explorer.engine.activity import Activity
from explorer.hardware import LEVEL_TITLES, Gpu

if TYPE_CHECKING:
    from explorer.engine.totals import Totals

SATURATED = 0.5  # below this share of its time, the busiest unit is not what the waves wait for
BOTTLENECK = 0.7  # unless one of its instances, such as a channel, is this busy

_UNITS = {
    "vector": ("compute-bound", "vector ALUs"),
    "matrix": ("matrix-bound", "matrix units"),
    "scalar": ("scalar-bound", "scalar units"),
    "address": ("address-bound", "load and store units"),
    "lds": ("LDS-bound", "LDS"),
    "memory": ("memory-bound", "memory channels"),
}


@dataclass(frozen=True)
class Headline:
    bound: str  # such as "memory-bound"
    detail: str  # its evidence
    text: str  # the time, the bound and the evidence


def format_seconds(seconds: float) -> str:
    scale, unit = next(
        pair for pair in ((1, "s"), (1e3, "ms"), (1e6, "µs")) if seconds * pair[0] >= 1 or pair[0] == 1e6
    )
    value = seconds * scale
    return f"{value:.{2 if value < 10 else 1 if value < 100 else 0}f} {unit}"


def launch_cycles(gpu: Gpu) -> float:
    return gpu.dispatch.launch_ns * 1e-9 * gpu.clock_hz


def working_activity(simulation: "Totals") -> Activity:
    """The run's totals, over its time without the launches' overhead."""
    workload = simulation.workload
    totals = simulation.activity()
    overhead = round(launch_cycles(workload.gpu) * len(workload.dispatches))
    return Activity(totals.layout, max(1, totals.cycles - overhead), totals.values)


def busy_shares(activity: Activity) -> dict[str, float]:
    """For each kind of unit, the mean over the chip."""
    units = (*_UNITS, *activity.layout.gpu.data_levels)
    return {unit: float(activity.utilisation(unit).mean()) for unit in units}


def headline(simulation: "Totals") -> Headline:
    gpu = simulation.workload.gpu
    working = working_activity(simulation)
    shares = busy_shares(working)
    peaks = {unit: float(working.utilisation(unit).max()) for unit in shares}
    is_uneven = max(shares.values()) < SATURATED and max(peaks.values()) >= BOTTLENECK
    unit = max(shares, key=(peaks if is_uneven else shares).__getitem__)
    bound, title = _UNITS.get(unit) or (f"{LEVEL_TITLES[unit]}-bound", LEVEL_TITLES[unit])
    overhead = 1 - working.cycles / max(simulation.cycle, 1)
    if overhead > 0.5:
        bound, detail = "launch-bound", f"starting the kernel takes {overhead:.0%} of the time"
    elif is_uneven:
        detail = f"{title} unevenly used: {peaks[unit]:.0%} busy at most, {shares[unit]:.0%} on average"
    elif shares[unit] < SATURATED:
        bound, detail = (
            "latency-bound",
            f"the busiest units work under {math.floor(100 * shares[unit]) + 1}% of the time",
        )
    elif unit == "memory":
        rate = simulation.activity().bandwidth("memory")
        detail = f"{rate / 1e9:,.0f} of {gpu.peak_bandwidth('memory') / 1e9:,.0f} GB/s"
    else:
        detail = f"{title} {shares[unit]:.0%} busy"
    return Headline(bound, detail, f"{format_seconds(simulation.cycle / gpu.clock_hz)}, {bound}: {detail}")
