"""One process's OpenCL objects, by handle, and the reading and writing of its memory."""

import struct
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, ClassVar, TypeVar

from explorer.programs.commands import Stream
from explorer.programs.opencl.status import Refusal, Status, require
from explorer.programs.session import Session
from explorer.programs.transport import Client

if TYPE_CHECKING:
    from explorer.programs.opencl.queues import Event, Queue

WORD = 8
_HANDLES_AT_ONCE = 4096
_LONGEST_PATH = 4096

Kind = TypeVar("Kind", bound="Object")
Answers = Mapping[int, bytes | Callable[[], bytes]]


def uint(value: int) -> bytes:
    return struct.pack("I", value & 0xFFFF_FFFF)


def words(*values: int) -> bytes:
    """Sizes, bit fields, handles and `cl_ulong`s."""
    return struct.pack(f"{len(values)}Q", *values)


def text(value: str) -> bytes:
    return value.encode(errors="surrogateescape") + b"\0"


class Object:
    """It lives while the program has a reference to it, or another object holds it."""

    invalid: ClassVar[Status]

    def __init__(self, driver: "Driver", *parents: "Object", handle: int = 0) -> None:
        self.driver, self.handle = driver, handle or driver.new_handle()
        self.references, self._holds, self._parents = 1, 0, parents
        driver.objects[self.handle] = self
        for parent in parents:
            parent.hold()

    def hold(self) -> None:
        self._holds += 1

    def let_go(self) -> None:
        self._holds -= 1
        self._end_if_unused()

    def release(self) -> None:
        require(self.references, self.invalid, "it has been released more often than it was retained")
        self.references -= 1
        self._end_if_unused()

    def destroy(self) -> None:
        """Frees what it owns."""

    def _end_if_unused(self) -> None:
        if not (self.references or self._holds):
            del self.driver.objects[self.handle]
            self.destroy()
            for parent in self._parents:
                parent.let_go()


class Platform(Object):
    invalid = Status.INVALID_PLATFORM


class DeviceId(Object):
    invalid = Status.INVALID_DEVICE


class Context(Object):
    invalid = Status.INVALID_CONTEXT

    def __init__(self, driver: "Driver", properties: list[int], notify: int, user_data: int) -> None:
        super().__init__(driver)
        self.properties, self.notify, self.user_data = properties, notify, user_data
        self.context = self


class Driver:
    """`roots` is the address of the struct of that name in resources/programs/opencl.c."""

    def __init__(self, session: Session, client: Client, roots: int) -> None:
        self.session, self.client, self.gpu = session, client, session.gpu
        self.objects: dict[int, Object] = {}
        self.host = Stream(tail=session.timeline.idle_from(0))  # all its threads
        self.queues: set[Queue] = set()
        self.waiting: list[Event] = []  # commands that a user event holds up, oldest first
        self._callbacks: deque[tuple[int, tuple[int, ...], Object | None]] = deque()
        self._unused_handles: Iterator[int] = iter(())
        self._dispatch_table, _, self._getcwd = self.read_words(roots, 3)
        self.platform, self.device = Platform(self, handle=roots), DeviceId(self, handle=roots + WORD)

    @property
    def may_overlap(self) -> bool:
        return len(self.queues) > 1 or any(each.is_out_of_order for each in self.queues)

    def new_handle(self) -> int:
        """The loader finds the dispatch table through it. None is used twice, so a stale one is an error."""
        if handle := next(self._unused_handles, 0):
            return handle
        first = self.client.allocate(_HANDLES_AT_ONCE * WORD)
        self.client.write(first, words(self._dispatch_table) * _HANDLES_AT_ONCE)
        self._unused_handles = iter(range(first + WORD, first + _HANDLES_AT_ONCE * WORD, WORD))
        return first

    def find(self, kind: type[Kind], handle: int, status: Status | None = None) -> Kind:
        found = self.objects.get(handle)
        if not isinstance(found, kind):
            cause = "has been released, or is of another kind" if handle else "is null"
            raise Refusal(status or kind.invalid, f"the {kind.__name__.lower()} {cause}")
        return found

    def find_all(
        self, kind: type[Kind], count: int, address: int, status: Status | None = None
    ) -> list[Kind]:
        reason = "a list and its length must be given together"
        require(bool(count) == bool(address), status or Status.INVALID_VALUE, reason)
        return [self.find(kind, handle, status) for handle in self.read_words(address, count)]

    def read_words(self, address: int, count: int) -> tuple[int, ...]:
        require(address or not count, Status.INVALID_VALUE, "a pointer is null")
        return struct.unpack(f"{count}Q", self.client.read(address, count * WORD)) if count else ()

    def read_text(self, address: int) -> str:
        return self.client.string(address).decode(errors="surrogateescape") if address else ""

    def read_properties(self, address: int) -> list[int]:
        """Names and values, without the 0 that ends them."""
        properties: list[int] = []
        while address and self.read_words(address, 1)[0]:
            properties += self.read_words(address, 2)
            address += 2 * WORD
        return properties

    def put(self, address: int, data: bytes) -> None:
        """A result that the program may not have asked for."""
        if address and data:
            self.client.write(address, data)

    def answer(self, answers: Answers, query: int, room: int, value: int, size_out: int) -> None:
        """What every `clGet...Info` does."""
        require(query in answers, Status.INVALID_VALUE)
        found = answers[query]
        data = found() if callable(found) else found
        reason = f"the answer to query {query:#x} has {len(data)} bytes, and there is room for {room}"
        require(not value or room >= len(data), Status.INVALID_VALUE, reason)
        self.put(value, data)
        self.put(size_out, words(len(data)))

    def working_folder(self) -> str:
        """The program's own, which it may have changed."""
        room = self.client.allocate(_LONGEST_PATH)
        folder = self.read_text(self.client.invoke(self._getcwd, room, _LONGEST_PATH))
        self.client.free(room)
        return folder

    def call_back(self, function: int, *arguments: int, about: Object | None = None) -> None:
        """Once this call has done its work, since a callback may call again. `about` lives till then."""
        if function:
            self._callbacks.append((function, arguments, about))
            if about:
                about.hold()

    def run_callbacks(self) -> None:
        while self._callbacks:
            function, arguments, about = self._callbacks.popleft()
            self.client.invoke(function, *(each % (1 << 64) for each in arguments))
            if about:
                about.let_go()
