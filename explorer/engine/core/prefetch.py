"""Asks the host to fetch state shortly before it is needed. None of this affects a result.

A whole chip's waves and requests are far larger than the host's caches, and each cycle visits them all over.
"""

from explorer.engine.native.bindings import routine
from explorer.engine.native.primitives import prefetch
from explorer.engine.state.code import FIRST_ROWS
from explorer.engine.state.memory import Request, Role
from explorer.engine.state.system import Chip
from explorer.engine.state.waves import Simd

_LINE = 64


@routine
def prefetch_request(request: Request) -> None:
    prefetch(request, 0)
    prefetch(request, _LINE)


@routine
def prefetch_waiter(chip: Chip, request: Request) -> None:
    """What delivering a request, itself already fetched, will touch."""
    if request.role == Role.FILL:
        prefetch(request.home_tags, 0)
        prefetch(request.home_tags, _LINE)
        prefetch_request(request.related)
    if request.role == Role.WRITE_BACK:
        prefetch_request(request.related)
    elif request.wave >= 0:
        prefetch(chip.waves[request.wave], 0)
        prefetch(chip.waves[request.wave].counters, 0)
        prefetch(chip.waves[request.wave].entries, 0)


@routine
def prefetch_simd(simd: Simd) -> None:
    for line in range(4):
        prefetch(simd, line * _LINE)


@routine
def prefetch_contenders(simd: Simd) -> None:
    if simd.bench_count > 1:
        prefetch(simd.benches[1], 0)
        prefetch(simd.benches[1], _LINE)
    prefetch(simd.waves, 0)
    prefetch(simd.waves, _LINE)
    prefetch(simd.counters, 0)
    for line in range(3):
        prefetch(simd.likely_wave, line * _LINE)


@routine
def prefetch_operands(simd: Simd) -> None:
    wave = simd.likely_wave
    if not wave:
        return
    step = wave.step
    if step.extras or step.has_waits:
        prefetch(wave.counters, 0)
        prefetch(wave.entries, 0)
    if step.index >= wave.executed_to:
        for number in range(FIRST_ROWS):
            if step.first_rows[number] >= 0:
                for line in range(wave.launch.wave_size >> 4):
                    prefetch(wave.vectors, step.first_rows[number] + line * _LINE)
