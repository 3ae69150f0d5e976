"""The wheel of coming cycles. An actor may be woken for nothing; it then says when it next has work."""

from explorer.engine.native.bindings import routine
from explorer.engine.native.primitives import null_like
from explorer.engine.state.machine import WHEEL, Machine
from explorer.engine.state.memory import Request
from explorer.engine.state.waves import Simd


@routine
def _tick_number(m: Machine, cycle: int) -> int:
    return m.cycle + min(max(cycle - m.cycle, 1), WHEEL - 1) & WHEEL - 1


@routine
def wake(m: Machine, actor: int, cycle: int) -> None:
    """At that cycle, or the next one if it has come."""
    number = _tick_number(m, cycle)
    m.actor_bits[number * m.actor_words + (actor >> 6)] |= 1 << (actor & 63)
    m.wheel[number].has_actors = 1


@routine
def next_turn(m: Machine, simd: Simd, cycle: int) -> int:
    """The SIMD's first turn at or after a cycle."""
    return cycle + (simd.phase - cycle & m.turn_mask)


@routine
def wake_simd(m: Machine, simd: Simd, cycle: int) -> None:
    wake(m, simd.actor, next_turn(m, simd, max(cycle, m.cycle + 1)))


@routine
def post(m: Machine, request: Request) -> None:
    """For its `due` cycle, in the order of posting."""
    tick = m.wheel[_tick_number(m, request.due)]
    request.next = null_like(request)
    if tick.first:
        tick.last.next = request
    else:
        tick.first = request
    tick.last = request
