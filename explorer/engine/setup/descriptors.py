"""Image and sampler descriptors, with the fields of the ISA guides' "Image Resource" and "Image Sampler".

A kernel gets the address of a header: the descriptor for reads of floats, then OpenCL's channel type and
order, the width and the height, the sampler, the descriptor for reads of integers, the slices and the levels.
TeraScale keeps its descriptors in registers; here they have the HD 7970's fields.
"""

import struct

import numpy as np
from numpy.typing import NDArray

from explorer.engine.images import MAX_SIDE, ORDERS, ImageLayout, Sampling
from explorer.engine.state.surface import FORMATS, ImageType, Number, Swizzle, Wrap
from explorer.isa.microcode import HEADER_BYTES

CL_ORDERS = {"r": 0x10B0, "a": 0x10B1, "rg": 0x10B2, "ra": 0x10B3, "rgba": 0x10B5, "bgra": 0x10B6}
CL_ORDERS |= {"argb": 0x10B7, "intensity": 0x10B8, "luminance": 0x10B9}
# By a channel's type, and whether it reads as a fraction.
CL_TYPES = {
    ("int8", True): 0x10D0,
    ("int16", True): 0x10D1,
    ("uint8", True): 0x10D2,
    ("uint16", True): 0x10D3,
}
CL_TYPES |= {
    (element, False): 0x10D7 + position
    for position, element in enumerate(
        ("int8", "int16", "int32", "uint8", "uint16", "uint32", "float16", "float32")
    )
}
_SELECTS = {"0": 0, "1": 1, "x": 4, "y": 5, "z": 6, "w": 7}
_TYPES = {
    "1d": ImageType.LINE,
    "1d_buffer": ImageType.PLANE,  # in rows of the widest that a descriptor holds
    "1d_array": ImageType.LINES,
    "2d": ImageType.PLANE,
    "2d_array": ImageType.PLANES,
    "3d": ImageType.VOLUME,
}
_WRAPS = {"repeat": Wrap.REPEAT, "mirrored_repeat": Wrap.MIRROR, "clamp": Wrap.BORDER}
# By a channel's bytes and the channels: GCN's data format, and the first of RDNA 2's and of RDNA 3's formats.
_DATA_FORMATS = {
    (1, 1): (1, 1, 1),
    (2, 1): (2, 7, 7),
    (1, 2): (3, 14, 14),
    (4, 1): (4, 20, 20),
    (2, 2): (5, 23, 23),
    (1, 4): (10, 56, 42),
    (4, 2): (11, 62, 48),
    (2, 4): (12, 65, 51),
    (4, 4): (14, 75, 61),
}
_RDNA_STEPS = {Number.UNORM: 0, Number.SNORM: 1, Number.UINT: 4, Number.SINT: 5, Number.FLOAT: 6}


def _format_code(generation: int, size: int, channels: int, number: Number) -> int:
    data, rdna2, rdna3 = _DATA_FORMATS[size, channels]
    if generation < 10:
        return data | number << 6
    return (rdna2 if generation == 10 else rdna3) + _RDNA_STEPS[number] - (4 if size == 4 else 0)


def format_table(generation: int) -> NDArray[np.int16]:
    """By a descriptor's format: the `Number`, a channel's bytes and the channels, in four bits each; or 0."""
    table = np.zeros(FORMATS, np.int16)
    for size, channels in _DATA_FORMATS:
        for number in Number:
            is_fraction = number in (Number.UNORM, Number.SNORM)
            if (size, is_fraction) != (4, True) and (size, number) != (1, Number.FLOAT):
                table[_format_code(generation, size, channels, number)] = number << 8 | size << 4 | channels
    return table


def _is_fraction(layout: ImageLayout, for_floats: bool) -> bool:
    return (layout.element, True) in CL_TYPES and (
        for_floats if layout.fractions is None else layout.fractions
    )


def _image(layout: ImageLayout, address: int, generation: int, for_floats: bool) -> bytes:
    element = np.dtype(layout.element)
    integers = (
        (Number.UNORM, Number.SNORM) if _is_fraction(layout, for_floats) else (Number.UINT, Number.SINT)
    )
    number = Number.FLOAT if element.kind == "f" else integers[element.kind == "i"]
    width, height = layout.width, layout.height
    if layout.shape == "1d_buffer":
        width, height = min(width, MAX_SIDE), -(-width // MAX_SIDE)
    selects = sum(_SELECTS[letter] << 3 * place for place, letter in enumerate(ORDERS[layout.order]))
    swizzle = {"linear": Swizzle.LINEAR, "micro": Swizzle.MICRO, "block": Swizzle.BLOCK}[layout.tiling]
    bits = address >> 8 | _format_code(generation, element.itemsize, layout.channels, number) << 52
    bits |= (
        height - 1 << 78
        | selects << 96
        | layout.levels - 1 << 112
        | swizzle << 116
        | _TYPES[layout.shape] << 124
    )
    pitch = (layout.pitch or width) - 1
    if generation < 10:
        bits |= width - 1 << 64 | layout.slices - 1 << 128 | pitch << 141
    else:  # one field is the depth, or else the pitch
        bits |= width - 1 << 62 | (pitch if layout.pitch else layout.slices - 1) << 128
    return bits.to_bytes(32, "little")


def sampler_bytes(sampling: Sampling) -> bytes:
    bits = sum(_WRAPS.get(mode, Wrap.EDGE) << 3 * axis for axis, mode in enumerate(sampling.addressing))
    is_linear = sampling.filter == "linear"
    lowest, highest = (round(256 * level) for level in sampling.level_range)
    bits |= (not sampling.normalized) << 15 | lowest << 32 | highest << 44 | is_linear << 84 | is_linear << 86
    return (bits | 1 + (sampling.mip_filter == "linear") << 90).to_bytes(16, "little")


def header(layout: ImageLayout | None, sampling: Sampling, address: int, generation: int) -> bytes:
    """`address` is that of the texels. A sampler's header has no image."""
    if layout is None:
        return (bytes(48) + sampler_bytes(sampling)).ljust(HEADER_BYTES, b"\0")
    channel_type = CL_TYPES[layout.element, _is_fraction(layout, True)]
    parts = (
        _image(layout, address, generation, for_floats=True),
        struct.pack("<4I", channel_type, CL_ORDERS[layout.order], layout.width, layout.height),
        sampler_bytes(sampling),
        _image(layout, address, generation, for_floats=False),
        struct.pack("<2I", layout.slices, layout.levels),
    )
    return b"".join(parts).ljust(HEADER_BYTES, b"\0")
