"""When a wave may next issue, and the cause of each cycle until then."""

from explorer.engine.causes import Cause
from explorer.engine.core.arbiter import contend, withdraw
from explorer.engine.core.caches import is_resident, read
from explorer.engine.core.operands import raise_fault
from explorer.engine.core.requests import new_request, release
from explorer.engine.core.schedule import next_turn, wake_simd
from explorer.engine.native.bindings import apart, inline, routine
from explorer.engine.native.records import Span
from explorer.engine.state.code import DEPENDENCIES, DEPENDENCY_WINDOW, Step
from explorer.engine.state.memory import Cache, RequestKind, Role
from explorer.engine.state.system import Chip, Fault
from explorer.engine.state.waves import (
    AT_BARRIER,
    FETCHING,
    IN_LINE,
    LEFT_LINE,
    NEAR_ENTRIES,
    RUNNABLE,
    TALLY_LINE_BITS,
    TALLY_RING,
    Wave,
)
from explorer.isa.program import Action, Tally

_TALLIES = len(Tally)
_NEAR_WORDS = _TALLIES * NEAR_ENTRIES
_LINES = (1 << TALLY_LINE_BITS) - 1


@routine
def charge(wave: Wave, cycles: int, cause: int) -> None:
    """Give the wave's next cycles their cause, at its current instruction."""
    wave.step.stalls[cause] += cycles
    wave.accounted += cycles


@routine
def stall(chip: Chip, wave: Wave, until: int, cause: int) -> None:
    is_later = until > wave.accounted  # the host would often guess a branch on this wrongly
    wave.cause += is_later * (cause - wave.cause)
    charge(wave, is_later * (next_turn(chip, wave.phase, until) - wave.accounted), cause)


@routine
def block(chip: Chip, wave: Wave, blocked_on: int, cause: int) -> None:
    wave.blocked_on, wave.cause = blocked_on, cause
    if chip.system.is_timed:
        withdraw(wave)


@routine
@apart
def resume(chip: Chip, wave: Wave, cycle: int) -> None:
    stall(chip, wave, cycle, wave.cause)
    prepare(chip, wave)
    if wave.blocked_on == RUNNABLE:
        wake_simd(chip, wave.actor, wave.phase, wave.accounted)


@routine
def count_issue(chip: Chip, wave: Wave, step: Step, times: int) -> None:
    step.executions += times
    chip.instructions += times
    wave.simd_counters.instructions += times


@routine
@inline
def prepare(chip: Chip, wave: Wave) -> None:
    """Make the wave a contender for its next instruction, or block it."""
    step = wave.step
    while True:
        if step.code_line != wave.code_line and not _fetch(chip, wave, step):
            return
        if step.hold:
            break
        count_issue(chip, wave, step, 1)
        step += 1
        wave.step = step
    if step.has_waits and not _wait_for_tallies(chip, wave, step):
        return
    if step.dependency_distances[0]:
        wait_for_results(chip, wave, step)
    wave.blocked_on = RUNNABLE
    contend(chip, wave)


@routine
@inline
def wait_for_results(chip: Chip, wave: Wave, step: Step) -> None:
    done = 0
    for number in range(DEPENDENCIES):
        producer = step.index - step.dependency_distances[number]
        since = wave.accounted - wave.issued_at[producer & DEPENDENCY_WINDOW - 1] & 0xFFFF_FFFF
        own = wave.accounted - since + step.dependency_cycles[number]
        done = max(done, own * (wave.straight_since <= producer))
    stall(chip, wave, done, Cause.DEPENDENCY)


@routine
@apart
def _fetch(chip: Chip, wave: Wave, step: Step) -> bool:
    """A hit costs nothing, since a wave's instruction buffer runs ahead of it."""
    cache = wave.cu.instruction_cache
    wave.code_line = step.code_line
    cache.counters.read_bytes += 1 << cache.line_shift
    cache.counters.busy_ticks += cache.line_ticks
    if is_resident(cache, wave.launch.physical_code + (step.code_line << cache.line_shift)):
        return True
    _request_code(chip, wave, cache)
    return False


@routine
@apart
def _request_code(chip: Chip, wave: Wave, cache: Cache) -> None:
    size = 1 << cache.line_shift
    for ahead in range(chip.prefetch_lines + 1):
        address = wave.launch.physical_code + (wave.code_line + ahead) * size
        request = new_request(
            chip, address, size, RequestKind.READ, Role.PREFETCH if ahead else Role.INSTRUCTIONS
        )
        request.wave = wave.number
        if read(chip, cache, request):
            release(chip, request)
    block(chip, wave, FETCHING, Cause.INSTRUCTION_FETCH)


@routine
@apart
def _wait_for_tallies(chip: Chip, wave: Wave, step: Step) -> bool:
    for tally in range(_TALLIES):
        counter = wave.counters[tally]
        entry = counter.issued - step.waits[tally] - 1
        if step.waits[tally] >= 0 and entry >= 0:
            cause = Cause.VECTOR_MEMORY.value
            if tally == Tally.LDS:
                cause = Cause.LDS.value
            elif tally == Tally.SCALAR_MEMORY:
                cause = Cause.SCALAR_MEMORY.value
            if entry >= counter.retired:
                wave.awaited_entry = entry
                block(chip, wave, tally, cause)
                return False
            stall(chip, wave, _entry(wave, tally, entry)[0] >> TALLY_LINE_BITS, cause)
            if not step.waits[tally]:  # start the ring again, on memory that the host has cached
                counter.issued = counter.retired = 0
    return step.action < Action.HOLD_TURN or not waits_for_turn(chip, wave)


@routine
@apart
def waits_for_turn(chip: Chip, wave: Wave) -> bool:
    """Blocks the wave unless its ordered append may go now."""
    earlier = wave.earlier
    if wave.turns == LEFT_LINE:
        raise_fault(chip, wave, Fault.TURN_AFTER_LAST, -1, 0, 0)
    elif not earlier or earlier.turns > wave.turns:
        return False
    elif earlier.blocked_on == AT_BARRIER and earlier.group is wave.group:
        raise_fault(chip, wave, Fault.TURN_NEVER_COMES, -1, 0, 0)
    block(chip, wave, IN_LINE, Cause.LDS)
    return True


@routine
def _entry(wave: Wave, tally: int, number: int) -> Span[int]:
    position = (number & TALLY_RING - 1) * _TALLIES + tally
    return (wave.entries if position < _NEAR_WORDS else wave.far_entries + -_NEAR_WORDS) + position


@routine
def open_entry(wave: Wave, tally: int, lines: int) -> int:
    """Count one more operation, which `lines` calls of `complete` will end. Returns its slot."""
    counter = wave.counters[tally]
    slot = counter.issued & TALLY_RING - 1
    counter.issued += 1
    _entry(wave, tally, slot)[0] = lines
    return slot


@routine
def ends_no_sooner(wave: Wave, tally: int, slot: int, cycle: int) -> None:
    """Of an operation that has only just been opened."""
    _entry(wave, tally, slot)[0] |= cycle << TALLY_LINE_BITS


@routine
def count_known(wave: Wave, tally: int, cycle: int) -> None:
    """Count an operation whose end is known as it issues."""
    counter = wave.counters[tally]
    is_next = counter.retired == counter.issued
    before = _entry(wave, tally, counter.issued - 1)[0] if is_next and counter.issued else 0
    _entry(wave, tally, counter.issued)[0] = max(cycle << TALLY_LINE_BITS, before)
    counter.issued += 1
    counter.retired += is_next


@routine
def complete(chip: Chip, wave: Wave, tally: int, slot: int, cycle: int) -> None:
    """One line of an operation will be done at `cycle`."""
    entry = _entry(wave, tally, slot)
    entry[0] = max(entry[0], cycle << TALLY_LINE_BITS | entry[0] & _LINES) - 1
    if not entry[0] & _LINES:
        _retire(chip, wave, tally)


@routine
def _retire(chip: Chip, wave: Wave, tally: int) -> None:
    """An operation ends no sooner than those before it."""
    counter = wave.counters[tally]
    latest = _entry(wave, tally, counter.retired - 1)[0] if counter.retired else 0
    while counter.retired < counter.issued:
        entry = _entry(wave, tally, counter.retired)
        if entry[0] & _LINES:
            break
        entry[0] = latest = max(entry[0], latest)
        counter.retired += 1
    if wave.blocked_on == tally and counter.retired > wave.awaited_entry:
        resume(chip, wave, chip.system.cycle + 1)
