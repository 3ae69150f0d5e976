"""How long a dispatch's work-groups are, learnt by running some of them without timing."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import count, islice

import numpy as np
from numpy.typing import NDArray

from explorer.engine import Simulation
from explorer.engine.workload import Workload

Start = Callable[[Workload, bool], Simulation]  # the flag: timed
Step = Callable[[Simulation], None]

_BATCHES = (1, 1, 1, 1, 2, 2, 4, 4, 8, 16, 32, 64, 128, 256)  # groups; a batch gives only its total
_LEAST_BATCHES = 4
_REGULAR = 0.05  # the most that groups' lengths may vary, as a share of their mean
_GOLDEN = (math.sqrt(5) - 1) / 2


@dataclass(frozen=True)
class Survey:
    groups: int  # how many were run
    executions: NDArray[np.float64]  # of each instruction, by the mean group
    spread: float  # the standard deviation of a group's length, over the mean

    @property
    def length(self) -> float:
        """The mean group's wave-instructions."""
        return float(self.executions.sum())

    @property
    def is_regular(self) -> bool:
        return self.spread <= _REGULAR


def scattered(total: int) -> Iterator[int]:
    """Each number below `total` once, from 0, in an order whose every beginning covers the range evenly."""
    stride = next(each for each in count(round(total * _GOLDEN)) if math.gcd(each, total) == 1)
    return (number * stride % total for number in range(total))


def survey(workload: Workload, budget: int, start: Start, step: Step) -> Survey:
    """Of the workload's only dispatch, in about `budget` wave-instructions."""
    (dispatch,) = workload.dispatches
    numbers = scattered(dispatch.groups)
    batches = [batch for size in _BATCHES if (batch := tuple(islice(numbers, size)))]
    simulation = start(
        replace(workload, dispatches=tuple(replace(dispatch, sample=b) for b in batches)), False
    )
    done = 0
    while done < len(batches) and (done < _LEAST_BATCHES or simulation.instructions < budget):
        while not simulation.dispatch_spans[done][1]:
            step(simulation)
        done += 1
    sizes = np.array([len(batch) for batch in batches[:done]])
    executions = np.stack([simulation.profile(number)["executions"] for number in range(done)])
    lengths, mean = executions.sum(axis=1) / sizes, executions.sum() / sizes.sum()
    variance = (sizes * (lengths - mean) ** 2).sum() / max(done - 1, 1)
    return Survey(int(sizes.sum()), executions.sum(axis=0) / sizes.sum(), float(math.sqrt(variance) / mean))
