"""Guest memory, and the caches and channels that time it."""

from enum import IntEnum

from explorer.engine.native.records import I8, I16, I32, U8, Record, Span
from explorer.engine.state.counters import CacheCounters, ChannelCounters, PortCounters, TlbCounters
from explorer.engine.state.probe import Journey

REGIONS = 4096
PAGE_SHIFT = 12
BLOCK_BYTES = 256  # of a surface: 8 x 8 pixels
# A cache's tag is 1 + the line's number, then the number of the request that is filling it, then two flags.
TAG_LINE_SHIFT, TAG_FILL_SHIFT = 27, 2
TAG_LINE_BITS = (1 << 64 - TAG_LINE_SHIFT) - 1
TAG_FILL = (1 << TAG_LINE_SHIFT) - (1 << TAG_FILL_SHIFT)
TAG_DIRTY, TAG_PARTIAL = 1, 2  # a partial line holds only the bytes that were written


class Region(Record):
    """A share of the guest's address space, and the one buffer in it."""

    start: int
    end: int
    to_physical: int  # added to a guest address, it gives the offset in `System.memory`
    surface_width: int  # in pixels; 0: it is no surface


class Compressed(Record):
    """A surface of 4-byte pixels, whose sides are multiples of 8."""

    start: int  # a physical address
    width: int
    height: int
    keys: Span[U8]  # for each block, the 32-byte sectors that it takes; 0: it is clear


class RequestKind(IntEnum):
    READ = 0
    WRITE = 1
    ATOMIC = 2


class Role(IntEnum):
    """Who waits for a request."""

    ACCESS = 0  # a wave's tally
    FILL = 1  # a cache's line
    WRITE_BACK = 2  # the request that evicted the line
    INSTRUCTIONS = 3  # a wave that cannot fetch
    PREFETCH = 4
    PROXY = 5  # another GPU's request
    COPY = 6  # a DMA engine
    PIPELINE = 7  # a stage of the graphics pipeline


class Waiting(IntEnum):
    """What a request on the wheel waits for."""

    ANSWER = 0
    PORT = 1
    LINK = 2
    FAR_LINK = 3  # the other card's PCIe
    ARRIVAL = 4  # at the GPU that owns its address
    ENGINE = 5


class Home(IntEnum):
    """Whose memory a page is in."""

    LOCAL = 0  # of the GPU that asks: a lone GPU's buffers, and code, arguments and scratch
    HOST = 1
    OUTSIDE = 2  # of a peer that is not simulated
    GPU = 3  # plus its number in the hive


class Returning(IntEnum):
    """Where a request stands in its CU's queue of returns."""

    ALONE = 0  # it is not in it
    AWAITED = 1
    READY = 2


class WritePolicy(IntEnum):
    BYPASS = 0
    THROUGH = 1
    BACK = 2


class ChannelMap(IntEnum):
    LINEAR = 0
    THIRDS = 1
    HASHED = 2


class Cache(Record):
    """One copy or slice. Each set's tags are kept in order of use, most recent first."""

    tags: Span[int]
    sets: int
    ways: int
    hashes_sets: int
    line_shift: int
    latency: int
    write_latency: int
    line_ticks: int
    free_at: int  # in ticks
    writes: int
    is_first: int  # waves send their requests here
    does_atomics: int
    may_go_stale: int
    is_memory_side: int  # it caches only the GPU's own memory
    cu: int  # whose lines in flight its misses count as; -1: nobody's
    number: int  # among all the chip's caches
    slices: int  # of its level; 1 if each instance is a whole copy
    below: Span["Cache"]
    below_slices: int  # 0: memory is next
    counters: CacheCounters


class Copies(Record):
    """The values that one cache keeps."""

    lines: Span[int]  # 1 + each place's line
    used_at: Span[int]
    data: Span[U8]
    sets: int
    ways: int
    line_shift: int
    uses: int
    below: "Copies"  # null: L2 is next


class Request(Record):
    """One line on its way through the hierarchy."""

    next: "Request"
    related: "Request"  # a fill's first waiter, the cause of a write-back, or what a proxy stands for
    cache: Cache  # where it is
    home: Cache  # the cache that a fill is for
    address: int
    local_address: int  # within the slice that it is at
    home_tags: Span[int]  # the set that a fill is for; or the count that a stage waits on
    due: int
    sent_at: int
    number: I32
    wave: I32
    ticks: I32  # at the CU's port
    atomic_ticks: I32
    latency: I32  # of the levels that it passed through
    size: I16
    kind: I8
    role: I8
    tally: I8
    tally_slot: I8
    awaited: I8  # answers still to come
    waits_for: I8
    ends_instruction: I8
    starts_turn: I8  # at the first cache, where several lines of texels may share one
    skips_first_cache: I8
    return_state: I8
    pc: I32  # of a proxy, the GPU that asked; of a copy, its engine
    unit_latency: I32  # of the filters or the ray accelerator, once the line is there
    journey: Journey  # null, unless it is watched
    behind: "Request"  # in its CU's queue of returns


class Bank(Record):
    open_row: int  # 1 + its number
    free_at: int
    opened_at: int


class Queued(Record):
    """A request among those that a channel may reorder. A write was acknowledged on entry."""

    request: Request
    bank: Bank
    row: int
    arrived_at: int
    size: I32
    is_write: I32


class Channel(Record):
    """Times are in ticks."""

    window: Span[Queued]
    queued: int
    backlog: Request
    backlog_end: Request
    banks: Span[Bank]
    free_at: int
    opened_at: int
    is_writing: int
    scanned: int  # how many of the window have been weighed, and the best of them
    chosen: int
    chosen_start: int
    oldest_passed: int  # how often the oldest request has been overtaken
    actor: int
    counters: ChannelCounters


class Dram(Record):
    """What all channels share. Times are in ticks, but for `latency`."""

    channels: Span[Channel]
    channel_count: int
    interleave_shift: int
    channel_map: int
    banks: int
    bank_shift: int
    row_bytes: int  # one row of every bank
    window: int
    latency: int
    sector_ticks: int  # to move 32 bytes
    read_ticks: int  # the same, with its share of refresh
    write_ticks: int
    row_miss: int
    row_cycle: int
    activate: int
    turnaround: int
    tlb: Span[int]  # 1 + each entry's page
    tlb_entries: int
    tlb_oldest: int
    tlb_latest: int  # the entry that was last asked for
    tlb_page_shift: int
    tlb_miss: int  # in cycles
    tlb_counters: TlbCounters


class Wire(Record):
    """One direction of a link."""

    sector_ticks: int
    return_ticks: int  # what a sector costs the opposite wire
    free_at: int  # in ticks
    opposite: "Wire"
    sender: PortCounters  # null, where no simulated GPU is
    receiver: PortCounters
    carried: int  # bytes
    busy_ticks: int


class Link(Record):
    """One GPU's way to one `Home`."""

    kind: int  # `Home.HOST` for PCIe, `Home.OUTSIDE` for the fabric, or 0 for its own memory
    latency: int
    owner: int  # the GPU that serves its requests; -1: none does
    inwards: Wire
    outwards: Wire
    far_inwards: Wire  # null, unless the way goes through the host
    far_outwards: Wire
