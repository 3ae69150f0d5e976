"""A simulated GPU, or a hive of them, whose memory, caches and clock last from one batch to the next."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.engine.fusing import Fuser
from explorer.engine.native.library import load
from explorer.engine.native.records import dtype_of
from explorer.engine.powertune import Governor
from explorer.engine.setup.address_space import AddressSpace, Allocation
from explorer.engine.setup.batch import Batch
from explorer.engine.setup.checks import check_hive
from explorer.engine.setup.chip import ChipTables
from explorer.engine.setup.encoding import gds_bytes
from explorer.engine.setup.linking import Module
from explorer.engine.setup.storage import Saved, Table, address, addresses, assign, restore, save
from explorer.engine.setup.system import SystemTables
from explorer.engine.sharing import Sharing, can_share
from explorer.engine.state.memory import PAGE_SHIFT, Home
from explorer.engine.state.waves import TRACE_LENGTH, Issue
from explorer.engine.workload import Placement, Workload
from explorer.errors import InputError
from explorer.hardware import Gpu, format_apart
from explorer.hardware.processors import Target

_WORK_PER_CALL = 30_000  # an estimate's windows open and close between calls, so this moves them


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

    def __init__(
        self,
        gpu: Gpu,
        *,
        timed: bool = True,
        check_lds: bool = True,
        trace: bool = False,
        hive: int = 1,
        cores: int = 1,
    ) -> None:
        """With more than one of the host's `cores`, what a functional run's races leave may vary."""
        check_hive(gpu, hive)
        self.gpu, self.timed, self.check_lds, self.hive = gpu, timed, check_lds, hive
        self._library, self._cores = load(), cores
        self._sharing: Sharing | None = None
        self._fuser: Fuser | None = None
        self.space = AddressSpace(32 if Target(gpu.chip.processor).is_r600 else 64)
        self._gds = np.zeros((hive, gds_bytes(gpu)), np.uint8)
        shape = (hive, gpu.chip.compute_units, TRACE_LENGTH)
        self.traces = np.zeros(shape, dtype_of(Issue)) if trace else None
        self._own_bytes: dict[Allocation, Table] = {}  # how much of each buffer is in each GPU's memory
        self._used_bytes = np.zeros(hive, np.int64)
        self._batch: Batch | None = None
        self._latest: Saved | None = None
        self._power_on(cycle=0)

    def _power_on(self, cycle: int) -> None:
        self.tables = SystemTables(self.gpu, self.hive)
        self.chips, self.system = self.tables.chips, self.tables.record[0]
        self.records = [chip.record[0] for chip in self.chips]
        self._address = address(self.chips[0].record)
        self._has_run = False
        assign(self.system, cycle=cycle, is_timed=self.timed, checks_lds=self.check_lds)
        for record, gds in zip(self.records, self._gds, strict=True):
            assign(record, gds=address(gds), gds_bytes=len(gds))
        self.governor: Governor | None = None
        if self.timed and self.gpu.throttles:
            self.govern(Governor.start(self.gpu))
        self._attach()

    def govern(self, governor: Governor) -> None:
        """Takes PowerTune's latest state, and its clock."""
        self.governor, ratio = governor, governor.mhz / self.chips[0].clock_mhz
        if ratio == 1:
            return
        self.tables.set_clock(governor.mhz)
        if self._batch:  # a launch under way takes as long as it would have
            ready_at = self._batch.queues[0]["ready_at"]
            waiting = ready_at > self.cycle
            ready_at[waiting] = self.cycle + np.rint((ready_at[waiting] - self.cycle) * ratio)
            if waiting.any():
                self.chips[0].wake_dispatcher(self.cycle)

    def _attach(self) -> None:
        """Set what is this object's own, and so no part of a checkpoint."""
        assign(self.system, formulas=self._library.formulas, is_tracing=self.traces is not None)
        for number, chip in enumerate(self.chips):
            assign(chip.cus, trace=0 if self.traces is None else addresses(self.traces[number]), traced=0)

    def set_timed(self, timed: bool) -> None:
        """Between batches. A change resets the chip, since untimed work passes the caches by."""
        if timed != self.timed:
            self.timed = timed
            self._power_on(self.cycle)

    def functional_copy(self, gpu: Gpu) -> "SimulatedDevice":
        """Another GPU, with the same things at the same addresses."""
        copy = SimulatedDevice(gpu, timed=False, check_lds=False, hive=self.hive)
        copy.space, shared = self.space.copy(), min(self._gds.shape[1], copy._gds.shape[1])
        copy._gds[:, :shared] = self._gds[:, :shared]
        return copy

    @property
    def cycle(self) -> int:
        return int(self.system["cycle"])

    def allocate(
        self,
        like: NDArray[Any],
        placement: Placement | None = None,
        surface_width: int = 0,
        at: int = 0,
        home: int = 0,
    ) -> Allocation:
        """Zeroed memory of an array's size. Without a `placement`, it is on the GPU `home`."""
        gpus = {None: [home], "spread": list(range(self.hive))}.get(placement, [])
        shares = np.bincount(gpus, minlength=self.hive) * like.nbytes // max(len(gpus), 1)
        needed, capacity = int((self._used_bytes + shares).max()), self.gpu.memory.usable_size
        if needed > capacity:
            wanted, most = format_apart(needed, capacity)
            raise InputError(
                f"The buffers need {wanted}, but the {self.gpu.short_name} has {most} of memory"
                f"{' with ECC on' * (capacity < self.gpu.memory.size)}."
            )
        homes = [Home.GPU + each for each in gpus if self.hive > 1]
        if not gpus:
            homes = [Home.HOST if placement == "host" else Home.OUTSIDE]
        allocation = self.space.allocate(
            "a buffer", like.nbytes, like.itemsize or 1, homes, surface_width, at
        )
        self._own_bytes[allocation] = shares
        self._used_bytes += shares
        return allocation

    def free(self, allocation: Allocation) -> None:
        self._used_bytes -= self._own_bytes.pop(allocation, 0)
        self.space.free(allocation)

    def new_module(self) -> Module:
        return Module(self.gpu, self.space)

    def submit(self, workload: Workload, buffers: Mapping[str, Allocation], module: Module) -> Batch:
        """The counters start again from 0."""
        space = self.space
        if self.governor:
            self.governor = self.governor.for_the_next_batch()
        self._batch = batch = Batch(workload, buffers, module, self.chips, space)
        _, memory, page_homes = space.tables()
        self._fuser, self._sharing = Fuser(batch), None
        if not self.timed and self.traces is None and can_share(workload):
            self._sharing = Sharing(workload, self._cores, address(self.tables.record), batch.storage)
        assign(
            self.system,
            is_finished=0,
            pool=address(batch.pool.record),
            crew=address(self._sharing.table) if self._sharing else 0,
            memory=address(memory),
            regions=address(space.regions),
            region_shift=space.region_shift,
            page_homes=address(page_homes),
            mapped_pages=space.mapped_pages,
            launches=address(batch.table),
            commands=address(batch.commands),
            command_count=len(batch.commands),
            ended_commands=0,
            compressed=address(batch.compressed),
            compressed_count=len(workload.compressed),
        )
        assign(self.tables.wires, carried=0, busy_ticks=0)
        for number, chip in enumerate(self.chips):
            self._start_chip(chip, batch, number)
        space.written.clear()
        self._has_run = True
        return batch

    def _start_chip(self, chip: ChipTables, batch: Batch, number: int) -> None:
        assign(
            self.records[number],
            queues=address(batch.queues[number]),
            queue_count=len(batch.queues[number]),
            pipeline=address(batch.graphics[number].record) if number in batch.graphics else 0,
            waves=address(batch.pool.waves),
            **dict.fromkeys(("free_group", "fresh_groups", "counted"), 0),
            **dict.fromkeys(("next_queue", "next_simd", "started_waves", "ended_waves"), 0),
            **dict.fromkeys(("instructions", "instructions_at_last_end"), 0),
        )
        chip.counters[:] = 0
        for hosts in chip.hosts.values():
            hosts["full_for"] = 0
        for pages in self.space.written if self._has_run and self.timed else ():
            self._library.forget(address(chip.record), pages.start << PAGE_SHIFT, pages.stop << PAGE_SHIFT)
        chip.wake_dispatcher(self.cycle)

    def forget(self, physical: int, size: int) -> None:
        """The host has written these bytes in mid-batch, so the caches drop them."""
        for chip in self.chips:
            self._library.forget(address(chip.record), physical, physical + size)

    def advance(self, until: int) -> None:
        """Run for some milliseconds without the GIL, and not past the cycle `until` or a command's end."""
        if self._fuser:
            self._fuser.look(sum(int(record["instructions"]) for record in self.records))
        until, sharing = min(until, 1 << 50), self._sharing
        if not (sharing and sharing.record["launch"]):
            self._library.advance(self._address, until, _WORK_PER_CALL)
        if sharing and sharing.record["launch"]:
            sharing.work(self._library.run_share, until)
            self._library.advance(self._address, until, _WORK_PER_CALL)  # which gathers the shares

    def give_up(self) -> None:
        """A group's fault no longer waits for the groups before it, which may be waiting for that one."""
        if self._sharing:
            self.system["fault"] = self._sharing.record["fault"]

    def retire(self) -> None:
        """Frees what the batch had in memory. A chip that it left in mid-run is reset, caches and all."""
        batch = self._batch
        self._batch = self._sharing = self._fuser = None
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
            self.governor, self.chips[0].clock_mhz = checkpoint.governor, checkpoint.governor.mhz
        self._attach()

    def _tables(self) -> list[Table]:
        assert self._batch
        chips = (chip.storage for chip in self.chips)
        storages = (self.tables.storage, *chips, self._batch.module.storage, self._batch.storage)
        tables = (table for each in storages for table in each.tables)
        return [self._gds.ravel(), *self.space.tables(), *tables]
