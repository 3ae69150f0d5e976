"""Plays a workload on a device: deterministically, and a little at a time."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.engine.access import MemoryAccess, Watch
from explorer.engine.activity import Activity
from explorer.engine.device import Checkpoint, SimulatedDevice
from explorer.engine.faults import endless_error, fault_error, run_warnings
from explorer.engine.inspection import CuSnapshot, Inspection, Registers
from explorer.engine.metering import Meter, add_hive
from explorer.engine.native.library import OnProgress, ensure_built
from explorer.engine.powertune import Governor
from explorer.engine.probing import Prober
from explorer.engine.recording import Recording
from explorer.engine.setup.address_space import Allocation
from explorer.engine.setup.checks import check_workload
from explorer.engine.setup.linking import Module
from explorer.engine.state.waves import AT_BARRIER
from explorer.engine.totals import COMMAND, Finished
from explorer.engine.workload import Workload
from explorer.errors import Diagnostic, InputError

# Without a budget of the user's, a run stops at whichever of these comes first.
DEFAULT_MAX_CYCLES = 1_000_000_000
MAX_INSTRUCTIONS_WITHOUT_AN_END = 100_000_000

Loaded = tuple[SimulatedDevice, Mapping[str, Allocation], Module]  # with the workload's buffers, by name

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


class Simulation:
    """Use it from one thread at a time. Only `recording` may be read from others.

    It makes a device of its own, unless it is given one that lasts, with the buffers and the module there.
    """

    def __init__(
        self,
        workload: Workload,
        *,
        timed: bool = True,
        max_cycles: int | None = None,
        check_lds: bool = True,
        record: bool = False,
        trace: bool = False,
        cores: int = 1,
        on: Loaded | None = None,
    ) -> None:
        check_workload(workload)
        try:
            device, buffers, module = on or new_device(
                workload, timed=timed, check_lds=check_lds, trace=trace, cores=cores
            )
            self.batch = device.submit(workload, buffers, module)
        except MemoryError:
            raise InputError("This computer has too little memory for these buffers and this GPU.") from None
        self.workload, self.timed, self.max_cycles = workload, device.timed, max_cycles
        self._device, self._first_cycle, self._shown = device, device.cycle, workload.shown_gpu
        self._chip, self._trace = device.chips[self._shown], None
        if device.traces is not None:
            self._trace = device.traces[self._shown]
        # A row for each dispatch, and then one for each GPU, with its totals when its latest command ended.
        rows, size = len(workload.dispatches) + device.hive, self._chip.layout.size
        self._counts = self.batch.storage.allocate(np.int64, rows * size).reshape(rows, size)
        self._inspection = Inspection(self._chip, self.batch)
        self._prober: Prober | None = None
        self._is_recording = record and self.timed
        self._meter = Meter(self.batch)
        self.recording = Recording(self._chip.layout)
        if device.governor:
            self.recording.clock = device.governor.log

    @property
    def cycle(self) -> int:
        """How many cycles have run."""
        return self._device.cycle - self._first_cycle

    @property
    def instructions(self) -> int:
        return self._total("instructions")

    def _total(self, field: str) -> int:
        return sum(int(record[field]) for record in self._device.records)

    @property
    def finished(self) -> bool:
        return bool(self._device.system["is_finished"])

    @property
    def progress(self) -> float:
        """The share of the waves that have ended."""
        table = self.batch.table
        if self.batch.graphics:  # how many waves there will be is not known
            return int(self._device.system["ended_commands"]) / len(self.batch.commands)
        waves = int((table["groups"] * table["waves_per_group"]).sum())
        return self._total("ended_waves") / waves if waves else float(self.finished)

    @property
    def dispatch_spans(self) -> list[tuple[int, int]]:
        """From each dispatch's launch to its end, in cycles. An end that has not come is 0."""
        spans: list[tuple[int, int]] = self.command_log[["start", "end"]].tolist()
        return spans[: len(self.workload.dispatches)]

    @property
    def command_log(self) -> NDArray[np.void]:
        """A row for each of `Workload.commands`; see `totals.COMMAND`."""
        table, log = self.batch.commands, np.zeros(len(self.batch.commands), COMMAND)
        for key in ("start", "ready", "began", "issued", "end"):
            log[key] = np.maximum(table[key] - self._first_cycle, 0)
        log["issued"], log["engine"] = np.where(table["size"], log["began"], log["issued"]), table["engine"]
        return log

    def advance(self, until: int | None = None) -> None:
        """Run for some milliseconds without the GIL, and not past the cycle `until`."""
        device = self._device
        budget = DEFAULT_MAX_CYCLES if self.max_cycles is None else self.max_cycles
        limit = budget if until is None else min(until, budget)
        sample_due = self.recording.next_sample_cycle if self._is_recording else limit
        ended, governor = int(device.system["ended_commands"]), None if self.finished else device.governor
        device.advance(self._first_cycle + min(limit, sample_due, governor.due if governor else limit))
        if governor:
            self._govern(governor)
        for order in range(ended + 1, device.system["ended_commands"] + 1):
            self._note_counts(int(np.flatnonzero(self.batch.commands["end_order"] == order)[0]))
        if device.system["ended_commands"] > ended:
            self._pass_over_idle_gpus()
        stopped = self.finished or device.system["fault"]
        if self._is_recording and self.cycle > self.recording.end and (self.cycle == sample_due or stopped):
            self.recording.add(self.activity())
        if device.system["fault"]:
            raise fault_error(device.system, self.batch)
        if not self.finished:
            self._check_budget(budget)

    def _note_counts(self, number: int) -> None:
        """Of several that end in a cycle, the first gets them. A copy's go to a dispatch beside it."""
        gpu, count = self.workload.commands[number].gpu, len(self.workload.dispatches)
        counters = self.activity().values if self._device.governor else self._device.chips[gpu].counters
        if number < count:
            self._counts[number] = counters - self._counts[count + gpu]
        if number < count or not self._device.records[gpu]["running_launches"]:
            self._counts[count + gpu] = counters

    def _pass_over_idle_gpus(self) -> None:
        """What a GPU did for the others while it had no dispatch is not counted for its next one."""
        device = self._device
        for gpu in range(device.hive if device.hive > 1 else 0):
            if not device.records[gpu]["running_launches"]:
                self._counts[len(self.workload.dispatches) + gpu] = device.chips[gpu].counters

    def _govern(self, governor: Governor) -> None:
        if self.cycle == governor.due:
            governor = governor.choose(self.activity())
            self._device.govern(governor)
        if self.finished:
            self._device.govern(governor.ended(self.activity()))
        self.recording.clock = governor.log

    def run(self, on_progress: OnProgress | None = None) -> "Simulation":
        """Each step is short, so Ctrl-C, or an exception from `on_progress`, stops the run at once."""
        while not self.finished:
            self.advance()
            if on_progress:
                on_progress(self.progress, f"Running on the {self.workload.gpu.short_name}")
        return self

    def _check_budget(self, budget: int) -> None:
        fruitless = self.instructions - self._total("instructions_at_last_end")
        if self.cycle >= budget:
            reason = f"the budget of {budget:,} cycles is used up"
        elif self.max_cycles is None and fruitless > MAX_INSTRUCTIONS_WITHOUT_AN_END:
            reason = f"no wave has ended in {MAX_INSTRUCTIONS_WITHOUT_AN_END:,} instructions"
        else:
            return
        self._device.give_up()
        if self._device.system["fault"]:
            raise fault_error(self._device.system, self.batch)
        # A wave at a barrier only waits for the one that is to blame.
        waves = self.batch.pool.live_waves()
        suspect = min(
            waves, key=lambda wave: (wave["blocked_on"] == AT_BARRIER, wave["serial"]), default=None
        )
        raise endless_error(reason, suspect, self.batch)

    def activity(self, gpu: int | None = None) -> Activity:
        """One GPU's totals so far; by default, the shown one's."""
        gpu = self._shown if gpu is None else gpu
        totals = Activity(self._chip.layout, self.cycle, self._device.chips[gpu].counters.copy())
        if self.timed:
            self._meter.complete(totals, self._device.governor, gpu)
        if self._device.hive > 1:
            add_hive(totals, self._device.tables)
        return totals

    def dispatch_activity(self, dispatch: int) -> Activity:
        """Of one that has ended. Where dispatches overlap, it has all since the last end before its own."""
        record = self.batch.commands[dispatch]
        start, end = (int(record[key]) - self._first_cycle for key in ("start", "end"))
        own = Activity(self._chip.layout, end - start, self._counts[dispatch].copy())
        if self.timed:
            own.block("work")[:] = self._meter.work_of(dispatch)
        if governor := self._device.governor:
            own.block("clock")[:] = governor.log.cycles_by_level(start, max(start, end))
        return own

    def profile(self, dispatch: int = 0) -> NDArray[np.void]:
        """A row for each instruction: its totals so far, with `stalls` in wave-cycles by `Cause`.

        `vector_busy` is no total: it is the cycles for which one execution holds the vector ALU.
        """
        steps = self.batch.steps[dispatch]
        return np.array(steps[_PROFILE_FIELDS], [(name, steps.dtype[name]) for name in _PROFILE_FIELDS])

    def group_log(self, dispatch: int = 0) -> NDArray[np.void]:
        """A row for each group that has started: `x`, `y`, `z`, `cu`, `start`, and `end` or 0 until then.

        Of more than 65,536 groups it has an even sample, and of a shader's waves the first. A group in a WGP
        counts for its first wave's CU.
        """
        record = self.batch.table[dispatch]
        stays = self.batch.stays[dispatch][: -(-record["started_groups"] // record["stay_stride"])].copy()
        for key in ("start", "end"):
            stays[key] = np.maximum(stays[key] - self._first_cycle, 0)
        return stays

    def ray_tests(self, dispatch: int = 0) -> NDArray[np.void]:
        """`boxes` and `triangles` for each lane of each wave, up to a limit; empty if it traces no rays."""
        return self.batch.ray_tests[dispatch]

    def visits(self, dispatch: int = 0) -> NDArray[np.void]:
        """The nodes that the dispatch's `followed_item` has tested; see `state.rays.Visit`."""
        return self.batch.visits[dispatch][: self.batch.table["visit_count"][dispatch]].copy()

    @property
    def pixel_logs(self) -> dict[str, NDArray[np.void]]:
        """By target, a `state.graphics.PixelRecord` for each pixel. They change as the run goes on."""
        return {name: log for each in self.batch.graphics.values() for name, log in each.logs.items()}

    def fates(self, gpu: int = 0) -> NDArray[np.void]:
        """Of the draws' `followed` pixel so far; see `state.graphics.Fate`."""
        graphics = self.batch.graphics[gpu]
        return graphics.fates[: graphics.record["fate_count"][0]].copy()

    def worst_accesses(self, dispatch: int = 0) -> NDArray[np.int64]:
        """For each instruction, its costliest execution: the cost (0 if none), the cycle and the wave."""
        steps = self.batch.steps[dispatch]
        return np.stack([steps["worst_cost"], steps["worst_cycle"], steps["worst_wave"]], axis=1)

    def watch(self, watch: Watch, keep_going: Callable[[], bool] = lambda: True) -> MemoryAccess | None:
        """Runs on until that access has issued and ended. None if it never comes, or `keep_going` says no."""
        self._prober = self._prober or Prober(self._device, self.batch)
        with self._prober.armed(watch) as probe:
            while not probe["has_fired"] and not self.finished and keep_going():
                self.advance()
            self._prober.copy_sets()
            while self._prober.is_under_way and not self.finished:
                self.advance()
                self._prober.copy_sets()
        return self._prober.read(watch.dispatch) if probe["has_fired"] else None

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
        return self._inspection.registers(cu, simd, slot, self.cycle)

    def buffer(self, name: str) -> NDArray[Any]:
        """A copy of what it holds now, in the dtype and shape that it was given in."""
        return self.buffer_view(name).copy()

    def buffer_view(self, name: str) -> NDArray[Any]:
        """The same, read-only and with no copy, unless it is an image: it changes as the run goes on."""
        given = self.workload.buffers[name]
        stored, layout = self.batch.space.contents(self.batch.buffers[name]), self.workload.images.get(name)
        view = layout.unpack(stored, given) if layout else stored.view(given.dtype).reshape(given.shape)
        view.flags.writeable = False
        return view

    @property
    def symbols(self) -> dict[str, bytes]:
        """What the variables hold now, by `Variable.symbol`."""
        declared = {
            each.symbol
            for dispatch in self.workload.dispatches
            for each in dispatch.program.listing.variables
        }
        places = {symbol: self.batch.module.variable(symbol) for symbol in declared}
        return {
            symbol: self.batch.space.contents(place).tobytes() for symbol, place in places.items() if place
        }

    @property
    def warnings(self) -> list[Diagnostic]:
        return run_warnings(self.batch)

    def outcome(self) -> Finished:
        """Once it has finished. The buffers are views of the device's memory."""
        numbers, printf = range(len(self.workload.dispatches)), self.batch.printf
        return Finished(
            self.workload,
            self.timed,
            self.max_cycles,
            self.instructions,
            self.command_log,
            self.warnings,
            [self.activity(gpu) for gpu in range(self._device.hive)],
            [self.dispatch_activity(number) for number in numbers],
            [self.profile(number) for number in numbers],
            [self.group_log(number) for number in numbers],
            [self.worst_accesses(number) for number in numbers],
            self.recording,
            {name: self.buffer_view(name) for name in self.workload.buffers},
            self.symbols,
            self.batch.space.contents(printf).tobytes() if printf else b"",
            [self.ray_tests(number).copy() for number in numbers],
            self.pixel_logs,
            {name: keys.copy() for name, keys in self.batch.keys.items()},
            self.batch.table["started_groups"].tolist(),
        )

    def checkpoint(self) -> Checkpoint:
        return self._device.checkpoint()

    def restore(self, checkpoint: Checkpoint) -> None:
        """From any simulation of the same workload. The recording keeps what it has."""
        self._device.restore(checkpoint)


def run_to_end(workload: Workload, on_progress: OnProgress | None = None, **settings: Any) -> Finished:
    """`settings` are those of `Simulation`."""
    ensure_built(on_progress)
    return Simulation(workload, **settings).run(on_progress).outcome()


def new_device(workload: Workload, **settings: Any) -> Loaded:
    device, placements = SimulatedDevice(workload.gpu, hive=workload.hive, **settings), workload.placements
    names = sorted(workload.buffers, key=lambda name: placements.get(name, ""))  # own, host's, peer's
    arrays = {
        **workload.buffers,
        **{name: each.pack(workload.buffers[name]) for name, each in workload.images.items()},
    }
    buffers = {
        name: device.allocate(
            arrays[name],
            placements.get(name),
            workload.surfaces.get(name, 0),
            workload.addresses.get(name, 0),
            workload.homes.get(name, 0),
        )
        for name in names
    }
    for name, allocation in buffers.items():
        device.space.write(allocation, np.ascontiguousarray(arrays[name]))
    return device, buffers, device.new_module()
