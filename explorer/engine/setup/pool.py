"""The groups and waves that dispatches run in, with their registers, LDS and scratch."""

from typing import Any

import numpy as np

from explorer.engine.setup.storage import Storage, Table, address, assign
from explorer.engine.state.waves import ENDED, FAR_WORDS, TALLY_RING, Group, PoolRecord, Wave
from explorer.engine.workload import Dispatch, Workload
from explorer.errors import InputError
from explorer.hardware import format_size, occupancy

MAX_STATE_BYTES = 16 << 30
_SPARE_MARKS = 8  # the check reads and writes whole vectors of them


def scratch_bytes(dispatch: Dispatch) -> int:
    return -(-dispatch.program.resources.scratch_bytes // 4) * 4


def shadow_shift(dispatch: Dispatch) -> int:
    """The LDS check works on dwords, unless the kernel may touch LDS in smaller pieces."""
    return min(dispatch.program.narrowest_lds_access, 4).bit_length() - 1


def _most_groups_alive(workload: Workload) -> int:
    """A group keeps its place until its last wave ends, so twice what occupancy allows is kept."""
    gpu, dispatches = workload.gpu, workload.dispatches
    demands = {each.demand for each in dispatches}
    resident = max(
        int(occupancy(gpu, each).waves_per_cu * gpu.chip.compute_units) // each.waves for each in demands
    )
    if workload.has_draws:
        return 2 * resident
    overlap = len({each.queue for each in dispatches}) > 1 or not all(each.barrier for each in dispatches)
    return min(
        2 * resident, (sum if overlap else max)(len(each.sample) or each.groups for each in dispatches)
    )


class Pool:
    """Every place is as large as the neediest dispatch wants. Only what is used is ever touched.

    Scratch is timed as if it lay at the physical address `scratch_start`.
    """

    def __init__(self, workload: Workload, scratch_start: int, storage: Storage, checks: bool) -> None:
        dispatches = workload.dispatches
        groups_per_gpu = _most_groups_alive(workload)
        count, waves_each = groups_per_gpu * workload.hive, max(each.demand.waves for each in dispatches)
        waves = count * waves_each
        vector_dwords = max(each.program.vector_rows * each.demand.wave_size for each in dispatches)
        scratch = max(scratch_bytes(each) * each.demand.wave_size for each in dispatches)
        lds_bytes = -(-max(each.demand.lds_bytes for each in dispatches) // 64) * 64
        self.shadow_reads = (lds_bytes >> min(map(shadow_shift, dispatches))) + _SPARE_MARKS
        shadow_words = checks * 2 * self.shadow_reads
        if waves * (4 * vector_dwords + scratch) > MAX_STATE_BYTES:
            raise InputError(
                f"The waves that are resident together would need more than {format_size(MAX_STATE_BYTES)} "
                "for their private arrays. Use smaller arrays or fewer work-items."
            )
        self.groups, self.waves = storage.allocate(Group, count), storage.allocate(Wave, waves)
        self.vectors = storage.allocate(np.uint32, waves * vector_dwords)
        self.far_entries = storage.allocate(np.int64, waves * FAR_WORDS).reshape(-1, FAR_WORDS)
        self.lds = storage.allocate(np.uint8, count * lds_bytes)
        self.record = storage.allocate(PoolRecord, 1)
        assign(
            self.record[0],
            groups=address(self.groups),
            groups_per_gpu=groups_per_gpu,
            waves=address(self.waves),
            waves_each=waves_each,
            far_entries=address(self.far_entries),
            vectors=address(self.vectors),
            vector_bytes=4 * vector_dwords,
            lds=address(self.lds),
            lds_bytes=lds_bytes,
            shadow=address(storage.allocate(np.int64, count * shadow_words)),
            shadow_words=shadow_words,
            scratch=address(storage.allocate(np.uint8, waves * scratch)),
            scratch_bytes=scratch,
            physical_scratch=scratch_start,
        )

    def rings(self, wave: Any) -> Table:
        """A wave's entries, by `Tally`."""
        entries = np.concatenate([wave["entries"], self.far_entries[wave["number"]]])
        return entries.reshape(TALLY_RING, -1).T

    def live_waves(self) -> Table:
        waves: Table = self.waves[(self.waves["launch"] != 0) & (self.waves["blocked_on"] != ENDED)]
        return waves
