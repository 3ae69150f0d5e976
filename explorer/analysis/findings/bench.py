"""Times one dispatch again, alone, with and without a cost. A long one is timed on a sample."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from explorer.analysis.findings.bound import limiting_shares, working_activity
from explorer.analysis.findings.evidence import Evidence
from explorer.analysis.findings.remedies import Groups, Remedy, Trial
from explorer.engine import Simulation
from explorer.engine.activity import Activity
from explorer.engine.relief import Relief
from explorer.engine.workload import Workload
from explorer.errors import ExplorerError
from explorer.hardware import load_gpu

# A trial's effort is its wave-instructions and the cache lines that they touch.
SAMPLE_EFFORT = 1_500_000
MOST_EFFORT = 6_000_000  # then it is cut short, and its pace is taken for the rest
_LEAST_ROUNDS = 3  # how often a sample fills the chip, so that filling and draining matter little
_STRETCHES = 4  # of neighbouring groups, which share cache lines
_LIKENESS = 0.3  # how far a trial with nothing mended may differ from the run


class Bench:
    """`start` has the buffers as the dispatch found them, or nearly so. `step` may raise to stop."""

    def __init__(self, run: Evidence, start: Workload, may_be_warm: bool, step: Callable[[], None]) -> None:
        self._run, self._start, self._may_be_warm, self._step = run, _gathered(run, start), may_be_warm, step
        executions, total = run.profile["executions"], run.dispatch.groups
        effort = int(executions.sum() + run.profile["lines"].sum())
        self._most_instructions = MOST_EFFORT * int(executions.sum()) / effort
        self._work_per_group = self._work(run.profile) / total
        resident = run.fit.waves_per_cu * run.gpu.chip.compute_units / run.dispatch.demand.waves
        wanted = max(total * SAMPLE_EFFORT / effort, _LEAST_ROUNDS * resident)
        self._is_sampled = 1.5 * wanted < total and not run.dispatch.indirect
        self._groups = _stretches(total, int(wanted)) if self._is_sampled else np.arange(total)

    def compare(self, remedy: Remedy) -> tuple[Trial, Trial] | None:
        """Before and after. None if a trial would say nothing about the run."""
        if (remedy.needs_every_group and self._is_sampled) or not self._baseline:
            return None
        before, is_warm = self._baseline
        if remedy.reliefs is not None and not before.profile["executions"][remedy.reliefs > 0].any():
            return None
        after = self._time(remedy, is_warm)
        return (before, after) if after else None

    @cached_property
    def _baseline(self) -> tuple[Trial, bool] | None:
        """The trial with no remedy, and whether it needed warm caches to behave like the run."""
        cold = self._time(Remedy(), False)
        if not cold or not self._is_like_the_run(cold):
            return None
        cycles = self._run.cycles
        if self._may_be_warm and not self._is_sampled and cold.cycles > 1.05 * cycles:
            warm = self._time(Remedy(), True)
            if warm and self._is_like_the_run(warm) and abs(warm.cycles - cycles) < cold.cycles - cycles:
                return warm, True
        return cold, False

    def _is_like_the_run(self, trial: Trial) -> bool:
        steady, profiles = ~self._run.code.retries, (trial.profile, self._run.profile)
        ratios = [trial.work / (trial.groups * self._work_per_group)]
        ours, its = ((each["lines"][steady].sum() + 1) / self._work(each) for each in profiles)
        mixes = [each["executions"][steady] / self._work(each) for each in profiles]
        ratios += [ours / its, 1 + np.abs(mixes[0] - mixes[1]).sum() / 2]
        return all(abs(ratio - 1) <= _LIKENESS for ratio in ratios)

    def _work(self, profile: NDArray[np.void]) -> int:
        return max(int(profile["executions"][~self._run.code.retries].sum()), 1)

    def _time(self, remedy: Remedy, is_warm: bool) -> Trial | None:
        dispatch, groups = (
            self._run.dispatch,
            remedy.regroup(self._groups) if remedy.regroup else self._groups,
        )
        dispatch = replace(
            dispatch,
            program=remedy.edit(dispatch.program) if remedy.edit else dispatch.program,
            reliefs=() if remedy.reliefs is None else tuple(map(Relief, remedy.reliefs.tolist())),
            sample=tuple(groups.tolist()) if self._is_sampled or remedy.regroup else (),
            barrier=True,
        )
        last = int(is_warm)
        try:
            gpu = load_gpu(self._start.gpu, remedy.overrides)
            workload = replace(self._start, gpu=gpu, dispatches=(dispatch,) * (last + 1), copies=())
            simulation = Simulation(workload, check_lds=False)
            while not simulation.finished and simulation.instructions < (last + 1) * self._most_instructions:
                simulation.advance()
                self._step()
        except ExplorerError:  # such as a kernel that faults when its groups run twice
            return None
        profile = simulation.profile(last)
        work, planned = self._work(profile), len(groups) * self._work_per_group
        if simulation.finished:
            activity = working_activity(simulation, last)
            return Trial(len(groups), _time_of(activity), profile, work, limiting_shares(activity))
        if is_warm or work > (1 + _LIKENESS) * planned:  # it may wait for a group that was left out
            return None
        activity = simulation.activity()
        activity = replace(activity, cycles=activity.cycles - int(simulation.group_log()["start"][0]))
        planned = max(planned, work)
        return Trial(
            len(groups), _time_of(activity) * planned / work, profile, planned, limiting_shares(activity)
        )


def _gathered(run: Evidence, start: Workload) -> Workload:
    """A remedy may move accesses anywhere in a spread buffer. If none was remote, none should become so."""
    spread = [name for name, placement in start.placements.items() if placement == "spread"]
    if not spread or any(run.busy[link] for link in run.gpu.links):
        return start
    placements = {name: each for name, each in start.placements.items() if name not in spread}
    return replace(
        start, placements=placements, homes={**start.homes, **dict.fromkeys(spread, run.dispatch.gpu)}
    )


def _time_of(activity: Activity) -> float:
    """In cycles of the full clock: a remedy that makes PowerTune lower the clock saves that much less."""
    return float(activity.cycles * (activity.layout.gpu.clock_hz / activity.clock_hz))


def _stretches(total: int, wanted: int) -> Groups:
    length = -(-wanted // _STRETCHES)
    middles = (2 * np.arange(_STRETCHES) + 1) * total // (2 * _STRETCHES)
    return ((middles - length // 2)[:, None] + np.arange(length)).ravel()
