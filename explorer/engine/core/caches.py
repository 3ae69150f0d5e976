"""Every cache level: real tags, least-recently-used replacement, and misses that merge while in flight.

A request takes a port when it reaches it. Each level's latency is added on the way back.
"""

from explorer.engine.core.compression import shrink
from explorer.engine.core.dram import send_to_memory
from explorer.engine.core.links import is_remote, link_of, send_over_link
from explorer.engine.core.prefetch import prefetch_set
from explorer.engine.core.probe import arrive_at_cache, latest_hop, note_lookup
from explorer.engine.core.requests import answer, new_request, route, scramble
from explorer.engine.core.schedule import post
from explorer.engine.core.stale import empty
from explorer.engine.core.translation import translate
from explorer.engine.native.bindings import inline, routine
from explorer.engine.native.primitives import lowest_bit, move_records, quotient
from explorer.engine.native.records import Span
from explorer.engine.native.vectors import (
    LONG_LANES,
    Longs,
    choose,
    lane_numbers,
    put_vector,
    set_lanes,
    vector_at,
)
from explorer.engine.state.counters import TICK_BITS
from explorer.engine.state.memory import (
    TAG_DIRTY,
    TAG_FILL,
    TAG_FILL_SHIFT,
    TAG_LINE_BITS,
    TAG_LINE_SHIFT,
    TAG_PARTIAL,
    Cache,
    Request,
    RequestKind,
    Role,
    Waiting,
    WritePolicy,
)
from explorer.engine.state.system import Chip

_PAGE_LINES_SHIFT = 6


@routine
def _set_of(cache: Cache, local_address: int) -> Span[int]:
    line, sets = local_address >> cache.line_shift, cache.sets
    if cache.hashes_sets:
        # Runs of lines stay together, as a page's would, but start at scattered sets.
        line += scramble(line >> _PAGE_LINES_SHIFT)
    number = line - quotient(line, sets) * sets if sets & sets - 1 else line & sets - 1
    return cache.tags + number * cache.ways


@routine
def _way_of(cache: Cache, tags: Span[int], address: int) -> int:
    """`cache.ways` if the line is absent."""
    wanted, ways = (address >> cache.line_shift) + 1 << TAG_LINE_SHIFT, cache.ways
    if ways <= LONG_LANES:
        return min(lowest_bit(set_lanes(_matches(tags, wanted))), ways)
    first = 0
    while first < ways:
        some = tags + first
        one, two = _matches(some, wanted), _matches(some + LONG_LANES, wanted)
        three, four = _matches(some + 2 * LONG_LANES, wanted), _matches(some + 3 * LONG_LANES, wanted)
        if set_lanes(one | two | three | four):
            found = set_lanes(one) | set_lanes(two) << 4 | set_lanes(three) << 8 | set_lanes(four) << 12
            return min(first + lowest_bit(found), ways)
        first += 4 * LONG_LANES
    return ways


@routine
@inline
def _matches(tags: Span[int], wanted: int) -> Longs:
    return vector_at(tags) & -(1 << TAG_LINE_SHIFT) == wanted


@routine
def _put_first(tags: Span[int], way: int, tag: int) -> None:
    """Drops the tag at `way`."""
    first = way & -LONG_LANES
    kept = vector_at(tags + first)
    put_vector(tags + first, choose(lane_numbers(kept) > way - first, kept, vector_at(tags + (first - 1))))
    if first > 4 * LONG_LANES:
        move_records(tags + 1, tags, first - 1)
        first = 0
    while first:
        first -= LONG_LANES
        put_vector(tags + first, vector_at(tags + (first - 1)))
    tags[0] = tag


@routine
def _evict(chip: Chip, cache: Cache, tag: int, cause: Request) -> None:
    """`cause` waits until the level below has room for a dirty line, which slows a stream of stores."""
    if cause.journey:
        latest_hop(cause).is_placed, latest_hop(cause).evicted = 1, tag
    if tag & TAG_DIRTY:
        address = (tag >> TAG_LINE_SHIFT) - 1 << cache.line_shift
        write_back = new_request(chip, address, 1 << cache.line_shift, RequestKind.WRITE, Role.WRITE_BACK)
        write_back.related = cause
        cause.awaited += 1
        send_below(chip, cache, write_back)


@routine
def is_resident(cache: Cache, address: int) -> bool:
    """A quick read of an unsliced cache, which counts only if it hits."""
    tags = _set_of(cache, address)
    if tags[0] != (address >> cache.line_shift) + 1 << TAG_LINE_SHIFT:
        way = _way_of(cache, tags, address)
        if way == cache.ways or tags[way] & TAG_FILL:
            return False
        _put_first(tags, way, tags[way])
    cache.counters.hits += 1
    return True


@routine
def read(chip: Chip, cache: Cache, request: Request) -> bool:
    """True if the data is there. Otherwise the request joins those that wait for the line."""
    tags = _set_of(cache, request.local_address)
    prefetch_set(tags + cache.ways)
    if request.journey:
        note_lookup(chip, request, cache, tags)
    way = _way_of(cache, tags, request.address)
    tag = tags[way] if way < cache.ways else 0
    dirty = TAG_DIRTY if request.kind == RequestKind.ATOMIC else 0
    if tag and not tag & TAG_PARTIAL:
        cache.counters.hits += 1
        _put_first(tags, way, tag | dirty)
        if tag & TAG_FILL:
            fill = chip.requests[(tag & TAG_FILL) >> TAG_FILL_SHIFT]
            request.next, fill.related = fill.related, request
        return not tag & TAG_FILL
    cache.counters.misses += 1
    cache.counters.fetches += 1
    line = request.address >> cache.line_shift
    fill = new_request(chip, line << cache.line_shift, 1 << cache.line_shift, RequestKind.READ, Role.FILL)
    request.next, fill.journey = fill.next, request.journey
    fill.home, fill.home_tags, fill.related = cache, tags, request
    if cache.cu >= 0:
        chip.cus[cache.cu].in_flight += 1
        fill.wave = request.wave  # only as a hint of whom it will wake
    evicted = 0 if tag else tags[cache.ways - 1]
    _put_first(
        tags,
        min(way, cache.ways - 1),
        line + 1 << TAG_LINE_SHIFT | fill.number << TAG_FILL_SHIFT | tag & TAG_DIRTY | dirty,
    )
    _evict(chip, cache, evicted, fill)
    send_below(chip, cache, fill)
    return False


@routine
def mark_filled(fill: Request) -> None:
    """The line may have been evicted on its way."""
    cache, tags = fill.home, fill.home_tags
    way = _way_of(cache, tags, fill.address)
    if way < cache.ways and (tags[way] & TAG_FILL) >> TAG_FILL_SHIFT == fill.number:
        tags[way] &= ~TAG_FILL


@routine
def write(chip: Chip, cache: Cache, request: Request) -> None:
    """A write fetches nothing. A write-through cache takes only whole lines."""
    tags = _set_of(cache, request.local_address)
    prefetch_set(tags + cache.ways)
    if request.journey:
        note_lookup(chip, request, cache, tags)
    way = _way_of(cache, tags, request.address)
    is_whole, keeps = request.size >= 1 << cache.line_shift, cache.writes == WritePolicy.BACK
    dirty = TAG_DIRTY if keeps else 0
    if way < cache.ways:
        cache.counters.hits += keeps
        _put_first(tags, way, tags[way] & ~(TAG_PARTIAL if is_whole else 0) | dirty)
    elif keeps or is_whole:
        cache.counters.misses += keeps
        evicted, line = tags[cache.ways - 1], request.address >> cache.line_shift
        _put_first(
            tags, cache.ways - 1, line + 1 << TAG_LINE_SHIFT | dirty | (0 if is_whole else TAG_PARTIAL)
        )
        _evict(chip, cache, evicted, request)
    request.latency += cache.write_latency
    if keeps:
        answer(chip, request, cache.latency)
    else:
        pass_through(chip, cache, request)


@routine
def invalidate(cache: Cache) -> None:
    for position in range(cache.sets * cache.ways):
        tag = cache.tags[position]
        cache.tags[position] = tag if tag & (TAG_FILL | TAG_DIRTY) else 0


@routine
def acquire(chip: Chip) -> None:
    """What a dispatch's barrier does: the data caches in front of L2 may be stale, so they are emptied."""
    for number in range(chip.cache_count if chip.system.is_timed else 0):
        if chip.caches[number].may_go_stale:
            invalidate(chip.caches[number])
    for number in range(quotient(chip.simd_count, chip.simds_per_cu) if chip.cus[0].copies else 0):
        empty(chip.cus[number].copies)
        empty(chip.cus[number].copies.below)


@routine
def forget(chip: Chip, start: int, end: int) -> None:
    """Drops these physical addresses from every cache, because the host or a copy has written them."""
    probe = chip.requests[0]  # number 0 is never given out
    for number in range(chip.cache_count):
        cache = chip.caches[number]
        first, last = start >> cache.line_shift, end - 1 >> cache.line_shift
        if last - first >= cache.sets:
            _drop_lines(cache.tags, cache.sets * cache.ways, first, last)
            continue
        for line in range(first, last + 1):
            probe.address = probe.local_address = line << cache.line_shift
            if cache.slices > 1:
                route(chip, probe, cache.slices, True)
            _drop_lines(_set_of(cache, probe.local_address), cache.ways, line, line)


@routine
def _drop_lines(tags: Span[int], count: int, first: int, last: int) -> None:
    for position in range(count):
        tag = tags[position]
        if first < tag >> TAG_LINE_SHIFT & TAG_LINE_BITS <= last + 1 and not tag & TAG_FILL:
            tags[position] = 0


@routine
def pass_through(chip: Chip, cache: Cache, request: Request) -> None:
    request.latency += cache.latency
    send_below(chip, cache, request)


@routine
def send_below(chip: Chip, cache: Cache, request: Request) -> None:
    if cache.does_atomics and chip.system.compressed_count and not shrink(chip, request):
        answer(chip, request, 0)
        return
    if request.kind != RequestKind.READ:
        cache.counters.writes_below += 1
        cache.counters.whole_writes_below += request.size > 32
        cache.counters.bytes_written_below += request.size
    if cache.does_atomics and chip.dram.tlb_entries:
        translate(chip, request)
    if is_remote(chip, request) and _leaves_after(chip, cache, request):
        send_over_link(chip, request)
    elif cache.below_slices:
        send_into(chip, cache.below, cache.below_slices, request)
    else:
        send_to_memory(chip, request)


@routine
def _leaves_after(chip: Chip, cache: Cache, request: Request) -> bool:
    """L2 keeps lines of the host's memory. Those of another GPU in the hive are kept by that one's L2."""
    if not cache.below_slices or cache.below[0].is_memory_side:
        return True
    return cache.below[0].does_atomics != 0 and link_of(chip, request).owner >= 0


@routine
def send_into(chip: Chip, level: Span[Cache], slices: int, request: Request) -> None:
    request.local_address = request.address
    cache = level[route(chip, request, slices, True) if slices > 1 else 0]
    if request.journey:
        arrive_at_cache(chip, request, cache)
    is_atomic_here = request.kind == RequestKind.ATOMIC and cache.does_atomics
    if request.kind != RequestKind.READ and cache.writes == WritePolicy.BYPASS and not is_atomic_here:
        pass_through(chip, cache, request)
        return
    request.cache = cache
    start = max(cache.free_at, chip.system.cycle << TICK_BITS)
    cache.free_at = start + _port_ticks(cache, request)
    if start >> TICK_BITS > chip.system.cycle:
        request.waits_for, request.due = Waiting.PORT, start >> TICK_BITS
        post(chip, request)
    else:
        serve(chip, request)


@routine
def _port_ticks(cache: Cache, request: Request) -> int:
    if request.kind == RequestKind.ATOMIC and cache.does_atomics:
        return max(cache.line_ticks, request.atomic_ticks)
    return cache.line_ticks


@routine
def serve(chip: Chip, request: Request) -> None:
    """Its turn at the port of a cache behind the first has come."""
    cache = request.cache
    request.waits_for = Waiting.ANSWER
    if request.journey:
        latest_hop(request).started = chip.system.cycle
    cache.counters.busy_ticks += _port_ticks(cache, request)
    if request.kind == RequestKind.READ:
        cache.counters.read_bytes += request.size
    else:
        cache.counters.write_bytes += request.size
    if request.kind == RequestKind.WRITE:
        write(chip, cache, request)
    elif request.kind == RequestKind.ATOMIC and not (cache.does_atomics and cache.writes == WritePolicy.BACK):
        if cache.does_atomics:
            request.kind = RequestKind.WRITE
        pass_through(chip, cache, request)
    elif read(chip, cache, request):
        answer(chip, request, cache.latency)
