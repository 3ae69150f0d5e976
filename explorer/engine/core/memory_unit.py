"""A CU's ways to memory: the address unit with its queue, the scalar path, and the LDS pipe."""

from explorer.engine.causes import Cause
from explorer.engine.core.arbiter import close_unit, free_unit_at
from explorer.engine.core.caches import is_resident, mark_filled, pass_through, read, send_into, serve, write
from explorer.engine.core.dma import go_on_copying
from explorer.engine.core.dram import send_to_memory
from explorer.engine.core.links import cross_link, send_back
from explorer.engine.core.prefetch import prefetch_request
from explorer.engine.core.probe import begin_journey, latest_hop
from explorer.engine.core.requests import answer, divide, new_request, release
from explorer.engine.core.schedule import post, wake, wake_simd
from explorer.engine.core.waiting import complete, count_known, ends_no_sooner, open_entry, resume, stall
from explorer.engine.native.bindings import apart, routine
from explorer.engine.native.primitives import null_like
from explorer.engine.state.code import Step, Unit
from explorer.engine.state.counters import TICK_BITS
from explorer.engine.state.memory import Cache, Request, RequestKind, Returning, Role, Waiting, WritePolicy
from explorer.engine.state.system import Chip
from explorer.engine.state.waves import Cu, Wave

_BATCH_CYCLES = 4  # of the address unit's work, done in one go
_LDS_QUEUE_CYCLES = 8  # of other waves' work that may lie ahead of an LDS instruction when it issues


@routine
def _occupy_lds(chip: Chip, wave: Wave, cycles: int) -> None:
    """A group that may span a WGP has one LDS of both halves, and they do not work side by side."""
    cu = wave.cu
    cu.lds_free_at = max(cu.lds_free_at, chip.system.cycle) + cycles
    other = cu.other_half
    if other and wave.group.host.simd_count > chip.simds_per_cu:
        cu.lds_free_at = other.lds_free_at = max(cu.lds_free_at, other.lds_free_at + cycles)
        other.lds_counters.blocked_ticks += cycles << TICK_BITS


@routine
def start_lds(chip: Chip, wave: Wave, step: Step) -> None:
    simd, cu, free_at = wave.simd, wave.cu, chip.system.cycle + step.unit_cycles
    step.conflict_cycles += chip.scratch.lds_conflict_cycles
    _note_cost(chip, wave, step, chip.scratch.lds_conflict_cycles)
    if chip.scratch.gds_cycles:
        chip.gds_free_at, chip.scratch.gds_cycles = (
            max(chip.gds_free_at, chip.system.cycle) + chip.scratch.gds_cycles,
            0,
        )
        count_known(wave, step.tally, chip.gds_free_at + chip.gds_latency)
    elif chip.lds_stalls_alu:
        free_unit_at(chip, simd, Unit.VECTOR, free_at + chip.scratch.lds_conflict_cycles)
        stall(chip, wave, wave.accounted + chip.scratch.lds_conflict_cycles, Cause.LDS)
    else:
        cycles = chip.scratch.lds_cycles or wave.launch.wave_size >> 5  # a permute only crosses the crossbar
        _occupy_lds(chip, wave, cycles)
        free_unit_at(chip, simd, Unit.LDS, max(free_at, cu.lds_free_at - _LDS_QUEUE_CYCLES))
        count_known(wave, step.tally, cu.lds_free_at + chip.lds_latency)
    chip.scratch.lds_cycles = chip.scratch.lds_conflict_cycles = 0


@routine
def _line_request(chip: Chip, wave: Wave, step: Step, position: int, slot: int, cache: Cache) -> Request:
    line_shift = cache.line_shift
    line = chip.scratch.lines[position]
    size = 1 << line_shift
    if step.request_kind != RequestKind.READ:
        size = min(size, line.size)
    request = new_request(chip, line.number << line_shift, size, step.request_kind, Role.ACCESS)
    request.wave, request.pc, request.tally, request.tally_slot = wave.number, step.index, step.tally, slot
    request.skips_first_cache, request.unit_latency = step.skips_first_cache, chip.scratch.unit_latency
    request.atomic_ticks = max(line.lanes * chip.atomic_lane_ticks, line.sharers << TICK_BITS)
    if chip.scratch.probe:
        begin_journey(chip, request, cache)
    return request


@routine
def _note_cost(chip: Chip, wave: Wave, step: Step, cost: int) -> None:
    """So that a line's worst access can be found again."""
    if cost >= step.worst_cost:
        step.worst_cost, step.worst_cycle, step.worst_wave = cost + 1, chip.system.cycle, wave.serial


@routine
def start_scalar_load(chip: Chip, wave: Wave, step: Step) -> None:
    cache, lines = wave.cu.scalar_cache, chip.scratch.line_count
    cache.free_at = max(cache.free_at, chip.system.cycle << TICK_BITS) + lines * cache.line_ticks
    cache.counters.busy_ticks += lines * cache.line_ticks
    cache.counters.read_bytes += lines << cache.line_shift
    done = (cache.free_at >> TICK_BITS) + cache.latency
    step.lines += lines
    step.ideal_lines += lines
    _note_cost(chip, wave, step, 0)
    chip.scratch.line_count = 0
    first = chip.scratch.lines[0].number << cache.line_shift
    if lines == 1 and not chip.scratch.probe and is_resident(cache, first):  # as arguments mostly are
        step.hits += 1
        count_known(wave, step.tally, done)
        return
    slot = open_entry(wave, step.tally, lines + 1)
    for position in range(lines):
        request = _line_request(chip, wave, step, position, slot, cache)
        if read(chip, cache, request):
            step.hits += 1
            _end_access(chip, request, done)
    complete(chip, wave, step.tally, slot, done)


@routine
def start_vector_access(chip: Chip, wave: Wave, step: Step) -> None:
    simd, cu, lines = wave.simd, wave.cu, chip.scratch.line_count
    cache = cu.vector_cache
    slot = open_entry(wave, step.tally, lines or 1)
    done = chip.system.cycle
    if chip.scratch.lds_cycles:  # a flat access that reached LDS
        _occupy_lds(chip, wave, chip.scratch.lds_cycles)
        done = cu.lds_free_at + chip.lds_latency
        _note_cost(chip, wave, step, chip.scratch.lds_conflict_cycles)
        step.conflict_cycles += chip.scratch.lds_conflict_cycles
    if lines:
        ends_no_sooner(wave, step.tally, slot, done)
        lane_ticks = chip.lane_ticks[2 * (step.request_kind != RequestKind.READ) + chip.scratch.is_coalesced]
        line_bytes = lines << cache.line_shift >> chip.scratch.gather_shift
        data_ticks = max(line_bytes, chip.scratch.moved_bytes) * cache.line_ticks >> cache.line_shift
        ticks = max(max(data_ticks, wave.launch.wave_size * lane_ticks), chip.scratch.unit_ticks)
        useful = shared_out = 0
        for position in range(lines):
            request = _line_request(chip, wave, step, position, slot, cache)
            before, shared_out = shared_out, divide(ticks * (position + 1), lines)
            request.ticks = shared_out - before
            request.ends_instruction = position == lines - 1
            request.starts_turn = position & (1 << chip.scratch.gather_shift) - 1 == 0
            useful += min(chip.scratch.lines[position].size, 1 << cache.line_shift)
            if cu.queue:
                cu.queue_end.next = request
            else:
                cu.queue = request
            cu.queue_end = request
        step.lines += lines
        ideal = (useful - 1 >> cache.line_shift) + 1
        step.ideal_lines += ideal
        _note_cost(chip, wave, step, lines - ideal)
        simd.queued_accesses += 1
        if simd.queued_accesses == chip.access_queue:
            close_unit(simd, Unit.VECTOR_MEMORY)
        serve_port(chip, cu)
    chip.scratch.line_count = chip.scratch.moved_bytes = chip.scratch.lds_cycles = (
        chip.scratch.lds_conflict_cycles
    ) = 0
    chip.scratch.unit_ticks = chip.scratch.unit_latency = chip.scratch.gather_shift = 0
    if not lines:
        complete(chip, wave, step.tally, slot, done)


@routine
def serve_port(chip: Chip, cu: Cu) -> None:
    """The address unit takes lines in order, and stops while too many are in flight."""
    while cu.queue:
        if cu.port_free_at >> TICK_BITS >= chip.system.cycle + _BATCH_CYCLES:
            wake(chip, cu.actor, cu.port_free_at >> TICK_BITS)
            return
        if cu.in_flight >= chip.lines_in_flight or 0 < chip.return_queue <= cu.returning_lines:
            cu.stalled_since = cu.stalled_since or chip.system.cycle
            return
        request = cu.queue
        cu.queue = request.next
        prefetch_request(cu.queue)
        start = max(cu.port_free_at, chip.system.cycle << TICK_BITS)
        cu.port_free_at = start + request.ticks
        cu.counters.address_busy += (cu.port_free_at >> TICK_BITS) - (start >> TICK_BITS)
        if request.ends_instruction:
            simd = chip.waves[request.wave].simd
            if simd.queued_accesses == chip.access_queue:
                free_unit_at(chip, simd, Unit.VECTOR_MEMORY, chip.system.cycle + 1)
                wake_simd(chip, simd.actor, simd.phase, chip.system.cycle + 1)
            simd.queued_accesses -= 1
        _enter_first_cache(chip, cu, request)


@routine
def _enter_first_cache(chip: Chip, cu: Cu, request: Request) -> None:
    cache, counters = cu.vector_cache, cu.vector_cache.counters
    is_read = request.kind == RequestKind.READ
    if request.journey:
        latest_hop(request).started = chip.system.cycle
    if is_read:
        counters.read_bytes += request.size
    elif cache.writes != WritePolicy.BYPASS:
        counters.write_bytes += request.size
    if is_read or cache.writes != WritePolicy.BYPASS:
        counters.busy_ticks += cache.line_ticks * request.starts_turn
    if is_read and chip.return_queue:
        _join_returns(cu, request)
    if is_read and not request.skips_first_cache:
        misses, wave = counters.misses, chip.waves[request.wave]
        is_there = read(chip, cache, request)
        wave.launch.steps[request.pc].hits += counters.misses == misses
        if is_there:
            _arrive(chip, request, (cu.port_free_at >> TICK_BITS) + cache.latency)
        return
    cu.in_flight += 1
    request.sent_at = chip.system.cycle
    counters.misses += is_read
    counters.fetches += is_read
    if request.kind == RequestKind.WRITE and cache.writes != WritePolicy.BYPASS:
        write(chip, cache, request)
    else:
        pass_through(chip, cache, request)


@routine
def _join_returns(cu: Cu, request: Request) -> None:
    request.return_state, request.behind = Returning.AWAITED, null_like(request)
    if cu.returns:
        cu.returns_end.behind = request
    else:
        cu.returns = request
    cu.returns_end = request
    cu.returning_lines += request.starts_turn


@routine
def _arrive(chip: Chip, request: Request, cycle: int) -> None:
    """Its data is there. A CU's loads return in order, whatever their waves, so a hit waits behind a miss."""
    if request.return_state == Returning.ALONE:
        _end_access(chip, request, cycle)
        return
    request.return_state, request.due = Returning.READY, cycle
    cu = chip.waves[request.wave].cu
    while cu.returns and cu.returns.return_state == Returning.READY:
        request = cu.returns
        cu.returns, request.return_state = request.behind, Returning.ALONE
        cu.returning_lines -= request.starts_turn
        cu.returned_at = max(cu.returned_at + request.ticks, request.due << TICK_BITS)
        _end_access(chip, request, cu.returned_at >> TICK_BITS)


@routine
def _end_access(chip: Chip, request: Request, cycle: int) -> None:
    wave, role, tally, slot = chip.waves[request.wave], request.role, request.tally, request.tally_slot
    cycle += request.unit_latency if role == Role.ACCESS else 0
    if request.journey:
        request.journey.done, chip.system.work = cycle, 0
    release(chip, request)
    if role == Role.ACCESS:
        complete(chip, wave, tally, slot, cycle)
    elif role == Role.INSTRUCTIONS:
        resume(chip, wave, cycle)


@routine
def _leave_flight(chip: Chip, cu: Cu, request: Request) -> None:
    if request.kind == RequestKind.READ:
        cu.counters.read_latency += chip.system.cycle - request.sent_at
    else:
        cu.counters.write_latency += chip.system.cycle - request.sent_at
    cu.in_flight -= 1
    if cu.stalled_since:
        cu.counters.address_stalled += chip.system.cycle - cu.stalled_since
        cu.stalled_since = 0
        prefetch_request(cu.queue)
        wake(chip, cu.actor, chip.system.cycle + 1)


@routine
@apart
def _deliver_off_chip(chip: Chip, request: Request) -> None:
    if request.waits_for == Waiting.LINK or request.waits_for == Waiting.FAR_LINK:
        cross_link(chip, request)
    elif request.role == Role.PIPELINE:
        request.home_tags[0] -= 1
        release(chip, request)
    elif request.role == Role.COPY:
        go_on_copying(chip, request)
    elif request.waits_for == Waiting.ANSWER:
        send_back(chip, request)
    else:
        request.waits_for = Waiting.ANSWER
        if request.related.role == Role.COPY:
            send_to_memory(chip, request)
        else:
            send_into(chip, chip.l2, chip.l2[0].slices, request)


@routine
def deliver(chip: Chip, request: Request) -> None:
    """A request's cycle on the wheel has come."""
    if request.due > chip.system.cycle:
        post(chip, request)
    elif request.waits_for == Waiting.PORT:
        serve(chip, request)
    elif request.waits_for or request.role >= Role.PROXY:
        _deliver_off_chip(chip, request)
    elif request.role == Role.ACCESS:
        _leave_flight(chip, chip.waves[request.wave].cu, request)
        _arrive(chip, request, chip.system.cycle)
    elif request.role == Role.WRITE_BACK:
        answer(chip, request.related, 0)
        release(chip, request)
    else:
        cache, waiter = request.home, request.related
        mark_filled(request)
        if cache.cu >= 0:
            _leave_flight(chip, chip.cus[cache.cu], request)
        release(chip, request)
        while waiter:
            following = waiter.next
            if cache.is_first:
                _arrive(chip, waiter, chip.system.cycle + cache.latency)
            else:
                answer(chip, waiter, cache.latency)
            waiter = following
