"""Streams, events and each host thread's GPU: what waits for what. `hipEventRecord` is `EventRecord`."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from explorer.programs.commands import Moment, Stream, latest
from explorer.programs.hip.statuses import Refusal, Status
from explorer.programs.session import Session
from explorer.programs.transport import Client

_NULL_STREAMS, _PER_THREAD = (0, 1), 2
_NON_BLOCKING, _DISABLE_TIMING = 1, 2
_GREATEST_PRIORITY = -1
_LEAST_PRIORITIES = {False: 1, True: 0}  # of HIP and of CUDA


@dataclass(eq=False)
class _Stream(Stream):
    flags: int = 0
    level: int = 0  # its priority as the program counts: the lower goes first

    def __post_init__(self) -> None:
        self.priority = max(_LEAST_PRIORITIES.values()) - self.level


@dataclass
class _Card:
    null: _Stream
    blocking_work: Moment = frozenset()  # what the null stream waits for
    all_work: Moment = frozenset()
    peers: set[int] = field(default_factory=set)  # whose memory its kernels may use


@dataclass
class _Event:
    gpu: int
    is_timed: bool
    moment: Moment | None = None


def put(client: Client, address: int, layout: str, *values: Any) -> None:
    if not address:
        raise Refusal("the pointer for its result is null.")
    client.write(address, struct.pack(layout, *values))


def _as_int(word: int) -> int:
    return (word + (1 << 31)) % (1 << 32) - (1 << 31)


class Streams:
    def __init__(self, session: Session, client: Client) -> None:
        self._client, self._timeline = client, session.timeline
        self._cards = [_Card(_Stream(gpu)) for gpu in range(len(session.devices))]
        self._handles = count(0x1000, 0x10)
        self._streams: dict[int, _Stream] = {}
        self._per_thread: dict[tuple[Stream, int], _Stream] = {}
        self._events: dict[int, _Event] = {}
        self._threads: dict[int, Stream] = {}
        self._host = Stream()  # the calling thread
        self._entered: _Stream | None = None
        self._is_cuda = self.is_async = False  # by the name of the call under way

    def begin_call(self, thread: int, name: str) -> None:
        self._host = self._threads.setdefault(thread, Stream())
        self._is_cuda, self.is_async = name.startswith("cuda"), name.endswith("Async")

    @property
    def gpu(self) -> int:
        """That of the call's stream, or else the thread's."""
        return (self._entered or self._host).gpu

    @property
    def threads_gpu(self) -> int:
        return self._host.gpu

    @property
    def reachable_gpus(self) -> set[int]:
        return {self.gpu, *self._cards[self.gpu].peers}

    @contextmanager
    def on(self, handle: int) -> Iterator[Stream]:
        """The commands go to this stream. The null stream and the blocking ones wait for one another."""
        stream = self._entered = self._stream(handle)
        card, is_blocking = self._cards[stream.gpu], not stream.flags & _NON_BLOCKING
        if is_blocking:
            stream.wait_for(card.blocking_work if stream is card.null else card.null.tail)
        try:
            with self._timeline.on(stream, self._host, self._may_overlap(stream)):
                yield stream
        finally:
            self._entered, card.all_work = None, latest(card.all_work, stream.tail)
            if is_blocking:
                card.blocking_work = latest(card.blocking_work, stream.tail)

    def _may_overlap(self, stream: _Stream) -> bool:
        """Whether the program has a stream that neither waits for this one nor is waited for."""
        made = [*self._streams.values(), *self._per_thread.values()]
        if len(self._cards) > 1:
            return True
        if stream is self._cards[0].null:
            return any(each.flags & _NON_BLOCKING for each in made)
        return len(made) > 1 or bool(stream.flags & _NON_BLOCKING)

    def block_host(self, unless_async: bool = False) -> None:
        """Until the call's stream has done all that it has been given."""
        if self._entered and not (unless_async and self.is_async):
            self._host.wait_for(self._entered.tail)

    def follow_gpus(self, *gpus: int) -> None:
        """Makes the call's stream wait for these GPUs' blocking streams, as their null streams do."""
        assert self._entered
        self._entered.wait_for(*(self._cards[each].blocking_work for each in gpus))

    def wait_for_gpu(self, gpu: int) -> None:
        self._host.wait_for(self._cards[gpu].all_work)

    def reset(self) -> None:
        gpu = self.gpu
        self.wait_for_gpu(gpu)
        self._streams = {handle: each for handle, each in self._streams.items() if each.gpu != gpu}
        self._events = {handle: each for handle, each in self._events.items() if each.gpu != gpu}
        for card in self._cards:
            card.peers = set() if card is self._cards[gpu] else card.peers - {gpu}

    def check_gpus(self, *gpus: int) -> None:
        if wrong := [each for each in gpus if each >= len(self._cards)]:
            known = (
                f"the GPUs are numbered 0 to {len(self._cards) - 1}"
                if len(self._cards) > 1
                else "there is one GPU, and its number is 0. `--hive` gives more"
            )
            raise Refusal(f"there is no GPU {_as_int(wrong[0])}: {known}.", Status.INVALID_DEVICE)

    def _stream(self, handle: int) -> _Stream:
        if handle in _NULL_STREAMS:
            return self._cards[self._host.gpu].null
        if handle == _PER_THREAD:
            return self._per_thread.setdefault((self._host, self._host.gpu), _Stream(self._host.gpu))
        return self._created(handle)

    def _created(self, handle: int) -> _Stream:
        if handle not in self._streams:
            raise Refusal("its stream was never created, or has been destroyed.", Status.INVALID_HANDLE)
        return self._streams[handle]

    def _event(self, handle: int) -> _Event:
        if handle not in self._events:
            raise Refusal("its event was never created, or has been destroyed.", Status.INVALID_HANDLE)
        return self._events[handle]

    # Threads and GPUs.

    def StartThread(self, thread: int) -> None:
        self._threads[thread] = Stream(tail=self._host.tail)

    def JoinThread(self, thread: int) -> None:
        self._host.wait_for(self._threads.get(thread, self._host).tail)

    def GetDeviceCount(self, to: int) -> None:
        put(self._client, to, "i", len(self._cards))

    def GetDevice(self, to: int) -> None:
        put(self._client, to, "i", self.gpu)

    def SetDevice(self, gpu: int) -> None:
        self.check_gpus(gpu)
        self._host.gpu = gpu

    def DeviceSynchronize(self) -> None:
        self.wait_for_gpu(self.gpu)

    def DeviceCanAccessPeer(self, to: int, gpu: int, peer: int) -> None:
        self.check_gpus(gpu, peer)
        put(self._client, to, "i", gpu != peer)

    def DeviceEnablePeerAccess(self, peer: int, flags: int) -> None:
        if flags:
            raise Refusal("its flags must be 0.")
        self._check_peer(peer)
        if peer in self._cards[self.gpu].peers:
            raise Refusal(f"GPU {self.gpu} has access to GPU {peer} already.", Status.PEER_ALREADY_ENABLED)
        self._cards[self.gpu].peers.add(peer)

    def DeviceDisablePeerAccess(self, peer: int) -> None:
        self._check_peer(peer)
        if peer not in self._cards[self.gpu].peers:
            raise Refusal(f"GPU {self.gpu} has no access to GPU {peer}.", Status.PEER_NOT_ENABLED)
        self._cards[self.gpu].peers.remove(peer)

    def _check_peer(self, peer: int) -> None:
        self.check_gpus(peer)
        if peer == self.gpu:
            raise Refusal(f"GPU {peer} is not its own peer.", Status.INVALID_DEVICE)

    # Streams.

    def StreamCreate(self, to: int, flags: int = 0, priority: int = 0) -> None:
        if flags > _NON_BLOCKING:
            raise Refusal(f"{flags:#x} are no stream flags.")
        level = min(max(_as_int(priority), _GREATEST_PRIORITY), _LEAST_PRIORITIES[self._is_cuda])
        put(self._client, to, "Q", handle := next(self._handles))
        self._streams[handle] = _Stream(self.gpu, flags=flags, level=level)

    def DeviceGetStreamPriorityRange(self, least: int, greatest: int) -> None:
        for to, level in ((least, _LEAST_PRIORITIES[self._is_cuda]), (greatest, _GREATEST_PRIORITY)):
            if to:
                put(self._client, to, "i", level)

    def StreamGetPriority(self, stream: int, to: int) -> None:
        put(self._client, to, "i", self._stream(stream).level)

    def StreamGetFlags(self, stream: int, to: int) -> None:
        put(self._client, to, "I", self._stream(stream).flags)

    def StreamGetDevice(self, stream: int, to: int) -> None:
        put(self._client, to, "i", self._stream(stream).gpu)

    def StreamCheck(self, stream: int) -> None:
        self._stream(stream)

    def StreamSynchronize(self, stream: int) -> None:
        with self.on(stream):
            self.block_host()

    StreamQuery = StreamSynchronize  # it says that the work is done, so the time for that has passed

    def StreamDestroy(self, stream: int) -> None:
        self._created(stream)
        del self._streams[stream]

    def StreamWaitEvent(self, stream: int, event: int) -> None:
        with self.on(stream) as entered:
            entered.wait_for(self._event(event).moment or frozenset())

    # Events.

    def EventCreate(self, to: int, flags: int) -> None:
        put(self._client, to, "Q", handle := next(self._handles))
        self._events[handle] = _Event(self.gpu, not flags & _DISABLE_TIMING)

    def EventSynchronize(self, event: int) -> None:
        self._host.wait_for(self._event(event).moment or frozenset())

    EventQuery = EventSynchronize

    def EventDestroy(self, event: int) -> None:
        self._event(event)
        del self._events[event]

    def EventRecord(self, handle: int, stream: int) -> None:
        with self.on(stream) as entered:
            if (event := self._event(handle)).gpu != entered.gpu:
                reason = f"its event is GPU {event.gpu}'s, and its stream GPU {entered.gpu}'s."
                raise Refusal(reason, Status.INVALID_HANDLE)
            event.moment = latest(entered.tail, self._timeline.idle_from(entered.gpu))

    def EventElapsedTime(self, to: int, *events: int) -> None:
        start, stop = map(self._event, events)
        if start.moment is None or stop.moment is None or not (start.is_timed and stop.is_timed):
            raise Refusal("both events must be recorded, and have timing on.", Status.INVALID_HANDLE)
        if start.gpu != stop.gpu:
            raise Refusal("both events must be of the same GPU.", Status.INVALID_HANDLE)
        self._host.wait_for(start.moment, stop.moment)
        seconds = self._timeline.seconds_at(stop.moment) - self._timeline.seconds_at(start.moment)
        put(self._client, to, "f", 1000 * seconds)
