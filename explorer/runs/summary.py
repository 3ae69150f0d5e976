"""What is shown of a finished run, and the rows of the table that sets several runs side by side."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from explorer.analysis.alu_use import AluFill, alu_fill
from explorer.analysis.energy import clock_words
from explorer.analysis.figures import FIGURES, SHARE, format_figure
from explorer.analysis.findings import Finding, Headline
from explorer.analysis.findings.bound import busy_shares, working_activity
from explorer.analysis.hive import ALONE, Seat, seat_of
from explorer.hardware import Demand, Gpu, Occupancy
from explorer.hardware.gpu import DATA_LEVELS
from explorer.runs.expect import Check
from explorer.runs.result import Result


@dataclass(frozen=True)
class RunSummary:
    """Plain values: it holds no buffers, and reading it computes nothing."""

    gpu: Gpu
    instructions: int
    occupancy: Occupancy
    suspects: Sequence[Finding]  # hazards among them. The findings themselves are measured apart
    printed: str
    checks: Sequence[Check]
    seat: Seat = ALONE  # of the GPU that the counters are of
    # A functional run has none of the rest.
    timed: bool = False
    cycles: int = 0
    seconds: float = 0.0
    time_text: str = ""
    headline: Headline = field(default_factory=lambda: Headline("", "", ""))
    closeness: str = ""
    estimate_basis: str = ""  # empty unless it is an estimate
    resident_waves: float = 0.0  # in the average CU, launch overhead aside
    counters: Mapping[str, float] = field(default_factory=dict)
    figures: Mapping[str, float] = field(default_factory=dict)  # by their names in `FIGURES`
    demand: Demand | None = None  # of the dispatch that `occupancy` is of
    busy: Mapping[str, float] = field(default_factory=dict)  # by kind of unit, launch overhead aside
    alu_fill: AluFill = field(default_factory=AluFill)
    energy: Mapping[str, Any] = field(default_factory=dict)  # `Energy.as_dict`

    @property
    def alu_use(self) -> float:
        """The share of the vector ALUs that had work in the average cycle, launch overhead aside."""
        return self.figures["vector_busy"] * self.alu_fill.share

    @property
    def alu_words(self) -> str:
        use, busy, lanes, slots = (
            format_figure(share, SHARE)
            for share in (self.alu_use, self.figures["vector_busy"], *self.alu_fill)
        )
        words = f"{use} of the vector ALUs had work. They were busy {busy} of the time,\n"
        words += f"with {lanes} of their lanes active"
        if self.gpu.is_vliw or self.gpu.issue.dual_issue:
            words += f" and {slots} of their {'VLIW' if self.gpu.is_vliw else 'dual-issue'} slots filled"
        return words + "."

    @property
    def wave_words(self) -> str:
        fit = self.occupancy
        return (
            f"The average CU held {self.resident_waves:.3g} waves, launch overhead aside.\n"
            f"{fit.waves_per_cu:g} of its {fit.max_waves_per_cu} slots could be filled."
            f" The limit: {fit.limiter}."
        )


def summarize(result: Result, checks: Sequence[Check] = ()) -> RunSummary:
    """The caller passes `result.checks` if it wants them: they can be slow, and can raise."""
    summary = RunSummary(
        result.gpu,
        result.instructions,
        result.occupancy,
        result.suspects,
        result.printed,
        checks,
        seat_of(result.prepared.workload),
    )
    if not result.timed:
        return summary
    working = working_activity(result.simulation)
    waves = working.per_cycle("simd", "wave_cycles")
    return replace(
        summary,
        timed=True,
        cycles=result.cycles,
        seconds=result.seconds,
        time_text=result.time_text,
        headline=result.headline,
        closeness=result.closeness,
        estimate_basis=result.estimate.basis if result.estimate else "",
        resident_waves=float(waves.mean()) * result.gpu.cu.simds,
        counters=result.counters,
        figures={name: result.figures[name] for name in FIGURES},
        demand=result.figures.demand,
        busy=busy_shares(working),
        alu_fill=alu_fill(result.simulation),
        energy=result.energy.as_dict(),
    )


@dataclass(frozen=True)
class Entry:
    """A table's cell, or a note under it."""

    text: str
    tip: str = ""
    tone: str = "text"  # or "muted", "success", "warning" or "error"


NOTHING = Entry("–", tone="muted")


def comparison_rows(runs: Sequence[RunSummary | Entry]) -> dict[str, list[Entry]]:
    """A column for each GPU. One that has no run is given as the entry that says why."""
    rows: dict[str, list[Entry]] = {}
    for title, entry in _rows([each for each in runs if isinstance(each, RunSummary)]):
        rows[title] = [
            entry(each) if isinstance(each, RunSummary) else NOTHING if rows else each for each in runs
        ]
    return rows


def _rows(runs: Sequence[RunSummary]) -> Iterator[tuple[str, Callable[[RunSummary], Entry]]]:
    timed = all(run.timed for run in runs)
    if timed:
        yield "Estimated time" if any(run.estimate_basis for run in runs) else "Time", _time
        yield "Speed-up", lambda run: _speed_up(run, runs[0])
        yield "Bound", lambda run: Entry(run.headline.bound.removesuffix("-bound"), run.headline.detail)
        yield "Cycles", lambda run: Entry(f"{run.cycles:,}", FIGURES["cycles"].meaning)
    yield "Wave-instructions", lambda run: Entry(f"{run.instructions:,}", FIGURES["instructions"].meaning)
    if any(run.seat.hive > 1 for run in runs):
        tip = (
            "Waves, ALUs, memory and hit rates are this GPU's. Time, instructions and energy are the hive's."
        )
        yield "Counters of", lambda run: Entry(run.seat.words() or "its one GPU", tip)
    yield "Waves per CU", lambda run: _waves(run.occupancy)
    yield "Limited by", lambda run: Entry(run.occupancy.limiter, "What keeps more waves from fitting.")
    if timed:
        yield "Waves held", lambda run: Entry(f"{run.resident_waves:.3g}", run.wave_words)
        yield "ALUs busy", partial(_figure, "vector_busy")
        yield "ALUs at work", lambda run: Entry(format_figure(run.alu_use, SHARE), run.alu_words)
        yield "Memory GB/s", _memory
        for level in DATA_LEVELS:
            if any(level in run.gpu.data_levels for run in runs):
                yield FIGURES[name := f"{level}_hit_rate"].label, partial(_figure, name)
        for name in ("joules", "watts", "gflops_per_watt"):
            yield FIGURES[name].label, partial(_figure, name)
        if any(run.gpu.throttles for run in runs):
            yield FIGURES["clock_mhz"].label, partial(_figure, "clock_mhz")
    if any(run.checks for run in runs):
        yield "Result", _verdict


def _figure(name: str, run: RunSummary) -> Entry:
    return Entry(format_figure(run.figures[name], FIGURES[name].unit), FIGURES[name].meaning)


def _time(run: RunSummary) -> Entry:
    return Entry(run.time_text, f"{run.cycles:,} cycles at {clock_words(run.gpu, run.cycles, run.seconds)}")


def _speed_up(run: RunSummary, first: RunSummary) -> Entry:
    return Entry(f"{first.seconds / run.seconds:.2f}×", f"Against the {first.gpu.short_name}.")


def _waves(fit: Occupancy) -> Entry:
    return Entry(f"{fit.waves_per_cu:g} of {fit.max_waves_per_cu}", FIGURES["waves_per_cu"].meaning)


def _memory(run: RunSummary) -> Entry:
    used, peak = run.figures["memory_bandwidth"], run.gpu.peak_bandwidth("memory")
    return Entry(f"{used / 1e9:.0f} of {peak / 1e9:.0f}", f"{used / peak:.0%} of the peak.")


def _verdict(run: RunSummary) -> Entry:
    tip = "\n".join(check.text for check in run.checks)
    is_right = all(check.passed for check in run.checks)
    return Entry("right", tip, "success") if is_right else Entry("WRONG", tip, "error")
