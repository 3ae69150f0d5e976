"""Gives an instruction its effect, at the moment that it issues."""

from explorer.engine.core.cross_lane import gather, move_indexed, multiply_matrices, read_lane, scatter
from explorer.engine.core.global_memory import execute_memory, execute_scalar_load
from explorer.engine.core.graphics.shading import execute_export, execute_parameter
from explorer.engine.core.lds import execute_lds
from explorer.engine.core.operands import locate, long_scalar, raise_fault, row
from explorer.engine.core.rays import execute_ray
from explorer.engine.core.sanitizer import execute_check
from explorer.engine.core.texture import execute_image
from explorer.engine.native.bindings import apart, inline, routine
from explorer.engine.native.primitives import as_dwords, as_longs, call_formula, call_fused, is_below
from explorer.engine.native.vectors import LANES, put_vector
from explorer.engine.state.code import MicroCode, Step
from explorer.engine.state.system import Chip, Fault
from explorer.engine.state.waves import Wave
from explorer.isa.microcode import MODE, Space, Special
from explorer.isa.program import Action

_MODE = MODE.index


@routine
@inline
def execute(chip: Chip, wave: Wave, step: Step) -> None:
    """Plain arithmetic that follows the step is done with it, while the host has the registers cached.

    No timing depends on such values. A traced run, whose registers are watched, does not look ahead.
    The caller passes over the steps before `wave.executed_to`.
    """
    wave.executed_to = step.index + 1 if chip.system.is_tracing else step.run_end
    count = step.micro_ops if chip.system.is_tracing else step.run_micro_ops
    if count or step.is_jump:  # which finds its condition through the frame
        _run_ahead(chip, wave, step.micro_code[0], count)


@routine
@apart
def _run_ahead(chip: Chip, wave: Wave, code: MicroCode, count: int) -> None:
    _run(chip, wave, code, count, False)


@routine
def execute_block(chip: Chip, wave: Wave, first: Step) -> None:
    """With no timing: every instruction up to the next with an action, at which the wave is left."""
    _run(chip, wave, first.micro_code[0], first.block_micro_ops, True)
    wave.step = first + (first.block_steps - 1)


@routine
@inline
def _run(chip: Chip, wave: Wave, code: MicroCode, count: int, moves_wave: bool) -> None:
    frame, formulas, size = chip.scratch.frame, chip.system.formulas, wave.launch.wave_size
    frame[Space.VECTOR], frame[Space.SCALAR] = wave.vectors, wave.scalars
    frame[Space.CONSTANT] = wave.launch.constants
    while count:
        if is_below(code.fused_ops - 1, count):
            done = call_fused(code.fused, frame)
            if done:
                code, count = code + done, count - done
                continue
        if code.operation >= 0:
            flushes = as_dwords(wave.scalars)[_MODE] & code.denormal_bits == 0
            call_formula(formulas[code.operation + flushes], code.operands, frame, size)
        elif code.operation == -Special.SPLAT.value:
            result, value = row(chip, code, 0), row(chip, code, 1)[0]
            for lane in range(0, 2 * LANES, LANES):
                put_vector(result + lane, value)
                put_vector(result + (size - 2 * LANES + lane), value)
        else:
            if moves_wave:
                wave.step = wave.launch.steps[code.step_index]
            if code.operation == -Special.LDS.value:
                execute_lds(chip, wave, code)
            elif code.operation == -Special.MEMORY.value:
                execute_memory(chip, wave, code)
            elif code.operation == -Special.SCALAR_LOAD.value:
                execute_scalar_load(chip, wave, code)
            else:
                _execute_rare(chip, wave, code)
            if moves_wave and chip.system.fault:
                return
        code, count = code + 1, count - 1


@routine
@apart
def _execute_rare(chip: Chip, wave: Wave, code: MicroCode) -> None:
    special = -code.operation
    if special == Special.READ_LANE or special == Special.READ_FIRST_LANE:
        read_lane(chip, wave, code, special == Special.READ_FIRST_LANE)
    elif special == Special.READ_INDEXED or special == Special.WRITE_INDEXED:
        move_indexed(chip, wave, code, special == Special.READ_INDEXED)
    elif special == Special.GATHER:
        gather(chip, wave, code)
    elif special == Special.SCATTER:
        scatter(chip, wave, code)
    elif special == Special.MATRIX:
        multiply_matrices(chip, wave, code)
    elif special == Special.CHECK:
        execute_check(chip, wave, code)
    elif special == Special.IMAGE:
        execute_image(chip, wave, code)
    elif special == Special.RAY:
        execute_ray(chip, wave, code)
    elif special == Special.EXPORT:
        execute_export(chip, wave, code)
    elif special == Special.PARAMETER:
        execute_parameter(chip, wave, code)
    else:
        long_scalar(chip, code, 0)[0] = chip.system.cycle


@routine
def following_step(chip: Chip, wave: Wave, step: Step) -> Step:
    """Where a jump, just executed, leads."""
    if step.action == Action.JUMP:
        return step.target
    condition = locate(chip, step.condition)
    value = as_longs(condition)[0] if step.condition_dwords == 2 else as_dwords(condition)[0]
    if step.action != Action.JUMP_TO_ADDRESS:
        return step.target if (value == 0) == (step.action == Action.JUMP_IF_ZERO) else step + 1
    launch = wave.launch
    low, high = 0, launch.step_count - 1
    while low < high:
        middle = low + high >> 1
        if launch.steps[middle].address < value - launch.code_address:
            low = middle + 1
        else:
            high = middle
    if launch.steps[low].address != value - launch.code_address:
        raise_fault(chip, wave, Fault.BAD_JUMP, -1, value, 0)
    return launch.steps[low]
