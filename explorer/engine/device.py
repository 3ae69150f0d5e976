"""A simulated GPU whose memory, caches and clock last from one batch of dispatches to the next."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.engine.native.library import load
from explorer.engine.native.records import dtype_of
from explorer.engine.powertune import Governor
from explorer.engine.setup.address_space import AddressSpace, Allocation
from explorer.engine.setup.batch import Batch
from explorer.engine.setup.chip import ChipTables
from explorer.engine.setup.encoding import gds_bytes
from explorer.engine.setup.linking import Module
from explorer.engine.setup.storage import Saved, Table, address, addresses, assign, restore, save
from explorer.engine.state.memory import PAGE_SHIFT
from explorer.engine.state.waves import TRACE_LENGTH, Issue
from explorer.engine.workload import Placement, Workload
from explorer.errors import InputError
from explorer.hardware import Gpu, format_apart
from explorer.hardware.processors import Target

_WORK_PER_CALL = 30_000


@dataclass(frozen=True)
class Checkpoint:
    """It can be restored on any device that was set up in the same steps, whether that traces or not."""

    cycle: int
    saved: Saved
    governor: Governor | None = None

    @property
    def nbytes(self) -> int:
        """Beyond what it shares with the checkpoint before it."""
        return self.saved.new_bytes


class SimulatedDevice:
    """It runs one batch at a time: `submit`, `advance` until it is finished or faults, then `retire`."""

    def __init__(self, gpu: Gpu, *, timed: bool = True, check_lds: bool = True, trace: bool = False) -> None:
        self.gpu, self.timed, self._check_lds = gpu, timed, check_lds
        self._library = load()
        self.space = AddressSpace(32 if Target(gpu.chip.processor).is_r600 else 64)
        self._gds = np.zeros(gds_bytes(gpu), np.uint8)
        self.trace = np.zeros((gpu.chip.compute_units, TRACE_LENGTH), dtype_of(Issue)) if trace else None
        self._own_bytes: dict[Allocation, int] = {}  # the buffers in the GPU's own memory
        self._batch: Batch | None = None
        self._latest: Saved | None = None
        self._power_on(cycle=0)

    def _power_on(self, cycle: int) -> None:
        self.chip = ChipTables(self.gpu)
        self.system, self.record = self.chip.system[0], self.chip.record[0]
        self._address = address(self.chip.record)
        self._has_run = False
        assign(self.system, cycle=cycle, is_timed=self.timed, checks_lds=self._check_lds)
        assign(self.record, gds=address(self._gds), gds_bytes=len(self._gds))
        self.governor: Governor | None = None
        if self.timed and self.gpu.throttles:
            self.govern(Governor.start(self.gpu))
        self._attach()

    def govern(self, governor: Governor) -> None:
        """Takes PowerTune's latest state, and its clock."""
        self.governor, ratio = governor, governor.mhz / self.chip.clock_mhz
        if ratio == 1:
            return
        self.chip.set_clock(governor.mhz)
        if self._batch:  # a launch under way takes as long as it would have
            ready_at = self._batch.queues["ready_at"]
            waiting = ready_at > self.cycle
            ready_at[waiting] = self.cycle + np.rint((ready_at[waiting] - self.cycle) * ratio)
            if waiting.any():
                self.chip.wake_dispatcher(self.cycle)

    def _attach(self) -> None:
        """Set what is this object's own, and so no part of a checkpoint."""
        assign(self.system, formulas=self._library.formulas, is_tracing=self.trace is not None)
        assign(self.chip.cus, trace=0 if self.trace is None else addresses(self.trace), traced=0)

    def set_timed(self, timed: bool) -> None:
        """Between batches. A change resets the chip, since untimed work passes the caches by."""
        if timed != self.timed:
            self.timed = timed
            self._power_on(self.cycle)

    def functional_copy(self, gpu: Gpu) -> "SimulatedDevice":
        """Another GPU, with the same things at the same addresses."""
        copy = SimulatedDevice(gpu, timed=False, check_lds=False)
        copy.space, shared = self.space.copy(), min(len(self._gds), len(copy._gds))
        copy._gds[:shared] = self._gds[:shared]
        return copy

    @property
    def cycle(self) -> int:
        return int(self.system["cycle"])

    def allocate(
        self, like: NDArray[Any], placement: Placement | None = None, surface_width: int = 0, at: int = 0
    ) -> Allocation:
        """Zeroed memory of an array's size."""
        needed, capacity = sum(self._own_bytes.values()) + like.nbytes, self.gpu.memory.usable_size
        if placement is None and needed > capacity:
            wanted, most = format_apart(needed, capacity)
            raise InputError(
                f"The buffers need {wanted}, but the {self.gpu.short_name} has {most} of memory"
                f"{' with ECC on' * (capacity < self.gpu.memory.size)}."
            )
        # Without a fabric, a peer is reached over PCIe, like the host.
        link = 0 if placement is None else 2 if placement == "peer" and self.gpu.peer_link else 1
        allocation = self.space.allocate("a buffer", like.nbytes, like.itemsize or 1, link, surface_width, at)
        self._own_bytes[allocation] = 0 if link else like.nbytes
        return allocation

    def free(self, allocation: Allocation) -> None:
        self._own_bytes.pop(allocation, None)
        self.space.free(allocation)

    def new_module(self) -> Module:
        return Module(self.gpu, self.space)

    def submit(self, workload: Workload, buffers: Mapping[str, Allocation], module: Module) -> Batch:
        """The chip's counters start again from 0."""
        chip, space = self.chip, self.space
        if self.governor:
            self.governor = self.governor.for_the_next_batch()
        self._batch = batch = Batch(workload, buffers, module, chip, space)
        _, memory, page_links = space.tables()
        assign(
            self.system,
            is_finished=0,
            memory=address(memory),
            regions=address(space.regions),
            region_shift=space.region_shift,
            page_links=address(page_links),
            mapped_pages=space.mapped_pages,
        )
        assign(
            self.record,
            launch_count=len(batch.table),
            queues=address(batch.queues),
            queue_count=len(batch.queues),
            waves=address(batch.pool.waves),
            free_group=address(batch.pool.groups),
            **dict.fromkeys(("ended_launches", "next_queue", "next_simd", "started_waves", "ended_waves"), 0),
            **dict.fromkeys(("instructions", "instructions_at_last_end"), 0),
        )
        chip.counters[:] = chip.simds["likely_wave"] = 0  # the waves of the batch before are gone
        for hosts in chip.hosts.values():
            hosts["full_for"] = 0
        for pages in space.written if self._has_run and self.timed else ():
            self._library.forget(self._address, pages.start << PAGE_SHIFT, pages.stop << PAGE_SHIFT)
        space.written.clear()
        self._has_run = True
        chip.wake_dispatcher(self.cycle)
        return batch

    def advance(self, until: int) -> None:
        """Run for some milliseconds without the GIL, and not past the cycle `until` or a dispatch's end."""
        self._library.advance(self._address, min(until, 1 << 50), _WORK_PER_CALL)

    def retire(self) -> None:
        """Frees what the batch had in memory. A chip that it left in mid-run is reset, caches and all."""
        batch, self._batch = self._batch, None
        if batch:
            for allocation in batch.allocations:
                self.space.free(allocation)
            if not self.system["is_finished"] or self.system["fault"]:
                self._power_on(self.cycle)

    def checkpoint(self) -> Checkpoint:
        self._latest = save(self._tables(), self._latest)
        return Checkpoint(self.cycle, self._latest, self.governor)

    def restore(self, checkpoint: Checkpoint) -> None:
        """The trace starts again from here."""
        restore(self._tables(), checkpoint.saved)
        if checkpoint.governor:
            self.governor, self.chip.clock_mhz = checkpoint.governor, checkpoint.governor.mhz
        self._attach()

    def _tables(self) -> list[Table]:
        assert self._batch
        storages = (self.chip.storage, self._batch.module.storage, self._batch.storage)
        return [self._gds, *self.space.tables(), *(table for each in storages for table in each.tables)]
