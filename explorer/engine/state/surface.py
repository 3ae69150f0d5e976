"""An image descriptor, taken apart for the instruction that uses it."""

from enum import IntEnum
from typing import Annotated

from explorer.engine.native.records import Inline, Record, Span

FORMATS = 1 << 10
MAX_LEVELS = 16


class Number(IntEnum):
    """What a channel's bits mean. The values are GCN's number formats."""

    UNORM = 0
    SNORM = 1
    UINT = 4
    SINT = 5
    FLOAT = 7


class ImageType(IntEnum):
    LINE = 8
    PLANE = 9
    VOLUME = 10
    LINES = 12
    PLANES = 13


class Swizzle(IntEnum):
    LINEAR = 0
    BLOCK = 2  # 256 bytes, from GFX9 on
    MICRO = 13  # GFX6's thin tiles


class Wrap(IntEnum):
    REPEAT = 0
    MIRROR = 1
    EDGE = 2
    BORDER = 6


class Level(Record):
    start: int  # a guest address
    width: int
    height: int
    slices: int
    pitch: int
    rows: int


class Surface(Record):
    type: int
    number: int
    channel_bytes: int
    channels: int
    texel_bytes: int
    selects: int
    across_shift: int  # of a block
    down_shift: int
    first_level: int
    last_level: int
    levels: Annotated[Span[Level], Inline(MAX_LEVELS)]
    lane: int  # the one at work
    taps: int  # the texels that it has fetched
    filterings: int  # point or bilinear ones, of all lanes
    sums: Annotated[Span[int], Inline(4)]  # of the lane's stored channels, as the bits of doubles
