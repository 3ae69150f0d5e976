"""Branches, waits, barriers and hints."""

import re

from explorer.isa.amdgcn.operands import Context
from explorer.isa.amdgcn.syntax import Line
from explorer.isa.formula import U64
from explorer.isa.kinds import Kind
from explorer.isa.lowering import UnreadableError
from explorer.isa.microcode import EXEC, SCC, VCC
from explorer.isa.program import Action, Tally
from explorer.isa.symbols import integer

_COUNTERS = {
    "vmcnt": (Tally.VECTOR_MEMORY,),
    "vscnt": (Tally.STORES,),
    "lgkmcnt": (Tally.LDS, Tally.SCALAR_MEMORY),
    "expcnt": (),  # a store's data is read when it issues
}
_CONDITIONS = {"scc": SCC, "vcc": VCC, "exec": EXEC}
_ACTIONS = {
    "s_barrier": Action.BARRIER,
    "s_endpgm": Action.END,
    "s_endpgm_saved": Action.END,
    "s_endpgm_ordered_ps_done": Action.END,
    "s_trap": Action.TRAP,
    "s_sethalt": Action.TRAP,
    "s_code_end": Action.TRAP,
    "v_illegal": Action.TRAP,
}
_SLEEP_CYCLES = 64


def lower_branch(context: Context, line: Line) -> None:
    instruction = context.instruction
    instruction.kind, instruction.action = Kind.BRANCH, Action.JUMP
    context.branch_label = line.take(1)[0]
    if re.fullmatch(r"-?\d+|0x\w+", context.branch_label):
        raise UnreadableError("a branch by a number of dwords is not supported; put a label at its target")
    if test := re.fullmatch(r"s_cbranch_(scc|vcc|exec)(0|z|1|nz)", line.name):
        instruction.action = Action.JUMP_IF_ZERO if test[2] in ("0", "z") else Action.JUMP_IF_NOT_ZERO
        instruction.condition_dwords = 1 if test[1] == "scc" else context.mask_type.dwords
        instruction.condition = context.reads(_CONDITIONS[test[1]], instruction.condition_dwords)


def lower_call(context: Context, line: Line) -> None:
    """Everything that reads or sets the program counter."""
    instruction = context.instruction
    instruction.kind = Kind.SCALAR if line.name == "s_getpc_b64" else Kind.BRANCH
    line.take(1 if line.name in ("s_getpc_b64", "s_setpc_b64") else 2)
    if line.name == "s_call_b64":
        instruction.action, context.branch_label = Action.JUMP, line.operands[1]
    elif line.name != "s_getpc_b64":
        instruction.action, instruction.condition_dwords = Action.JUMP_TO_ADDRESS, 2
        instruction.condition = context.compute("s_mov_b64", context.scalar(line.operands[-1], U64))
    if line.name != "s_setpc_b64":
        following = context.next_address
        address = context.scalar_constant(lambda links: links.address_of(".") + following)
        context.emit("s_mov_b64", context.scalar_result(line.operands[0], 2), address)


def lower_wait(context: Context, line: Line) -> None:
    line.ignore_modifiers()
    if line.name == "s_wait_idle":
        counts = [(counter, "0") for counter in _COUNTERS]
    elif line.name != "s_waitcnt":
        register, count = line.take(2)
        if register != "null":
            raise UnreadableError("a count in a register is not supported")
        counts = [(line.name.removeprefix("s_waitcnt_"), count)]
    elif line.rest in ("0", "0x0"):
        counts = [("vmcnt", "0"), ("lgkmcnt", "0")]
    elif not (counts := re.findall(r"(vmcnt|lgkmcnt|expcnt)\((\w+)\)", line.rest)):
        raise UnreadableError("it should name its counters, as in vmcnt(0)")
    for counter, count in counts:
        for tally in _COUNTERS[counter]:
            context.instruction.waits[tally] = max(integer(count), 0)


def lower_action(context: Context, line: Line) -> None:
    context.instruction.action = _ACTIONS[line.name]


def lower_invalidate(context: Context, line: Line) -> None:
    context.instruction.action = Action.INVALIDATE_SHARED if "gl1" in line.name else Action.INVALIDATE


def lower_idle(context: Context, line: Line) -> None:
    count = integer(line.take(1)[0])
    if line.name == "s_sleep":
        context.instruction.idle_cycles = _SLEEP_CYCLES * (count & 127)
    else:
        context.instruction.idle_turns = count & 15


def lower_hint(context: Context, line: Line) -> None:
    line.ignore_modifiers()
    if line.name == "s_delay_alu":
        context.instruction.idle_turns = -1
