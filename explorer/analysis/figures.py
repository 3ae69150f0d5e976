"""Every figure of a run that has a name, with its unit. `[expect]`, lessons, sweeps and tables read these."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

from explorer.analysis.counters import COUNTERS, Counter, Tallies
from explorer.analysis.energy import Energy, format_joules
from explorer.analysis.findings.bound import format_seconds, working_activity
from explorer.engine.causes import Cause
from explorer.hardware import LEVEL_TITLES, Demand, Occupancy, occupancy
from explorer.hardware.gpu import DATA_LEVELS
from explorer.isa import Kind

SHARE = "share"  # the unit of a figure that goes from 0 to 1


class Figures(Tallies):
    """Of a whole run, or of one dispatch. `figures[name]` is NaN where the chip has no such thing."""

    def __getitem__(self, name: str) -> float:
        return FIGURES[name].value(self)

    @property
    def seconds(self) -> float:
        return float(self.activity.seconds)

    @cached_property
    def energy(self) -> Energy:
        """An estimate. A whole run's is that of all the hive's cards."""
        workload = self.run.workload
        if self.dispatch is not None or workload.hive == 1:
            return Energy(self.run, [self.activity], self.dispatches)
        cards = [self.run.activity(gpu) for gpu in range(workload.hive)]
        return Energy(self.run, cards, range(len(workload.dispatches)))

    @cached_property
    def hit_rates(self) -> dict[str, float]:
        """From 0 to 1, for each level of data cache; 0 if nothing was looked up there."""
        rates = {level: float(self.activity.hit_rate(level)) for level in self.gpu.data_levels}
        return {level: 0.0 if math.isnan(rate) else rate for level, rate in rates.items()}

    @cached_property
    def counters(self) -> dict[str, float]:
        """By rocprof's names. Those that the chip lacks, or of a unit left idle, are absent."""
        totals = self.run.activity()
        is_used = {
            "Surface": self.run.workload.surfaces,
            "Tex": totals.count("cu", "texels").any(),
            "Ray": totals.count("cu", "ray_ticks").any(),
            **dict.fromkeys(("Draw", "Pixel"), self.run.workload.has_draws),
            "Dcc": self.run.workload.compressed,
            "Stale": self.gpu.vector_memory.stale_reads,
        }
        unused = tuple(prefix for prefix, used in is_used.items() if not used)
        return {
            name: counter.value(self)
            for name, counter in COUNTERS.items()
            if self.gpu.chip.family in counter.families and not name.startswith(unused)
        }

    @cached_property
    def stalls(self) -> dict[str, int]:
        """Wave-cycles by cause, "issued" among them. They sum to the waves' lifetimes."""
        cycles = self.activity.count("cause", "wave_cycles")
        return {cause.label: int(cycles[cause]) for cause in Cause if cycles[cause]}

    @cached_property
    def demand(self) -> Demand:
        """Of the dispatch that took longest; in a functional run, of the first.

        A draw's shaders last as long as each other, so with draws the waves' own time decides.
        """
        longest = self.dispatches[0]
        if self.run.timed and self.run.workload.has_draws:
            longest = max(self.dispatches, key=lambda number: int(self.run.profile(number)["stalls"].sum()))
        elif self.run.timed:
            spans = self.run.dispatch_spans
            longest = max(self.dispatches, key=lambda number: spans[number][1] - spans[number][0])
        return self.run.workload.dispatches[longest].demand

    @cached_property
    def occupancy(self) -> Occupancy:
        return occupancy(self.gpu, self.demand)

    def named(self, *names: str) -> dict[str, float]:
        """Those figures, then the chip's hit rates and counters."""
        rates = (f"{level}_hit_rate" for level in self.gpu.data_levels)
        return {name: self[name] for name in (*names, *rates)} | self.counters


@dataclass(frozen=True)
class Figure:
    label: str
    unit: str
    meaning: str
    value: Callable[[Figures], float]


def format_figure(value: float, unit: str) -> str:
    if math.isnan(value):
        return "–"
    if unit == "s":
        return format_seconds(value)
    if unit == "J":
        return format_joules(value)
    if unit == SHARE:
        return "<1%" if 0 < value < 0.005 else f"{value:.0%}"
    if unit == "B/s":
        value, unit = value / 1e9, "GB/s"
    number = f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return f"{number}{unit}" if unit in ("", "%", "×") else f"{number} {unit}"


def _busiest_channel(f: Figures) -> float:
    traffic = f.activity.bytes_per_cycle("memory")
    return float(100 * traffic.max() / traffic.sum()) if traffic.any() else math.nan


def _dual_issued(f: Figures) -> float:
    pairs = f.issued(Kind.VECTOR, where=lambda each: each.mnemonic.startswith("v_dual"))
    return 100 * pairs / max(f.issued(Kind.VECTOR), 1)


def _instructions(f: Figures) -> int:
    return f.run.instructions if f.dispatch is None and f.run.workload.hive > 1 else f.issued(*Kind)


def _vector_busy(f: Figures) -> float:
    return float(working_activity(f.run, f.dispatch).utilisation("vector").mean())


def _counter(counter: Counter, f: Figures) -> float:
    return counter.value(f) if f.gpu.chip.family in counter.families else math.nan


def _bandwidth(block: str, label: str, where: str) -> Figure:
    return Figure(
        label,
        "B/s",
        f"Bytes read and written {where}, over the whole time.",
        lambda f: float(f.activity.bandwidth(block)) if block in f.activity.layout.blocks else math.nan,
    )


def _hits(level: str) -> dict[str, Figure]:
    """Two names: a share that is 0 if nothing was looked up, and a percentage that is then NaN."""
    figure = partial(Figure, f"{LEVEL_TITLES[level]} hits", meaning="The share of lookups there that hit.")
    return {
        f"{level}_hit_rate": figure(SHARE, value=lambda f: f.hit_rates.get(level, math.nan)),
        f"{level}_hits": figure(
            "%", value=lambda f: 100 * float(f.activity.hit_rate(level)) if level in f.hit_rates else math.nan
        ),
    }


FIGURES: dict[str, Figure] = {
    "seconds": Figure("Time", "s", "Simulated time, launch overhead included.", lambda f: f.seconds),
    "cycles": Figure("Cycles", "cycles", "Simulated clock cycles.", lambda f: f.cycles),
    "instructions": Figure(
        "Wave-instructions", "", "A VLIW bundle or a dual-issue pair counts once.", _instructions
    ),
    "wave_seconds": Figure(
        "A wave's life",
        "s",
        "How long the average wave was on the chip.",
        lambda f: (
            f.total("simd", "wave_cycles") / max(f.total("cu", "waves"), 1) / float(f.activity.clock_hz)
        ),
    ),
    "vgprs": Figure("VGPRs", "", "Vector registers that each work-item needs.", lambda f: f.demand.vgprs),
    "waves_per_cu": Figure(
        "Waves per CU",
        "",
        "The waves that fit in a CU at once.",
        lambda f: f.occupancy.waves_per_cu,
    ),
    "waves_in_flight": Figure(
        "Waves in flight",
        "per CU",
        "The waves that the average compute unit held, over the whole time.",
        lambda f: f.total("simd", "wave_cycles") / max(f.cycles, 1) / f.gpu.chip.compute_units,
    ),
    "vector_busy": Figure(
        "ALUs busy",
        SHARE,
        "How busy the vector ALUs were, launch overhead aside.",
        _vector_busy,
    ),
    "dual_issued": Figure(
        "Paired", "%", "The share of vector instructions that were v_dual pairs.", _dual_issued
    ),
    "memory_bandwidth": _bandwidth("memory", "Memory", "in the GPU's own memory"),
    "host_link_bandwidth": _bandwidth("host_link", "Host link", "across the link to the host"),
    "peer_link_bandwidth": _bandwidth("peer_link", "Peer link", "across the links to other GPUs"),
    "busiest_channel": Figure(
        "Busiest channel", "%", "The share of all memory traffic that one channel took.", _busiest_channel
    ),
    "joules": Figure(
        "Energy (estimate)",
        "J",
        "What the whole card, or all of a hive's, used, from the run's counts.",
        lambda f: f.energy.joules,
    ),
    "work_joules": Figure(
        "Work's energy (estimate)",
        "J",
        "The energy without leakage and the idle board.",
        lambda f: f.energy.work_joules,
    ),
    "watts": Figure(
        "Power (estimate)",
        "W",
        "The mean power of the card, or of all a hive's, launch included.",
        lambda f: f.energy.watts,
    ),
    "gflops_per_watt": Figure(
        "GFLOPS/W (estimate)",
        "",
        "Billions of floating-point operations for each joule that the card used.",
        lambda f: f.energy.gflops_per_watt,
    ),
    "clock_mhz": Figure(
        "Core clock",
        "MHz",
        "Its mean. Only PowerTune changes it.",
        lambda f: float(f.activity.clock_hz) / 1e6,
    ),
    **{name: figure for level in DATA_LEVELS for name, figure in _hits(level).items()},
    **{
        name: Figure(name, each.unit, each.meaning, partial(_counter, each))
        for name, each in COUNTERS.items()
    },
}
