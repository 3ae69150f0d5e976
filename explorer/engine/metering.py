"""The counters that the core does not keep: what instructions cost, what PowerTune did, and the hive's."""

import numpy as np
from numpy.typing import NDArray

from explorer.engine.activity import WORK, Activity
from explorer.engine.powertune import Governor
from explorer.engine.prices import full_price, prices_of
from explorer.engine.setup.batch import Batch
from explorer.engine.setup.system import SystemTables


class Meter:
    """It works from the instructions' own totals when asked, so the core does nothing for it."""

    def __init__(self, batch: Batch) -> None:
        self._batch = batch
        self._work = np.zeros((len(batch.table), len(WORK)), np.int64)  # picojoules, by dispatch
        self._gpus = np.array([each.gpu for each in batch.workload.dispatches])
        self._is_final = np.zeros(len(batch.table), bool)

    def work_of(self, number: int) -> NDArray[np.int64]:
        """One dispatch's, so far."""
        batch, has_ended = self._batch, self._batch.commands["end_order"][number] != 0
        if not (has_ended and self._is_final[number]):
            prices = prices_of(batch.workload.dispatches[number].program)
            self._work[number] = prices.spent(batch.steps[number]).sum(axis=0) // 1000
            self._is_final[number] = has_ended
        work: NDArray[np.int64] = self._work[number]
        return work

    def complete(self, totals: Activity, governor: Governor | None, gpu: int) -> None:
        """Fills them in, in a copy of that GPU's counters."""
        table = self._batch.commands[: len(self._work)]
        is_open = (table["is_open"] != 0) & (self._gpus == gpu)
        for number in np.flatnonzero(is_open & ~(self._is_final & (table["end_order"] != 0))).tolist():
            self.work_of(number)
        totals.block("work")[:] = self._work[is_open].sum(axis=0)
        if governor:
            totals.block("clock")[:] = governor.log.cycles_by_level(0, totals.cycles)
            for unit, picojoules in governor.savings(full_price(totals)).items():
                totals.count("saved", unit)[:] = round(picojoules)


def add_hive(totals: Activity, system: SystemTables) -> None:
    totals.count("wire", "bytes")[:] = system.wires["carried"]
    totals.count("wire", "busy_ticks")[:] = system.wires["busy_ticks"]
    for number, chip in enumerate(system.chips):
        own = Activity(totals.layout, totals.cycles, chip.counters)
        for counter in ("vector_busy", "wave_cycles"):
            totals.count("card", counter)[number] = own.count("simd", counter).sum()
        moved = own.count("memory", "read_bytes") + own.count("memory", "write_bytes")
        totals.count("card", "memory_bytes")[number] = moved.sum()
