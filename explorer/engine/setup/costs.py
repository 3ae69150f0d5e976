"""What each instruction costs on one GPU: its unit, its cycles and what it must wait for."""

from collections import Counter
from dataclasses import dataclass, field

from explorer.engine.causes import Cause
from explorer.engine.state.code import DEPENDENCIES, DEPENDENCY_WINDOW, Unit
from explorer.errors import UnsupportedInstructionError
from explorer.hardware import Gpu
from explorer.isa.kinds import Kind
from explorer.isa.microcode import Place, Space, Special
from explorer.isa.program import Action, Instruction, Program

_FORWARDING_REACH = 6  # instructions whose results are still in the pipeline, so need no bank
_OTHER_UNITS = {
    Kind.SCALAR: (Unit.SCALAR, Cause.UNIT_BUSY),
    Kind.SCALAR_MEMORY: (Unit.SCALAR, Cause.UNIT_BUSY),
    Kind.LOAD: (Unit.VECTOR_MEMORY, Cause.MEMORY_QUEUE),
    Kind.STORE: (Unit.VECTOR_MEMORY, Cause.MEMORY_QUEUE),
    Kind.ATOMIC: (Unit.VECTOR_MEMORY, Cause.MEMORY_QUEUE),
    Kind.LDS: (Unit.LDS, Cause.LDS_QUEUE),
    Kind.BRANCH: (Unit.BRANCH, Cause.UNIT_BUSY),
    Kind.CONTROL: (Unit.NONE, Cause.UNIT_BUSY),
}


@dataclass
class Cost:
    """See `Step`."""

    hold: int
    unit: Unit = Unit.NONE
    unit_cycles: int = 0
    port: Unit = Unit.NONE
    port_cycles: int = 0
    pause: int = 0
    pause_cause: Cause = Cause.DEPENDENCY
    queue_cause: Cause = Cause.UNIT_BUSY
    vector_busy: int = 0
    matrix_busy: int = 0
    scalar_busy: int = 0
    latency: int = 0
    dependencies: list[tuple[int, int]] = field(default_factory=list)  # instructions back, cycles


def costs_of(gpu: Gpu, program: Program) -> list[Cost]:
    instructions = program.instructions
    conflicts = _bank_conflicts(gpu, instructions)
    costs = []
    for pc, instruction in enumerate(instructions):
        if gpu.is_vliw and instruction.slots:
            cost = _bundle_cost(gpu, program, pc)
        elif instruction.kind == Kind.VECTOR:
            cost = _vector_cost(gpu, program, pc, conflicts[pc])
        elif instruction.kind == Kind.MATRIX:
            cost = _matrix_cost(gpu, program, pc)
        elif not gpu.rays and any(each.operation == Special.RAY for each in instruction.micro_ops):
            raise _lacking(gpu, program, pc)
        else:
            cost = _other_cost(gpu, instruction)
        costs.append(cost)
    if not gpu.is_vliw:
        _add_dependencies(gpu, instructions, costs)
    return costs


def _whole_turns(gpu: Gpu, cycles: int) -> int:
    return -(-cycles // gpu.issue.interval) * gpu.issue.interval


def _lacking(gpu: Gpu, program: Program, pc: int, what: str = "") -> UnsupportedInstructionError:
    what = what or program.instructions[pc].mnemonic
    return UnsupportedInstructionError(program.locate(pc, f"the {gpu.short_name} has no unit for {what}"))


def _bundle_cost(gpu: Gpu, program: Program, pc: int) -> Cost:
    """A wave alternates with the others in ALU clauses, whether or not there are any."""
    doubles = Counter[bool]()  # the cycles that they take of the t unit, and of the other four
    for each in program.instructions[pc].micro_ops:
        if not isinstance(each.operation, Special) and (timing := each.operation.timing).startswith("fp64"):
            if not getattr(gpu.alu.cycles, timing):
                raise _lacking(gpu, program, pc, "double precision")
            doubles[timing == "fp64_transcendental"] += getattr(gpu.alu.cycles, timing)
    cycles = _whole_turns(gpu, max([gpu.alu.cycles.simple, *doubles.values()]))
    pause = cycles * max(gpu.issue.waves_in_alu_clauses - 1, 0)
    return Cost(cycles, Unit.VECTOR, cycles, pause=pause, vector_busy=cycles)


def _vector_cost(gpu: Gpu, program: Program, pc: int, bank_conflicts: int) -> Cost:
    instruction = program.instructions[pc]
    passes = max(program.resources.wave_size // gpu.cu.wave_size, 1)
    if instruction.dual_rate and gpu.issue.dual_issue:
        passes = 1
    one_pass = getattr(gpu.alu.cycles, instruction.timing)
    if not one_pass:
        raise _lacking(gpu, program, pc)
    cycles = one_pass * passes + bank_conflicts
    latency = getattr(gpu.alu.latency or gpu.alu.cycles, instruction.timing) + cycles - one_pass
    hold = _whole_turns(gpu, cycles if gpu.issue.wave_waits_for_alu else passes)
    if instruction.timing == "transcendental" and gpu.issue.transcendental_unit:
        return Cost(
            hold, Unit.TRANSCENDENTAL, cycles, Unit.VECTOR, passes, vector_busy=passes, latency=latency
        )
    return Cost(hold, Unit.VECTOR, cycles, vector_busy=cycles, latency=latency)


def _matrix_cost(gpu: Gpu, program: Program, pc: int) -> Cost:
    instruction = program.instructions[pc]
    rate = getattr(gpu.matrix, instruction.timing, 0)
    if not gpu.matrix or not rate:
        raise _lacking(gpu, program, pc)
    cycles, turn = -(-instruction.matrix_operations * gpu.cu.simds // rate), gpu.issue.interval
    if gpu.matrix.own_unit:
        return Cost(
            turn, Unit.MATRIX, cycles, Unit.VECTOR, turn, vector_busy=turn, matrix_busy=cycles, latency=cycles
        )
    return Cost(turn, Unit.VECTOR, cycles, vector_busy=cycles, matrix_busy=cycles, latency=cycles)


def _other_cost(gpu: Gpu, instruction: Instruction) -> Cost:
    turn = gpu.issue.interval
    unit, queue_cause = _OTHER_UNITS[instruction.kind]
    cost = Cost(
        turn * (1 + instruction.idle_turns), unit, turn * (unit != Unit.NONE), queue_cause=queue_cause
    )
    if instruction.kind == Kind.SCALAR:
        cost.scalar_busy, cost.latency = turn, gpu.issue.scalar_latency
    if instruction.action == Action.END:
        cost.hold = 1
    cost.pause = instruction.idle_cycles
    if instruction.starts_clause:
        cost.pause, cost.pause_cause = max(gpu.issue.clause_switch_cycles - turn, 0), Cause.CLAUSE_SWITCH
    return cost


def _add_dependencies(gpu: Gpu, instructions: tuple[Instruction, ...], costs: list[Cost]) -> None:
    """Keep, for each instruction, the recent results that it is likeliest to wait for."""
    writers: dict[Place, int] = {}
    earliest = [0]  # each instruction's cycle, if nothing ever waited
    for pc, (instruction, cost) in enumerate(zip(instructions, costs, strict=True)):
        needs: dict[int, int] = {}
        for register in instruction.reads:
            producer = writers.get(register, -DEPENDENCY_WINDOW)
            if pc - producer < DEPENDENCY_WINDOW and (latency := costs[producer].latency):
                crosses = instructions[producer].kind == Kind.VECTOR and cost.unit in (
                    Unit.SCALAR,
                    Unit.BRANCH,
                )
                if crosses and register.space == Space.SCALAR:
                    latency = max(latency, gpu.issue.vector_to_scalar_latency)
                if instructions[producer].kind == Kind.VECTOR and cost.unit in (Unit.LDS, Unit.VECTOR_MEMORY):
                    latency = max(latency, gpu.issue.vector_to_memory_latency)
                if earliest[producer] + latency > earliest[pc]:
                    needs[producer] = max(latency, needs.get(producer, 0))
        worst = sorted(needs, key=lambda producer: (earliest[producer] + needs[producer], producer))
        cost.dependencies = [(pc - producer, needs[producer]) for producer in worst[-DEPENDENCIES:]]
        writers |= dict.fromkeys(instruction.writes, pc)
        earliest.append(earliest[-1] + cost.hold)


def _bank_conflicts(gpu: Gpu, instructions: tuple[Instruction, ...]) -> list[int]:
    """The extra cycles that each instruction needs to read its registers, taken in the listing's order.

    The operand cache keeps the last register that each operand position read from each bank.
    """
    banks = gpu.registers.vgpr_banks
    conflicts = [0] * len(instructions)
    cached: dict[tuple[int, int], int] = {}
    written: dict[int, int] = {}
    for pc, instruction in enumerate(instructions if banks else ()):
        missing = set()
        for position, register in instruction.vector_sources:
            is_forwarded = pc - written.get(register, -_FORWARDING_REACH) < _FORWARDING_REACH
            if not is_forwarded and cached.get((position, register % banks)) != register:
                missing.add(register)
            cached[position, register % banks] = register
        busiest = max(Counter(register % banks for register in missing).values(), default=1)
        conflicts[pc] = (busiest - 1) // gpu.registers.reads_per_bank
        written |= {place.index: pc for place in instruction.writes if place.space == Space.VECTOR}
    return conflicts
