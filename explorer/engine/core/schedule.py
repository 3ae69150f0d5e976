"""The wheel of coming cycles. An actor may be woken for nothing; it then says when it next has work."""

from explorer.engine.native.bindings import routine
from explorer.engine.native.primitives import null_like
from explorer.engine.state.memory import Request
from explorer.engine.state.system import WHEEL, Chip


@routine
def _tick_number(chip: Chip, cycle: int) -> int:
    return chip.system.cycle + min(max(cycle - chip.system.cycle, 1), WHEEL - 1) & WHEEL - 1


@routine
def wake(chip: Chip, actor: int, cycle: int) -> None:
    """At that cycle, or the next one if it has come."""
    _mark(chip, actor, _tick_number(chip, cycle))


@routine
def _mark(chip: Chip, actor: int, tick_number: int) -> None:
    chip.actor_bits[tick_number * chip.actor_words + (actor >> 6)] |= 1 << (actor & 63)
    chip.wheel[tick_number].has_actors = 1


@routine
def next_turn(chip: Chip, phase: int, cycle: int) -> int:
    """A SIMD's first turn at or after a cycle. `phase` is any of its turns."""
    return cycle + (phase - cycle & chip.turn_mask)


@routine
def wake_simd(chip: Chip, actor: int, phase: int, cycle: int) -> None:
    """Only ever at one of its turns."""
    cycle = chip.system.cycle + min(max(cycle - chip.system.cycle, 1), WHEEL // 2)
    _mark(chip, actor, next_turn(chip, phase, cycle) & WHEEL - 1)


@routine
def post(chip: Chip, request: Request) -> None:
    """For its `due` cycle, in the order of posting."""
    tick = chip.wheel[_tick_number(chip, request.due)]
    request.next = null_like(request)
    if tick.first:
        tick.last.next = request
    else:
        tick.first = request
    tick.last = request
