"""Finds registers that are used before the wait for their load.

The engine gives a load its value at once, so such a listing would work here and fail on a card.
"""

from collections.abc import Iterator, Sequence

from explorer.isa.microcode import S0, Place, Space
from explorer.isa.program import Action, Instruction, Tally

_COUNTER_NAMES = {Tally.VECTOR_MEMORY: "vmcnt", Tally.LDS: "lgkmcnt", Tally.SCALAR_MEMORY: "lgkmcnt"}
_MAX_AGE = 64

Pending = dict[Place, tuple[int, int]]  # register: later operations on its load's counter, and that load


def missing_waits(instructions: Sequence[Instruction], entry: int) -> Iterator[tuple[int, str]]:
    """Each offending instruction's index, with a message."""
    arriving: dict[int, Pending] = {entry: {}}
    work = [entry]
    while work:
        pc = work.pop()
        after = _after(instructions, pc, arriving[pc])
        for successor in successors(instructions[pc], pc):
            known = arriving.get(successor)
            merged = (
                dict(after)
                if known is None
                else known | {r: min(p, known.get(r, p)) for r, p in after.items()}
            )
            if merged != known:
                arriving[successor] = merged
                work.append(successor)
    for pc, pending in sorted(arriving.items()):
        user = instructions[pc]
        for register, (_, load_pc) in pending.items():
            load = instructions[load_pc]
            overwritten = register in user.writes and user.tally is None
            if (register in user.reads or overwritten) and load.tally is not None:
                yield (
                    pc,
                    f"'{user.text}' uses {_name(register)} before an s_waitcnt {_COUNTER_NAMES[load.tally]} "
                    f"has waited for '{load.text}'; a real GPU would see the old value",
                )
                break


def successors(instruction: Instruction, pc: int) -> list[int]:
    if instruction.action in (Action.JUMP_IF_ZERO, Action.JUMP_IF_NOT_ZERO):
        return [pc + 1, instruction.target]
    calls = instruction.mnemonic in ("s_swappc_b64", "s_call_b64")
    if instruction.action == Action.JUMP:
        return [instruction.target] + [pc + 1] * calls
    return (
        [pc + 1]
        if calls or instruction.action not in (Action.END, Action.TRAP, Action.JUMP_TO_ADDRESS)
        else []
    )


def _after(instructions: Sequence[Instruction], pc: int, before: Pending) -> Pending:
    instruction = instructions[pc]
    if instruction.action == Action.JUMP_TO_ADDRESS:
        return {}  # a called function waits for everything
    pending: Pending = {}
    for register, (age, load) in before.items():
        tally = instructions[load].tally
        # Scalar loads return out of order, so only a wait for zero covers one.
        if tally is not None and instruction.waits.get(tally, _MAX_AGE + 1) > age:
            later = instruction.tally == tally != Tally.SCALAR_MEMORY
            pending[register] = (min(age + later, _MAX_AGE), load)
    if instruction.tally is not None:
        pending |= dict.fromkeys(sorted(instruction.writes, key=lambda place: place.index), (0, pc))
    return pending


def _name(register: Place) -> str:
    if register.space == Space.VECTOR:
        return f"v{register.index}"
    return f"s{register.index - S0.index}" if register.index >= S0.index else "a special register"
