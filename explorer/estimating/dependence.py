"""Whether what a kernel loads can change which instructions it runs, or which addresses it touches."""

from collections.abc import Iterator

from explorer.isa.amdgcn.hazards import successors
from explorer.isa.microcode import EXEC, NULL, Access, MicroOp, Place, Space, Special
from explorer.isa.program import Action, Instruction, Program

_LDS = Place(Space.CONSTANT, -1)  # stands for all of it
_LAUNCH_POINTERS = ("kernarg_segment_ptr", "dispatch_ptr", "queue_ptr")
# The registers with loaded data, and those that point to arguments.
_Marks = tuple[frozenset[Place], frozenset[Place]]


def steered_by_data(program: Program, atomics_only: bool = False) -> int | None:
    """The first instruction whose branch, EXEC mask or global address follows from a buffer's contents."""
    return next(_steered(program, frozenset(), atomics_only), (None, False))[0]


def loops_may_vary(program: Program) -> bool:
    """Whether data or a group's id can decide how long a loop runs."""
    entry = program.entry
    ids = {place for name, place in entry.scalars.items() if name.startswith("workgroup_id")}
    if entry.group_id_row is not None:
        ids.update(_span(Place(Space.VECTOR, entry.group_id_row), 3))
    jumps = [(pc, each.target) for pc, each in enumerate(program.instructions) if each.action.is_jump]
    loops = [range(target, pc + 1) for pc, target in jumps if target <= pc]
    branches = (pc for pc, is_branch in _steered(program, frozenset(ids), False) if is_branch)
    return bool(loops) and any(pc in loop for pc in branches for loop in loops)


def _steered(program: Program, seeds: frozenset[Place], atomics_only: bool) -> Iterator[tuple[int, bool]]:
    """The instructions that loaded data or the `seeds` steer, and whether it is their branch."""
    instructions, entry = program.instructions, program.entry
    pointers = frozenset(entry.scalars[name] for name in _LAUNCH_POINTERS if name in entry.scalars)
    before: dict[int, _Marks] = {entry.instruction: (seeds, pointers)}
    pending = {entry.instruction}
    while pending:
        pending.remove(pc := min(pending))
        instruction, data, launch = instructions[pc], set(before[pc][0]), set(before[pc][1])
        addresses = [_follow(each, data, launch, atomics_only) for each in instruction.micro_ops]
        if any(addresses) or EXEC in data or instruction.condition in data:
            yield pc, instruction.condition in data
        data = {place for place in data if place.space != Space.TEMPORARY and place != NULL}
        for following in _following(instructions, pc):
            old = before.get(following)
            marks = (old[0] | data, old[1] & launch) if old else (frozenset(data), frozenset(launch))
            if marks != old:
                before[following] = marks
                pending.add(following)


def _following(instructions: tuple[Instruction, ...], pc: int) -> Iterator[int]:
    """A computed jump may reach any function, or return to any caller."""
    yield from (each for each in successors(instructions[pc], pc) if each < len(instructions))
    if instructions[pc].action == Action.JUMP_TO_ADDRESS:
        ends = (Action.JUMP_TO_ADDRESS, Action.END)
        yield from (0, *(at + 1 for at, each in enumerate(instructions[:-1]) if each.action in ends))


def _follow(micro_op: MicroOp, data: set[Place], launch: set[Place], atomics_only: bool) -> bool:
    """Moves the marks through one micro-op. True if loaded data makes a global address."""
    written, read = _places(micro_op)
    is_data, is_launch = not data.isdisjoint((*read, micro_op.mask)), not launch.isdisjoint(read)
    if micro_op.operation == Special.LDS:
        if is_data and not micro_op.access.is_load:
            data.add(_LDS)
        is_data, is_launch = is_data or _LDS in data, False
    elif micro_op.operation in (Special.MEMORY, Special.SCALAR_LOAD):
        address = micro_op.operands[3 if micro_op.operation == Special.MEMORY else 1 :]
        if not data.isdisjoint(address):
            data.update(written)
            return True
        is_data = micro_op.access.is_atomic if atomics_only else launch.isdisjoint(address)
        is_launch = False
    elif micro_op.operation == Special.IMAGE:
        if not data.isdisjoint(_span(micro_op.operands[2], 4)):
            data.update(written)
            return True
        is_data, is_launch = not atomics_only, False
    for marks, is_marked in ((data, is_data), (launch, is_launch)):
        if is_marked:
            marks.update(written)
        elif micro_op.operation != Special.WRITE_INDEXED:
            marks.difference_update(written)
    return False


def _places(micro_op: MicroOp) -> tuple[list[Place], list[Place]]:
    """The registers that it writes, and those that it reads."""
    operation, operands = micro_op.operation, micro_op.operands
    if not isinstance(operation, Special):
        widths = [each.type.dwords for each in (*operation.results, *operation.sources)]
        spans = [_span(place, width) for place, width in zip(operands, widths, strict=True)]
        results = len(operation.results)
        return sum(spans[:results], []), sum(spans[results:], [])  # noqa: RUF017 - a few short lists
    dwords = max(micro_op.size // 4, 1)
    if operation in (Special.MEMORY, Special.LDS):
        loaded = [] if micro_op.access == Access.STORE else _span(operands[0], dwords)
        stored = _span(operands[1], dwords) if not micro_op.access.is_load else []
        return loaded, [*stored, *operands[3:]]
    width = {Special.SCALAR_LOAD: dwords, Special.MATRIX: micro_op.size, Special.IMAGE: 4}.get(operation, 1)
    return _span(operands[0], width), list(operands[2 if operation == Special.GATHER else 1 :])


def _span(first: Place, count: int) -> list[Place]:
    return [Place(first.space, first.index + offset) for offset in range(count)]
