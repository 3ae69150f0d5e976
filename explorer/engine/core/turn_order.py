"""The SIMDs' turns in one cycle: the oldest ready wave gets each free unit.

No issue makes another wave ready in the same cycle, so all are chosen first. Those that concern no other wave
can then go in tight loops of their own, and the host can fetch each wave while the ones before it issue.
"""

from explorer.engine.core.arbiter import (
    busy_units,
    has_ready,
    needs_of,
    next_change,
    oldest_ready,
    soonest_ready,
    wave_of,
)
from explorer.engine.core.issue import issue, issue_quickly
from explorer.engine.core.prefetch import (
    prefetch_issue_times,
    prefetch_operands,
    prefetch_simd,
    prefetch_wave,
)
from explorer.engine.core.schedule import wake_simd_if
from explorer.engine.native.bindings import apart, inline, routine
from explorer.engine.native.records import I32, Span
from explorer.engine.state.code import PATH_SHIFT, Path
from explorer.engine.state.system import Chip
from explorer.engine.state.waves import BLOCKED

_AHEAD = 5  # SIMDs or waves, that the host is asked to fetch
_UNITS = (1 << PATH_SHIFT) - 1


@routine
@apart
def take_turns(chip: Chip, due: Span[I32], count: int) -> None:
    """Of these SIMDs."""
    if chip.bench_count == 1:  # a count that is known makes for shorter code
        count = _choose(chip, due, count, 1)
    elif chip.bench_count == 2:
        count = _choose(chip, due, count, 2)
    else:
        count = _choose(chip, due, count, chip.bench_count)
    _issue_quick(chip, Path.PLAIN)
    _issue_quick(chip, Path.LINKED)
    _issue_others(chip)
    if chip.bench_count == 1:
        _wake_again(chip, due, count, 1)
    else:
        _wake_again(chip, due, count, chip.bench_count)


@routine
@inline
def _choose(chip: Chip, due: Span[I32], count: int, benches: int) -> int:
    """Fills `chip.chosen`. In `due` it leaves the SIMDs that issue, and it returns their number."""
    issuers, now, paths = 0, chip.system.cycle - chip.origin, chip.system.is_tracing - 1
    for position in range(count):
        prefetch_simd(chip.simds[due[position + _AHEAD]])  # past the end it does no harm
        number, simd = due[position], chip.simds[due[position]]
        busy = busy_units(simd, now)
        rank = oldest_ready(simd, benches, now, busy, 0)
        if rank == BLOCKED:
            _wake_at(chip, number, next_change(simd, benches, now))
            continue
        due[issuers] = number
        issuers += 1
        while True:
            needs, wave = needs_of(simd, benches, rank), wave_of(chip, simd, benches, rank)
            prefetch_wave(wave)
            chosen = chip.chosen[needs >> PATH_SHIFT & paths]
            chosen.waves[chosen.count] = wave
            chosen.count += 1
            busy |= needs & _UNITS
            if not has_ready(simd, benches, now, busy, rank + 1):
                break
            rank = oldest_ready(simd, benches, now, busy, rank + 1)
    return issuers


@routine
@inline
def _issue_quick(chip: Chip, path: int) -> None:
    chosen = chip.chosen[path]
    for position in range(chosen.count):
        if path == Path.LINKED:
            prefetch_issue_times(chosen.waves[position + _AHEAD])
        issue_quickly(chip, chosen.waves[position], path == Path.LINKED)
    chip.system.work -= chosen.count
    chosen.count = 0


@routine
@inline
def _issue_others(chip: Chip) -> None:
    """In order, since they may meet in memory."""
    waves, count = chip.chosen[Path.FULL].waves, chip.chosen[Path.FULL].count
    chip.chosen[Path.FULL].count = 0
    chip.system.work -= count
    for position in range(count):
        prefetch_operands(waves[min(position + 2, count - 1)])
        issue(chip, waves[position])
        if chip.system.fault:
            return


@routine
@inline
def _wake_again(chip: Chip, due: Span[I32], count: int, benches: int) -> None:
    for position in range(count):
        _wake_at(chip, due[position], soonest_ready(chip.simds[due[position]], benches))


@routine
@inline
def _wake_at(chip: Chip, number: int, short: int) -> None:
    """A SIMD whose turn it is."""
    is_wanted = short != BLOCKED
    wake_simd_if(
        chip, is_wanted, chip.first_simd_actor + number, chip.system.cycle, chip.origin + short * is_wanted
    )
