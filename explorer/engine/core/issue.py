"""A SIMD's turn: the oldest ready wave gets each free unit."""

from explorer.engine.causes import Cause
from explorer.engine.core.arbiter import (
    keep_up,
    next_rank,
    occupy,
    oldest_ready,
    soonest_issue,
    vacate,
    wave_of,
)
from explorer.engine.core.execute import execute
from explorer.engine.core.flow import act
from explorer.engine.core.memory_unit import start_lds, start_scalar_load, start_vector_access
from explorer.engine.core.operands import exec_mask
from explorer.engine.core.probe import close_probe, open_probe
from explorer.engine.core.schedule import wake_simd
from explorer.engine.core.waiting import charge, count_issue, prepare, stall
from explorer.engine.native.bindings import routine
from explorer.engine.native.primitives import count_bits
from explorer.engine.state.code import DEPENDENCY_WINDOW, Extra, Step, Unit
from explorer.engine.state.system import Chip
from explorer.engine.state.waves import BLOCKED, ENDED, NEVER, TRACE_LENGTH, Simd, Wave


@routine
def take_turn(chip: Chip, simd: Simd) -> None:
    now = chip.system.cycle
    if now - simd.phase & chip.turn_mask:
        wake_simd(chip, simd, now)
        return
    keep_up(simd, now)
    rank = oldest_ready(simd, now, 0)
    while rank != BLOCKED:
        wave = wave_of(simd, rank)
        _issue(chip, simd, wave)
        if chip.system.fault:
            return
        rank = oldest_ready(simd, now, next_rank(rank, wave.blocked_on == ENDED))
    soonest = soonest_issue(simd)
    if soonest < NEVER:
        simd.likely_wave = wave_of(simd, oldest_ready(simd, soonest, 0))
        wake_simd(chip, simd, soonest)


@routine
def _issue(chip: Chip, simd: Simd, wave: Wave) -> None:
    step, now, counters = wave.step, chip.system.cycle, simd.counters
    if chip.system.is_tracing:
        _trace(chip, wave, step)
    charge(chip, wave, now, step.queue_cause)
    wave.issue_end, wave.last_pc, wave.cause = now + step.hold, step.index, Cause.ISSUED
    charge(chip, wave, wave.issue_end, Cause.ISSUED)
    count_issue(chip, wave, step)
    step.active_lanes += count_bits(exec_mask(wave))
    if step.port:
        occupy(simd, step.port, now + step.port_cycles)
    occupy(simd, step.unit, now + step.unit_cycles)
    counters.vector_busy += step.vector_busy
    counters.matrix_busy += step.matrix_busy
    counters.scalar_busy += step.scalar_busy
    chip.system.work -= 1
    if step.is_watched:
        open_probe(chip, wave, step)
    execute(chip, wave, step)
    if chip.system.fault:
        return
    if step.pause:
        stall(chip, wave, wave.accounted + step.pause, step.pause_cause)
    if step.extras:
        _start_extras(chip, simd, wave, step)
    if step.action:
        simd.cu.counters.branches += step.unit == Unit.BRANCH
        if not act(chip, wave, step):
            return
    else:
        wave.step = step + 1
    prepare(chip, wave)


@routine
def _start_extras(chip: Chip, simd: Simd, wave: Wave, step: Step) -> None:
    extras = step.extras
    if extras & Extra.PRODUCES.value:
        wave.issued_at[step.index & DEPENDENCY_WINDOW - 1] = chip.system.cycle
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
            occupy(simd, Unit.ALU_CLAUSE, NEVER)
    if extras & Extra.LEAVES_ALU.value:
        simd.waves_in_alu -= 1
        vacate(simd, Unit.ALU_CLAUSE, chip.system.cycle + 1)
        wake_simd(chip, simd, chip.system.cycle + 1)


@routine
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
