"""One run of a workload: deterministic, and advanced a little at a time."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.engine.activity import Activity
from explorer.engine.faults import endless_error, fault_error, lds_warnings
from explorer.engine.inspection import Inspection
from explorer.engine.native.library import load
from explorer.engine.native.records import dtype_of
from explorer.engine.recording import Recording
from explorer.engine.setup.checks import check_workload
from explorer.engine.setup.chip import Chip
from explorer.engine.setup.launches import Launches
from explorer.engine.setup.linking import Image
from explorer.engine.setup.storage import Saved, Storage, address, addresses, assign
from explorer.engine.snapshot import CuSnapshot, Registers
from explorer.engine.state.waves import AT_BARRIER, TRACE_LENGTH, Issue
from explorer.engine.workload import Workload
from explorer.errors import Diagnostic, InputError

# Without a budget of the user's, a run stops at whichever of these comes first.
DEFAULT_MAX_CYCLES = 1_000_000_000
MAX_INSTRUCTIONS_WITHOUT_AN_END = 100_000_000

_WORK_PER_CALL = 30_000
_PROFILE_FIELDS = [
    "executions",
    "active_lanes",
    "stalls",
    "lines",
    "ideal_lines",
    "hits",
    "conflict_cycles",
    "vector_busy",
]


@dataclass(frozen=True)
class Checkpoint:
    """It can be restored in any simulation of the same workload with the same `timed` and `check_lds`."""

    cycle: int
    nbytes: int  # beyond what it shares with the checkpoint before it
    saved: Saved


class Simulation:
    """Use it from one thread at a time. Only `recording` may be read from others."""

    def __init__(
        self,
        workload: Workload,
        *,
        timed: bool = True,
        max_cycles: int | None = None,
        check_lds: bool = True,
        record: bool = False,
        trace: bool = False,
    ) -> None:
        check_workload(workload)
        self.workload, self.timed, self.max_cycles = workload, timed, max_cycles
        self._library = load()
        self._storage = Storage()
        try:
            self._chip = Chip(workload.gpu, self._storage)
            self._image = Image(workload, self._storage)
            self._launches = Launches(self._chip, self._image, self._storage, check_lds)
        except MemoryError:
            raise InputError("This computer has too little memory for these buffers and this GPU.") from None
        self._totals_at_ends = self._storage.allocate(
            np.int64, len(workload.dispatches) * self._chip.layout.size
        )
        self._inspection = Inspection(workload, self._chip, self._launches)
        self._machine = self._chip.machine[0]
        self._trace = np.zeros((len(self._chip.cus), TRACE_LENGTH), dtype_of(Issue)) if trace else None
        self._has_indirect = any(dispatch.indirect for dispatch in workload.dispatches)
        self._is_recording = record and timed
        self.recording = Recording(self._chip.layout)
        assign(self._machine, is_timed=timed, checks_lds=check_lds)
        self._attach()

    def _attach(self) -> None:
        """Set what is this object's own, and so no part of a checkpoint."""
        assign(self._machine, formulas=self._library.formulas, is_tracing=self._trace is not None)
        assign(self._chip.cus, trace=0 if self._trace is None else addresses(self._trace), traced=0)

    @property
    def cycle(self) -> int:
        """How many cycles have run."""
        return int(self._machine["cycle"])

    @property
    def instructions(self) -> int:
        return int(self._machine["instructions"])

    @property
    def finished(self) -> bool:
        return bool(self._machine["is_finished"])

    @property
    def progress(self) -> float:
        """The share of the waves that have ended."""
        launches = self._launches.table
        waves = int((launches["groups"] * launches["waves_per_group"]).sum())
        return int(self._machine["ended_waves"]) / waves if waves else float(self.finished)

    @property
    def dispatch_spans(self) -> list[tuple[int, int]]:
        """From each dispatch's launch to its end, in cycles."""
        return [(int(launch["start"]), int(launch["end"])) for launch in self._launches.table]

    def advance(self, until: int | None = None) -> None:
        """Run for some milliseconds without the GIL, and not past the cycle `until`."""
        budget = DEFAULT_MAX_CYCLES if self.max_cycles is None else self.max_cycles
        limit = budget if until is None else min(until, budget)
        sample_due = self.recording.next_sample_cycle if self._is_recording else limit
        ended = int(self._machine["ended_launches"])
        self._library.advance(address(self._chip.machine), min(limit, sample_due, 1 << 50), _WORK_PER_CALL)
        for order in range(ended, int(self._machine["ended_launches"])):
            self._totals_at_end(order)[:] = self._chip.counters
        stopped = self.finished or self._machine["fault"]
        if self._is_recording and self.cycle > self.recording.end and (self.cycle == sample_due or stopped):
            self.recording.add(self.activity())
        if self._machine["fault"]:
            raise fault_error(self._machine, self._launches, self._image)
        if self._has_indirect:
            self._launches.resolve_grids()
        if not self.finished:
            self._check_budget(budget)

    def run(self) -> "Simulation":
        while not self.finished:
            self.advance()
        return self

    def _check_budget(self, budget: int) -> None:
        fruitless = self.instructions - int(self._machine["instructions_at_last_end"])
        if self.cycle >= budget:
            reason = f"the budget of {budget:,} cycles is used up"
        elif self.max_cycles is None and fruitless > MAX_INSTRUCTIONS_WITHOUT_AN_END:
            reason = f"no wave has ended in {MAX_INSTRUCTIONS_WITHOUT_AN_END:,} instructions"
        else:
            return
        waves = [wave for cu in range(len(self._chip.cus)) for wave in self._inspection.resident_waves(cu)]
        # A wave at a barrier only waits for the one that is to blame.
        suspect = min(
            waves, key=lambda wave: (wave["blocked_on"] == AT_BARRIER, wave["serial"]), default=None
        )
        raise endless_error(reason, suspect, self._launches, self._image)

    def activity(self) -> Activity:
        """The totals so far."""
        return Activity(self._chip.layout, self.cycle, self._chip.counters.copy())

    def dispatch_activity(self, dispatch: int) -> Activity:
        """Of one that has ended. Where dispatches overlap, it has all since the last end before its own."""
        start, end = self.dispatch_spans[dispatch]
        order = int(self._launches.table["end_order"][dispatch]) - 1
        before = self._totals_at_end(order - 1) if order else 0
        return Activity(self._chip.layout, end - start, self._totals_at_end(order) - before)

    def _totals_at_end(self, order: int) -> NDArray[np.int64]:
        size = self._chip.layout.size
        return self._totals_at_ends[order * size : (order + 1) * size]

    def profile(self, dispatch: int = 0) -> NDArray[np.void]:
        """A row for each instruction: its totals so far, with `stalls` in wave-cycles by `Cause`.

        `vector_busy` is no total: it is the cycles for which one execution holds the vector ALU.
        """
        steps = self._launches.steps[dispatch]
        return np.array(steps[_PROFILE_FIELDS], [(name, steps.dtype[name]) for name in _PROFILE_FIELDS])

    def snapshot(self, cu: int) -> CuSnapshot:
        return self._inspection.snapshot(cu, self.cycle, self._trace)

    def traced(self, cu: int) -> int:
        """How many issues this CU's trace has taken, including those that it no longer holds."""
        return int(self._chip.cus["traced"][cu])

    def issues(self, cu: int, skip: int = 0) -> NDArray[np.void]:
        """A snapshot's `issues` alone, without the first `skip` that were traced."""
        return self._inspection.issues(cu, self._trace, skip)

    def registers(self, cu: int, simd: int, slot: int) -> Registers:
        """Exact with `trace`; without it, plain arithmetic may have been done ahead of its issue."""
        return self._inspection.registers(cu, simd, slot)

    def buffer(self, name: str) -> NDArray[Any]:
        """A copy of what it holds now, in the dtype and shape that it was given in."""
        return self.buffer_view(name).copy()

    def buffer_view(self, name: str) -> NDArray[Any]:
        """The same, read-only and with no copy: it changes as the run goes on."""
        given = self.workload.buffers[name]
        view = self._image.space.contents(self._image.buffers[name]).view(given.dtype).reshape(given.shape)
        view.flags.writeable = False
        return view

    def symbol(self, symbol: str) -> bytes:
        variable = self._image.variable(symbol)
        if variable is None:
            raise InputError(f"The compiled kernel has no variable '{symbol}'.")
        return self._image.space.contents(variable).tobytes()

    @property
    def printf_buffer(self) -> bytes:
        return self._image.space.contents(self._image.printf).tobytes() if self._image.printf else b""

    @property
    def warnings(self) -> list[Diagnostic]:
        return lds_warnings(self._launches, self._image)

    def checkpoint(self) -> Checkpoint:
        saved = self._storage.save()
        return Checkpoint(self.cycle, saved.new_bytes, saved)

    def restore(self, checkpoint: Checkpoint) -> None:
        """The trace starts again from here. The recording keeps what it has."""
        self._storage.restore(checkpoint.saved)
        self._attach()
