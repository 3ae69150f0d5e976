"""Commands that move an image's texels: reads, writes, copies, fills and mappings."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from explorer.engine.images import ORDERS, ImageLayout
from explorer.programs.images import box, fits, read_texels, write_texels
from explorer.programs.opencl.buffers import Buffer
from explorer.programs.opencl.calls import Uint, entry
from explorer.programs.opencl.images import Image, host_pitches, read_host
from explorer.programs.opencl.objects import Driver, words
from explorer.programs.opencl.queues import Command, Queue
from explorer.programs.opencl.status import Status, require
from explorer.programs.opencl.transfers import unmap

_MAP_READ, _MAP_WRITE, _MAP_INVALIDATE = 1, 2, 4


@dataclass(frozen=True)
class _Part:
    """A box of an image's texels. `origin` is its x, y and slice."""

    image: Image
    origin: Sequence[int]
    places: NDArray[np.int64]

    @property
    def shape(self) -> tuple[int, int, int]:
        """The slices, the rows, and the bytes of a row."""
        slices, rows, columns = self.places.shape
        return slices, rows, columns * self.image.layout.texel_bytes

    @property
    def nbytes(self) -> int:
        return self.places.size * self.image.layout.texel_bytes

    def read(self) -> NDArray[np.uint8]:
        return read_texels(self.image.view, self.places).reshape(self.shape)

    def write(self, data: NDArray[np.uint8]) -> None:
        write_texels(self.image.view, self.places, data)

    def pitches(self, row: int, slice_: int) -> tuple[int, int]:
        _, rows, width = self.shape
        return host_pitches(width, rows, row, slice_ * self.image.layout.has_slices)

    def to_host(self, address: int, pitches: tuple[int, int]) -> None:
        """What lies between the host's rows stays as it is."""
        driver, data, (slices, rows, width) = self.image.driver, self.read(), self.shape
        if pitches == (width, rows * width):
            driver.client.write(address, data.data)
        else:
            for z, y in np.ndindex(slices, rows):
                driver.client.write(address + z * pitches[1] + y * pitches[0], data[z, y].data)
        driver.session.spend_on_copy(self.nbytes, over_link=True, to_host=True)

    def from_host(self, address: int, pitches: tuple[int, int]) -> None:
        self.write(read_host(self.image.driver, address, self.shape, pitches))
        self.image.driver.session.spend_on_copy(self.nbytes, over_link=True)


def _part(image: Image, origin_address: int, region_address: int) -> _Part:
    layout, (origin, region) = (
        image.layout,
        (image.driver.read_words(at, 3) for at in (origin_address, region_address)),
    )
    require(all(region), Status.INVALID_VALUE, "the region is empty; its unused sizes must be 1")
    reason = f"the region {region} from {origin} does not fit the {layout.shape} image"
    if layout.shape == "1d_array":  # its layer comes second
        origin, region = ((x, z, y) for x, y, z in (origin, region))
    require(fits(layout, origin, region), Status.INVALID_VALUE, reason)
    return _Part(image, origin, box(layout, origin, region))


def _texel_of(colour: bytes, layout: ImageLayout) -> NDArray[np.uint8]:
    """As `write_imagef`, `write_imagei` or `write_imageui` would store it."""
    element = np.dtype(layout.element)
    values = np.frombuffer(colour, "f4" if layout.fractions else f"{element.kind}4")
    values = values[[ORDERS[layout.order].index(channel) for channel in "xyzw"[: layout.channels]]]
    if element.kind != "f":
        limits = np.iinfo(element)
        if layout.fractions:
            values = np.rint(np.nan_to_num(values).clip(-1, 1) * limits.max)
        values = values.clip(limits.min, limits.max)
    with np.errstate(over="ignore"):
        return values.astype(element).view(np.uint8)


# Each signature follows the specification's, line by line.
# fmt: off
@entry("clEnqueueReadImage")
def read_image(
    driver: Driver, queue: Queue, image: Image, blocking: Uint, origin: int, region: int,
    row: int, slice_: int, host: int,
    count: Uint, events: int, event_out: int,
) -> None:
    part, waits = _part(image, origin, region), (count, events, event_out)
    pitches = part.pitches(row, slice_)
    require(host, Status.INVALID_VALUE, "the host pointer is null")
    image.check_host_may(read=True)
    queue.enqueue(Command.READ_IMAGE, waits, lambda: part.to_host(host, pitches), [image], blocking)


@entry("clEnqueueWriteImage")
def write_image(
    driver: Driver, queue: Queue, image: Image, blocking: Uint, origin: int, region: int,
    row: int, slice_: int, host: int,
    count: Uint, events: int, event_out: int,
) -> None:
    part, waits = _part(image, origin, region), (count, events, event_out)
    pitches = part.pitches(row, slice_)
    require(host, Status.INVALID_VALUE, "the host pointer is null")
    image.check_host_may(write=True)
    queue.enqueue(Command.WRITE_IMAGE, waits, lambda: part.from_host(host, pitches), [image], blocking)


@entry("clEnqueueCopyImage")
def copy_image(
    driver: Driver, queue: Queue, read: Image, written: Image,
    read_origin: int, written_origin: int, region: int,
    count: Uint, events: int, event_out: int,
) -> None:
    formats = {(each.layout.order, each.layout.element, each.layout.fractions) for each in (read, written)}
    require(len(formats) == 1, Status.IMAGE_FORMAT_MISMATCH, "the two images have different formats")
    source, target = _part(read, read_origin, region), _part(written, written_origin, region)
    overlap = read is written and np.isin(source.places, target.places).any()
    require(not overlap, Status.MEM_COPY_OVERLAP, "the source and the destination overlap")

    def copy() -> None:
        target.write(source.read())
        driver.session.spend_on_copy(source.nbytes, over_link=False)

    queue.enqueue(Command.COPY_IMAGE, (count, events, event_out), copy, [read, written])


@entry("clEnqueueCopyImageToBuffer")
def copy_to_buffer(
    driver: Driver, queue: Queue, image: Image, buffer: Buffer, origin: int, region: int, offset: int,
    count: Uint, events: int, event_out: int,
) -> None:
    part = _part_for_buffer(image, origin, region, buffer, offset)

    def copy() -> None:
        buffer.write(offset, part.read())
        driver.session.spend_on_copy(part.nbytes, over_link=False)

    queue.enqueue(Command.COPY_IMAGE_TO_BUFFER, (count, events, event_out), copy, [image, buffer])


@entry("clEnqueueCopyBufferToImage")
def copy_from_buffer(
    driver: Driver, queue: Queue, buffer: Buffer, image: Image, offset: int, origin: int, region: int,
    count: Uint, events: int, event_out: int,
) -> None:
    part = _part_for_buffer(image, origin, region, buffer, offset)

    def copy() -> None:
        part.write(buffer.read(offset, part.nbytes))
        driver.session.spend_on_copy(part.nbytes, over_link=False)

    queue.enqueue(Command.COPY_BUFFER_TO_IMAGE, (count, events, event_out), copy, [image, buffer])


@entry("clEnqueueFillImage")
def fill_image(
    driver: Driver, queue: Queue, image: Image, colour: int, origin: int, region: int,
    count: Uint, events: int, event_out: int,
) -> None:
    require(colour, Status.INVALID_VALUE, "the colour is null")
    part, texel = _part(image, origin, region), _texel_of(bytes(driver.client.read(colour, 16)), image.layout)

    def fill() -> None:
        part.write(texel)
        driver.session.spend_on_copy(part.nbytes // 2, over_link=False)  # a copy's bytes are also read

    queue.enqueue(Command.FILL_IMAGE, (count, events, event_out), fill, [image])


@entry("clEnqueueMapImage")
def map_image(
    driver: Driver, queue: Queue, image: Image, blocking: Uint, flags: int, origin: int, region: int,
    row_out: int, slice_out: int,
    count: Uint, events: int, event_out: int,
) -> int:
    require(flags <= _MAP_INVALIDATE, Status.INVALID_VALUE, f"the flags {flags:#x} do not go together")
    flags, part, layout = flags or _MAP_READ | _MAP_WRITE, _part(image, origin, region), image.layout
    require(row_out and (slice_out or not layout.has_slices), Status.INVALID_VALUE, "a pitch has no place")
    image.check_host_may(read=flags & _MAP_READ, write=flags != _MAP_READ)
    (x, y, z), (row, slice_) = part.origin, image.pitches
    offset = x * layout.texel_bytes + y * row + z * slice_

    def fetch() -> None:
        if flags != _MAP_INVALIDATE:
            part.to_host(image.mirror + offset, image.pitches)

    queue.enqueue(Command.MAP_IMAGE, (count, events, event_out), fetch, [image], blocking)
    image.mappings.append((offset, part.nbytes, flags != _MAP_READ))
    image.mapped_parts.append((part.origin, part.places))
    driver.put(row_out, words(row))
    driver.put(slice_out, words(slice_ * layout.has_slices))
    return image.mirror + offset
# fmt: on


def _part_for_buffer(image: Image, origin: int, region: int, buffer: Buffer, offset: int) -> _Part:
    require(image.parent is not buffer, Status.INVALID_MEM_OBJECT, "the image was made from this buffer")
    part = _part(image, origin, region)
    buffer.check_range(offset, part.nbytes)
    return part


@entry("clEnqueueUnmapMemObject")
def unmap_either(
    driver: Driver, queue: Queue, mapped: Buffer, address: int, count: Uint, events: int, event_out: int
) -> None:
    if not isinstance(mapped, Image):
        unmap(driver, queue, mapped, address, count, events, event_out)
        return
    found = [index for index, each in enumerate(mapped.mappings) if mapped.mirror + each[0] == address]
    require(found, Status.INVALID_VALUE, "the image is not mapped at this address")
    part, (_, _, is_written) = _Part(mapped, *mapped.mapped_parts[found[-1]]), mapped.mappings[found[-1]]

    def store() -> None:
        if is_written:
            part.from_host(address, part.image.pitches)

    queue.enqueue(Command.UNMAP_MEM_OBJECT, (count, events, event_out), store, [mapped])
    del mapped.mappings[found[-1]], mapped.mapped_parts[found[-1]]
