"""The keys of the graphics pipeline. Its rates and its counts of units are in `product.py`."""

from typing import Annotated, Literal

from pydantic import Field

from explorer.hardware.units import Nanoseconds, Section, Size


class Graphics(Section):
    contexts: Annotated[int, Field(ge=1, le=64)] = 7  # that draws may hold
    draw_ns: Nanoseconds = 20  # to read a draw's packets
    indirect_ns: Nanoseconds = 60  # for the firmware to make a draw of a record
    vertex_waves_per_cu: Annotated[int, Field(ge=1, le=32)] = 4  # whose results may await the rasterisers
    culled_per_drawn: Annotated[int, Field(ge=1, le=16)] = 1
    screen_tile: Literal[8, 16, 32, 64] = 32  # the side of the squares that go round the rasterisers
    colour_cache: Annotated[Size, Field(le=1 << 20)] = 16 << 10  # of a back end, if the product gives none
    depth_cache: Annotated[Size, Field(le=1 << 20)] = 4 << 10
    back_ends_use_l2: bool = False
    compresses: bool = False
