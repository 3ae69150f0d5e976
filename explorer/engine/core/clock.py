"""Runs the chips, one cycle after another."""

from explorer.engine.core.arbiter import OLDEST_ORIGIN, move_origin
from explorer.engine.core.dram import serve_channel
from explorer.engine.core.memory_unit import deliver, serve_port
from explorer.engine.core.prefetch import prefetch_request, prefetch_ticks, prefetch_waiter
from explorer.engine.core.queues import dispatch
from explorer.engine.core.schedule import take_arrivals
from explorer.engine.core.totals import count_instructions, count_time
from explorer.engine.core.turn_order import take_turns
from explorer.engine.core.untimed import run_untimed
from explorer.engine.native.bindings import routine
from explorer.engine.native.primitives import lowest_bit
from explorer.engine.state.system import WHEEL, Chip, Tick

_AHEAD = 6  # requests, that the host is asked to fetch
_CYCLES_PER_WORK = 16  # idle cycles are cheap, but not free


@routine
def advance(chip: Chip, until: int, work: int) -> None:
    """Run whole cycles up to `until`, or until about `work` instructions and events are done."""
    system = chip.system
    system.work = work
    if not system.is_timed:
        system.untimed_chip = system.untimed_chip + 1 if system.untimed_chip + 1 < system.chip_count else 0
        run_untimed(system.chips[system.untimed_chip], until)
        count_instructions(system.chips[system.untimed_chip])
        return
    until = min(until, system.cycle + work * _CYCLES_PER_WORK)
    while system.cycle < until and system.work > 0 and not system.is_finished and not system.fault:
        for number in range(system.chip_count):
            _run_cycle(system.chips[number])
        system.cycle += 1
    for number in range(system.chip_count):
        count_time(system.chips[number])
        count_instructions(system.chips[number])


@routine
def _run_cycle(chip: Chip) -> None:
    if chip.system.cycle - chip.origin >= OLDEST_ORIGIN:
        move_origin(chip)
    number = chip.system.cycle & WHEEL - 1
    tick = chip.wheel[number]
    if tick.first:
        prefetch_ticks(chip)
        _deliver_all(chip, tick)
    if chip.has_actors[number]:
        chip.has_actors[number] = 0
        _run_actors(chip, number)


@routine
def _deliver_all(chip: Chip, tick: Tick) -> None:
    arrivals, count = chip.arrivals, take_arrivals(chip, tick)
    for ahead in range(_AHEAD):
        arrivals[count + ahead] = arrivals[count - 1]
    for ahead in range(_AHEAD):
        prefetch_request(arrivals[ahead])
    for position in range(count):
        prefetch_request(arrivals[position + _AHEAD])
        prefetch_waiter(chip, arrivals[position + _AHEAD // 2])
        deliver(chip, arrivals[position])
        if chip.system.fault:
            return
    chip.system.work -= count


@routine
def _run_actors(chip: Chip, tick_number: int) -> None:
    words, due, count = chip.actor_bits + tick_number * chip.actor_words, chip.due_actors, 0
    for word in range(chip.actor_words):
        bits, words[word] = words[word], 0
        while bits:
            due[count] = 64 * word + lowest_bit(bits) - chip.first_simd_actor
            bits &= bits - 1
            count += 1
    has_dispatcher, position = count > 0 and due[count - 1] == chip.simd_count, 0
    while position < count and due[position] < 0 and not chip.system.fault:
        actor = due[position] + chip.first_simd_actor
        position += 1
        if actor >= chip.first_cu_actor:
            serve_port(chip, chip.cus[actor - chip.first_cu_actor])
        else:
            serve_channel(chip, chip.dram.channels[actor])
    if count - has_dispatcher > position and not chip.system.fault:
        take_turns(chip, due + position, count - has_dispatcher - position)
    if has_dispatcher and not chip.system.fault:
        dispatch(chip)
