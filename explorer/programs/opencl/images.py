"""Images and samplers: their formats, their making, and their use as a kernel's arguments."""

import math
import struct
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from explorer.compiler import Argument
from explorer.engine.images import ALIGNMENT, Addressing, Filter, ImageLayout, Sampling, Shape
from explorer.engine.setup.descriptors import CL_ORDERS, CL_TYPES
from explorer.errors import InputError
from explorer.hardware.processors import Target
from explorer.programs.images import box, write_texels
from explorer.programs.opencl.buffers import Buffer, check_new_flags, inherited_flags
from explorer.programs.opencl.calls import Uint, counted, entry
from explorer.programs.opencl.objects import Context, Driver, Object, uint, words
from explorer.programs.opencl.status import Refusal, Status, require
from explorer.runtime.buffers import ImageView
from explorer.runtime.elements import check_bytes
from explorer.runtime.images import check_extent, tiling_of

_WRITE_ONLY, _READ_ONLY, _USE_HOST, _COPY_HOST = 2, 4, 8, 32
_SHAPES: dict[int, Shape] = {
    0x10F1: "2d",
    0x10F2: "3d",
    0x10F3: "2d_array",
    0x10F4: "1d",
    0x10F5: "1d_array",
    0x10F6: "1d_buffer",
}
_TYPES = {shape: code for code, shape in _SHAPES.items()}
_ADDRESSINGS: dict[int, Addressing] = {
    0x1130: "none",
    0x1131: "clamp_to_edge",
    0x1132: "clamp",
    0x1133: "repeat",
    0x1134: "mirrored_repeat",
}
_FILTERS: dict[int, Filter] = {0x1140: "nearest", 0x1141: "linear"}
_NORMALIZED_QUERY, _ADDRESSING_QUERY, _FILTER_QUERY = 0x1152, 0x1153, 0x1154
_DESCRIPTION = struct.Struct("I4x6Q2IQ")
# Formats that the specification allows and the texture unit here lacks.
_PADDED_ORDERS, _RGB_ORDERS, _PACKED_TYPES = (0x10BA, 0x10BB), (0x10B4, 0x10BC), (0x10D4, 0x10D5, 0x10D6)


def _go_together(order: str, element: str, fractions: bool) -> bool:
    if order in ("intensity", "luminance"):
        return fractions or element.startswith("float")
    return order not in ("bgra", "argb") or element.endswith("8")


_FORMATS = {
    (order_code, type_code): (order, element, fractions)
    for order, order_code in CL_ORDERS.items()
    for (element, fractions), type_code in CL_TYPES.items()
    if _go_together(order, element, fractions)
}


class Image(Buffer):
    """`pitches` are those of its rows and slices in the program's memory: as given, or else packed."""

    def __init__(
        self,
        context: Context,
        flags: int,
        view: ImageView,
        pitches: tuple[int, int],
        parent: Buffer | None = None,
        host_pointer: int = 0,
    ) -> None:
        size = pitches[1] * view.layout.slices
        super().__init__(context, flags, view.buffer, range(size), parent, host_pointer)
        self.view, self.layout, self.pitches = view, view.layout, pitches
        self.object_type = _TYPES[view.layout.shape]
        # For each of `mappings`: its origin, and where its texels lie.
        self.mapped_parts: list[tuple[Sequence[int], NDArray[np.int64]]] = []

    def check_range(self, offset: int, size: int) -> None:
        raise Refusal(Status.INVALID_MEM_OBJECT, "it is an image, and this call takes a buffer")


class Sampler(Object):
    invalid = Status.INVALID_SAMPLER

    def __init__(self, context: Context, normalized: bool, addressing: int, filter_: int) -> None:
        super().__init__(context.driver, context)
        self.context, self.addressing, self.filter = context, addressing, filter_
        self.sampling = Sampling(normalized, (_ADDRESSINGS[addressing],) * 3, _FILTERS[filter_])


def host_pitches(
    width: int, rows: int, row: int, slice_: int, status: Status = Status.INVALID_VALUE
) -> tuple[int, int]:
    """`width` is in bytes. A pitch of 0 packs the rows or the slices."""
    row = row or width
    require(row >= width, status, f"the row pitch, {row:,}, is less than a row's {width:,} bytes")
    slice_ = slice_ or row * rows
    require(slice_ >= row * rows, status, f"the slice pitch, {slice_:,}, is less than {rows} rows of {row:,}")
    require(slice_ < 1 << 40, status, "a pitch is larger than any memory")
    return row, slice_


def read_host(
    driver: Driver, address: int, shape: tuple[int, int, int], pitches: tuple[int, int]
) -> NDArray[np.uint8]:
    """`shape` is the slices, the rows, and the bytes of a row."""
    (slices, rows, width), (row, slice_) = shape, pitches
    data = driver.client.read(address, (slices - 1) * slice_ + (rows - 1) * row + width)
    return np.ndarray(shape, np.uint8, data, strides=(slice_, row, 1))


@entry("clGetSupportedImageFormats")
def image_formats(
    driver: Driver, context: Context, flags: int, kind: Uint, room: Uint, formats: int, count_out: int
) -> None:
    check_new_flags(flags, flags & (_USE_HOST | _COPY_HOST))
    require(kind in _SHAPES, Status.INVALID_VALUE, f"{kind:#x} is no type of image")
    require(room or not formats, Status.INVALID_VALUE, "there is no room for the answer")
    driver.put(formats, b"".join(struct.pack("2I", *each) for each in list(_FORMATS)[:room]))
    driver.put(count_out, uint(len(_FORMATS)))


def _read_format(driver: Driver, address: int) -> tuple[str, str, bool]:
    require(address, Status.INVALID_IMAGE_FORMAT_DESCRIPTOR, "the format is null")
    order, channel_type = struct.unpack("2I", driver.client.read(address, 8))
    title = f"the channel order {order:#x} with the channel type {channel_type:#x}"
    is_lacking = (order in _RGB_ORDERS and channel_type in _PACKED_TYPES) or (
        order in _PADDED_ORDERS and channel_type in CL_TYPES.values()
    )
    require(not is_lacking, Status.IMAGE_FORMAT_NOT_SUPPORTED, f"{title} is not supported")
    require(
        (order, channel_type) in _FORMATS, Status.INVALID_IMAGE_FORMAT_DESCRIPTOR, f"{title} is no format"
    )
    return _FORMATS[order, channel_type]


def _layout(driver: Driver, format_: int, shape: Shape, sides: tuple[int, int, int]) -> ImageLayout:
    order, element, fractions = _read_format(driver, format_)
    require(all(sides), Status.INVALID_IMAGE_SIZE, "one of its sizes is 0")
    try:
        check_extent(shape, *sides)
    except InputError as error:
        raise Refusal(Status.INVALID_IMAGE_SIZE, str(error)) from error
    tiling = tiling_of(Target(driver.gpu.chip.processor), shape)
    return ImageLayout(shape, *sides, element, order, tiling, fractions=fractions)


def _own_image(
    context: Context, flags: int, layout: ImageLayout, row: int, slice_: int, host: int, bad_pitch: Status
) -> Image:
    driver, width = context.driver, layout.width * layout.texel_bytes
    slice_ *= layout.has_slices
    require(host or not (row or slice_), bad_pitch, "a pitch is given, but no host pointer")
    pitches = host_pitches(width, layout.height, row, slice_, bad_pitch)
    reason = "the row pitch must be a multiple of a texel's size, and the slice pitch of the row pitch"
    require(pitches[0] % layout.texel_bytes == pitches[1] % pitches[0] == 0, bad_pitch, reason)
    try:
        check_bytes(math.prod(layout.extent(0)) * layout.texel_bytes)
        view = ImageView(driver.session.device.empty(layout.nbytes), 0, layout)
    except InputError as error:
        raise Refusal(Status.MEM_OBJECT_ALLOCATION_FAILURE, str(error)) from error
    if host:
        data = read_host(driver, host, (layout.slices, layout.height, width), pitches)
        write_texels(view, box(layout, (0, 0, 0), layout.extent(0)[::-1]), data)
        driver.session.spend_on_copy(data.size, over_link=True)
    if not flags & _USE_HOST:
        host, pitches = 0, (width, width * layout.height)
    return Image(context, flags or 1, view, pitches, None, host)


def _buffer_image(context: Context, flags: int, layout: ImageLayout, handle: int) -> Image:
    invalid, size = Status.INVALID_IMAGE_DESCRIPTOR, layout.width * layout.texel_bytes
    buffer = context.driver.find(Buffer, handle, invalid)
    require(not isinstance(buffer, Image), invalid, "its buffer is an image")
    require(buffer.context is context, invalid, "its buffer belongs to another context")
    flags = inherited_flags(buffer, flags)
    reason = f"its texels have {size:,} bytes, and its buffer {buffer.size:,}"
    require(size <= buffer.size, Status.INVALID_IMAGE_SIZE, reason)
    reason = f"its sub-buffer must start at a multiple of {ALIGNMENT} bytes, as a descriptor's address does"
    require(buffer.start % ALIGNMENT == 0, invalid, reason)
    view = ImageView(buffer.memory, buffer.start, layout)
    return Image(context, flags, view, (size, size), buffer, buffer.host_pointer)


@entry("clCreateImage")
def create_image(
    driver: Driver, context: Context, flags: int, format_: int, address: int, host: int
) -> Image:
    invalid = Status.INVALID_IMAGE_DESCRIPTOR
    check_new_flags(flags, host)
    _read_format(driver, format_)
    require(address, invalid, "the description is null")
    description = _DESCRIPTION.unpack(driver.client.read(address, _DESCRIPTION.size))
    kind, width, height, depth, layers, row, slice_, levels, samples, buffer = description
    require(kind in _SHAPES, invalid, f"{kind:#x} is no type of image")
    require(not (levels or samples), invalid, "num_mip_levels and num_samples must be 0")
    shape = _SHAPES[kind]
    slices = depth if shape == "3d" else layers if shape.endswith("array") else 1
    layout = _layout(driver, format_, shape, (width, 1 if shape.startswith("1d") else height, slices))
    if shape == "1d_buffer":
        return _buffer_image(context, flags, layout, buffer)
    require(not buffer, invalid, "only a CL_MEM_OBJECT_IMAGE1D_BUFFER takes a buffer")
    return _own_image(context, flags, layout, row, slice_, host, invalid)


# fmt: off
@entry("clCreateImage2D")
def create_plane(
    driver: Driver, context: Context, flags: int, format_: int, width: int, height: int, row: int, host: int,
) -> Image:
    check_new_flags(flags, host)
    layout = _layout(driver, format_, "2d", (width, height, 1))
    return _own_image(context, flags, layout, row, 0, host, Status.INVALID_IMAGE_SIZE)


@entry("clCreateImage3D")
def create_volume(
    driver: Driver, context: Context, flags: int, format_: int, width: int, height: int, depth: int,
    row: int, slice_: int, host: int,
) -> Image:
    check_new_flags(flags, host)
    require(depth > 1, Status.INVALID_IMAGE_SIZE, "its depth must be more than 1")
    layout = _layout(driver, format_, "3d", (width, height, depth))
    return _own_image(context, flags, layout, row, slice_, host, Status.INVALID_IMAGE_SIZE)
# fmt: on


@entry("clGetImageInfo")
def image_info(driver: Driver, image: Image, query: Uint, room: int, value: int, size: int) -> None:
    layout = image.layout
    answers = {
        0x1110: uint(CL_ORDERS[layout.order]) + uint(CL_TYPES[layout.element, bool(layout.fractions)]),
        0x1111: words(layout.texel_bytes),
        0x1112: words(image.pitches[0]),
        0x1113: words(image.pitches[1] * layout.has_slices),
        0x1114: words(layout.width),
        0x1115: words(layout.height * layout.has_rows),
        0x1116: words(layout.slices * (layout.shape == "3d")),  # DEPTH
        0x1117: words(layout.slices * layout.shape.endswith("array")),  # ARRAY_SIZE
        0x1118: words(image.parent.handle if image.parent else 0),
        **dict.fromkeys((0x1119, 0x111A), uint(0)),  # NUM_MIP_LEVELS and NUM_SAMPLES
    }
    driver.answer(answers, query, room, value, size)


@entry("clCreateSampler")
def create_sampler(
    driver: Driver, context: Context, normalized: Uint, addressing: Uint, filter_: Uint
) -> Sampler:
    require(addressing in _ADDRESSINGS, Status.INVALID_VALUE, f"{addressing:#x} is no addressing mode")
    require(filter_ in _FILTERS, Status.INVALID_VALUE, f"{filter_:#x} is no filter mode")
    repeats = _ADDRESSINGS[addressing].endswith("repeat")
    require(
        normalized or not repeats, Status.INVALID_VALUE, "a mode that repeats needs normalized coordinates"
    )
    return Sampler(context, bool(normalized), addressing, filter_)


@entry("clCreateSamplerWithProperties")
def create_sampler_with_properties(driver: Driver, context: Context, address: int) -> Sampler:
    """It is of OpenCL 2.0, but programs call it without asking, as the headers deprecate the older call."""
    given, usual = (
        driver.read_properties(address),
        {_NORMALIZED_QUERY: 1, _ADDRESSING_QUERY: 0x1132, _FILTER_QUERY: 0x1140},
    )
    names = given[::2]
    is_known = set(names) <= set(usual) and len(set(names)) == len(names)
    require(is_known, Status.INVALID_VALUE, "a property is unknown, or given twice")
    normalized, addressing, filter_ = map(Uint, (usual | dict(zip(names, given[1::2], strict=True))).values())
    return create_sampler(driver, context, normalized, addressing, filter_)


@entry("clGetSamplerInfo")
def sampler_info(driver: Driver, sampler: Sampler, query: Uint, room: int, value: int, size: int) -> None:
    answers = {
        0x1150: uint(sampler.references),
        0x1151: words(sampler.context.handle),
        _NORMALIZED_QUERY: uint(sampler.sampling.normalized),
        _ADDRESSING_QUERY: uint(sampler.addressing),
        _FILTER_QUERY: uint(sampler.filter),
    }
    driver.answer(answers, query, room, value, size)


def image_or_sampler(driver: Driver, argument: Argument, handle: int, title: str) -> Image | Sampling:
    """What `clSetKernelArg` keeps. `title` names the argument."""
    if argument.kind == "sampler":
        return driver.find(Sampler, handle).sampling
    image, invalid = driver.find(Image, handle), Status.INVALID_ARG_VALUE
    shape, access = image.layout.shape, argument.type_name.split()[0]
    require(shape == argument.image_kind, invalid, f"{title} is given a {shape} image")
    forbidding = _WRITE_ONLY * (access != "write_only") | _READ_ONLY * (access != "read_only")
    require(
        not image.flags & forbidding, invalid, f"{title} is given an image whose flags forbid that access"
    )
    return image


counted("Sampler", Sampler)
