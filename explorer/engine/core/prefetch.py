"""Asks the host to fetch state shortly before it is needed. None of this affects a result.

A whole chip's waves and requests are far larger than the host's caches, and each cycle visits them all over.
"""

from explorer.engine.native.bindings import routine
from explorer.engine.native.primitives import prefetch
from explorer.engine.native.records import Span
from explorer.engine.state.code import DEPENDENCY_WINDOW, FIRST_ROWS
from explorer.engine.state.memory import Request
from explorer.engine.state.system import WHEEL, Chip
from explorer.engine.state.waves import Simd, Wave

_LINE = 64


@routine
def prefetch_request(request: Request) -> None:
    prefetch(request, 0)
    prefetch(request, _LINE)


@routine
def prefetch_set(tags: Span[int]) -> None:
    prefetch(tags, 0)
    prefetch(tags, _LINE)


@routine
def prefetch_ticks(chip: Chip) -> None:
    now = chip.system.cycle
    prefetch(chip.actor_bits + (now + 8 & WHEEL - 1) * chip.actor_words, 0)
    prefetch(chip.parcels[chip.wheel[now + 2 & WHEEL - 1].first], 0)
    soon = chip.parcels[chip.wheel[now + 1 & WHEEL - 1].first]
    for position in range(3):
        prefetch_request(chip.requests[soon.requests[position]])


@routine
def prefetch_waiter(chip: Chip, request: Request) -> None:
    """What delivering a request, itself already fetched, may touch. Asking what it is would take longer."""
    prefetch_set(request.home_tags)
    prefetch_request(request.related)
    wave = chip.waves[max(request.wave, 0)]
    prefetch_wave(wave)
    prefetch(wave.counters, 0)
    prefetch(wave.entries, 0)


@routine
def prefetch_simd(simd: Simd) -> None:
    for line in range(3):
        prefetch(simd, line * _LINE)


@routine
def prefetch_wave(wave: Wave) -> None:
    prefetch(wave, 0)
    prefetch(wave, _LINE)


@routine
def prefetch_issue_times(wave: Wave) -> None:
    prefetch(wave.issued_at, 0)
    prefetch(wave.issued_at, _LINE)


@routine
def prefetch_operands(wave: Wave) -> None:
    """What issuing a wave, itself already fetched, will touch."""
    step = wave.step
    prefetch(wave.simd_counters, 0)
    prefetch(wave.issued_at + (step.index & DEPENDENCY_WINDOW - 1), 0)
    prefetch(wave.cu, 0)
    prefetch(step, _LINE)
    prefetch(wave.counters, 0)
    prefetch(wave.entries, 0)
    if step.index >= wave.executed_to:
        prefetch(wave, 2 * _LINE)
        end = 4 * wave.launch.wave_size
        for number in range(FIRST_ROWS if step.first_rows[0] >= 0 else 0):
            start = wave.vectors + step.first_rows[number]
            for offset in range(0, 2 * _LINE, _LINE):
                prefetch(start, offset)
                prefetch(start, end - 2 * _LINE + offset)
