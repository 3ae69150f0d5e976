"""The graphics pipeline: its draws, and the rings of batches, triangles and packets that they flow through.

A ring's cursors only grow. Floats are kept as their bits.
"""

from enum import IntEnum
from typing import Annotated

from explorer.engine.native.records import I16, I32, U8, U32, Embedded, Inline, Record, Span
from explorer.engine.state.commands import Command
from explorer.engine.state.counters import BackEndCounters, GeometryCounters, RasterCounters
from explorer.engine.state.memory import Cache
from explorer.engine.state.waves import DispatchRecord

LANES = 64  # of a row in a batch or a packet, whatever the wave's size
BATCH_TRIANGLES = 128
BATCH_DWORDS = 9 * LANES * 4  # eight varyings and the position, by vertex and channel
SUBPIXEL_BITS = 8
MAX_CLIPPED = 10  # corners of a triangle that six planes have cut
MAX_FATES = 4096
MAX_LOGGED_PIXELS = 1 << 22
INPUT_ROWS, COLOUR_ROW, PACKET_ROWS = 4, 4, 8  # a packet's rows: I, J, z and 1 / w, then the colour
RECORD_DWORDS, GENERATED_DWORDS = 5, 16  # of an indirect draw, as the user and as our generator write it


class Cull(IntEnum):
    NONE = 0
    BACK = 1
    FRONT = 2


class DepthTest(IntEnum):
    """A bit each for passing when less, equal and greater."""

    NEVER = 0
    LESS = 1
    EQUAL = 2
    LESS_EQUAL = 3
    GREATER = 4
    NOT_EQUAL = 5
    GREATER_EQUAL = 6
    ALWAYS = 7


class Blend(IntEnum):
    NONE = 0
    ALPHA = 1
    ADD = 2
    MULTIPLY = 3


class Outcome(IntEnum):
    """What became of one triangle's pixel."""

    HIDDEN_TILE = 0
    FAILED_EARLY = 1
    DISCARDED = 2
    FAILED_LATE = 3
    WRITTEN = 4


class PixelRecord(Record):
    """The last five are of the triangle that wrote it last."""

    covered: I16  # by so many triangles
    shaded: I16
    helped: I16  # times that its lane ran only for a neighbour's sake
    written: I16
    cycle: I32
    dispatch: I32  # the draw's vertex shader
    triangle: I32
    wave: I32
    cu: I32


class Fate(Record):
    """One triangle at the followed pixel."""

    dispatch: int
    triangle: int
    outcome: int
    cycle: int
    wave: int  # -1: it was not shaded
    lane: int
    cu: int
    depth: U32
    colour: Annotated[Span[U32], Inline(4)]


class DrawRecord(Record):
    command: Command
    vertex: DispatchRecord
    pixel: DispatchRecord  # null: it only writes depth
    context: int  # counts the changes of state so far

    width: int
    height: int
    colour: int  # physical addresses; -1: it has none
    depth: int
    pixel_bytes: int
    reads_partial_lines: int  # its colour is compressed
    keys: Span[U8]  # of its blocks, if so
    log: Span[PixelRecord]
    followed: int  # a pixel's number, or -1
    cull: int
    depth_test: int
    writes_depth: int
    is_late: int  # its depth is tested after shading
    may_hide_tiles: int
    blend: int
    varyings: int
    clears_colour: int
    clears_depth: int
    clear_values: Annotated[Span[U32], Inline(5)]

    indices: int  # a physical address, or -1
    index_bytes: int
    index_count: int
    records: int  # physical addresses of an indirect draw's parts and of their count, or -1
    count: int
    record_dwords: int
    parts: int  # at most

    next_part: int  # from here on, its progress
    first: int
    triangles: int  # of one instance
    instances: int
    base_vertex: int
    first_instance: int
    vertex_buffer: int
    next_triangle: int
    numbered: int  # the triangles of the parts before
    is_cleared: int
    is_fetched: int
    batches_end: int
    triangles_end: int
    packets: int  # that are under way


class Batch(Record):
    """Triangles whose vertices fill one wave."""

    draw: DrawRecord
    vertex_count: int
    triangle_count: int  # 0: it stands for a clear
    first_number: int
    vertex_buffer: int
    awaited_lines: Annotated[Span[int], Inline(1)]
    is_shaded: Annotated[Span[int], Inline(1)]
    triangles_end: int
    values: Span[U32]
    vertices: Annotated[Span[int], Inline(LANES)]  # the instance, above the index
    corners: Annotated[Span[U8], Inline(3 * BATCH_TRIANGLES)]


class Corner(Record):
    """Doubles. Clipping makes new corners; `i` and `j` say where they lie in the user's triangle."""

    x: int
    y: int
    z: int
    w: int
    i: int
    j: int


class Triangle(Record):
    """Its corners run clockwise. x and y are in subpixels, w is its reciprocal, and i and j are over w."""

    batch: Batch
    position: int  # in the batch
    is_front: int
    area: int  # twice, in square subpixels; 0: it is a clear
    left: int  # pixels, both ends included
    top: int
    right: int
    bottom: int
    corners: Annotated[Span[Corner], Inline(3)]


class Quad(Record):
    x: I32
    y: I32
    triangle: I32  # its number in the draw
    is_front: I16
    plane: I16  # which of the packet's sets of parameters is its triangle's


class Packet(Record):
    """The quads of one wave."""

    draw: DrawRecord
    quad_count: int
    plane_count: int
    last_triangle: int  # a cursor of the ring
    covered: int  # masks of lanes
    exported: int
    killed: int
    is_shaded: Annotated[Span[int], Inline(1)]
    wave: int
    cu: int
    values: Span[U32]  # `PACKET_ROWS` rows, then P0, P10 and P20 by plane, varying and channel
    quads: Annotated[Span[Quad], Inline(LANES // 4)]


class Port(Record):
    """A back end's way to one of its caches. Accesses to one line are gathered."""

    cache: Span[Cache]
    pending: Annotated[Span[int], Inline(1)]
    most_pending: int
    address: int
    read_bytes: int
    written_bytes: int


class Rasteriser(Record):
    """With the render back ends behind it."""

    number: int
    engine: int  # whose CUs shade its pixels; -1: any
    triangle: int
    tile: int  # the next of that triangle's box
    has_counted: int
    free_at: int  # in ticks
    packets: Span[Packet]
    filled: int
    launched: int
    retired: int
    late_packets: int
    late_context: int
    back_end_free_at: int
    colours: Annotated[Port, Embedded]
    depths: Annotated[Port, Embedded]
    counters: RasterCounters
    back_end: BackEndCounters


class Pipeline(Record):
    draws: Span[DrawRecord]
    opened: int
    fetching: int
    retired: int
    contexts: int
    stalled_since: int  # for want of one; 0: it is not
    draw_cycles: int
    indirect_cycles: int
    interpolates: int  # the varyings arrive in registers

    batches: Span[Batch]
    batch_count: int
    ring_address: int  # of the batches' values, as shaders see it
    fetched: int
    launched: int
    set_up: int
    next_in_batch: int
    freed: int
    fetch_free_at: int
    fetch_ticks: int
    setup_free_at: int
    setup_ticks: int
    polygons: Annotated[Span[Corner], Inline(2 * MAX_CLIPPED)]

    triangles: Span[Triangle]
    triangle_count: int
    next_triangle: int

    rasterisers: Span[Rasteriser]
    rasteriser_count: int
    screen_tile_shift: int
    screen_tile_skew: int
    packet_count: int  # of each
    quad_ticks: int
    depth_ticks: int  # of a quad
    depths: Annotated[Span[U32], Inline(64)]  # of the tile at hand

    fates: Span[Fate]
    fate_count: int
    counters: GeometryCounters
