"""The roots of a simulation's state: the system, its chips, and each chip's working space."""

from enum import IntEnum
from typing import Annotated

from explorer.engine.native.records import I16, I32, U8, U32, Embedded, Inline, Pointers, Record, Span
from explorer.engine.state.code import MicroCode, Path, Pattern
from explorer.engine.state.commands import Command, Engine, Queue
from explorer.engine.state.counters import CompressionCounters, PortCounters
from explorer.engine.state.graphics import Pipeline
from explorer.engine.state.memory import Cache, Compressed, Dram, Link, Region, Request
from explorer.engine.state.probe import Probe
from explorer.engine.state.sanitizer import Sanitizer
from explorer.engine.state.surface import Surface
from explorer.engine.state.waves import Cu, DispatchRecord, Group, PoolRecord, Simd, Wave
from explorer.isa.microcode import TEMPORARY_ROWS, Space

WHEEL = 2048  # cycles that the schedule looks ahead; anything later is looked at again then
PARCEL_REQUESTS = 14
MAX_LANES = 64
MAX_LINES = 4 * MAX_LANES  # of one instruction
LINE_TABLE = 2 * MAX_LINES
MAX_SURFACE_BLOCKS = 5 * MAX_LANES
MAX_ACCESS_DWORDS = 4  # of one lane
MAX_MATRIX_OUTPUTS = 2048
TEMPORARY_BYTES = 4 * MAX_LANES * TEMPORARY_ROWS


class Fault(IntEnum):
    NONE = 0
    OUTSIDE_BUFFER = 1
    OUTSIDE_LDS = 2
    OUTSIDE_SCRATCH = 3
    BARRIER_MISSED = 4
    BAD_JUMP = 5
    TRAP = 6
    TOO_MANY_REQUESTS = 7
    OUTSIDE_GDS = 8
    BAD_IMAGE = 9
    TURN_NEVER_COMES = 10
    TURN_AFTER_LAST = 11
    GRID_TOO_LARGE = 12  # `fault_pc` is the dispatch, here and in the next
    OUTSIDE_INDICES = 13
    NOT_A_SHADER = 14


class Line(Record):
    """A cache line that the current instruction touches."""

    number: int
    size: I32
    slot: I32  # in the hash table
    lanes: I32  # of an atomic
    sharers: I32  # the most of those that have one address


class Parcel(Record):
    """Requests that are due in one cycle. In a list of them, the host could not fetch several at once."""

    next: int
    requests: Annotated[Span[I32], Inline(PARCEL_REQUESTS)]


class Tick(Record):
    """The requests that are due in one cycle of the wheel."""

    first: I32  # the number of a parcel; 0: none
    end: I32  # 16 times the number of the last, and how many it holds


class Chosen(Record):
    """Waves that issue in this cycle."""

    waves: Pointers[Wave]
    count: int


class System(Record):
    """What lies outside any one chip: the clock, memory, commands, and the fault that stopped the run."""

    cycle: int
    work: int  # left in this call
    is_timed: int
    is_tracing: int
    is_finished: int
    checks_lds: int
    sanitizer: Sanitizer  # null in all but the sanitiser's own run
    formulas: Span[int]
    pool: PoolRecord
    crew: "Crew"  # null, unless groups may run side by side
    is_worker: int  # this is a worker's copy
    probe: Probe

    memory: Span[U8]
    regions: Span[Region]
    region_shift: int
    page_homes: Span[U8]  # a `Home` for each physical page
    mapped_pages: int  # no page from here on is remote

    compressed: Span[Compressed]
    compressed_count: int

    chips: Span["Chip"]
    chip_count: int
    untimed_chip: int  # whose turn it is
    launches: Span[DispatchRecord]
    commands: Span[Command]
    command_count: int
    ended_commands: int

    fault: int
    fault_wave: Wave
    fault_pc: int
    fault_lane: int
    fault_address: int
    fault_access: int


class Scratch(Record):
    """Working space for the current instruction, and what its micro-ops leave for its timing."""

    frame: Annotated[Span[Span[U8]], Inline(len(Space))]  # where each space starts for the current wave
    probe: Probe  # null, unless the current instruction is the watched one
    lds_cycles: int
    lds_conflict_cycles: int
    gds_cycles: int
    moved_bytes: int
    is_coalesced: int
    unit_ticks: int  # of the filters or the ray accelerator
    unit_latency: int
    gather_shift: int  # 2 to this power of lines take the time of one
    line_count: int
    pattern: Annotated[Pattern, Embedded]  # for an access that keeps none
    narrowed: Annotated[MicroCode, Embedded]  # for lanes of which only a part is within a buffer's range
    lines: Annotated[Span[Line], Inline(MAX_LINES)]
    line_table: Annotated[Span[I32], Inline(LINE_TABLE)]
    addresses: Annotated[Span[int], Inline(MAX_LANES)]
    buffer_addresses: Annotated[Span[int], Inline(MAX_LANES)]
    lanes_by_dwords: Annotated[Span[int], Inline(MAX_ACCESS_DWORDS + 1)]  # that are within a buffer's range
    bank_owners: Annotated[Span[I32], Inline(MAX_LANES)]
    bank_depths: Annotated[Span[I32], Inline(MAX_LANES)]
    rooms: Annotated[Span[int], Inline(MAX_LANES)]
    surface_blocks: Annotated[Span[int], Inline(MAX_SURFACE_BLOCKS)]
    surface_pixels: Annotated[Span[int], Inline(MAX_SURFACE_BLOCKS)]
    matrix_sums: Annotated[Span[U32], Inline(MAX_MATRIX_OUTPUTS)]
    surface: Annotated[Surface, Embedded]
    ray: Annotated[Span[U32], Inline(12)]  # a lane's node pointer, extent, origin, direction and its inverse
    ray_answer: Annotated[Span[U32], Inline(4)]
    ray_keys: Annotated[Span[U32], Inline(9)]  # by which boxes are sorted; or a triangle's corners


class Chip(Record):
    system: System
    number: int  # in the hive
    instructions: int
    cause_cycles: Span[int]
    kind_counts: Span[int]
    counted: DispatchRecord  # those that may have more to add to the two

    # Channels, CUs, SIMDs and the dispatcher are actors, numbered in that order, with a bit in each tick.
    wheel: Span[Tick]
    parcels: Span[Parcel]
    fresh_parcels: int
    free_parcel: int
    has_actors: Span[U8]  # by tick
    arrivals: Pointers[Request]  # of this cycle
    actor_bits: Span[int]
    actor_words: int
    due_actors: Span[I32]  # of this cycle, counted from the first SIMD
    chosen: Annotated[Span[Chosen], Inline(len(Path))]
    first_cu_actor: int
    first_simd_actor: int
    dispatcher_actor: int

    cus: Span[Cu]
    simds: Span[Simd]
    simd_count: int
    simds_per_cu: int
    waves: Span[Wave]
    wave_slots: int
    bench_count: int
    origin: int  # see `core/arbiter.py`
    patterns: Span[Pattern]
    turn_mask: int
    branch_cycles: int
    barrier_cycles: int
    alu_clauses: int
    lds_banks: int
    lds_lanes_per_pass: int
    lds_crosses_wide_reads: int
    lds_latency: int
    lds_stalls_alu: int
    lane_ticks: Annotated[Span[int], Inline(4)]  # as `VectorMemory.lane_rates`
    line_shift: int  # of the CUs' first caches
    has_copies: int
    access_queue: int
    lines_in_flight: int
    return_queue: int
    atomic_lane_ticks: int
    texel_formats: Span[I16]  # see `setup/descriptors.py`
    filter_ticks: int
    full_rate_shift: int
    texel_gather_shift: int
    filter_latency: int
    format_latency: int
    box_ticks: int
    triangle_ticks: int
    ray_latency: int
    prefetch_lines: int
    caches: Span[Cache]
    cache_count: int
    l2: Span[Cache]
    dram: Dram
    links: Span[Link]  # by `Home`
    gds: Span[U8]
    gds_bytes: int
    gds_free_at: int
    gds_latency: int
    gds_ordered_cycles: int
    gds_counters: PortCounters

    pipeline: Pipeline  # null, unless the batch draws
    compression: CompressionCounters
    unawaited: Annotated[Span[int], Inline(1)]  # counts requests that nothing waits for

    running_launches: int
    queue_engines: Span[Engine]
    queue_engine_count: int
    dma_engines: Span[Engine]
    dma_count: int
    dma_window: int  # in chunks
    dma_sector_ticks: int
    copy_cycles: int
    queues: Span[Queue]
    queue_count: int
    next_queue: int
    next_host: int
    launch_cycles: int
    packet_cycles: int
    group_ticks: int
    wave_ticks: int
    wave_start_cycles: int
    dispatcher_free_at: int  # in ticks
    engines_free_at: Span[int]
    free_group: Group
    fresh_groups: int
    started_waves: int
    ended_waves: int
    instructions_at_last_end: int
    epochs: int
    next_simd: int  # of an untimed run's round
    longest_slice: int

    requests: Span[Request]
    request_capacity: int
    fresh_requests: int
    free_request: Request

    scratch: Annotated[Scratch, Embedded]


class Worker(Record):
    """What one host core needs to run groups. See `core/workers.py`."""

    temporaries: Span[U8]
    patterns: Span[Pattern]
    entries: Span[int]  # how often a block began at each instruction
    simd: Simd
    next_place: int  # of its share of the pool
    last_place: int
    next_rank: int  # of the groups that it has claimed
    last_rank: int
    appetite: int  # how many it will claim next
    free: Group
    aside: Group
    last_aside: Group
    instructions: int
    ended_waves: int
    ended_groups: int
    system: Annotated[System, Embedded]
    chip: Annotated[Chip, Embedded]
    padding: Annotated[Span[int], Inline(8)]  # parts it from the next in the host's cache


class Crew(Record):
    """The workers of a functional run, and the dispatch that they share."""

    system: System
    workers: Span[Worker]
    size: int
    enlisted: int
    launch: DispatchRecord  # null: they have none
    places: int  # how many of its groups the chip would hold
    resident_waves: int
    uncounted: int  # instructions that make no whole cycle yet
    end: int  # no group from here on runs: it is past the grid, or past one that faulted
    fault: int
    is_pausing: int
    padding: Annotated[Span[int], Inline(5)]  # what changes often has a line of the host's cache to itself
    lock: Annotated[Span[int], Inline(1)]
    claimed: int
