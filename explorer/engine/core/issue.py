"""A wave issues its instruction, which takes a unit and has its effect."""

from explorer.engine.causes import Cause
from explorer.engine.core.arbiter import close_unit, contend, free_unit_at
from explorer.engine.core.execute import execute
from explorer.engine.core.flow import act
from explorer.engine.core.memory_unit import start_lds, start_scalar_load, start_vector_access
from explorer.engine.core.operands import exec_mask
from explorer.engine.core.probe import close_probe, open_probe
from explorer.engine.core.schedule import wake_simd
from explorer.engine.core.waiting import charge, count_issue, prepare, stall, wait_for_results
from explorer.engine.native.bindings import apart, inline, routine
from explorer.engine.native.primitives import count_bits
from explorer.engine.state.code import DEPENDENCY_WINDOW, Extra, Step, Unit
from explorer.engine.state.system import Chip
from explorer.engine.state.waves import TRACE_LENGTH, Simd, Wave


@routine
@inline
def _take_unit(chip: Chip, wave: Wave, step: Step) -> None:
    simd, now, counters = wave.simd, chip.system.cycle, wave.simd_counters
    charge(wave, now - wave.accounted, step.queue_cause)
    charge(wave, step.hold, Cause.ISSUED)
    wave.issue_end, wave.last_pc, wave.cause = now + step.hold, step.index, Cause.ISSUED
    count_issue(chip, wave, step, 1)
    step.active_lanes += count_bits(exec_mask(wave))
    if step.port:
        free_unit_at(chip, simd, step.port, now + step.port_cycles)
    free_unit_at(chip, simd, step.unit, now + step.unit_cycles)
    counters.vector_busy += step.vector_busy
    counters.matrix_busy += step.matrix_busy
    counters.scalar_busy += step.scalar_busy


@routine
@inline
def issue_quickly(chip: Chip, wave: Wave, is_linked: bool) -> None:
    """What `issue` comes to on a quick `Path`, with next to no branch for the host to guess."""
    step = wave.step
    _take_unit(chip, wave, step)
    if step.pause:
        stall(chip, wave, wave.accounted + step.pause, step.pause_cause)
    wave.step = step + 1
    if is_linked:
        wave.issued_at[step.index & DEPENDENCY_WINDOW - 1] = chip.system.cycle
        takes_no_turn = wave.step.hold == 0
        count_issue(chip, wave, wave.step, takes_no_turn)
        wave.step += takes_no_turn
        wait_for_results(chip, wave, wave.step)
    contend(chip, wave)


@routine
@inline
def issue(chip: Chip, wave: Wave) -> None:
    step, simd, now = wave.step, wave.simd, chip.system.cycle
    if chip.system.is_tracing:
        _trace(chip, wave, step)
    _take_unit(chip, wave, step)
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
        wave.cu.counters.branches += step.unit == Unit.BRANCH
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
    cu = wave.cu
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
