"""One dispatch's time and totals, from a timed part of it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from explorer.engine import Simulation
from explorer.engine.activity import Activity
from explorer.engine.workload import Workload
from explorer.errors import Diagnostic
from explorer.estimating.survey import Start, Step, Survey, scattered
from explorer.estimating.window import Window, instructions_in, time_window
from explorer.hardware import occupancy
from explorer.isa.microcode import Access, Special

LEAST_UNCERTAINTY = 0.03  # slow changes, such as groups drifting out of step, never show in a window
_IRREGULAR, _CACHE_FILLING = 0.10, 0.30
_UNSEEN_END = 0.12  # of a round: groups fall out of step, and the last run on a partly empty chip
_LEAST_ROUNDS = 4  # a round is as many groups as the chip holds at once
_LEAST_PER_WAVE = 1500  # instructions; waves start in step, so fewer would show one phase of a loop
_SLACK = 0.2  # of a round: how far instructions can run ahead of the traffic that they cause
_SATURATED = 0.7
_UNEVEN = "parts of the grid ask different things of memory"


@dataclass(frozen=True)
class Part:
    """A dispatch, as if it had run whole."""

    activity: Activity
    profile: NDArray[np.void]
    simulated: int  # wave-instructions that were timed
    warnings: list[Diagnostic]
    # For each reason, the share of the time that it puts in doubt.
    doubts: dict[str, float] = field(default_factory=dict)
    unsettled: float = 0.0  # the part of that doubt which a longer window would lessen
    is_exact: bool = False

    @property
    def uncertainty(self) -> float:
        return sum(self.doubts.values(), 0.0 if self.is_exact else LEAST_UNCERTAINTY)


def whole(simulation: Simulation, dispatch: int = 0) -> Part:
    activity = simulation.dispatch_activity(dispatch)
    return Part(
        activity, simulation.profile(dispatch), instructions_in(activity), simulation.warnings, is_exact=True
    )


class Extrapolator:
    def __init__(self, workload: Workload, survey: Survey, start: Start, step: Step) -> None:
        (self._dispatch,) = workload.dispatches
        self._workload, self._survey, self._start, self._step = workload, survey, start, step
        gpu, demand = workload.gpu, self._dispatch.demand
        waves = occupancy(gpu, demand).waves_per_cu * gpu.chip.compute_units
        self._groups = self._dispatch.groups
        self._round = min(max(int(waves) // demand.waves, 1), self._groups)

    @property
    def least_budget(self) -> float:
        long_enough = _LEAST_PER_WAVE * self._dispatch.demand.waves
        return self._round * min(_LEAST_ROUNDS * self._survey.length, long_enough)

    def within(self, budget: int) -> Part:
        """Times about `budget` wave-instructions, which must be under half of the dispatch."""
        rounds = int(budget / (self._round * self._survey.length))
        if rounds < _LEAST_ROUNDS:
            part = self._from_a_window(budget)
        else:
            part = self._from_rounds(rounds) if self._survey.is_regular else self._from_three_sizes(rounds)
        return self._with_long_groups(part) if self._survey.long_groups else part

    def _launch(self, groups: int, in_order: bool = False) -> Simulation:
        """The first groups; or, if they differ, groups from all over the grid. Long ones are left out."""
        numbers = range(self._groups) if self._survey.is_regular else scattered(self._groups)
        chosen = islice((each for each in numbers if each not in (self._survey.long_groups or ())), groups)
        return self._simulate(sorted(chosen) if in_order else chosen)

    def _simulate(self, groups: Iterable[int]) -> Simulation:
        dispatch = replace(self._dispatch, sample=tuple(groups))
        return self._start(replace(self._workload, dispatches=(dispatch,)), True)

    def _finish(self, simulation: Simulation) -> Simulation:
        while not simulation.finished:
            self._step(simulation)
        return simulation

    def _from_three_sizes(self, rounds: int) -> Part:
        """Short groups that differ: the grid in miniature, at three sizes. What each adds gives the pace."""
        groups = rounds * self._round
        runs = [self._finish(self._launch(groups * thirds // 3, in_order=True)) for thirds in (1, 2, 3)]
        small, middle, large = (each.activity() for each in runs)
        window, largest = Window(small, (middle - small, large - middle)), runs[-1]
        is_counted = self._survey.long_groups is not None
        executions = self._survey.executions if is_counted else largest.profile()["executions"] / groups
        cycles = largest.cycle + (executions.sum() * self._groups - largest.instructions) * window.pace
        # Stretches that cost differently overlap more in the miniature than in the whole.
        scaled = largest.cycle * executions.sum() * self._groups / largest.instructions
        doubts = {"a smaller launch has another pace": abs(scaled - cycles) / max(scaled, cycles) / 2}
        part = self._part(largest, window, cycles, executions, groups, doubts)
        return replace(part, simulated=sum(each.instructions for each in runs))

    def _with_long_groups(self, part: Part) -> Part:
        """Each starts when its turn in the grid comes, and the dispatch cannot end before it does."""
        numbers = np.array(self._survey.long_groups)
        simulation, bulk = self._finish(self._simulate(numbers.tolist())), part.activity.cycles
        log = simulation.group_log()
        others = bulk * (1 - simulation.instructions / part.profile["executions"].sum())
        starts = np.maximum(others * (numbers - self._round) / self._groups, 0) + log["start"].min()
        lengths = log["end"] - log["start"]
        cycles = int(max(bulk, (starts + lengths).max()))
        # Beside the others it is slower than it was alone, by as much as twice.
        latest = (starts + lengths + np.clip(others - starts, 0, lengths)).max()
        doubts = {reason: share * bulk / cycles for reason, share in part.doubts.items()}
        doubts["a few groups are far longer than the rest"] = max(float(latest) / cycles - 1, 0)
        activity = replace(part.activity, cycles=cycles)
        return replace(
            part, activity=activity, simulated=part.simulated + simulation.instructions, doubts=doubts
        )

    def _from_rounds(self, rounds: int) -> Part:
        """Short groups: a smaller launch runs from start to tail, and its middle is stretched."""
        groups = rounds * self._round + self._groups % self._round
        simulation, each_round = self._launch(groups), self._round * self._survey.length
        # Groups start in step, so each half of the window holds whole rounds.
        first = (rounds - 1) - 2 * max((rounds - 1) // 4, 1)
        window = time_window(simulation, first * each_round, (rounds - 1) * each_round, self._step)
        self._finish(simulation)
        executions = self._survey.executions
        skipped = executions.sum() * self._groups - simulation.instructions
        cycles = simulation.cycle + skipped * window.pace
        part = self._part(simulation, window, cycles, executions, groups, {})
        if not window.leans_on_memory:
            return part
        slack = _SLACK / (rounds - 1 - first)
        doubts = part.doubts | {"only a few rounds of groups were timed": slack}
        return replace(part, doubts=doubts, unsettled=max(part.unsettled, slack))

    def _from_a_window(self, budget: int) -> Part:
        """Long groups: the pace within the first ones holds for all, but the last round may not be full."""
        length, rest = self._survey.length, self._groups % self._round
        simulation = self._launch(min(self._groups, _LEAST_ROUNDS * self._round))
        window = time_window(simulation, budget / 3, budget, self._step)
        cycles = window.before.cycles + (self._groups * length - instructions_in(window.before)) * window.pace
        last, last_groups = window, self._round if self._groups == self._round else rest
        if rest:
            work = min(budget / 2, rest * length * 0.8)
            last = time_window(self._launch(rest), work / 3, work, self._step)
        evenly = last_groups * length * last.pace
        unevenly = evenly * _imbalance(last) if last_groups else 0.0
        # When memory sets the pace, the CUs that have more to do speed up as the others finish.
        is_shared = last.activity.utilisation("memory").mean() > _SATURATED
        cycles += (evenly if is_shared else unevenly) - last_groups * length * window.pace
        seen = simulation.profile()["executions"]
        cycles += (last_groups or self._round) * self._cycles_of_final_stores(seen)
        unlike = np.abs(seen / seen.sum() - self._survey.executions / length).sum() / 2
        doubts = {
            "no group was timed to its end": _UNSEEN_END * self._round / self._groups,
            "the timed window runs another mix of instructions than whole groups do": float(unlike),
            _UNEVEN: 0.0 if self._survey.is_even else min(self._survey.contrast, 1.0),
            "the last groups load the CUs unevenly": abs(unevenly - evenly) / cycles / 4,
        }
        part = self._part(simulation, window, cycles, self._survey.executions, self._survey.groups, doubts)
        return replace(part, unsettled=part.unsettled + float(unlike))

    def _cycles_of_final_stores(self, seen: NDArray[np.int64]) -> float:
        """Memory's time for a group's stores that the window never reached. No work hides the last ones."""
        rows = zip(self._dispatch.program.instructions, self._survey.executions * (seen == 0), strict=True)
        lane_bytes = sum(
            count * micro_op.size
            for instruction, count in rows
            for micro_op in instruction.micro_ops
            if micro_op.operation == Special.MEMORY and micro_op.access == Access.STORE
        )
        peak = self._workload.gpu.peak_bytes_per_cycle("memory")
        return float(lane_bytes * self._dispatch.demand.wave_size / peak)

    def _part(
        self,
        simulation: Simulation,
        window: Window,
        cycles: float,
        executions: NDArray[np.float64],
        groups_seen: int,
        doubts: dict[str, float],
    ) -> Part:
        """`executions` are the mean group's, among `groups_seen`."""
        survey, totals = self._survey, simulation.activity()
        profile = self._scaled(simulation.profile(), executions * self._groups)
        skipped = int(profile["executions"].sum()) - simulation.instructions
        stretch = skipped / max(instructions_in(window.activity), 1)
        values = totals.values + np.rint(np.maximum(window.activity.values, 0) * stretch).astype(np.int64)
        activity = Activity(totals.layout, round(cycles), values)
        for counter, total in (
            ("groups", self._groups),
            ("waves", self._groups * self._dispatch.demand.waves),
        ):
            counts = activity.count("cu", counter)
            counts[:] = (total + np.arange(len(counts))[::-1]) // len(counts)
        unsettled = {"the pace had not settled": window.drift}
        if window.is_cache_filling:
            unsettled["the last cache was still filling"] = _CACHE_FILLING
        doubts = doubts | unsettled
        if not survey.is_even:
            doubts[_UNEVEN] = doubts.get(_UNEVEN, 0) + _IRREGULAR
        if not survey.has_equal_lengths:
            reason = f"the work-groups' lengths vary by about {survey.spread:.0%}"
            doubts[reason] = _IRREGULAR + 2 * survey.spread / math.sqrt(groups_seen)
        return Part(
            activity, profile, simulation.instructions, simulation.warnings, doubts, sum(unsettled.values())
        )

    def _scaled(self, timed: NDArray[np.void], executions: NDArray[np.float64]) -> NDArray[np.void]:
        """Each instruction keeps its means. One that was never timed costs nothing, with all lanes active."""
        profile, seen = timed.copy(), timed["executions"]
        for name in set(timed.dtype.names or ()) - {"vector_busy"}:
            profile[name] = np.rint(timed[name].T * (executions / np.maximum(seen, 1))).T
        profile["executions"] = np.rint(executions)
        profile["active_lanes"][seen == 0] = (
            profile["executions"][seen == 0] * self._dispatch.demand.wave_size
        )
        return profile


def _imbalance(window: Window) -> float:
    """How much longer than the whole chip's pace suggests it takes the fullest CUs to finish their waves."""
    waves = window.before.count("cu", "waves") + window.activity.count("cu", "waves")
    issued = window.activity.count("simd", "instructions").reshape(len(waves), -1).sum(axis=1)
    fullest = waves == waves.max()
    return max(float(waves[fullest].sum() / waves.sum() * issued.sum() / max(issued[fullest].sum(), 1)), 1.0)
