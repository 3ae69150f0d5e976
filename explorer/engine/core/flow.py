"""Jumps, barriers and the end of a wave, in timed and untimed runs alike."""

from explorer.engine.causes import Cause
from explorer.engine.core.caches import invalidate
from explorer.engine.core.dispatcher import end_wave
from explorer.engine.core.execute import following_step
from explorer.engine.core.operands import exec_mask, raise_fault
from explorer.engine.core.stale import empty
from explorer.engine.core.turns import call_next, leave_line, pass_turn
from explorer.engine.core.waiting import block, resume, stall
from explorer.engine.native.bindings import routine
from explorer.engine.native.primitives import lowest_bit
from explorer.engine.state.code import Step
from explorer.engine.state.system import Chip, Fault
from explorer.engine.state.waves import AT_BARRIER, ENDED, RUNNABLE, Cu, Group, Wave
from explorer.isa.program import Action


@routine
def act(chip: Chip, wave: Wave, step: Step) -> bool:
    """Carry out the step's action. True if the wave goes straight on, from its new step."""
    action = step.action
    if step.is_jump:
        following = following_step(chip, wave, step)
        if chip.system.is_timed and following is not step + 1:
            stall(chip, wave, chip.system.cycle + chip.branch_cycles, Cause.BRANCH)
            wave.straight_since = following.index
        wave.step, wave.executed_to = following, 0
        return True
    if action == Action.INVALIDATE or action == Action.INVALIDATE_SHARED:
        _invalidate(chip, wave.cu, action == Action.INVALIDATE_SHARED)
        wave.step = step + 1
        return True
    if action >= Action.HOLD_TURN:
        if action == Action.PASS_TURN:
            pass_turn(chip, wave)
        elif action == Action.LAST_TURN:
            leave_line(chip, wave)
        wave.step = step + 1
        return True
    if action == Action.TRAP:
        raise_fault(chip, wave, Fault.TRAP, -1, 0, 0)
        return False
    group = wave.group
    if action == Action.END:
        if group.waiting_waves and wave.launch.checks_barriers:
            _report_missed_barrier(chip, wave, group.barrier, wave.lanes)
            return False
        if wave.launch.takes_turns:
            leave_line(chip, wave)
        wave.blocked_on = ENDED
        group.live_waves -= 1
        if not chip.system.is_worker:
            end_wave(chip, wave)
    else:
        if wave.launch.checks_barriers:
            _check_arrival(chip, wave, step)
        group.barrier = step
        group.waiting_waves += 1
        block(chip, wave, AT_BARRIER, Cause.BARRIER)
        if wave.launch.takes_turns:
            call_next(chip, wave)  # which may now be waiting in vain
    if group.waiting_waves and group.waiting_waves == group.live_waves and not chip.system.fault:
        _release(chip, group)
    return False


@routine
def _invalidate(chip: Chip, cu: Cu, is_shared: bool) -> None:
    if not is_shared:
        if chip.system.is_timed:
            invalidate(cu.vector_cache)
        empty(cu.copies)
    elif cu.copies:
        empty(cu.copies.below)


@routine
def _check_arrival(chip: Chip, wave: Wave, step: Step) -> None:
    group, launch = wave.group, wave.launch
    if group.live_waves < launch.waves_per_group:
        for number in range(launch.waves_per_group):
            if group.waves[number].blocked_on == ENDED:
                _report_missed_barrier(chip, group.waves[number], step, 1)
    elif launch.checks_barriers > 1:
        if wave.lanes & ~exec_mask(wave):
            _report_missed_barrier(chip, wave, step, wave.lanes & ~exec_mask(wave))
        elif group.waiting_waves and group.barrier is not step:
            _report_missed_barrier(chip, wave, group.barrier, 1)


@routine
def _report_missed_barrier(chip: Chip, absent: Wave, barrier: Step, lanes: int) -> None:
    if not chip.system.fault:
        raise_fault(chip, absent, Fault.BARRIER_MISSED, lowest_bit(lanes), 0, 0)
        chip.system.fault_pc = barrier.index


@routine
def _release(chip: Chip, group: Group) -> None:
    group.waiting_waves = 0
    chip.epochs += 1
    group.epoch = chip.epochs
    for number in range(group.launch.waves_per_group):
        wave = group.waves[number]
        if wave.blocked_on == AT_BARRIER:
            wave.blocked_on = RUNNABLE
            if chip.system.is_timed:
                stall(chip, wave, chip.system.cycle + chip.barrier_cycles, Cause.BARRIER)
            wave.step += 1
            if chip.system.is_timed:
                resume(chip, wave, chip.system.cycle + 1)
