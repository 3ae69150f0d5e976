"""Saved states of a run, so that any cycle is a short replay away."""

import time
from bisect import bisect_right

from explorer.engine import Checkpoint, Simulation

BUDGET_BYTES = 512 << 20
SECONDS_APART = 0.1  # of simulating: what a seek costs at most, until the budget thins them
MOST_OVERHEAD = 0.3  # of the run's own time


class Checkpoints:
    """One thread adds while others read: the tuple is replaced, never edited."""

    def __init__(self, budget_bytes: int = BUDGET_BYTES, seconds_apart: float = SECONDS_APART) -> None:
        self._budget_bytes = budget_bytes
        self._seconds_apart = seconds_apart
        self._saved: tuple[Checkpoint, ...] = ()
        self._due: float | None = None
        self.nbytes = 0

    def offer(self, simulation: Simulation) -> None:
        """Save the simulation's state if it has worked long enough since the last time."""
        began = time.thread_time()
        if self._due is None:  # starting afresh is as quick as restoring the start
            self._due = began + self._seconds_apart
        if began < self._due:
            return
        self._saved += (simulation.checkpoint(),)
        self.nbytes += self._saved[-1].nbytes
        while self.nbytes > self._budget_bytes:
            self._thin()
        ended = time.thread_time()
        self._due = ended + max(self._seconds_apart, (ended - began) / MOST_OVERHEAD)

    def _thin(self) -> None:
        self._saved = self._saved[::2] if len(self._saved) > 1 else ()
        self._seconds_apart *= 2
        # Checkpoints share the pages that did not change, so what is left has to be counted afresh.
        pages = {id(page): len(page) for each in self._saved for table in each.saved.pages for page in table}
        self.nbytes = sum(pages.values())

    def before(self, cycle: int) -> Checkpoint | None:
        """The latest at or before this cycle."""
        saved = self._saved
        count = bisect_right(saved, cycle, key=lambda checkpoint: checkpoint.cycle)
        return saved[count - 1] if count else None
