"""The runtime's arrays, which are tiled images, and the copies to and from them. Each call is a method."""

import math
import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from explorer.engine.images import ImageLayout, Shape
from explorer.errors import InputError
from explorer.hardware.processors import Target
from explorer.programs.hip.memory import Block, Kind, Memory
from explorer.programs.hip.statuses import Refusal, Status
from explorer.programs.images import box, fits, read_texels, write_texels
from explorer.programs.session import Session
from explorer.programs.transport import Client
from explorer.runtime.buffers import ImageView
from explorer.runtime.images import ELEMENTS, check_extent, tiling_of

_KINDS = ("int", "uint", "float")
_ORDERS = {1: "r", 2: "rg", 4: "rgba"}
_LAYERED, _HINTS = 1, 2 | 8  # surfaces and gathers need nothing of an array


@dataclass(frozen=True)
class Array:
    """One level of an image. Its handle is the image's address plus the level."""

    block: Block
    layout: ImageLayout
    level: int = 0

    @property
    def view(self) -> ImageView:
        return ImageView(self.block.buffer, 0, self.layout)

    def texels(self, *sizes: int) -> list[int]:
        if any(size % self.layout.texel_bytes for size in sizes):
            raise Refusal(
                f"offsets and widths must be multiples of a texel's {self.layout.texel_bytes} bytes."
            )
        return [size // self.layout.texel_bytes for size in sizes]

    def places(self, origin: Sequence[int], region: Sequence[int]) -> NDArray[np.int64]:
        if not fits(self.layout, origin, region, self.level):
            sides = self.layout.extent(self.level)[::-1]
            raise Refusal(f"{(*region,)} texels from {(*origin,)} do not fit an array of {sides}.")
        return box(self.layout, origin, region, self.level)

    def rectangle(self, x: int, y: int, width: int, rows: int) -> NDArray[np.int64]:
        """`x` and `width` are in bytes."""
        x, width = self.texels(x, width)
        return self.places((x, y, 0), (width, rows, 1))

    def run(self, x: int, y: int, size: int) -> NDArray[np.int64]:
        """So many bytes, which go on from one row to the next, as one row."""
        (x, count), (_, rows, columns) = self.texels(x, size), self.layout.extent(self.level)
        if (first := y * columns + x) + count > rows * columns:
            raise Refusal(f"{count:,} texels from ({x}, {y}) do not fit an array of ({columns}, {rows}).")
        return self.layout.places(self.level, 0, *np.divmod(first + np.arange(count), columns))[None, None]


def layout_of(shape: Shape, sides: tuple[int, int, int], channels: Sequence[int]) -> ImageLayout:
    """`channels` are the fields of a `hipChannelFormatDesc`."""
    *bits, kind = channels
    count, element = 4 - bits.count(0), f"{_KINDS[kind] if 0 <= kind < len(_KINDS) else ''}{bits[0]}"
    if count not in _ORDERS or bits[:count] != bits[:1] * count or element not in ELEMENTS:
        raise Refusal(
            "a texel has 1, 2 or 4 equal channels: integers of 8, 16 or 32 bits, or floats of 16 or 32.",
            Status.INVALID_CHANNELS,
        )
    if not all(sides):
        raise Refusal("one of its sizes is 0.")
    try:
        check_extent(shape, *sides)
    except InputError as error:
        raise Refusal(str(error)) from None
    return ImageLayout(shape, *sides, element, _ORDERS[count])


class Arrays:
    def __init__(self, session: Session, client: Client, memory: Memory) -> None:
        self._session, self._client, self._memory = session, client, memory
        self._arrays: dict[int, Array] = {}

    def _get(self, address: int, layout: str) -> tuple[Any, ...]:
        if not address:
            raise Refusal("a pointer to a description is null.")
        return struct.unpack(layout, self._client.read(address, struct.calcsize(layout)))

    def _put(self, address: int, layout: str, *values: Any) -> None:
        if not address:
            raise Refusal("the pointer for its result is null.")
        self._client.write(address, struct.pack(layout, *values))

    def _array(self, handle: int) -> Array:
        array = self._arrays.get(handle)
        if not (array and array.block in self._memory.blocks):
            raise Refusal("its array was never allocated, or has been freed.", Status.INVALID_HANDLE)
        return array

    def MallocArray(self, to: int, format_: int, *words: int) -> None:
        width, height, depth, flags, levels = words
        self._put(to, "Q", 0)
        if flags & ~(_LAYERED | _HINTS):
            raise Refusal("cube maps and sparse arrays are not supported.", Status.NOT_SUPPORTED)
        shape = cast(Shape, f"{1 + bool(height)}d" + "_array" * (flags & _LAYERED))
        shape = "3d" if depth and not flags & _LAYERED else shape
        sides = width, height or int(shape != "3d"), depth or int(not flags & _LAYERED)
        layout = replace(
            layout_of(shape, sides, self._get(format_, "5i")),
            tiling=tiling_of(Target(self._session.gpu.chip.processor), shape),
            levels=min(max(levels, 1), max(sides[: 2 + (shape == "3d")]).bit_length()),
        )
        block = self._memory.allocate(Kind.DEVICE, layout.nbytes)
        self._arrays |= {block.address + level: Array(block, layout, level) for level in range(layout.levels)}
        self._put(to, "Q", block.address)

    Malloc3DArray = MallocMipmappedArray = MallocArray

    def GetMipmappedArrayLevel(self, to: int, handle: int, level: int) -> None:
        if level >= (levels := self._array(handle).layout.levels):
            raise Refusal(f"the array has {levels} levels, so none with the number {level}.")
        self._put(to, "Q", handle + level)

    def FreeArray(self, handle: int) -> None:
        if handle:
            array = self._array(handle)
            if array.level:
                raise Refusal("that is one level of a mipmapped array, which is freed as a whole.")
            self._memory.release(array.block)
            self._arrays = {key: each for key, each in self._arrays.items() if each.block is not array.block}

    FreeMipmappedArray = FreeArray

    def GetChannelDesc(self, to: int, handle: int) -> None:
        layout = self._array(handle).layout
        element = np.dtype(layout.element)
        bits = [8 * element.itemsize * (channel < layout.channels) for channel in range(4)]
        self._put(to, "5i", *bits, "iuf".index(element.kind))

    def ArrayGetInfo(self, format_to: int, size_to: int, flags_to: int, handle: int) -> None:
        array = self._array(handle)
        layout, (slices, rows, columns) = array.layout, array.layout.extent(array.level)
        if format_to:
            self.GetChannelDesc(format_to, handle)
        if size_to:
            self._put(size_to, "3Q", columns, rows * layout.has_rows, slices * layout.has_slices)
        if flags_to:
            self._put(flags_to, "I", _LAYERED * layout.shape.endswith("array"))

    def MemcpyToArray(self, handle: int, x: int, y: int, source: int, size: int, kind: int) -> None:
        array = self._array(handle)
        self._upload(array, array.run(x, y, size), source, size, kind)

    def MemcpyFromArray(self, to: int, handle: int, x: int, y: int, size: int, kind: int) -> None:
        array = self._array(handle)
        self._download(array, array.run(x, y, size), to, size, kind)

    def Memcpy2DToArray(self, handle: int, x: int, y: int, source: int, pitch: int, *words: int) -> None:
        array, (width, rows, kind) = self._array(handle), words
        self._upload(array, array.rectangle(x, y, width, rows), source, pitch, kind)

    def Memcpy2DFromArray(self, to: int, pitch: int, handle: int, x: int, y: int, *words: int) -> None:
        array, (width, rows, kind) = self._array(handle), words
        self._download(array, array.rectangle(x, y, width, rows), to, pitch, kind)

    def Memcpy2DArrayToArray(self, to: int, to_x: int, to_y: int, handle: int, *words: int) -> None:
        target, source, (x, y, *size) = self._array(to), self._array(handle), words
        self._copy(target, target.rectangle(to_x, to_y, *size), source, source.rectangle(x, y, *size))

    def Memcpy3DWithArray(self, address: int) -> None:
        """An array's position and the extent are in texels, and the other side's x is in bytes."""
        *words, kind = self._get(address, "19Qi")
        source, target, (width, rows, slices) = words[:8], words[8:16], words[16:]
        ends = []
        for handle, x, y, z, *_ in (target, source):
            if handle:
                array = self._array(handle)
                ends.append((array, array.places((x, y, z), (width, rows or 1, slices))))
        if len(ends) == 2:
            self._copy(*ends[0], *ends[1])
            return
        [(array, places)], move = ends, self._upload if target[0] else self._download
        _, x, y, z, start, pitch, _, height = source if target[0] else target
        for number in range(slices):
            at = start + ((z + number) * height + y) * pitch + x
            move(array, places[number : number + 1], at, pitch, kind)

    def _copy(self, target: Array, to: NDArray[np.int64], source: Array, places: NDArray[np.int64]) -> None:
        if target.layout.texel_bytes != source.layout.texel_bytes:
            raise Refusal("the two arrays' texels differ in size.")
        if to.size:
            write_texels(target.view, to, data := read_texels(source.view, places))
            self._session.spend_on_copy(data.size, over_link=False)

    def _upload(self, array: Array, places: NDArray[np.int64], source: int, pitch: int, kind: int) -> None:
        if places.size:
            with self._staging(array, places) as (block, width, rows):
                self._memory.copy(block.address, width, source, pitch, width, rows, kind)
                write_texels(array.view, places, block.buffer.read())

    def _download(self, array: Array, places: NDArray[np.int64], to: int, pitch: int, kind: int) -> None:
        if places.size:
            with self._staging(array, places) as (block, width, rows):
                block.buffer.write(read_texels(array.view, places))
                self._memory.copy(to, pitch, block.address, width, width, rows, kind)

    @contextmanager
    def _staging(self, array: Array, places: NDArray[np.int64]) -> Iterator[tuple[Block, int, int]]:
        """Packed rows in the GPU's memory, so that the copy is checked and timed as any other is."""
        width, rows = places.shape[-1] * array.layout.texel_bytes, math.prod(places.shape[:-1])
        block = self._memory.allocate(Kind.DEVICE, width * rows)
        try:
            yield block, width, rows
        finally:
            self._memory.release(block)
