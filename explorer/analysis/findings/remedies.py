"""How a dispatch is timed without one of its costs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from explorer.analysis.findings.code import Mask
from explorer.engine.relief import Relief
from explorer.isa.program import Program

Groups = NDArray[np.int64]  # their numbers, in the order in which they start


@dataclass(frozen=True)
class Trial:
    """One timing of a dispatch, or of a sample of its groups."""

    groups: int
    cycles: float  # without the launch's overhead
    profile: NDArray[np.void]  # only its proportions count, if the trial was cut short
    work: float  # wave-instructions, apart from retries of atomics
    busy: Mapping[str, float]  # shares of `cycles`, by unit

    @property
    def memory_cycles(self) -> float:
        """No way of sharing out the work is faster than the memory or the link that carries its data."""
        return self.cycles * max(self.busy.get(unit, 0) for unit in ("memory", "host_link", "peer_link"))


@dataclass(frozen=True)
class Remedy:
    reliefs: NDArray[np.int64] | None = None  # a `Relief` for each instruction
    edit: Callable[[Program], Program] | None = None
    overrides: Mapping[str, object] = field(default_factory=dict)  # of the GPU's model
    regroup: Callable[[Groups], Groups] | None = None
    needs_every_group: bool = False  # a sample would not have the fault
    # What the mended kernel would take, from the trials before and after.
    cycles: Callable[[Trial, Trial], float] = lambda before, after: after.cycles


def relieving(where: Mask, relief: Relief) -> Remedy:
    return Remedy(where * int(relief))


def with_resources(**changes: int) -> Remedy:
    return Remedy(edit=lambda program: replace(program, resources=replace(program.resources, **changes)))  # type: ignore[arg-type]


def with_fewer_groups(share: float, log: NDArray[np.void] | None) -> Remedy:
    """That share of the groups, of all lengths. The longest stays, since the run may be waiting for it."""

    def regroup(groups: Groups) -> Groups:
        if log is not None:
            groups = groups[np.argsort((log["start"] - log["end"])[groups], kind="stable")]
        return np.sort(groups[np.arange(0, len(groups) - 0.5, 1 / share).astype(int)])

    return Remedy(regroup=regroup, cycles=lambda before, after: max(after.cycles, before.memory_cycles))


def thinned(shares: NDArray[np.float64], weights: NDArray[np.int64]) -> Mask:
    """Whole instructions, evenly spread, that stand for a share of each one's executions."""
    chosen, owed = np.zeros(len(shares), bool), 0.0
    for pc in np.flatnonzero(shares * weights > 0):
        owed += shares[pc] * weights[pc]
        if owed >= weights[pc] / 2:
            chosen[pc] = True
            owed -= weights[pc]
    return chosen
