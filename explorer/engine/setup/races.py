"""Finds the accesses to LDS that cannot race, so that the LDS check need keep no marks of them."""

from explorer.isa.microcode import Access, Addressing, Special
from explorer.isa.program import Action, Program


def race_free_instructions(program: Program) -> list[bool]:
    """Those that lie, between barriers, among loads alone or among atomics alone.

    This holds only if all of a group's waves meet at the same barrier, which is not checked in assembly.
    """
    instructions = program.instructions
    if program.listing.from_assembly or any(each.action == Action.JUMP_TO_ADDRESS for each in instructions):
        return [False] * len(instructions)
    stretches = _stretches(program)
    accesses: dict[int, set[Access]] = {stretch: set() for stretch in stretches}
    for stretch, instruction in zip(stretches, instructions, strict=True):
        for each in instruction.micro_ops:
            if each.operation is Special.LDS or each.addressing == Addressing.FLAT:
                accesses[stretch].add(each.access)
    is_safe = {
        stretch: all(each.is_load for each in found) or all(each.is_atomic for each in found)
        for stretch, found in accesses.items()
    }
    return [is_safe[stretch] for stretch in stretches]


def _stretches(program: Program) -> list[int]:
    """For each instruction, the first of all those that are joined to it by paths with no barrier."""
    instructions = program.instructions
    neighbours: list[list[int]] = [[] for _ in instructions]
    for pc, each in enumerate(instructions):
        goes_on = each.action not in (Action.BARRIER, Action.JUMP, Action.END, Action.TRAP)
        for following in [pc + 1] * (goes_on and pc + 1 < len(instructions)) + [
            each.target
        ] * each.action.is_jump:
            neighbours[pc].append(following)
            neighbours[following].append(pc)
    stretches = [-1] * len(instructions)
    for first in range(len(instructions)):
        pending = [first]
        while pending:
            if stretches[pc := pending.pop()] < 0:
                stretches[pc] = first
                pending += neighbours[pc]
    return stretches
