"""The wheel of coming cycles. An actor may be woken for nothing; it then says when it next has work."""

from explorer.engine.native.bindings import routine
from explorer.engine.native.primitives import is_below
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
    chip.has_actors[tick_number] |= is_wanted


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
    end = tick.end
    if not is_below((end & 15) - 1, PARCEL_REQUESTS - 1):  # it has no parcel, or a full one
        number = chip.free_parcel
        if number:
            chip.free_parcel = chip.parcels[number].next
        else:
            number = chip.fresh_parcels = chip.fresh_parcels + 1
        chip.parcels[end >> 4].next = number  # number 0 takes it, if there is none
        tick.first, end = tick.first or number, number << 4
    chip.parcels[end >> 4].requests[end & 15] = request.number
    tick.end = end + 1


@routine
def take_arrivals(chip: Chip, tick: Tick) -> int:
    """Moves its requests to `chip.arrivals`, and returns how many there are."""
    number, last, count = tick.first, tick.end >> 4, 0
    while True:
        parcel = chip.parcels[number]
        for position in range(tick.end & 15 if number == last else PARCEL_REQUESTS):
            chip.arrivals[count] = chip.requests[parcel.requests[position]]
            count += 1
        if number == last:
            break
        number = parcel.next
    parcel.next, chip.free_parcel = chip.free_parcel, tick.first
    tick.first = tick.end = 0
    return count
