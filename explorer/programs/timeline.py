"""When a program's commands start and end, in simulated time.

A command has its effect at once, but its time is left open while a later one could still run beside it.
Host code takes no time, so a wait of the host's is only one more thing that later commands wait for.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import accumulate, count, pairwise

import numpy as np
from numpy.typing import NDArray

from explorer.engine.setup.address_space import Allocation
from explorer.engine.wires import HOST
from explorer.engine.workload import Dispatch
from explorer.errors import ExplorerError, KernelFaultError
from explorer.limits import MAX_OVERLAPPING_COMMANDS, MAX_OVERLAPPING_WRITTEN_BYTES
from explorer.programs.commands import Command, Launch, Moment, Stream, Transfer
from explorer.programs.rerun import Journal, Rerunner, with_addresses
from explorer.runtime.buffers import DeviceBinder
from explorer.runtime.device import Runtime
from explorer.runtime.kernels import Kernels


@dataclass
class Turn:
    """Where the commands of the call under way go."""

    stream: Stream
    host: Stream
    may_overlap: bool
    first: Command | None = None  # that it has added


class Timeline:
    def __init__(self, devices: Sequence[Runtime], warn: Callable[[str], None]) -> None:
        self._devices, self._warn, self._is_timed = devices, warn, devices[0].timed
        self._rerunner, self._journal = Rerunner(devices[0], len(devices)), Journal(devices[0].space)
        self._numbers = count()
        self._open: list[Command] = []
        self._unawaited: set[Command] = set()  # of the open ones, by any other
        self._last: dict[int, Command] = {}  # to end on each GPU, of those that are timed
        self.turn = Turn(Stream(), Stream(), may_overlap=False)
        self.serial_seconds = 0.0  # that the commands would take one after another
        devices[0].tell(self)

    @contextmanager
    def on(self, stream: Stream, host: Stream, may_overlap: bool) -> Iterator[Turn]:
        """Without `may_overlap`, commands are timed at once, which saves keeping a copy of the memory."""
        stream.wait_for(host.tail)
        outer, self.turn = self.turn, Turn(stream, host, may_overlap)
        try:
            yield self.turn
        finally:
            self._journal.date_writes(stream.tail if self.turn.first else host.tail)
            self.turn = outer

    def idle_from(self, gpu: int) -> Moment:
        """No new command starts on that GPU before this."""
        return frozenset([self._last[gpu]] if gpu in self._last else [])

    def seconds_at(self, moment: Moment) -> float:
        if not all(each.is_timed for each in moment):
            self.settle()
        return max((each.end for each in moment), default=0.0)

    @property
    def seconds(self) -> float:
        """When the last command ends."""
        self.settle()
        return self.seconds_at(frozenset(self._last.values()))

    def add_transfer(self, transfer: Transfer) -> None:
        """Call it after the bytes are written."""
        if self._is_timed:
            self._make_way()
            seconds = transfer.seconds(self._devices[0].gpu, len(self._devices))
            self._add(transfer, seconds, {transfer.source, transfer.to} - {HOST})

    def before_launch(self, kernels: Kernels, dispatch: Dispatch, binder: DeviceBinder) -> Launch | None:
        """What `add_launch` needs if the launch is to be run again."""
        device = self._devices[self.turn.stream.gpu]
        if not (self.turn.may_overlap and device.timed):
            self.settle()
            return None
        self._make_way()
        self._journal.date_writes(self.turn.host.tail)
        loaded = device.load(kernels, dispatch.program)
        self._journal.keep_memory()
        return Launch(with_addresses(dispatch, binder), loaded, kernels)

    def add_launch(self, launch: Launch | None, seconds: float, peers: Iterable[int]) -> None:
        self._add(launch, seconds, {self.turn.stream.gpu, *peers})

    def before_write(self, allocation: Allocation, offset: int, values: NDArray[np.uint8]) -> None:
        self._journal.note_write(allocation, offset, values)

    def before_free(self, allocation: Allocation) -> None:
        if allocation in self._journal.before:  # an open launch may use it
            self.settle()

    def _make_way(self) -> None:
        """Settles the open commands if the next cannot run beside them, or if they are too many."""
        if (
            not self.turn.may_overlap
            or self._unawaited <= self.turn.host.tail
            or len(self._open) >= MAX_OVERLAPPING_COMMANDS
            or self._journal.written_bytes > MAX_OVERLAPPING_WRITTEN_BYTES
        ):
            self.settle()

    def _add(self, work: Launch | Transfer | None, seconds: float, gpus: set[int]) -> None:
        stream = self.turn.stream
        command = Command(next(self._numbers), stream, stream.tail, work, seconds, frozenset(gpus))
        stream.tail = frozenset([command])
        self.serial_seconds += seconds
        self.turn.first = self.turn.first or command
        if self.turn.may_overlap:
            self._journal.date_writes(stream.tail)
            self._open.append(command)
            self._unawaited = self._unawaited - command.needs | {command}
        else:
            self._place([command], command.gpus, [(0.0, seconds)])

    def settle(self) -> None:
        """Times the open commands. Later ones on their GPUs start when all of these have ended."""
        commands, journal = self._open, self._journal
        if not (commands or journal.before):
            return
        self._open, self._unawaited, self._journal = [], set(), Journal(journal.space)
        for gpus in _connected_gpus(commands):
            group = [each for each in commands if each.gpus <= gpus]
            self._place(group, gpus, self._spans(group, journal))

    def _place(
        self, commands: Sequence[Command], gpus: Iterable[int], spans: Iterable[tuple[float, float]]
    ) -> None:
        """`spans` count from when these GPUs are idle, and all else that the commands wait for has ended."""
        earlier = frozenset().union(*(each.needs for each in commands), *map(self.idle_from, gpus))
        origin = max((each.end for each in earlier), default=0.0)
        for command, (start, end) in zip(commands, spans, strict=True):
            command.set_time(origin + start, origin + end)
            for gpu in command.gpus:
                if command.end >= self._last.get(gpu, command).end:
                    self._last[gpu] = command

    def _spans(self, commands: Sequence[Command], journal: Journal) -> Iterable[tuple[float, float]]:
        if not all(first in later.needs for first, later in pairwise(commands)):
            try:
                return self._rerunner.spans(commands, journal)
            except (ExplorerError, MemoryError) as error:
                reason = (
                    "side by side, a kernel faults or never ends. Is a synchronisation missing?"
                    if isinstance(error, KernelFaultError)
                    else "there is too little memory to run them side by side."
                )
                self._warn(f"commands of several streams are timed one after another: {reason}")
        return pairwise(accumulate((each.seconds for each in commands), initial=0.0))


def _connected_gpus(commands: Sequence[Command]) -> list[frozenset[int]]:
    """The sets of GPUs whose commands neither wait for those of the others nor share anything with them."""
    groups: list[frozenset[int]] = []
    for command in commands:
        gpus = command.gpus.union(*(each.gpus for each in command.needs if not each.is_timed))
        touched = [each for each in groups if each & gpus]
        groups = [*(each for each in groups if each not in touched), gpus.union(*touched)]
    return groups
