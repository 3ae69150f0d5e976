"""A Program as the core's records."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from explorer.engine.native.records import Record
from explorer.engine.setup.costs import Cost, costs_of
from explorer.engine.setup.races import race_free_instructions
from explorer.engine.setup.storage import Storage, Table, address
from explorer.engine.state.code import DEPENDENCIES, FIRST_ROWS, PATTERNS, Extra, MicroCode, Path, Step, Unit
from explorer.engine.state.memory import RequestKind
from explorer.engine.state.waves import TALLY_RING
from explorer.hardware import Gpu
from explorer.isa.kinds import Kind
from explorer.isa.microcode import (
    EXEC,
    MAX_OPERANDS,
    MODE,
    TEMPORARY_ROWS,
    Access,
    MicroOp,
    Place,
    Space,
    Special,
    denormal_bits,
)
from explorer.isa.operations.rounding import DIRECTED
from explorer.isa.program import Action, Instruction, Links, Program, Tally

_USES = {
    Kind.LDS: Extra.USES_LDS,
    Kind.SCALAR_MEMORY: Extra.USES_SCALAR_MEMORY,
    **dict.fromkeys((Kind.LOAD, Kind.STORE, Kind.ATOMIC), Extra.USES_VECTOR_MEMORY),
}
_COST_FIELDS = (
    *("hold", "unit", "unit_cycles", "port", "port_cycles", "pause", "pause_cause", "queue_cause"),
    *("vector_busy", "matrix_busy", "scalar_busy"),
)
_TIMED_SPECIALS = (
    Special.EXPORT,
    Special.SCALAR_LOAD,
    Special.LDS,
    Special.MEMORY,
    Special.CLOCK,
    Special.IMAGE,
    Special.RAY,
)
_MAX_RUN_MICRO_OPS = 1024
_MODE_ROW = Place(Space.TEMPORARY, TEMPORARY_ROWS - 1)
_LDS_AND_SCALAR_COUNT = 15  # lgkmcnt has four bits
_MAX_GDS_BYTES = 1 << 16  # its addresses have 16 bits


def gds_bytes(gpu: Gpu) -> int:
    return min(gpu.product.gds_size or _MAX_GDS_BYTES, _MAX_GDS_BYTES)


def encode_constants(program: Program, links: Links) -> Table:
    rows = np.zeros((len(program.constants), program.resources.wave_size), np.uint32)
    for row, constant in zip(rows, program.constants, strict=True):
        if isinstance(constant[0], tuple):
            row.view(np.uint64)[: len(constant[0])] = [each(links) for each in constant[0]]
        elif not callable(constant[0]):
            row[: len(constant)] = constant
        elif constant[1] == "splat":
            row[:] = constant[0](links) & 0xFFFF_FFFF
        else:
            row.view(np.uint64)[0] = constant[0](links) % (1 << 64)
    return rows.ravel()


@dataclass(frozen=True)
class _Encoded:
    gpu: Gpu
    steps: Table
    micro_code: Table


def encode_steps(storage: Storage, gpu: Gpu, program: Program) -> tuple[Table, Table]:
    """Its steps and its micro-code. The work is done once for a program that runs again."""
    encoded = program.prepared.get(_Encoded)
    if not encoded or encoded.gpu is not gpu:
        encoded = program.prepared[_Encoded] = _encode(gpu, program)
    steps, micro_code = copy_steps(storage, encoded.steps), _copy(storage, MicroCode, encoded.micro_code)
    steps["micro_code"] = steps["micro_code"].view(np.int64) + (
        address(micro_code) - address(encoded.micro_code)
    )
    return steps, micro_code


def _encode(gpu: Gpu, program: Program) -> _Encoded:
    storage = Storage()
    instructions, lanes = program.instructions, program.resources.wave_size
    if program.directs_rounding:
        instructions = tuple(map(_with_directed_rounding, instructions))
    micro_ops = [
        _micro_code(each, pc, lanes)
        for pc, instruction in enumerate(instructions)
        for each in instruction.micro_ops
    ]
    micro_code = storage.allocate(MicroCode, len(micro_ops))
    micro_code[: len(micro_ops)] = micro_ops
    micro_code["is_race_free"] = np.array(race_free_instructions(program))[micro_code["step_index"]]
    micro_code["pattern"][: len(micro_ops)] = _pattern_numbers(instructions)
    costs = costs_of(gpu, program)
    steps = storage.allocate(Step, len(instructions))
    counts = np.array([len(instruction.micro_ops) for instruction in instructions])
    steps["micro_ops"], steps["micro_code"] = counts, address(micro_code, counts.cumsum() - counts)
    steps["index"] = np.arange(len(steps))
    steps["target"] = address(steps, np.array([instruction.target for instruction in instructions]))
    for name in ("action", "kind", "condition_dwords", "skips_first_cache", "address"):
        steps[name] = [getattr(instruction, name) for instruction in instructions]
    for name in _COST_FIELDS:
        steps[name] = [getattr(cost, name) for cost in costs]
    steps["is_jump"] = [instruction.action.is_jump for instruction in instructions]
    steps["tally"] = [instruction.tally or 0 for instruction in instructions]
    steps["condition"] = [_operand(each.condition, lanes) if each.condition else 0 for each in instructions]
    steps["request_kind"] = [_request_kind(instruction) for instruction in instructions]
    steps["waits"] = [_waits(gpu, instruction) for instruction in instructions]
    steps["has_waits"] = (steps["waits"] >= 0).any(axis=1)
    steps["extras"] = [_USES.get(instruction.kind, 0) for instruction in instructions]
    steps["starts_atomic_loop"][_reads_before_swaps(instructions)] = 1
    if gpu.instruction_cache:
        steps["code_line"] = steps["address"] // gpu.instruction_cache.line
    _encode_dependencies(steps, costs)
    _encode_runs(steps, instructions)
    _encode_blocks(steps)
    steps["first_rows"] = _first_rows(steps, instructions, lanes)
    if gpu.issue.waves_in_alu_clauses:
        _encode_alu_clauses(steps, instructions)
    encode_issue(steps)
    return _Encoded(gpu, steps, micro_code)


def _copy(storage: Storage, record: type[Record], original: Table) -> Table:
    table = storage.allocate(record, len(original))
    table.view(np.uint8)[:] = original.view(np.uint8)  # as bytes: NumPy copies records field by field
    return table


def copy_steps(storage: Storage, original: Table) -> Table:
    """For one dispatch of the program, with totals of its own."""
    steps = _copy(storage, Step, original)
    steps["target"] = original["target"].view(np.int64) + (address(steps) - address(original))
    return steps


def _with_directed_rounding(instruction: Instruction) -> Instruction:
    """The forms that read MODE are slow on the host, so only programs that need them get them."""
    micro_ops = []
    for each in instruction.micro_ops:
        if not isinstance(each.operation, Special) and (directed := DIRECTED.get(each.operation.name)):
            micro_ops.append(MicroOp(Special.SPLAT, (_MODE_ROW, MODE)))
            micro_ops.append(replace(each, operation=directed, operands=(*each.operands, _MODE_ROW)))
        else:
            micro_ops.append(each)
    return replace(instruction, micro_ops=micro_ops)


def _is_plain(instruction: Instruction) -> bool:
    """Whether its effect lies only in registers that no timing depends on."""
    for micro_op in instruction.micro_ops:
        operation = micro_op.operation
        results = micro_op.operands[: 1 if isinstance(operation, Special) else len(operation.results)]
        if (
            (isinstance(operation, Special) and operation in _TIMED_SPECIALS)
            or EXEC in results
            or EXEC + 1 in results
        ):
            return False
    return instruction.action == Action.NONE


def _encode_runs(steps: Table, instructions: tuple[Instruction, ...]) -> None:
    ends, sizes = [0] * len(instructions), [0] * len(instructions)
    end, following = len(instructions), 0  # of the plain run that starts after `pc`
    for pc, instruction in reversed(list(enumerate(instructions))):
        if instruction.action != Action.NONE or following > _MAX_RUN_MICRO_OPS:
            end, following = pc + 1, 0
        ends[pc], sizes[pc] = end, len(instruction.micro_ops) + following
        end, following = (end, sizes[pc]) if _is_plain(instruction) else (pc, 0)
    steps["run_end"], steps["run_micro_ops"] = ends, sizes


def _encode_blocks(steps: Table) -> None:
    actions = np.append(np.flatnonzero(steps["action"]), len(steps) - 1)
    lasts, ends = actions[np.searchsorted(actions, steps["index"])], steps["micro_ops"].cumsum()
    steps["block_steps"] = lasts + 1 - steps["index"]
    steps["block_micro_ops"] = ends[lasts] - ends + steps["micro_ops"]


def _first_rows(steps: Table, instructions: tuple[Instruction, ...], lanes: int) -> list[list[int]]:
    own = [
        [
            4 * lanes * place.index
            for each in instruction.micro_ops
            for place in each.operands
            if place.space == Space.VECTOR
        ]
        for instruction in instructions
    ]
    rows = []
    for pc, end in enumerate(steps["run_end"].tolist()):
        used = dict.fromkeys(row for later in own[pc : min(end, pc + 2 * FIRST_ROWS)] for row in later)
        rows.append([*used, *[next(iter(used), -1)] * FIRST_ROWS][:FIRST_ROWS])
    return rows


def _operand(place: Place, lanes: int) -> int:
    return place.index * (4 if place.space == Space.SCALAR else 4 * lanes) | place.space


def _micro_code(micro_op: MicroOp, pc: int, lanes: int) -> tuple[object, ...]:
    operands = [_operand(place, lanes) for place in (micro_op.mask, *micro_op.operands)]
    operation, mode_bits = micro_op.operation, 0
    if isinstance(operation, Special):
        number = -operation
    else:
        number = operation.number
        mode_bits = denormal_bits(operation)
    details = (micro_op.access, micro_op.addressing, micro_op.size, micro_op.offset, micro_op.limit)
    rules = (micro_op.generation, micro_op.has_index, micro_op.stops_at_m0)
    flags = (micro_op.access.is_load, micro_op.access.is_atomic, micro_op.addressing.has_descriptor)
    return (
        operands + [0] * (MAX_OPERANDS - len(operands)),
        0,
        0,
        number,
        mode_bits,
        *details,
        pc,
        *rules,
        *flags,
        0,
        0,
    )


def _pattern_numbers(instructions: tuple[Instruction, ...]) -> list[int]:
    """Accesses of one kind through one value of a register share a `Pattern`."""
    numbers: list[int] = []
    writers: dict[Place, int] = {}
    known: dict[tuple[object, ...], int] = {}
    for pc, instruction in enumerate(instructions):
        for each in instruction.micro_ops:
            if each.operation in (Special.LDS, Special.MEMORY):
                base = each.operands[3]
                key = (
                    base,
                    writers.get(base, 0) if base.space == Space.VECTOR else pc,
                    each.size,
                    each.access,
                )
                numbers.append(known.setdefault(key, len(known)) % PATTERNS)
            else:
                numbers.append(0)
        writers |= dict.fromkeys(instruction.writes, pc)
    return numbers


def encode_issue(steps: Table) -> None:
    """What follows from the other fields: `needs` and `path`."""
    bits = (1 << steps[name].astype(np.int16) for name in ("unit", "port"))
    steps["needs"] = np.bitwise_or(*bits) & ~(1 << Unit.NONE)
    index, last, line, hold = steps["index"], len(steps) - 1, steps["code_line"], steps["hold"]
    following = np.minimum(index + 1, last)
    skips = hold[following] == 0
    issued_next = np.minimum(following + skips, last)
    goes_straight_on = (line == line[following]) & (line == line[issued_next]) & (hold[issued_next] > 0)
    is_alone = (steps["action"] == 0) & (steps["extras"] <= Extra.PRODUCES)
    is_linked = skips | (steps["extras"] > 0) | (steps["dependency_distances"][issued_next, 0] > 0)
    is_quick = is_alone & goes_straight_on & (steps["has_waits"][issued_next] == 0)
    steps["path"] = np.where(is_quick, np.where(is_linked, Path.LINKED, Path.PLAIN), Path.FULL)


def _request_kind(instruction: Instruction) -> RequestKind:
    accesses = {micro_op.access for micro_op in instruction.micro_ops}
    if any(access.is_atomic for access in accesses):
        return RequestKind.ATOMIC
    return RequestKind.WRITE if Access.STORE in accesses else RequestKind.READ


def _reads_before_swaps(instructions: tuple[Instruction, ...]) -> list[int]:
    """LLVM builds some atomics from a plain read and a loop of compare-and-swap. That read is no race."""
    accesses = [
        (pc, each)
        for pc, instruction in enumerate(instructions)
        for each in instruction.micro_ops
        if each.operation == Special.LDS
    ]
    reads: list[int] = []
    for (later_pc, later), (pc, earlier) in pairwise(reversed(accesses)):
        # A loop on part of a word reads that part, and then the whole word for each swap.
        reads_part = later_pc in reads[-1:] and earlier.size < later.size
        if earlier.access == Access.LOAD and (later.access == Access.COMPARE_SWAP or reads_part):
            reads.append(pc)
    return reads


def _waits(gpu: Gpu, instruction: Instruction) -> list[int]:
    """Besides its own waits, an instruction waits while its counter is full, and the last waits for all."""
    waits = dict.fromkeys(Tally, 0) if instruction.action == Action.END else dict(instruction.waits)
    if instruction.tally is not None:
        most = (
            gpu.vector_memory.accesses_per_wave
            if instruction.tally.is_vector_memory
            else _LDS_AND_SCALAR_COUNT
        )
        waits[instruction.tally] = min(waits.get(instruction.tally, most), most - 1)
    return [min(waits.get(tally, -1), TALLY_RING - 2) for tally in Tally]


def _encode_dependencies(steps: Table, costs: list[Cost]) -> None:
    distances, cycles = np.zeros((2, len(steps), DEPENDENCIES), int)
    for pc, cost in enumerate(costs):
        for number, dependency in enumerate(cost.dependencies):
            distances[pc, number], cycles[pc, number] = dependency
    steps["dependency_distances"], steps["dependency_cycles"] = distances, cycles
    steps["extras"][(steps["index"][:, None] - distances)[distances > 0]] |= Extra.PRODUCES.value


def _encode_alu_clauses(steps: Table, instructions: tuple[Instruction, ...]) -> None:
    """A wave at a barrier gives up its place among those in ALU clauses, even in the middle of one."""
    inside = False
    for pc, instruction in enumerate(instructions):
        if instruction.slots and not inside:
            steps["extras"][pc] |= Extra.ENTERS_ALU.value
            steps["port"][pc] = Unit.ALU_CLAUSE
        inside = (
            bool(instruction.slots) and not instruction.leaves_alu and instruction.action != Action.BARRIER
        )
        if instruction.slots and not inside:
            steps["extras"][pc] |= Extra.LEAVES_ALU.value
