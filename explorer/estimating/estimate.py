"""A whole workload's estimate, a dispatch at a time."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from explorer.engine import Simulation
from explorer.engine.activity import Activity
from explorer.engine.workload import Dispatch, Pointer, Value, Workload
from explorer.errors import Diagnostic, InputError
from explorer.estimating.dependence import steered_by_data
from explorer.estimating.extrapolation import Extrapolator, Part, whole
from explorer.estimating.survey import survey

# Wave-instructions to time for each dispatch: the next is tried if the pace has not settled.
BUDGETS = (3_000_000, 9_000_000, 27_000_000)
_SETTLED = 0.03
_WORTH_SAYING = 0.02


@dataclass(frozen=True)
class Estimate:
    """It answers as a finished `Simulation` does, but holds no buffers."""

    workload: Workload
    parts: tuple[Part, ...]  # by dispatch

    @property
    def timed(self) -> bool:
        return True

    @property
    def cycle(self) -> int:
        return sum(int(part.activity.cycles) for part in self.parts)

    @property
    def instructions(self) -> int:
        return sum(int(part.profile["executions"].sum()) for part in self.parts)

    @property
    def dispatch_spans(self) -> list[tuple[int, int]]:
        ends = np.cumsum([part.activity.cycles for part in self.parts]).tolist()
        return list(zip([0, *ends], ends, strict=False))

    @property
    def warnings(self) -> list[Diagnostic]:
        return list(dict.fromkeys(each for part in self.parts for each in part.warnings))

    def activity(self) -> Activity:
        values = np.sum([part.activity.values for part in self.parts], axis=0)
        return Activity(self.parts[0].activity.layout, self.cycle, values)

    def dispatch_activity(self, dispatch: int) -> Activity:
        return self.parts[dispatch].activity

    def profile(self, dispatch: int = 0) -> NDArray[np.void]:
        return self.parts[dispatch].profile

    @property
    def uncertainty(self) -> float:
        """How far the full simulation's time may lie from this one, as a share of it."""
        return float(sum(part.uncertainty * part.activity.cycles for part in self.parts) / self.cycle)

    @property
    def timed_share(self) -> float:
        return sum(part.simulated for part in self.parts) / self.instructions

    @property
    def basis(self) -> str:
        """What it rests on, and what makes it less certain."""
        if not self.uncertainty:
            return "The launch was small enough to time whole, so this estimate is exact."
        reasons = dict.fromkeys(
            reason
            for part in self.parts
            for reason, share in part.doubts.items()
            if reason and share * part.activity.cycles >= _WORTH_SAYING * self.cycle
        )
        text = f"Estimated from {100 * self.timed_share:.2g}% of the wave-instructions."
        return text + (f" It is less certain because {', and '.join(reasons)}." if reasons else "")


def estimate(
    workload: Workload,
    *,
    max_cycles: int | None = None,
    check_lds: bool = True,
    on_progress: Callable[[float, str], None] | None = None,
) -> Estimate:
    """`max_cycles` limits each simulation that it makes, not the estimated time."""
    if any(each.queue or each.indirect or not each.barrier for each in workload.dispatches):
        raise InputError(
            "An estimate times one dispatch after another, each of a known size. "
            "Run dispatches that overlap, or whose size an earlier one sets, timed."
        )
    parts: list[Part] = []
    spent = 0

    def start(part: Workload, timed: bool) -> Simulation:
        return Simulation(part, timed=timed, max_cycles=max_cycles, check_lds=check_lds)

    def step(simulation: Simulation) -> None:
        nonlocal spent
        spent -= simulation.instructions
        simulation.advance()
        spent += simulation.instructions
        if on_progress:  # how much it takes is not known beforehand
            share = (len(parts) + spent / (spent + BUDGETS[1])) / len(workload.dispatches)
            on_progress(min(share, 1.0), f"Estimating on the {workload.gpu.short_name}")

    def run(part: Workload) -> Simulation:
        simulation = start(part, True)
        while not simulation.finished:
            step(simulation)
        return simulation

    state, skipped = workload, set[str]()
    for dispatch in workload.dispatches:
        reads_skipped = skipped & _touched(dispatch)
        _refuse_if_steered(dispatch, reads_skipped)
        alone, spent = replace(state, dispatches=(dispatch,)), 0
        part = _extrapolate(alone, start, step)
        if part is None:
            simulation = run(alone)
            part, state = whole(simulation), _after(state, simulation)
        if part.doubts or reads_skipped:
            skipped |= _touched(dispatch, written=True)
        parts.append(_with_cold_caches(part) if parts else part)
    if len(parts) > 1 and not any("" in part.doubts for part in parts):
        together = run(workload)
        parts = [whole(together, number) for number in range(len(parts))]
    return Estimate(workload, tuple(parts))


def _extrapolate(
    workload: Workload, start: Callable[[Workload, bool], Simulation], step: Callable[[Simulation], None]
) -> Part | None:
    """None if running it whole costs little more."""
    (dispatch,) = workload.dispatches
    found = survey(workload, BUDGETS[0], start, step)
    extrapolator, part = Extrapolator(workload, found, start, step), None
    budgets = [each for each in BUDGETS if each >= extrapolator.least_budget] or [BUDGETS[-1]]
    for budget in budgets if found.is_regular else budgets[:2][-1:]:
        if found.length * dispatch.groups <= 2 * budget:
            return None
        if not found.is_regular and (pc := steered_by_data(dispatch.program, atomics_only=True)) is not None:
            raise _refusal(dispatch, pc, "its groups share out their work through atomics")
        part = extrapolator.within(budget)
        if part.unsettled <= _SETTLED:
            break
    return part


def _touched(dispatch: Dispatch, written: bool = False) -> set[str]:
    """The names of the buffers and variables that it can reach, or that it can write."""
    names = {variable.name for variable in dispatch.program.listing.variables}
    for argument, value in zip(dispatch.program.signature.arguments, dispatch.arguments, strict=True):
        if isinstance(value, Value):
            names |= {each.buffer for each in value.pointers.values() if each.buffer}
        elif isinstance(value, Pointer) and value.buffer and not (written and argument.read_only):
            names.add(value.buffer)
    return names


def _refuse_if_steered(dispatch: Dispatch, skipped: set[str]) -> None:
    if skipped and (pc := steered_by_data(dispatch.program)) is not None:
        names = ", ".join(f"'{name}'" for name in sorted(skipped))
        reason = (
            f"its control flow or its addresses may depend on {names}, which an estimate leaves unfinished"
        )
        raise _refusal(dispatch, pc, reason)


def _refusal(dispatch: Dispatch, pc: int, reason: str) -> InputError:
    line, name = dispatch.program.locate(pc, "").line, dispatch.program.signature.name
    place = f" (line {line})" if line else ""
    return InputError(
        f"{name} cannot be estimated: {reason}{place}. Run it timed, at a smaller size if need be."
    )


def _after(workload: Workload, simulation: Simulation) -> Workload:
    """With the buffers and variables as the simulation left them."""
    (dispatch,) = simulation.workload.dispatches
    written = _touched(dispatch, written=True) & workload.buffers.keys()
    symbols = {each.symbol: simulation.symbol(each.symbol) for each in dispatch.program.listing.variables}
    buffers = {**workload.buffers, **{name: simulation.buffer(name) for name in written}}
    return replace(workload, buffers=buffers, symbols={**workload.symbols, **symbols})


def _with_cold_caches(part: Part) -> Part:
    """At worst, all that it missed in the last cache would have been there."""
    gpu = part.activity.layout.gpu
    fetched = int(part.activity.count("memory", "read_bytes").sum())
    cycles = min(fetched, gpu.caches[gpu.data_levels[-1]].size) / gpu.peak_bytes_per_cycle("memory")
    doubt = {"each dispatch was timed with cold caches": cycles / part.activity.cycles}
    return replace(part, doubts=part.doubts | doubt)
