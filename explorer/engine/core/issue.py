"""A SIMD's turn: the oldest ready wave gets each free unit."""

from explorer.engine.causes import Cause
from explorer.engine.core.execute import execute
from explorer.engine.core.flow import act
from explorer.engine.core.memory_unit import start_lds, start_scalar_load, start_vector_access
from explorer.engine.core.operands import exec_mask
from explorer.engine.core.schedule import wake_simd
from explorer.engine.core.waiting import charge, count_issue, prepare, stall
from explorer.engine.native.bindings import routine
from explorer.engine.native.primitives import count_bits
from explorer.engine.state.code import DEPENDENCY_WINDOW, Extra, Step, Unit
from explorer.engine.state.machine import Machine
from explorer.engine.state.waves import ENDED, NEVER, TRACE_LENGTH, Contender, Simd, Wave


@routine
def _issues_at(simd: Simd, contender: Contender) -> int:
    return max(contender.ready_at, max(simd.free_at[contender.unit], simd.free_at[contender.port]))


@routine
def take_turn(m: Machine, simd: Simd) -> None:
    now = m.cycle
    if now - simd.phase & m.turn_mask:
        wake_simd(m, simd, now)
        return
    soonest, likely, position = NEVER, simd.contenders[0], 0
    while position < simd.wave_count:
        contender = simd.contenders[position]
        at = _issues_at(simd, contender)
        if at <= now:
            wave = contender.wave
            _issue(m, simd, wave)
            if m.fault:
                return
            if wave.blocked_on == ENDED:
                continue
            at = _issues_at(simd, contender)
        likely = contender if at < soonest else likely
        soonest = min(soonest, at)
        position += 1
    if soonest < NEVER:
        simd.likely_wave = likely.wave
        wake_simd(m, simd, soonest)


@routine
def _issue(m: Machine, simd: Simd, wave: Wave) -> None:
    step, now, counters = wave.step, m.cycle, simd.counters
    if m.is_tracing:
        _trace(m, wave, step)
    charge(m, wave, now, step.queue_cause)
    wave.issue_end, wave.last_pc, wave.cause = now + step.hold, step.index, Cause.ISSUED
    charge(m, wave, wave.issue_end, Cause.ISSUED)
    count_issue(m, wave, step)
    step.active_lanes += count_bits(exec_mask(wave))
    simd.free_at[step.port] = now + step.port_cycles
    simd.free_at[step.unit] = now + step.unit_cycles
    counters.vector_busy += step.vector_busy
    counters.matrix_busy += step.matrix_busy
    counters.scalar_busy += step.scalar_busy
    m.work -= 1
    execute(m, wave, step)
    if m.fault:
        return
    if step.pause:
        stall(m, wave, wave.accounted + step.pause, step.pause_cause)
    if step.extras:
        _start_extras(m, simd, wave, step)
    if step.action:
        simd.cu.counters.branches += step.unit == Unit.BRANCH
        if not act(m, wave, step):
            return
    else:
        wave.step = step + 1
    prepare(m, wave)


@routine
def _start_extras(m: Machine, simd: Simd, wave: Wave, step: Step) -> None:
    extras = step.extras
    if extras & Extra.PRODUCES.value:
        wave.issued_at[step.index & DEPENDENCY_WINDOW - 1] = m.cycle
    if extras & Extra.USES_LDS.value:
        start_lds(m, wave, step)
    elif extras & Extra.USES_VECTOR_MEMORY.value:
        start_vector_access(m, wave, step)
    elif extras & Extra.USES_SCALAR_MEMORY.value:
        start_scalar_load(m, wave, step)
    if extras & Extra.ENTERS_ALU.value:
        simd.waves_in_alu += 1
        if simd.waves_in_alu == m.alu_clauses:
            simd.free_at[Unit.ALU_CLAUSE] = NEVER
    if extras & Extra.LEAVES_ALU.value:
        simd.waves_in_alu -= 1
        simd.free_at[Unit.ALU_CLAUSE] = m.cycle + 1
        wake_simd(m, simd, m.cycle + 1)


@routine
def _trace(m: Machine, wave: Wave, step: Step) -> None:
    cu = wave.simd.cu
    event = cu.trace[cu.traced & TRACE_LENGTH - 1]
    cu.traced += 1
    event.since, event.ready, event.cycle = wave.issue_end, wave.accounted, m.cycle
    event.exec_mask, event.wave, event.simd, event.slot = (
        exec_mask(wave),
        wave.serial,
        wave.simd.number,
        wave.slot,
    )
    event.pc, event.dispatch, event.cycles = step.index, wave.launch.number, step.hold
    event.cause, event.queue_cause = wave.cause, step.queue_cause
