"""Commands that move a buffer's bytes: reads, writes, copies, rectangles, fills and mappings."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from explorer.programs.opencl.buffers import Buffer
from explorer.programs.opencl.calls import Uint, entry
from explorer.programs.opencl.objects import Driver
from explorer.programs.opencl.queues import Command, Queue
from explorer.programs.opencl.status import Status, require

_MAP_READ, _MAP_WRITE, _MAP_INVALIDATE = 1, 2, 4
_PATTERN_SIZES = (1, 2, 4, 8, 16, 32, 64, 128)


@dataclass(frozen=True)
class _Host:
    """The program's memory from an address on, read and written as a buffer is."""

    driver: Driver
    address: int

    def read(self, offset: int, size: int) -> NDArray[np.uint8]:
        return np.frombuffer(self.driver.client.read(self.address + offset, size), np.uint8)

    def write(self, offset: int, data: NDArray[np.uint8]) -> None:
        self.driver.client.write(self.address + offset, data.data)

    def check_range(self, offset: int, size: int) -> None:
        require(self.address, Status.INVALID_VALUE, "the host pointer is null")


@dataclass(frozen=True)
class _Rows:
    """One side of a transfer: rows of `width` bytes, at rising offsets."""

    memory: Buffer | _Host
    starts: NDArray[np.int64]
    width: int


def _line(memory: Buffer | _Host, offset: int, size: int) -> _Rows:
    memory.check_range(offset, size)
    return _Rows(memory, np.array([offset]), size)


def _box(driver: Driver, memory: Buffer | _Host, origin: int, region: int, row: int, slice_: int) -> _Rows:
    """`row` and `slice_` are pitches, and 0 packs them."""
    (x, y, z), (width, height, depth) = driver.read_words(origin, 3), driver.read_words(region, 3)
    require(width and height and depth, Status.INVALID_VALUE, "the region is empty")
    row = row or width
    slice_ = slice_ or row * height
    require(row >= width, Status.INVALID_VALUE, f"the row pitch, {row}, is less than the width, {width}")
    reason = f"the slice pitch, {slice_}, is less than the region's {height} rows of {row}"
    require(slice_ >= row * height, Status.INVALID_VALUE, reason)
    first = x + y * row + z * slice_
    size = (depth - 1) * slice_ + (height - 1) * row + width
    memory.check_range(first, size)
    require(first + size < 1 << 48, Status.INVALID_VALUE, "the region is larger than any memory")
    if width * height * depth == size:
        return _Rows(memory, np.array([first]), size)
    starts = np.add.outer(np.arange(depth) * min(slice_, size), np.arange(height) * min(row, size))
    return _Rows(memory, first + starts.ravel(), width)


def _mover(driver: Driver, source: _Rows, target: _Rows) -> Callable[[], None]:
    def move() -> None:
        data = np.concatenate([source.memory.read(start, source.width) for start in source.starts.tolist()])
        for start, row in zip(target.starts.tolist(), data.reshape(-1, target.width), strict=True):
            target.memory.write(start, row)
        to_host = isinstance(target.memory, _Host)
        driver.session.spend_on_copy(len(data), to_host or isinstance(source.memory, _Host), to_host)

    return move


def _transfer(
    queue: Queue,
    command: Command,
    source: _Rows,
    target: _Rows,
    waits: tuple[int, int, int],
    blocking: int = 0,
) -> None:
    read, written = source.memory, target.memory
    if isinstance(read, Buffer) and isinstance(written, Buffer):
        if read.memory is written.memory:
            _check_apart(
                source.starts + read.start, source.width, target.starts + written.start, target.width
            )
    elif isinstance(read, Buffer):
        read.check_host_may(read=True)
    elif isinstance(written, Buffer):
        written.check_host_may(write=True)
    uses = [each for each in (read, written) if isinstance(each, Buffer)]
    queue.enqueue(command, waits, _mover(queue.driver, source, target), uses, blocking)


def _check_apart(first: NDArray[np.int64], width: int, second: NDArray[np.int64], second_width: int) -> None:
    begun = np.searchsorted(second, first + width)
    ended = np.searchsorted(second + second_width, first, side="right")
    require((begun == ended).all(), Status.MEM_COPY_OVERLAP, "the source and the destination overlap")


# Each signature follows the specification's, line by line.
# fmt: off
@entry("clEnqueueReadBuffer")
def read_buffer(
    driver: Driver, queue: Queue, buffer: Buffer, blocking: Uint, offset: int, size: int, host: int,
    count: Uint, events: int, event_out: int,
) -> None:
    source, target = _line(buffer, offset, size), _line(_Host(driver, host), 0, size)
    _transfer(queue, Command.READ_BUFFER, source, target, (count, events, event_out), blocking)


@entry("clEnqueueWriteBuffer")
def write_buffer(
    driver: Driver, queue: Queue, buffer: Buffer, blocking: Uint, offset: int, size: int, host: int,
    count: Uint, events: int, event_out: int,
) -> None:
    target, source = _line(buffer, offset, size), _line(_Host(driver, host), 0, size)
    _transfer(queue, Command.WRITE_BUFFER, source, target, (count, events, event_out), blocking)


@entry("clEnqueueCopyBuffer")
def copy_buffer(
    driver: Driver, queue: Queue, read: Buffer, written: Buffer,
    read_offset: int, written_offset: int, size: int,
    count: Uint, events: int, event_out: int,
) -> None:
    source, target = _line(read, read_offset, size), _line(written, written_offset, size)
    _transfer(queue, Command.COPY_BUFFER, source, target, (count, events, event_out))


@entry("clEnqueueReadBufferRect")
def read_rectangle(
    driver: Driver, queue: Queue, buffer: Buffer, blocking: Uint, origin: int, host_origin: int, region: int,
    row: int, slice_: int, host_row: int, host_slice: int, host: int,
    count: Uint, events: int, event_out: int,
) -> None:
    source = _box(driver, buffer, origin, region, row, slice_)
    target = _box(driver, _Host(driver, host), host_origin, region, host_row, host_slice)
    _transfer(queue, Command.READ_BUFFER_RECT, source, target, (count, events, event_out), blocking)


@entry("clEnqueueWriteBufferRect")
def write_rectangle(
    driver: Driver, queue: Queue, buffer: Buffer, blocking: Uint, origin: int, host_origin: int, region: int,
    row: int, slice_: int, host_row: int, host_slice: int, host: int,
    count: Uint, events: int, event_out: int,
) -> None:
    target = _box(driver, buffer, origin, region, row, slice_)
    source = _box(driver, _Host(driver, host), host_origin, region, host_row, host_slice)
    _transfer(queue, Command.WRITE_BUFFER_RECT, source, target, (count, events, event_out), blocking)


@entry("clEnqueueCopyBufferRect")
def copy_rectangle(
    driver: Driver, queue: Queue, read: Buffer, written: Buffer,
    read_origin: int, written_origin: int, region: int,
    read_row: int, read_slice: int, written_row: int, written_slice: int,
    count: Uint, events: int, event_out: int,
) -> None:
    source = _box(driver, read, read_origin, region, read_row, read_slice)
    target = _box(driver, written, written_origin, region, written_row, written_slice)
    _transfer(queue, Command.COPY_BUFFER_RECT, source, target, (count, events, event_out))


@entry("clEnqueueFillBuffer")
def fill_buffer(
    driver: Driver, queue: Queue, buffer: Buffer, address: int, pattern_size: int, offset: int, size: int,
    count: Uint, events: int, event_out: int,
) -> None:
    reason = "the pattern must have 1, 2, 4, 8, 16, 32, 64 or 128 bytes"
    require(address and pattern_size in _PATTERN_SIZES, Status.INVALID_VALUE, reason)
    reason = "the offset and the size must be multiples of the pattern's size"
    require(offset % pattern_size == size % pattern_size == 0, Status.INVALID_VALUE, reason)
    if size:
        buffer.check_range(offset, size)
    pattern = _Host(driver, address).read(0, pattern_size)

    def fill() -> None:
        if size:
            buffer.write(offset, np.tile(pattern, size // pattern_size))
            driver.session.spend_on_copy(size // 2, over_link=False)  # a copy's bytes are also read

    queue.enqueue(Command.FILL_BUFFER, (count, events, event_out), fill, [buffer])


@entry("clEnqueueMapBuffer")
def map_buffer(
    driver: Driver, queue: Queue, buffer: Buffer, blocking: Uint, flags: int, offset: int, size: int,
    count: Uint, events: int, event_out: int,
) -> int:
    require(flags <= _MAP_INVALIDATE, Status.INVALID_VALUE, f"the flags {flags:#x} do not go together")
    flags = flags or _MAP_READ | _MAP_WRITE
    source, target = _line(buffer, offset, size), _line(_Host(driver, buffer.mirror), offset, size)
    buffer.check_host_may(read=flags & _MAP_READ, write=flags != _MAP_READ)
    fetch = (lambda: None) if flags == _MAP_INVALIDATE else _mover(driver, source, target)
    queue.enqueue(Command.MAP_BUFFER, (count, events, event_out), fetch, [buffer], blocking)
    buffer.mappings.append((offset, size, flags != _MAP_READ))
    return buffer.mirror + offset
# fmt: on


def unmap(
    driver: Driver, queue: Queue, buffer: Buffer, address: int, count: Uint, events: int, event_out: int
) -> None:
    found = [each for each in buffer.mappings if buffer.mirror + each[0] == address]
    require(found, Status.INVALID_VALUE, "the buffer is not mapped at this address")
    offset, size, is_written = found[-1]
    source, target = _line(_Host(driver, buffer.mirror), offset, size), _line(buffer, offset, size)
    store = _mover(driver, source, target) if is_written else lambda: None
    queue.enqueue(Command.UNMAP_MEM_OBJECT, (count, events, event_out), store, [buffer])
    buffer.mappings.remove(found[-1])


@entry("clEnqueueMigrateMemObjects")
def migrate(
    driver: Driver, queue: Queue, number: Uint, address: int, flags: int, count: Uint, events: int, out: int
) -> None:
    """Buffers stay where they are."""
    buffers = driver.find_all(Buffer, number, address)
    require(buffers and flags <= 0b11, Status.INVALID_VALUE, "no buffer is given, or the flags are unknown")
    queue.enqueue(Command.MIGRATE_MEM_OBJECTS, (count, events, out), uses=buffers)
