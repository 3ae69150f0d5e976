"""Which of a SIMD's waves may issue, and when. It looks at sixteen wave slots at a time.

Times here are shorts, counted from `Simd.origin`. One that lies too far ahead only wakes the SIMD for nothing.
"""

from explorer.engine.native.bindings import apart, routine
from explorer.engine.native.vectors import LANES, choose, lane_numbers, put_vector, smallest, vector_at
from explorer.engine.state.code import Unit
from explorer.engine.state.waves import BLOCKED, NEVER, RUNNABLE, SLOT_BITS, Simd, Wave

_UNITS = len(Unit)
_OLDEST_ORIGIN = 1 << 14  # cycles ago
_OLDER = 1 << SLOT_BITS  # by one place in `Bench.ranks`


@routine
def _short(simd: Simd, cycle: int) -> int:
    return BLOCKED if cycle >= NEVER else min(max(cycle - simd.origin, 0), BLOCKED - 1)


@routine
def seat(simd: Simd, wave: Wave) -> None:
    """As the youngest."""
    simd.waves[wave.slot] = wave
    simd.benches[wave.slot >> 4].ranks[wave.slot & LANES - 1] = simd.wave_count << SLOT_BITS | wave.slot
    simd.bench_count = max(simd.bench_count, (wave.slot >> 4) + 1)


@routine
def unseat(simd: Simd, wave: Wave) -> None:
    withdraw(simd, wave)
    own = simd.benches[wave.slot >> 4].ranks[wave.slot & LANES - 1]
    for number in range(simd.bench_count):
        ranks = vector_at(simd.benches[number].ranks)
        younger = (ranks > own) & (ranks < BLOCKED)
        put_vector(simd.benches[number].ranks, choose(ranks == own, BLOCKED, ranks - (younger & _OLDER)))


@routine
def _set_slot(simd: Simd, slot: int, ready_at: int, issues_at: int, needs: int) -> None:
    """In whole vectors, because reading one would wait for a narrower store to finish."""
    bench = simd.benches[slot >> 4]
    before = vector_at(bench.issues_at)
    own = lane_numbers(before) == slot & LANES - 1
    put_vector(bench.issues_at, choose(own, issues_at, before))
    bench.ready_at[slot & LANES - 1], bench.needs[slot & LANES - 1] = ready_at, needs


@routine
def contend(simd: Simd, wave: Wave) -> None:
    """The wave is ready for its step once its cycles so far have passed."""
    step = wave.step
    issues_at = max(wave.accounted, max(simd.free_at[step.unit], simd.free_at[step.port]))
    needs = 1 << step.unit | 1 << step.port
    _set_slot(simd, wave.slot, _short(simd, wave.accounted), _short(simd, issues_at), needs)


@routine
def withdraw(simd: Simd, wave: Wave) -> None:
    _set_slot(simd, wave.slot, BLOCKED, BLOCKED, 0)


@routine
def occupy(simd: Simd, unit: int, until: int) -> None:
    """No sooner than it was to be free."""
    simd.free_at[unit] = until
    short = _short(simd, until)
    for number in range(simd.bench_count):
        bench = simd.benches[number]
        before = vector_at(bench.issues_at)
        is_held_up = (vector_at(bench.needs) & 1 << unit > 0) & (before < short)
        put_vector(bench.issues_at, choose(is_held_up, short, before))


@routine
def vacate(simd: Simd, unit: int, at: int) -> None:
    simd.free_at[unit] = at
    for number in range(simd.bench_count):
        bench = simd.benches[number]
        issues_at, needs = vector_at(bench.ready_at), vector_at(bench.needs)
        for each in range(1, _UNITS):
            short = _short(simd, simd.free_at[each])
            issues_at = choose((needs & 1 << each > 0) & (issues_at < short), short, issues_at)
        put_vector(bench.issues_at, issues_at)


@routine
def keep_up(simd: Simd, now: int) -> None:
    if now - simd.origin >= _OLDEST_ORIGIN:
        _move_origin(simd, now)


@routine
@apart
def _move_origin(simd: Simd, now: int) -> None:
    simd.origin = now
    for slot in range(LANES * simd.bench_count):
        if simd.used_slots >> slot & 1 and simd.waves[slot].blocked_on == RUNNABLE:
            contend(simd, simd.waves[slot])


@routine
def oldest_ready(simd: Simd, cycle: int, first_rank: int) -> int:
    """The rank of the oldest wave, from that rank on, that can issue at the cycle. `BLOCKED` if none can."""
    found, short = BLOCKED, cycle - simd.origin
    for number in range(simd.bench_count):
        ranks = vector_at(simd.benches[number].ranks)
        passed_over = (vector_at(simd.benches[number].issues_at) > short) | (ranks < first_rank)
        found = min(found, smallest(ranks | passed_over))
    return found


@routine
def oldest(simd: Simd, first_rank: int) -> int:
    """Likewise, whether it is ready or not."""
    return oldest_ready(simd, simd.origin + BLOCKED, first_rank)


@routine
def wave_of(simd: Simd, rank: int) -> Wave:
    return simd.waves[rank & _OLDER - 1]


@routine
def next_rank(rank: int, has_ended: bool) -> int:
    """When a wave ends, the next one takes its place in the order."""
    return (rank & -_OLDER) + (0 if has_ended else _OLDER)


@routine
def soonest_issue(simd: Simd) -> int:
    short = BLOCKED
    for number in range(simd.bench_count):
        short = min(short, smallest(vector_at(simd.benches[number].issues_at)))
    return NEVER if short == BLOCKED else simd.origin + short
