"""Shares a functional run's groups among the host's cores. The workers themselves are `core/workers.py`."""

import os
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np

from explorer.engine.native.records import Shape
from explorer.engine.setup.storage import Storage, address, assign
from explorer.engine.state.code import PATTERNS, Pattern
from explorer.engine.state.system import TEMPORARY_BYTES, Crew, Worker
from explorer.engine.workload import Workload

_FIRST_WORK, _MOST_GROWTH = 20_000, 16  # instructions; and times as many in the next call
_CALL_SECONDS = 0.03
_APART_WORDS = 16  # between two workers' counts, so that they share no line of the host's cache


def host_cores() -> int:
    """Those that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def can_share(workload: Workload) -> bool:
    """Only a dispatch that has the GPU to itself is shared, and only if nothing depends on a group's CU."""
    runs_in_order = len(workload.queues) == 1 and all(each.barrier for each in workload.commands)
    is_plain = workload.hive == 1 and not workload.gpu.vector_memory.stale_reads
    # A sample's groups are compared by their lengths, which only the resident waves' rounds measure.
    return runs_in_order and is_plain and not any(each.reliefs or each.sample for each in workload.dispatches)


class Sharing:
    def __init__(self, workload: Workload, cores: int, system: int, storage: Storage) -> None:
        dispatches = workload.dispatches
        size = min(cores, workload.gpu.chip.compute_units, max(each.groups for each in dispatches) or 1)
        words = max(len(each.program.instructions) for each in dispatches) + _APART_WORDS
        self._workers, self.table = storage.allocate(Worker, size), storage.allocate(Crew, 1)
        shares: dict[str, tuple[Shape, int]] = {
            "entries": (np.int64, words),
            "patterns": (Pattern, PATTERNS),
            "temporaries": (np.uint8, TEMPORARY_BYTES),
        }
        for name, (shape, count) in shares.items():
            self._workers[name] = address(storage.allocate(shape, size * count), np.arange(size) * count)
        self.record = self.table[0]
        assign(self.record, system=system, workers=address(self._workers), size=size)
        self._work = _FIRST_WORK
        self._threads = ThreadPoolExecutor(size)  # they start when needed, and end with this object

    def work(self, run_share: Callable[[int, int, int], None], until: int) -> None:
        """For some milliseconds. A dispatch's first call starts no thread, since most end within it."""
        start = time.perf_counter()
        if not self.record["claimed"]:
            self._work = _FIRST_WORK
        others = range(1, self.record["enlisted"] if self.record["claimed"] else 0)
        shares = [self._threads.submit(self._run, run_share, number, until) for number in others]
        try:
            self._run(run_share, 0, until)
        finally:
            wait(shares)
        growth = min(_CALL_SECONDS / max(time.perf_counter() - start, 1e-6), _MOST_GROWTH)
        self._work = max(int(self._work * growth), _FIRST_WORK)

    def _run(self, run_share: Callable[[int, int, int], None], number: int, until: int) -> None:
        run_share(address(self._workers, number), until, self._work)
