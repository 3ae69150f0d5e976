"""Times commands that overlap: the engine runs them again, together, on a spare copy of the device.

Their effects are those of the first run, in which each ran alone. This one only tells the time.
"""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from explorer.compiler import Source
from explorer.engine import Simulation
from explorer.engine.device import SimulatedDevice
from explorer.engine.setup.address_space import AddressSpace, Allocation
from explorer.engine.setup.linking import Loaded, Module
from explorer.engine.state.memory import Home
from explorer.engine.wires import HOST
from explorer.engine.workload import Copy, Dispatch, Local, Pointer, Value, Workload
from explorer.hardware import Gpu
from explorer.isa import Program
from explorer.limits import MAX_QUEUES
from explorer.programs.commands import Command, Launch, Moment, Stream, Transfer
from explorer.runtime.buffers import DeviceBinder
from explorer.runtime.device import Runtime
from explorer.runtime.kernels import Kernels

# Together they should take no longer than one after another. Far beyond that, one waits for ever.
_PATIENCE, _SPARE_CYCLES = 8, 1_000_000


@dataclass(frozen=True)
class _Write:
    """Only the bytes that it changed are written again: the rest may hold other streams' later results."""

    allocation: Allocation
    offset: int
    values: NDArray[np.uint8]
    is_changed: NDArray[np.bool_]


class Journal:
    """The memory as the first launch that could see each part found it, and the host's writes since."""

    def __init__(self, space: AddressSpace) -> None:
        self.space = space
        self.before: dict[Allocation, NDArray[np.uint8]] = {}
        self.writes: list[tuple[Moment, _Write]] = []
        self.written_bytes = 0
        self._undated: list[_Write] = []

    def keep_memory(self) -> None:
        for each in self.space.allocations - self.before.keys():
            self.before[each] = self.space.contents(each).copy()

    def note_write(self, allocation: Allocation, offset: int, values: NDArray[np.uint8]) -> None:
        if allocation in self.before:
            old = self.space.contents(allocation)[offset : offset + len(values)]
            self._undated.append(_Write(allocation, offset, values.copy(), values != old))
            self.written_bytes += len(values)

    def date_writes(self, moment: Moment) -> None:
        """Gives this moment to the host's writes that have none yet."""
        if self._undated:
            self.writes += [(moment, each) for each in self._undated]
            self._undated = []


def with_addresses(dispatch: Dispatch, binder: DeviceBinder) -> Dispatch:
    """A buffer's name holds for one launch only."""

    def whole(pointer: Pointer) -> Pointer:
        start = 0 if pointer.buffer is None else binder.resident[pointer.buffer].address
        return replace(pointer, buffer=None, offset=start + pointer.offset)

    def argument(value: Pointer | Local | Value) -> Pointer | Local | Value:
        if isinstance(value, Value):
            return replace(value, pointers={at: whole(each) for at, each in value.pointers.items()})
        return whole(value) if isinstance(value, Pointer) else value

    return replace(dispatch, arguments=tuple(map(argument, dispatch.arguments)))


class _Borrowed(Module):
    """Code that other modules have loaded. One kernel has other variables on each GPU."""

    def __init__(self, gpu: Gpu, space: AddressSpace) -> None:
        super().__init__(gpu, space)
        self._aliases: dict[int, Program] = {}

    def alias(self, loaded: Loaded) -> Program:
        if id(loaded) not in self._aliases:
            self._aliases[id(loaded)] = program = copy(loaded.program)
            self._loaded[id(program)] = loaded
        return self._aliases[id(loaded)]


class Rerunner:
    def __init__(self, device: Runtime, hive: int) -> None:
        self._device, self._gpu, self._hive = device, device.gpu, hive

    def spans(self, commands: Sequence[Command], journal: Journal) -> list[tuple[float, float]]:
        """Each one's start and end, in seconds. A kernel that faults or hangs this time raises its error."""
        spare = SimulatedDevice(self._gpu, check_lds=False, hive=self._hive)
        spare.space = space = journal.space.copy()
        for allocation in space.allocations & journal.before.keys():
            space.contents(allocation)[:] = journal.before[allocation]
        module, places = _Borrowed(self._gpu, space), self._stand_ins(commands, space)
        workload = self._workload(commands, module, places)
        alone = round(sum(each.seconds for each in commands) * self._gpu.clock_hz)
        simulation = Simulation(
            workload, on=(spare, places, module), max_cycles=_PATIENCE * alone + _SPARE_CYCLES
        )
        row_of = {each.order: row for row, each in enumerate(workload.commands)}
        rows = {each: row_of[each.number] for each in commands}
        writes = [
            ([rows[each] for each in moment if each in rows], write) for moment, write in journal.writes
        ]
        _run(simulation, spare, writes)
        log, governor = simulation.command_log[list(rows.values())], spare.governor
        # As when it runs alone, a command's time has its overhead, but not its wait for a CU or an engine.
        cycles = zip(log["start"] + log["began"] - log["ready"], log["end"], strict=True)
        seconds = governor.log.seconds_at if governor else lambda cycle: cycle / self._gpu.clock_hz
        return [(seconds(int(start)), seconds(int(end))) for start, end in cycles]

    def _stand_ins(self, commands: Sequence[Command], space: AddressSpace) -> dict[str, Allocation]:
        """Dummy buffers for timing the copies, placed as the real ends are. The journal has the data."""
        sizes: dict[tuple[str, int], int] = {}
        for transfer in (each.work for each in commands if isinstance(each.work, Transfer)):
            for end in (("from", transfer.source), ("to", transfer.to)):
                sizes[end] = max(sizes.get(end, 0), transfer.engine_bytes(self._gpu))
        homes = {HOST: [Home.HOST.value]} | {n: [Home.GPU + n] for n in range(self._hive) if self._hive > 1}
        return {
            f"{role} {where}": space.allocate("a copy's end", size, homes=homes.get(where, ()))
            for (role, where), size in sizes.items()
        }

    def _workload(
        self, commands: Sequence[Command], module: _Borrowed, places: Mapping[str, Allocation]
    ) -> Workload:
        queues: dict[int, dict[Stream, int]] = {gpu: {} for gpu in range(self._hive)}
        dispatches, copies = [], []
        for command in commands:
            work, stream = command.work, command.stream
            assert work
            bare = (
                replace(work.dispatch, program=module.alias(work.loaded), priority=stream.priority)
                if isinstance(work, Launch)
                else Copy(
                    Pointer(f"to {work.to}"), Pointer(f"from {work.source}"), work.engine_bytes(self._gpu)
                )
            )
            gpu = stream.gpu if stream.gpu in command.gpus else min(command.gpus)
            queue = queues[gpu].setdefault(stream, len(queues[gpu]) % MAX_QUEUES)
            after = tuple(each.number for each in command.needs)
            queued = replace(bare, gpu=gpu, queue=queue, order=command.number, after=after)
            if isinstance(queued, Dispatch):
                dispatches.append(queued)
            else:
                copies.append(queued)
        arrays = {name: np.broadcast_to(np.uint8(0), place.size) for name, place in places.items()}
        return Workload(
            self._gpu, arrays, tuple(dispatches) or (self._idle,), copies=tuple(copies), hive=self._hive
        )

    @cached_property
    def _idle(self) -> Dispatch:
        """The engine wants a dispatch, even beside copies alone. This one keeps to a queue of its own."""
        kernels = Kernels(Source("kernel void idle() {}", "opencl"), self._gpu, ())
        dispatch = kernels.dispatch(DeviceBinder(self._device), None, 1, 1, None, (), 0)
        return replace(dispatch, queue=MAX_QUEUES, order=-1)


def _run(simulation: Simulation, device: SimulatedDevice, writes: list[tuple[list[int], _Write]]) -> None:
    """Each write waits for these rows' commands. The engine pauses at an end, before others can start."""
    seen = -1
    while not simulation.finished:
        if writes and seen != (seen := int(device.system["ended_commands"])):
            has_ended, waiting = simulation.batch.commands["end_order"].tolist(), []
            for rows, write in writes:
                if all(has_ended[row] for row in rows):
                    part = device.space.contents(write.allocation)[write.offset :][: len(write.values)]
                    np.copyto(part, write.values, where=write.is_changed)
                    device.forget(write.allocation.physical + write.offset, len(part))
                else:
                    waiting.append((rows, write))
            writes = waiting
        simulation.advance()
