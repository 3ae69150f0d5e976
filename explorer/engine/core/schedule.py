"""The wheel of coming cycles. An actor may be woken for nothing; it then says when it next has work."""

from explorer.engine.native.bindings import routine
from explorer.engine.native.primitives import null_like
from explorer.engine.state.memory import Request
from explorer.engine.state.system import PARCEL_REQUESTS, WHEEL, Chip, Tick


@routine
def _tick_number(chip: Chip, cycle: int) -> int:
    return chip.system.cycle + min(max(cycle - chip.system.cycle, 1), WHEEL - 1) & WHEEL - 1


@routine
def wake(chip: Chip, actor: int, cycle: int) -> None:
    """At that cycle, or the next one if it has come."""
    _mark(chip, actor, _tick_number(chip, cycle), True)


@routine
def _mark(chip: Chip, actor: int, tick_number: int, is_wanted: bool) -> None:
    chip.actor_bits[tick_number * chip.actor_words + (actor >> 6)] |= is_wanted << (actor & 63)
    chip.wheel[tick_number].has_actors |= is_wanted


@routine
def next_turn(chip: Chip, phase: int, cycle: int) -> int:
    """A SIMD's first turn at or after a cycle. `phase` is any of its turns."""
    return cycle + (phase - cycle & chip.turn_mask)


@routine
def wake_simd(chip: Chip, actor: int, phase: int, cycle: int) -> None:
    """Only ever at one of its turns."""
    wake_simd_if(chip, True, actor, phase, cycle)


@routine
def wake_simd_if(chip: Chip, is_wanted: bool, actor: int, phase: int, cycle: int) -> None:
    """With no branch for the host to guess."""
    cycle = chip.system.cycle + min(max(cycle - chip.system.cycle, 1), WHEEL // 2)
    _mark(chip, actor, next_turn(chip, phase, cycle) & WHEEL - 1, is_wanted)


@routine
def post(chip: Chip, request: Request) -> None:
    """For its `due` cycle, in the order of posting."""
    tick = chip.wheel[_tick_number(chip, request.due)]
    if not tick.first or tick.count == PARCEL_REQUESTS:
        parcel = chip.free_parcel
        if parcel:
            chip.free_parcel = parcel.next
        else:
            parcel = chip.fresh_parcel
            chip.fresh_parcel = parcel + 1
        if tick.first:
            tick.last.next = parcel
        else:
            tick.first = parcel
        tick.last, tick.count = parcel, 0
    tick.last.requests[tick.count] = request.number
    tick.count += 1


@routine
def take_arrivals(chip: Chip, tick: Tick) -> int:
    """Moves its requests to `chip.arrivals`, and returns how many there are."""
    parcel, count = tick.first, 0
    while True:
        for position in range(tick.count if parcel is tick.last else PARCEL_REQUESTS):
            chip.arrivals[count] = chip.requests[parcel.requests[position]]
            count += 1
        if parcel is tick.last:
            break
        parcel = parcel.next
    parcel.next, chip.free_parcel, tick.first = chip.free_parcel, tick.first, null_like(parcel)
    return count
