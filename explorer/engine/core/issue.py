"""A SIMD's turn: the oldest ready wave gets each free unit."""

from explorer.engine.causes import Cause
from explorer.engine.core.arbiter import (
    busy_units,
    close_unit,
    free_unit_at,
    needs_of,
    next_change,
    oldest_ready,
    soonest_ready,
    wave_of,
)
from explorer.engine.core.execute import execute
from explorer.engine.core.flow import act
from explorer.engine.core.memory_unit import start_lds, start_scalar_load, start_vector_access
from explorer.engine.core.operands import exec_mask
from explorer.engine.core.prefetch import prefetch_operands, prefetch_simd, prefetch_wave
from explorer.engine.core.probe import close_probe, open_probe
from explorer.engine.core.schedule import wake_simd
from explorer.engine.core.waiting import charge, count_issue, prepare, stall
from explorer.engine.native.bindings import apart, inline, routine
from explorer.engine.native.primitives import count_bits
from explorer.engine.native.records import I32, Span
from explorer.engine.state.code import DEPENDENCY_WINDOW, Extra, Step, Unit
from explorer.engine.state.system import Chip
from explorer.engine.state.waves import BLOCKED, TRACE_LENGTH, Simd, Wave

_AHEAD = 5  # SIMDs or waves, that the host is asked to fetch


@routine
@apart
def take_turns(chip: Chip, due: Span[I32], count: int) -> None:
    """Of these SIMDs. No issue makes another wave ready in the same cycle, so all are chosen first.

    The host can then fetch each wave's state while the ones before it issue.
    """
    if chip.bench_count == 1:  # a count that is known makes for shorter code
        end = _choose_all(chip, due, count, 1)
    elif chip.bench_count == 2:
        end = _choose_all(chip, due, count, 2)
    else:
        end = _choose_all(chip, due, count, chip.bench_count)
    issuing = chip.issuing
    if issuing is end:
        return
    for ahead in range(_AHEAD):
        end[ahead] = end[-1]
    for ahead in range(_AHEAD):
        prefetch_wave(issuing[ahead])
    while issuing is not end:
        prefetch_wave(issuing[_AHEAD])
        prefetch_operands(issuing[2])
        _issue(chip, issuing[0])
        if chip.system.fault:
            return
        issuing += 1
    while due[0] >= 0:
        simd = chip.simds[due[0]]
        _wake_at(chip, due[0], soonest_ready(simd, chip.bench_count))
        due += 1


@routine
@inline
def _choose_all(chip: Chip, due: Span[I32], count: int, benches: int) -> Span[Span[Wave]]:
    """Fills `chip.issuing`, and returns its end. In `due` it leaves the SIMDs that issue, and then -1."""
    issuing, issuers, end, now = chip.issuing, due, due + count, chip.system.cycle - chip.origin
    while due is not end:
        prefetch_simd(chip.simds[due[_AHEAD]])  # past the end it does no harm
        number, simd = due[0], chip.simds[due[0]]
        due += 1
        busy = busy_units(simd, now)
        rank = oldest_ready(simd, benches, now, busy, 0)
        if rank == BLOCKED:
            _wake_at(chip, number, next_change(simd, benches, now))
            continue
        issuers[0] = number
        issuers += 1
        while rank != BLOCKED:
            issuing[0] = wave_of(chip, simd, rank)
            issuing += 1
            busy |= needs_of(simd, rank)
            rank = oldest_ready(simd, benches, now, busy, rank + 1)
    issuers[0] = -1
    return issuing


@routine
@inline
def _wake_at(chip: Chip, number: int, short: int) -> None:
    """A SIMD whose turn it is."""
    if short != BLOCKED:
        wake_simd(chip, chip.first_simd_actor + number, chip.system.cycle, chip.origin + short)


@routine
@inline
def _issue(chip: Chip, wave: Wave) -> None:
    step, simd, now, counters = wave.step, wave.simd, chip.system.cycle, wave.simd_counters
    if chip.system.is_tracing:
        _trace(chip, wave, step)
    charge(chip, wave, now - wave.accounted, step.queue_cause)
    charge(chip, wave, step.hold, Cause.ISSUED)
    wave.issue_end, wave.last_pc, wave.cause = now + step.hold, step.index, Cause.ISSUED
    count_issue(chip, wave, step)
    step.active_lanes += count_bits(exec_mask(wave))
    if step.port:
        free_unit_at(chip, simd, step.port, now + step.port_cycles)
    free_unit_at(chip, simd, step.unit, now + step.unit_cycles)
    counters.vector_busy += step.vector_busy
    counters.matrix_busy += step.matrix_busy
    counters.scalar_busy += step.scalar_busy
    chip.system.work -= 1
    if step.index >= wave.executed_to:
        if step.is_watched:
            open_probe(chip, wave, step)
        execute(chip, wave, step)
        if chip.system.fault:
            return
    if step.pause:
        stall(chip, wave, wave.accounted + step.pause, step.pause_cause)
    if step.extras & Extra.PRODUCES.value:
        wave.issued_at[step.index & DEPENDENCY_WINDOW - 1] = now
    if step.extras > Extra.PRODUCES.value:
        _start_extras(chip, simd, wave, step)
    if step.action:
        simd.cu.counters.branches += step.unit == Unit.BRANCH
        if not act(chip, wave, step):
            return
    else:
        wave.step = step + 1
    prepare(chip, wave)


@routine
@apart
def _start_extras(chip: Chip, simd: Simd, wave: Wave, step: Step) -> None:
    extras = step.extras
    if extras & Extra.USES_LDS.value:
        start_lds(chip, wave, step)
    elif extras & Extra.USES_VECTOR_MEMORY.value:
        start_vector_access(chip, wave, step)
    elif extras & Extra.USES_SCALAR_MEMORY.value:
        start_scalar_load(chip, wave, step)
    if chip.scratch.probe:
        close_probe(chip, wave)
    if extras & Extra.ENTERS_ALU.value:
        simd.waves_in_alu += 1
        if simd.waves_in_alu == chip.alu_clauses:
            close_unit(simd, Unit.ALU_CLAUSE)
    if extras & Extra.LEAVES_ALU.value:
        simd.waves_in_alu -= 1
        free_unit_at(chip, simd, Unit.ALU_CLAUSE, chip.system.cycle + 1)
        wake_simd(chip, wave.actor, wave.phase, chip.system.cycle + 1)


@routine
@apart
def _trace(chip: Chip, wave: Wave, step: Step) -> None:
    cu = wave.simd.cu
    event = cu.trace[cu.traced & TRACE_LENGTH - 1]
    cu.traced += 1
    event.since, event.ready, event.cycle = wave.issue_end, wave.accounted, chip.system.cycle
    event.exec_mask, event.wave, event.simd, event.slot = (
        exec_mask(wave),
        wave.serial,
        wave.simd.number,
        wave.slot,
    )
    event.pc, event.dispatch, event.cycles = step.index, wave.launch.number, step.hold
    event.cause, event.queue_cause = wave.cause, step.queue_cause
