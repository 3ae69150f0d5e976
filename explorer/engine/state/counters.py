"""Each block's running totals. A `*_busy` counter is in cycles."""

from explorer.engine.native.records import Record

TICK_BITS = 10
TICKS_PER_CYCLE = 1 << TICK_BITS  # ports and DRAM work in fractions of a cycle


class SimdCounters(Record):
    instructions: int
    vector_busy: int
    matrix_busy: int
    scalar_busy: int
    wave_cycles: int


class CuCounters(Record):
    groups: int
    waves: int
    address_busy: int
    address_stalled: int  # cycles in which every line that may be in flight was
    branches: int
    occupied: int  # cycles with at least one wave
    read_latency: int  # of the lines that left the CU, added up
    write_latency: int
    whole_blocks: int  # of a surface, written by one store
    partial_blocks: int
    texels: int
    filterings: int  # point or bilinear; a trilinear sample is two
    filter_ticks: int
    box_tests: int
    triangle_tests: int
    ray_ticks: int
    stale_reads: int  # dwords


class PortCounters(Record):
    read_bytes: int
    write_bytes: int
    busy_ticks: int


class LdsCounters(Record):
    read_bytes: int
    write_bytes: int
    busy_ticks: int
    conflict_cycles: int
    blocked_ticks: int  # while the other half of its WGP worked


class CacheCounters(Record):
    read_bytes: int
    write_bytes: int
    busy_ticks: int
    hits: int  # a line that is already on its way counts as one
    misses: int
    fetches: int  # lines read from the level below
    writes_below: int
    whole_writes_below: int  # those of more than 32 bytes
    bytes_written_below: int


class EngineCounters(Record):
    busy: int  # cycles with a command open
    commands: int
    copied_bytes: int


class TlbCounters(Record):
    misses: int


class ChannelCounters(Record):
    read_bytes: int
    write_bytes: int
    busy_ticks: int
    row_hits: int
    row_misses: int


class GeometryCounters(Record):
    draws: int
    context_rolls: int
    context_stalls: int  # cycles
    vertices: int  # shaded
    triangles: int
    clipped: int
    culled: int
    drawn: int  # a clipped triangle may count several times
    busy_ticks: int


class RasterCounters(Record):
    """From `covered` to `shaded`, in pixels."""

    triangles: int
    tiles: int
    covered: int
    hidden: int  # by hierarchical depth
    failed_early: int
    shaded: int
    quads: int
    waves: int
    busy_ticks: int


class BackEndCounters(Record):
    """In pixels."""

    depth_tests: int
    discarded: int
    failed_late: int
    written: int
    blended: int
    busy_ticks: int
    depth_ticks: int


class CompressionCounters(Record):
    whole_bytes: int  # of compressed surfaces, that L2 read from below or wrote there
    stored_bytes: int  # those of them that had to move
    partial_reads: int  # blocks that were read because a store wrote only a part
