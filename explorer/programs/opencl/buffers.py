"""Buffers and sub-buffers. Every buffer lies in the GPU's memory; a mapping is a copy in the program's."""

import numpy as np
from numpy.typing import NDArray

from explorer.errors import InputError
from explorer.programs.opencl.calls import Uint, counted, entry
from explorer.programs.opencl.devices import ALIGNMENT, memory_bytes
from explorer.programs.opencl.objects import Context, Driver, Object, uint, words
from explorer.programs.opencl.status import Refusal, Status, require
from explorer.runtime.buffers import DeviceBuffer

_READ_WRITE, _WRITE_ONLY, _READ_ONLY, _USE_HOST, _ALLOCATE_HOST, _COPY_HOST = 1, 2, 4, 8, 16, 32
_HOST_WRITE_ONLY, _HOST_READ_ONLY, _HOST_NO_ACCESS = 128, 256, 512
_KERNEL_ACCESS = _READ_WRITE | _WRITE_ONLY | _READ_ONLY
_HOST_ACCESS = _HOST_WRITE_ONLY | _HOST_READ_ONLY | _HOST_NO_ACCESS
_HOST_POINTER = _USE_HOST | _ALLOCATE_HOST | _COPY_HOST
_REGION = 0x1220


class Buffer(Object):
    invalid = Status.INVALID_MEM_OBJECT
    object_type = 0x10F0

    def __init__(
        self,
        context: Context,
        flags: int,
        memory: DeviceBuffer,
        span: range,
        parent: "Buffer | None" = None,
        host_pointer: int = 0,
    ) -> None:
        super().__init__(context.driver, parent or context)
        self.context, self.flags, self.memory, self.parent = context, flags, memory, parent
        self.start, self.size, self.host_pointer = span.start, len(span), host_pointer
        self.mappings: list[tuple[int, int, bool]] = []  # each an offset, a size, and whether for writing
        self.destructors: list[tuple[int, int]] = []
        self._mirror = 0

    def destroy(self) -> None:
        for function, data in reversed(self.destructors):
            self.driver.call_back(function, self.handle, data)
        if self._mirror:
            self.driver.client.free(self._mirror)
        if not self.parent:
            self.memory.free()

    @property
    def mirror(self) -> int:
        """Where its mappings lie in the program's memory."""
        if self.parent:
            return self.parent.mirror + self.start
        if not (self.host_pointer or self._mirror):
            self._mirror = self.driver.client.allocate(self.size)
        return self.host_pointer or self._mirror

    def read(self, offset: int, size: int) -> NDArray[np.uint8]:
        return self.driver.session.device.read(self.memory, self.start + offset, size)

    def write(self, offset: int, data: NDArray[np.uint8]) -> None:
        self.driver.session.device.write(self.memory, data, self.start + offset)

    def check_range(self, offset: int, size: int) -> None:
        require(size, Status.INVALID_VALUE, "the size is 0")
        reason = f"{size:,} bytes from byte {offset:,} go past the end of a buffer of {self.size:,}"
        require(offset + size <= self.size, Status.INVALID_VALUE, reason)

    def check_host_may(self, *, read: object = False, write: object = False) -> None:
        forbidding = _HOST_NO_ACCESS | _HOST_WRITE_ONLY * bool(read) | _HOST_READ_ONLY * bool(write)
        require(not self.flags & forbidding, Status.INVALID_OPERATION, "a CL_MEM_HOST_ flag forbids it")


def _check_flags(flags: int, allowed: int) -> None:
    clash = any((flags & group).bit_count() > 1 for group in (_KERNEL_ACCESS, _HOST_ACCESS))
    clash |= bool(flags & _USE_HOST and flags & (_ALLOCATE_HOST | _COPY_HOST))
    require(not (clash or flags & ~allowed), Status.INVALID_VALUE, f"the flags {flags:#x} do not go together")


def check_new_flags(flags: int, host: int) -> None:
    _check_flags(flags, _KERNEL_ACCESS | _HOST_ACCESS | _HOST_POINTER)
    reason = "a host pointer goes with CL_MEM_USE_HOST_PTR or CL_MEM_COPY_HOST_PTR, and they with it"
    require(bool(host) == bool(flags & (_USE_HOST | _COPY_HOST)), Status.INVALID_HOST_PTR, reason)


def inherited_flags(parent: Buffer, flags: int) -> int:
    """Of a sub-buffer, or of an image that lies in a buffer."""
    _check_flags(flags, _KERNEL_ACCESS | _HOST_ACCESS)
    for group, narrowest, open_ in ((_KERNEL_ACCESS, 0, _READ_WRITE), (_HOST_ACCESS, _HOST_NO_ACCESS, 0)):
        own, inherited = flags & group, parent.flags & group
        is_allowed = own in (0, narrowest, inherited) or inherited in (0, open_)
        require(is_allowed, Status.INVALID_VALUE, "its flags allow what the buffer's forbid")
        flags |= 0 if own else inherited
    return flags | parent.flags & _HOST_POINTER


@entry("clCreateBuffer")
def create_buffer(driver: Driver, context: Context, flags: int, size: int, host: int) -> Buffer:
    check_new_flags(flags, host)
    most = memory_bytes(driver.gpu)
    require(0 < size <= most, Status.INVALID_BUFFER_SIZE, f"a buffer has 1 to {most:,} bytes, not {size:,}")
    try:
        memory = driver.session.device.empty(size)
    except InputError as error:
        raise Refusal(Status.MEM_OBJECT_ALLOCATION_FAILURE, str(error)) from error
    buffer = Buffer(
        context, flags or _READ_WRITE, memory, range(size), None, host if flags & _USE_HOST else 0
    )
    if host:
        buffer.write(0, np.frombuffer(driver.client.read(host, size), np.uint8))
        driver.session.spend_on_copy(size, over_link=True)
    return buffer


@entry("clCreateSubBuffer")
def create_sub_buffer(driver: Driver, parent: Buffer, flags: int, kind: Uint, region: int) -> Buffer:
    require(not parent.parent, Status.INVALID_MEM_OBJECT, "it is a sub-buffer itself")
    flags = inherited_flags(parent, flags)
    require(kind == _REGION, Status.INVALID_VALUE, "the type must be CL_BUFFER_CREATE_TYPE_REGION")
    start, size = driver.read_words(region, 2)
    require(size, Status.INVALID_BUFFER_SIZE, "the size is 0")
    parent.check_range(start, size)
    reason = f"its origin, {start:,}, is not a multiple of {ALIGNMENT}"
    require(start % ALIGNMENT == 0, Status.MISALIGNED_SUB_BUFFER_OFFSET, reason)
    host = parent.host_pointer and parent.host_pointer + start
    return Buffer(parent.context, flags, parent.memory, range(start, start + size), parent, host)


@entry("clSetMemObjectDestructorCallback")
def set_destructor(driver: Driver, buffer: Buffer, function: int, data: int) -> None:
    require(function, Status.INVALID_VALUE, "the callback is null")
    buffer.destructors.append((function, data))


@entry("clGetMemObjectInfo")
def buffer_info(driver: Driver, buffer: Buffer, query: Uint, room: int, value: int, size: int) -> None:
    answers = {
        0x1100: uint(buffer.object_type),
        0x1101: words(buffer.flags),
        0x1102: words(buffer.size),
        0x1103: words(buffer.host_pointer),
        0x1104: uint(len(buffer.mappings)),
        0x1105: uint(buffer.references),
        0x1106: words(buffer.context.handle),
        0x1107: words(buffer.parent.handle if buffer.parent else 0),
        0x1108: words(buffer.start),
    }
    driver.answer(answers, query, room, value, size)


counted("MemObject", Buffer)
