"""How a dispatch's work-groups differ, learnt by running some of them alone, or all of them untimed."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import count, islice

import numpy as np
from numpy.typing import NDArray

from explorer.engine import Simulation
from explorer.engine.workload import Workload
from explorer.estimating.dependence import steered_by_data

Start = Callable[[Workload, bool], Simulation]  # the flag: timed
Step = Callable[[Simulation], None]

_LEAST_GROUPS, _MOST_GROUPS = 4, 256
_MOST_STRETCHES = 16
_REGULAR = 0.05  # the most that groups' lengths may vary, as a share of their mean
_EVEN = 0.25  # the most that stretches of the grid may differ in what they ask of memory
_CENSUS_CHUNK = 1 << 16  # as many groups as a simulation logs
_LONG, _LEAST_LONG_CYCLES, _MOST_LONG_GROUPS = 8, 4096, 32  # a long group outlasts the median so many times
_GOLDEN = (math.sqrt(5) - 1) / 2


@dataclass(frozen=True)
class Survey:
    groups: int  # how many were run
    executions: NDArray[np.float64]  # of each instruction, by the mean group
    spread: float  # the standard deviation of a group's length, over the mean
    contrast: float  # how far the most unusual stretch of the grid lies from the median one, as a share
    long_groups: tuple[int, ...] | None = None  # known only after a census

    @property
    def length(self) -> float:
        """The mean group's wave-instructions."""
        return float(self.executions.sum())

    @property
    def has_equal_lengths(self) -> bool:
        return self.spread <= _REGULAR

    @property
    def is_even(self) -> bool:
        return self.contrast <= _EVEN

    @property
    def is_regular(self) -> bool:
        return self.has_equal_lengths and self.is_even and not self.long_groups


def scattered(total: int) -> Iterator[int]:
    """Each number below `total` once, from 0, in an order whose every beginning covers the range evenly."""
    stride = next(each for each in count(round(total * _GOLDEN)) if math.gcd(each, total) == 1)
    return (number * stride % total for number in range(total))


def survey(workload: Workload, budget: int, start: Start, step: Step) -> Survey:
    """Of the workload's only dispatch, in about `budget` wave-instructions. Each group has the chip alone."""
    (dispatch,) = workload.dispatches
    numbers = list(islice(scattered(dispatch.groups), _MOST_GROUPS))
    alone = tuple(replace(dispatch, sample=(number,)) for number in numbers)
    simulation, profiles = start(replace(workload, dispatches=alone), True), []
    for done in range(len(numbers)):
        if done >= _LEAST_GROUPS and simulation.instructions >= budget:
            break
        while not simulation.dispatch_spans[done][1]:
            step(simulation)
        profiles.append(simulation.profile(done))
    table = np.stack(profiles)
    lengths = table["executions"].sum(axis=1)
    spread = float(lengths.std(ddof=len(table) > 1) / lengths.mean())
    costs = [(table["lines"] + table["conflict_cycles"]).sum(axis=1), table["stalls"].sum(axis=(1, 2))]
    if steered_by_data(dispatch.program) is not None:  # the same number of lines may hit or miss
        costs.append([simulation.dispatch_activity(n).count("l2", "misses").sum() for n in range(len(table))])
    # The first group finds every cache cold, so it is left out.
    in_grid_order = np.stack(costs, axis=1)[1:][np.argsort(numbers[1 : len(table)])]
    return Survey(len(table), table["executions"].mean(axis=0), spread, _contrast(in_grid_order))


def _contrast(costs: NDArray[np.int64]) -> float:
    """Groups were run in a scattered order, so caches that warm up help every stretch alike."""
    if len(costs) < 2:
        return 0.0
    stretches = np.array_split(costs, min(max(len(costs) // 8, 2), _MOST_STRETCHES))
    means = np.array([each.mean(axis=0) for each in stretches])
    typical = np.maximum(np.median(means, axis=0), 1)
    return float((np.abs(means - typical) / typical).max())


def with_census(found: Survey, workload: Workload, start: Start, step: Step) -> Survey:
    """Runs every group untimed, which is the only way to find one that is far longer than the rest."""
    (dispatch,) = workload.dispatches
    executions, stays = np.zeros_like(found.executions), []
    for first in range(0, dispatch.groups, _CENSUS_CHUNK):
        chunk = replace(dispatch, sample=tuple(range(dispatch.groups)[first : first + _CENSUS_CHUNK]))
        simulation = start(replace(workload, dispatches=(chunk,)), False)
        while not simulation.finished:
            step(simulation)
        executions += simulation.profile()["executions"]
        stays.append(simulation.group_log())
    log = np.concatenate(stays)
    lengths = log["end"] - log["start"]
    longest = np.argsort(-lengths, kind="stable")[:_MOST_LONG_GROUPS]
    long_groups = longest[lengths[longest] > max(_LONG * np.median(lengths), _LEAST_LONG_CYCLES)]
    return replace(
        found, executions=executions / dispatch.groups, long_groups=tuple(sorted(long_groups.tolist()))
    )
