"""Which of a SIMD's waves may issue, and when. It looks at sixteen wave slots at a time.

Times here are shorts, counted from `Chip.origin`. One too far ahead only wakes the SIMD for nothing.
"""

from explorer.engine.native.bindings import apart, inline, routine
from explorer.engine.native.vectors import (
    LANES,
    Shorts,
    choose,
    lesser,
    put_vector,
    set_lanes,
    smallest,
    vector_at,
)
from explorer.engine.state.code import PATH_SHIFT, Unit
from explorer.engine.state.system import Chip
from explorer.engine.state.waves import BLOCKED, RUNNABLE, SLOT_BITS, Bench, Simd, Wave

OLDEST_ORIGIN = 1 << 14  # cycles ago
_UNITS = len(Unit)
_FAR = BLOCKED - 1
_OLDER = 1 << SLOT_BITS  # by one place in `Bench.ranks`


@routine
def seat(simd: Simd, wave: Wave) -> None:
    """As the youngest."""
    bench, place = simd.benches[wave.slot >> 4], wave.slot & LANES - 1
    bench.waves[place], bench.ranks[place] = wave.number, simd.wave_count << SLOT_BITS | wave.slot
    wave.seat = bench.ready_at + place


@routine
def unseat(chip: Chip, simd: Simd, wave: Wave) -> None:
    withdraw(wave)
    own = simd.benches[wave.slot >> 4].ranks[wave.slot & LANES - 1]
    for number in range(chip.bench_count):
        ranks = vector_at(simd.benches[number].ranks)
        younger = (ranks > own) & (ranks < BLOCKED)
        put_vector(simd.benches[number].ranks, choose(ranks == own, BLOCKED, ranks - (younger & _OLDER)))


@routine
def contend(chip: Chip, wave: Wave) -> None:
    """The wave is ready for its step once its cycles so far have passed."""
    step = wave.step
    wave.seat[0] = min(wave.accounted - chip.origin, _FAR)
    wave.seat[LANES] = step.needs | (step.index < wave.executed_to) * step.path << PATH_SHIFT


@routine
def withdraw(wave: Wave) -> None:
    wave.seat[0] = BLOCKED


@routine
def free_unit_at(chip: Chip, simd: Simd, unit: int, cycle: int) -> None:
    simd.free_at[unit] = min(cycle - chip.origin, _FAR)
    if cycle - chip.origin >= _FAR:
        simd.far_free_at[unit] = cycle


@routine
def close_unit(simd: Simd, unit: int) -> None:
    simd.free_at[unit] = BLOCKED


@routine
@apart
def move_origin(chip: Chip) -> None:
    before, now = chip.origin, chip.system.cycle
    chip.origin = now
    for number in range(chip.simd_count):
        simd = chip.simds[number]
        for unit in range(_UNITS):
            if 0 < simd.free_at[unit] < BLOCKED:
                cycle = simd.far_free_at[unit] if simd.free_at[unit] == _FAR else before + simd.free_at[unit]
                free_unit_at(chip, simd, unit, max(cycle, now))
        for slot in range(chip.wave_slots if simd.used_slots else 0):
            if (
                simd.used_slots >> slot & 1
                and wave_of(chip, simd, chip.bench_count, slot).blocked_on == RUNNABLE
            ):
                wave = wave_of(chip, simd, chip.bench_count, slot)
                wave.seat[0] = min(max(wave.accounted - now, 0), _FAR)


@routine
def busy_units(simd: Simd, now: int) -> int:
    """A bit for each. Here and below, times are shorts."""
    return set_lanes(vector_at(simd.free_at) > now)


@routine
@inline
def oldest_ready(simd: Simd, benches: int, now: int, busy: int, first_rank: int) -> int:
    """The rank of the oldest wave, from that rank on, that is ready and needs no busy unit; or `BLOCKED`."""
    ranks = _ready_ranks(simd.benches[0], now, busy, first_rank)
    for number in range(1, benches):
        ranks = lesser(ranks, _ready_ranks(simd.benches[number], now, busy, first_rank))
    return smallest(ranks)


@routine
@inline
def has_ready(simd: Simd, benches: int, now: int, busy: int, first_rank: int) -> bool:
    found = 0
    for number in range(benches):
        found |= set_lanes(_ready_ranks(simd.benches[number], now, busy, first_rank) < BLOCKED)
    return found != 0


@routine
@inline
def _ready_ranks(bench: Bench, now: int, busy: int, first_rank: int) -> Shorts:
    """With `BLOCKED` in place of the others."""
    ranks, is_held_up = vector_at(bench.ranks), vector_at(bench.needs) & busy > 0
    is_passed = (vector_at(bench.ready_at) > now) | (ranks < first_rank)
    return ranks | (is_passed | is_held_up) & BLOCKED


@routine
@inline
def wave_of(chip: Chip, simd: Simd, benches: int, rank: int) -> Wave:
    return chip.waves[_bench_of(simd, benches, rank).waves[rank & LANES - 1]]


@routine
@inline
def needs_of(simd: Simd, benches: int, rank: int) -> int:
    return _bench_of(simd, benches, rank).needs[rank & LANES - 1]


@routine
@inline
def _bench_of(simd: Simd, benches: int, rank: int) -> Bench:
    return simd.benches[(rank & _OLDER - 1) >> 4 if benches > 1 else 0]


@routine
def next_rank(rank: int, has_ended: bool) -> int:
    """When a wave ends, the next one takes its place in the order."""
    return (rank & -_OLDER) + (0 if has_ended else _OLDER)


@routine
@inline
def soonest_ready(simd: Simd, benches: int) -> int:
    """Of the waves whose units are not closed."""
    closed, short = set_lanes(vector_at(simd.free_at) == BLOCKED), BLOCKED
    for number in range(benches):
        bench = simd.benches[number]
        short = min(short, smallest(vector_at(bench.ready_at) | (vector_at(bench.needs) & closed > 0)))
    return short


@routine
def next_change(simd: Simd, benches: int, now: int) -> int:
    """When next a wave becomes ready, or a unit free."""
    free_at = vector_at(simd.free_at)
    short = min(smallest(free_at | (free_at < now + 1)), BLOCKED)
    for number in range(benches):
        ready_at = vector_at(simd.benches[number].ready_at)
        short = min(short, smallest(ready_at | (ready_at < now + 1)))
    return short
