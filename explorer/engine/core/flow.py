"""Jumps, barriers and the end of a wave, in timed and untimed runs alike."""

from explorer.engine.causes import Cause
from explorer.engine.core.caches import invalidate
from explorer.engine.core.dispatcher import end_wave
from explorer.engine.core.execute import following_step
from explorer.engine.core.operands import exec_mask, raise_fault
from explorer.engine.core.waiting import block, resume, stall
from explorer.engine.native.bindings import routine
from explorer.engine.native.primitives import lowest_bit
from explorer.engine.state.code import Step
from explorer.engine.state.machine import Fault, Machine
from explorer.engine.state.waves import AT_BARRIER, ENDED, RUNNABLE, Group, Wave
from explorer.isa.program import Action


@routine
def act(m: Machine, wave: Wave, step: Step) -> bool:
    """Carry out the step's action. True if the wave goes straight on, from its new step."""
    action = step.action
    if action <= Action.JUMP_TO_ADDRESS:
        following = following_step(m, wave, step)
        if m.is_timed and following is not step + 1:
            stall(m, wave, m.cycle + m.branch_cycles, Cause.BRANCH)
            wave.straight_since = following.index
        wave.step, wave.executed_to = following, 0
        return True
    if action == Action.INVALIDATE:
        invalidate(wave.simd.cu.vector_cache)
        wave.step = step + 1
        return True
    if action == Action.TRAP:
        raise_fault(m, wave, Fault.TRAP, -1, 0, 0)
        return False
    group = wave.group
    if action == Action.END:
        if group.waiting_waves and wave.launch.checks_barriers:
            _report_missed_barrier(m, wave, group.barrier, wave.lanes)
            return False
        end_wave(m, wave)
    else:
        if wave.launch.checks_barriers:
            _check_arrival(m, wave, step)
        group.barrier = step
        group.waiting_waves += 1
        block(wave, AT_BARRIER, Cause.BARRIER)
    if group.waiting_waves and group.waiting_waves == group.live_waves and not m.fault:
        _release(m, group)
    return False


@routine
def _check_arrival(m: Machine, wave: Wave, step: Step) -> None:
    group, launch = wave.group, wave.launch
    if group.live_waves < launch.waves_per_group:
        for number in range(launch.waves_per_group):
            if group.waves[number].blocked_on == ENDED:
                _report_missed_barrier(m, group.waves[number], step, 1)
    elif launch.checks_barriers > 1:
        if wave.lanes & ~exec_mask(wave):
            _report_missed_barrier(m, wave, step, wave.lanes & ~exec_mask(wave))
        elif group.waiting_waves and group.barrier is not step:
            _report_missed_barrier(m, wave, group.barrier, 1)


@routine
def _report_missed_barrier(m: Machine, absent: Wave, barrier: Step, lanes: int) -> None:
    if not m.fault:
        raise_fault(m, absent, Fault.BARRIER_MISSED, lowest_bit(lanes), 0, 0)
        m.fault_pc = barrier.index


@routine
def _release(m: Machine, group: Group) -> None:
    group.waiting_waves = 0
    m.epochs += 1
    group.epoch = m.epochs
    for number in range(group.launch.waves_per_group):
        wave = group.waves[number]
        if wave.blocked_on == AT_BARRIER:
            wave.blocked_on = RUNNABLE
            if m.is_timed:
                stall(m, wave, m.cycle + 1, Cause.BARRIER)
            wave.step += 1
            if m.is_timed:
                resume(m, wave, m.cycle + 1)
