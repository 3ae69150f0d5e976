"""The core's one entry point."""

from explorer.engine.core.dispatcher import count_residency
from explorer.engine.core.dram import serve_channel
from explorer.engine.core.issue import take_turn
from explorer.engine.core.memory_unit import deliver, serve_port
from explorer.engine.core.prefetch import (
    prefetch_contenders,
    prefetch_operands,
    prefetch_request,
    prefetch_simd,
    prefetch_waiter,
)
from explorer.engine.core.queues import dispatch
from explorer.engine.core.untimed import run_untimed
from explorer.engine.native.bindings import routine
from explorer.engine.native.primitives import is_below, lowest_bit, null_like
from explorer.engine.state.machine import WHEEL, Machine, Tick

_CYCLES_PER_WORK = 16  # idle cycles are cheap, but not free


@routine
def advance(m: Machine, until: int, work: int) -> None:
    """Run whole cycles up to `until`, or until about `work` instructions and events are done."""
    m.work = work
    if not m.is_timed:
        run_untimed(m, until)
        return
    until = min(until, m.cycle + work * _CYCLES_PER_WORK)
    while m.cycle < until and m.work > 0 and not m.is_finished and not m.fault:
        number = m.cycle & WHEEL - 1
        tick = m.wheel[number]
        soon = m.wheel[m.cycle + 1 & WHEEL - 1].first
        if soon:
            prefetch_request(m.wheel[m.cycle + 2 & WHEEL - 1].first)
            prefetch_request(soon.next)
            prefetch_waiter(m, soon)
        if tick.first:
            _deliver_all(m, tick)
        if tick.has_actors:
            tick.has_actors = 0
            _run_actors(m, number)
        m.cycle += 1
    for simd in range(m.simd_count):
        count_residency(m, m.simds[simd])


@routine
def _deliver_all(m: Machine, tick: Tick) -> None:
    request = tick.first
    tick.first = null_like(request)
    following = request.next
    while request and not m.fault:
        after_that = following.next if following else following
        if following:
            prefetch_request(after_that)
            prefetch_waiter(m, following)
        deliver(m, request)
        request, following = following, after_that
        m.work -= 1


@routine
def _run_actors(m: Machine, tick_number: int) -> None:
    words, due, count = m.actor_bits + tick_number * m.actor_words, m.due_actors, 0
    for word in range(m.actor_words):
        bits, words[word] = words[word], 0
        while bits:
            due[count] = 64 * word + lowest_bit(bits) - m.first_simd_actor
            bits &= bits - 1
            count += 1
    for position in range(count):
        if position + 3 < count and is_below(due[position + 3], m.simd_count):
            prefetch_simd(m.simds[due[position + 3]])
        if position + 2 < count and is_below(due[position + 2], m.simd_count):
            prefetch_contenders(m.simds[due[position + 2]])
        if position + 1 < count and is_below(due[position + 1], m.simd_count):
            prefetch_operands(m.simds[due[position + 1]])
        actor = due[position] + m.first_simd_actor
        if m.fault:
            return
        if actor == m.dispatcher_actor:
            dispatch(m)
        elif actor >= m.first_simd_actor:
            take_turn(m, m.simds[actor - m.first_simd_actor])
        elif actor >= m.first_cu_actor:
            serve_port(m, m.cus[actor - m.first_cu_actor])
        else:
            serve_channel(m, m.dram.channels[actor])
