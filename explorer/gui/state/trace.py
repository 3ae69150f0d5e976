"""Every instruction that one CU issued, collected while a simulation passes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from explorer.engine import Simulation
from explorer.engine.snapshot import ISSUE
from explorer.errors import KernelFaultError

MOST_ISSUES = 1 << 20
STRIDE_CYCLES = 512  # no CU can overflow the engine's ring of issues in so few


@dataclass(frozen=True)
class Trace:
    cu: int
    start: int
    end: int
    issues: NDArray[np.void]  # `ISSUE` records, oldest first
    full: bool = False  # it stops before the run does


class Tracer:
    """Records only grow at the end, so another thread may keep a `Trace` while more are collected."""

    def __init__(self, simulation: Simulation, cu: int) -> None:
        self._simulation = simulation
        self._cu = cu
        self._start = self._end = simulation.cycle
        self._issues = np.empty(4096, ISSUE)
        self._count = 0
        self._skipped = simulation.traced(cu)

    @property
    def full(self) -> bool:
        return self._count >= MOST_ISSUES

    @property
    def trace(self) -> Trace:
        return Trace(self._cu, self._start, self._end, self._issues[: self._count], self.full)

    def advance(self) -> None:
        simulation = self._simulation
        if self.full:
            simulation.advance()
            return
        until = self._end + STRIDE_CYCLES
        try:
            simulation.advance(until)
        except KernelFaultError:  # what led up to it matters most
            self._collect()
            raise
        if simulation.cycle >= until or simulation.finished:
            self._collect()

    def _collect(self) -> None:
        fresh = self._simulation.issues(self._cu, self._skipped + self._count)
        end = self._count + len(fresh)
        if end > len(self._issues):
            self._issues = np.concatenate([self._issues, np.empty(end, ISSUE)])
        self._issues[self._count : end] = fresh
        self._count, self._end = end, self._simulation.cycle
