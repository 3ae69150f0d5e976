"""A CU's ways to memory: the address unit with its queue, the scalar path, and the LDS pipe."""

from explorer.engine.causes import Cause
from explorer.engine.core.caches import mark_filled, pass_through, read, serve, write
from explorer.engine.core.links import cross_link
from explorer.engine.core.prefetch import prefetch_request
from explorer.engine.core.requests import answer, new_request, release
from explorer.engine.core.schedule import post, wake, wake_simd
from explorer.engine.core.waiting import complete, open_entry, resume, stall
from explorer.engine.native.bindings import routine
from explorer.engine.native.primitives import quotient
from explorer.engine.state.code import Step, Unit
from explorer.engine.state.counters import TICK_BITS
from explorer.engine.state.machine import Machine
from explorer.engine.state.memory import Request, RequestKind, Role, Waiting, WritePolicy
from explorer.engine.state.waves import NEVER, Cu, Wave

_BATCH_CYCLES = 4  # of the address unit's work, done in one go
_LDS_QUEUE_CYCLES = 8  # of other waves' work that may lie ahead of an LDS instruction when it issues


@routine
def start_lds(m: Machine, wave: Wave, step: Step) -> None:
    simd, cu = wave.simd, wave.simd.cu
    step.conflict_cycles += m.lds_conflict_cycles
    if m.gds_cycles:
        m.gds_free_at, m.gds_cycles = max(m.gds_free_at, m.cycle) + m.gds_cycles, 0
        complete(m, wave, step.tally, open_entry(wave, step.tally, 1), m.gds_free_at + m.gds_latency)
    elif m.lds_stalls_alu:
        simd.free_at[Unit.VECTOR] += m.lds_conflict_cycles
        stall(m, wave, wave.accounted + m.lds_conflict_cycles, Cause.LDS)
    else:
        start = max(cu.lds_free_at, m.cycle)
        cycles = m.lds_cycles or wave.launch.wave_size >> 5  # a permute only crosses the crossbar
        cu.lds_free_at = start + cycles
        simd.free_at[Unit.LDS] = max(simd.free_at[Unit.LDS], cu.lds_free_at - _LDS_QUEUE_CYCLES)
        complete(m, wave, step.tally, open_entry(wave, step.tally, 1), cu.lds_free_at + m.lds_latency)
    m.lds_cycles = m.lds_conflict_cycles = 0


@routine
def _line_request(m: Machine, wave: Wave, step: Step, position: int, slot: int, line_shift: int) -> Request:
    line = m.lines[position]
    size = 1 << line_shift
    if step.request_kind != RequestKind.READ:
        size = min(size, line.size)
    request = new_request(m, line.number << line_shift, size, step.request_kind, Role.ACCESS)
    request.wave, request.pc, request.tally, request.tally_slot = wave.number, step.index, step.tally, slot
    request.skips_first_cache = step.skips_first_cache
    request.atomic_ticks = max(line.lanes * m.atomic_lane_ticks, line.sharers << TICK_BITS)
    return request


@routine
def start_scalar_load(m: Machine, wave: Wave, step: Step) -> None:
    cache, lines = wave.simd.cu.scalar_cache, m.line_count
    slot = open_entry(wave, step.tally, lines + 1)
    cache.free_at = max(cache.free_at, m.cycle << TICK_BITS) + lines * cache.line_ticks
    cache.counters.busy_ticks += lines * cache.line_ticks
    cache.counters.read_bytes += lines << cache.line_shift
    done = (cache.free_at >> TICK_BITS) + cache.latency
    for position in range(lines):
        request = _line_request(m, wave, step, position, slot, cache.line_shift)
        if read(m, cache, request):
            step.hits += 1
            _end_access(m, request, done)
    step.lines += lines
    step.ideal_lines += lines
    m.line_count = 0
    complete(m, wave, step.tally, slot, done)


@routine
def start_vector_access(m: Machine, wave: Wave, step: Step) -> None:
    simd, cu, lines = wave.simd, wave.simd.cu, m.line_count
    cache = cu.vector_cache
    slot = open_entry(wave, step.tally, lines + 1)
    done = m.cycle
    if m.lds_cycles:  # a flat access that reached LDS
        cu.lds_free_at = max(cu.lds_free_at, m.cycle) + m.lds_cycles
        done = cu.lds_free_at + m.lds_latency
        step.conflict_cycles += m.lds_conflict_cycles
    if lines:
        lane_ticks = m.lane_ticks[2 * (step.request_kind != RequestKind.READ) + m.is_coalesced]
        data_ticks = max(lines << cache.line_shift, m.moved_bytes) * cache.line_ticks >> cache.line_shift
        ticks = max(data_ticks, wave.launch.wave_size * lane_ticks)
        useful = 0
        for position in range(lines):
            request = _line_request(m, wave, step, position, slot, cache.line_shift)
            request.ticks = quotient(ticks * (position + 1), lines) - quotient(ticks * position, lines)
            request.ends_instruction = position == lines - 1
            useful += min(m.lines[position].size, 1 << cache.line_shift)
            if cu.queue:
                cu.queue_end.next = request
            else:
                cu.queue = request
            cu.queue_end = request
        step.lines += lines
        step.ideal_lines += (useful - 1 >> cache.line_shift) + 1
        simd.queued_accesses += 1
        if simd.queued_accesses == m.access_queue:
            simd.free_at[Unit.VECTOR_MEMORY] = NEVER
        serve_port(m, cu)
    m.line_count = m.moved_bytes = m.lds_cycles = m.lds_conflict_cycles = 0
    complete(m, wave, step.tally, slot, done)


@routine
def serve_port(m: Machine, cu: Cu) -> None:
    """The address unit takes lines in order, and stops while too many are in flight."""
    while cu.queue:
        if cu.port_free_at >> TICK_BITS >= m.cycle + _BATCH_CYCLES:
            wake(m, cu.actor, cu.port_free_at >> TICK_BITS)
            return
        if cu.in_flight >= m.lines_in_flight:
            cu.stalled_since = cu.stalled_since or m.cycle
            return
        request = cu.queue
        cu.queue = request.next
        prefetch_request(cu.queue)
        start = max(cu.port_free_at, m.cycle << TICK_BITS)
        cu.port_free_at = start + request.ticks
        cu.counters.address_busy += (cu.port_free_at >> TICK_BITS) - (start >> TICK_BITS)
        if request.ends_instruction:
            simd = m.waves[request.wave].simd
            if simd.queued_accesses == m.access_queue:
                simd.free_at[Unit.VECTOR_MEMORY] = m.cycle + 1
                wake_simd(m, simd, m.cycle + 1)
            simd.queued_accesses -= 1
        _enter_first_cache(m, cu, request)


@routine
def _enter_first_cache(m: Machine, cu: Cu, request: Request) -> None:
    cache, counters = cu.vector_cache, cu.vector_cache.counters
    is_read = request.kind == RequestKind.READ
    if is_read:
        counters.read_bytes += request.size
    elif cache.writes != WritePolicy.BYPASS:
        counters.write_bytes += request.size
    if is_read or cache.writes != WritePolicy.BYPASS:
        counters.busy_ticks += cache.line_ticks
    if is_read and not request.skips_first_cache:
        misses, wave = counters.misses, m.waves[request.wave]
        is_there = read(m, cache, request)
        wave.launch.steps[request.pc].hits += counters.misses == misses
        if is_there:
            _end_access(m, request, (cu.port_free_at >> TICK_BITS) + cache.latency)
        return
    cu.in_flight += 1
    request.sent_at = m.cycle
    counters.misses += is_read
    counters.fetches += is_read
    if request.kind == RequestKind.WRITE and cache.writes != WritePolicy.BYPASS:
        write(m, cache, request)
    else:
        pass_through(m, cache, request)


@routine
def _end_access(m: Machine, request: Request, cycle: int) -> None:
    wave, role, tally, slot = m.waves[request.wave], request.role, request.tally, request.tally_slot
    release(m, request)
    if role == Role.ACCESS:
        complete(m, wave, tally, slot, cycle)
    elif role == Role.INSTRUCTIONS:
        resume(m, wave, cycle)


@routine
def _leave_flight(m: Machine, cu: Cu, request: Request) -> None:
    if request.kind == RequestKind.READ:
        cu.counters.read_latency += m.cycle - request.sent_at
    else:
        cu.counters.write_latency += m.cycle - request.sent_at
    cu.in_flight -= 1
    if cu.stalled_since:
        cu.counters.address_stalled += m.cycle - cu.stalled_since
        cu.stalled_since = 0
        prefetch_request(cu.queue)
        wake(m, cu.actor, m.cycle + 1)


@routine
def deliver(m: Machine, request: Request) -> None:
    """A request's cycle on the wheel has come."""
    if request.due > m.cycle:
        post(m, request)
    elif request.waits_for == Waiting.PORT:
        serve(m, request)
    elif request.waits_for == Waiting.LINK:
        cross_link(m, request)
    elif request.role == Role.ACCESS:
        _leave_flight(m, m.waves[request.wave].simd.cu, request)
        _end_access(m, request, m.cycle)
    elif request.role == Role.WRITE_BACK:
        answer(m, request.related, 0)
        release(m, request)
    else:
        cache, waiter = request.home, request.related
        mark_filled(request)
        if cache.cu >= 0:
            _leave_flight(m, m.cus[cache.cu], request)
        release(m, request)
        while waiter:
            following = waiter.next
            if cache.is_first:
                _end_access(m, waiter, m.cycle + cache.latency)
            else:
                answer(m, waiter, cache.latency)
            waiter = following
