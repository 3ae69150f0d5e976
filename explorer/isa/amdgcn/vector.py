"""Vector ALU instructions that are a row of the table of operations."""

import re
from dataclasses import replace

from explorer.isa.amdgcn.cross_lane import apply_dpp, move_indexed
from explorer.isa.amdgcn.modifiers import (
    HIGH_HALF,
    LOW_HALF,
    WHOLE,
    Field,
    Source,
    extract,
    insert,
    scale_and_clamp,
    selected_field,
)
from explorer.isa.amdgcn.operands import Context
from explorer.isa.amdgcn.renames import table_name
from explorer.isa.amdgcn.syntax import Line
from explorer.isa.formula import BOOL, Type
from explorer.isa.kinds import Kind
from explorer.isa.lowering import UnreadableError
from explorer.isa.microcode import EXEC, VCC, Place, Space
from explorer.isa.operations import OPERATIONS, Operation

# What RDNA 3's second ALU can do, after the list in Mesa's aco_statistics.cpp.
_DUAL_RATE = re.compile(
    r"v_((fmac?|add|sub|subrev|mul|mul_legacy|min|max)_f(16|32)|mov_b32|cndmask_b(16|32)|and_b32"
    r"|lshlrev_b32|add_u32|dot2c?_f32_b?f16)"
)


def find_operation(context: Context, line: Line, name: str) -> Operation:
    name = table_name(name, context.generation)
    if name not in OPERATIONS:
        raise UnreadableError(f"{line.name} is not supported")
    operation = OPERATIONS[name]
    if f"{name}_clamp" in OPERATIONS and line.has("clamp"):
        operation = OPERATIONS[f"{name}_clamp"]
    context.instruction.kind = Kind.VECTOR
    context.instruction.timing = operation.timing
    context.instruction.dual_rate = bool(_DUAL_RATE.fullmatch(name))
    context.reads(EXEC, context.mask_type.dwords)
    return operation


def lower_vector(context: Context, line: Line) -> None:
    operation = find_operation(context, line, line.name)
    if context.indexed_operands:
        _lower_indexed_move(context, line, operation)
        return
    writes_exec = bool(re.match(r"v_cmps?x_", line.name))
    if writes_exec and context.generation >= 10:
        line.operands.insert(0, "exec" if context.wave_size == 64 else "exec_lo")
    result_count = len(operation.results)
    written = line.take(result_count + sum(not source.implicit for source in operation.sources))
    sources, mask = _sources(context, line, operation, written[0], written[result_count:])

    result_type = operation.results[0].type
    results = [
        context.scalar_result(text, context.mask_type.dwords)
        if result.type == BOOL
        else context.vector_result(text, result.type.dwords)
        for text, result in zip(written, operation.results, strict=False)
    ]
    field, unused = _result_field(context, line, operation, written[0])
    value = results[0] if field == WHOLE else context.temporary()
    context.emit(operation.name, value, *results[1:], *sources, mask=mask)
    if result_type.is_float:
        scale_and_clamp(context, line, value, result_type, mask)
    elif any(source.type.is_float for source in operation.sources):
        line.has("clamp")  # on a compare or a conversion to integer it only governs exceptions
    if field != WHOLE:
        insert(context, results[0], value, field, unused, mask)
    if writes_exec and results[0] != EXEC:
        context.emit("s_mov_b64", context.writes(EXEC, 2), results[0])


def lower_dual(context: Context, first: Line, second: Line) -> None:
    """Both halves read their sources before either writes."""
    instruction = context.instruction
    for half in (first, second):
        if half.name == "v_dual_cndmask_b32":
            half.operands.append("vcc_lo")
    lower_vector(context, first)
    first_reads, instruction.reads = instruction.reads, set()
    last = len(instruction.micro_ops) - 1
    lower_vector(context, second)
    target, *sources = instruction.micro_ops[last].operands
    if target in instruction.reads:
        held = context.temporary()
        instruction.micro_ops[last] = replace(instruction.micro_ops[last], operands=(held, *sources))
        context.copy(target, held)
    instruction.reads |= first_reads


def _sources(
    context: Context, line: Line, operation: Operation, result_text: str, texts: list[str]
) -> tuple[list[Place], Place]:
    """The sources with their modifiers applied, and the lanes to write."""
    places = []
    mask = EXEC
    high_halves = line.numbers("op_sel", 4)
    for position, parameter in enumerate(operation.sources):
        if parameter.implicit == "lane":
            places.append(context.lane_numbers)
        elif parameter.implicit == "vcc":
            places.append(context.reads(VCC, context.mask_type.dwords))
        elif parameter.type == BOOL:
            places.append(context.scalar(texts[position], context.mask_type))
        else:
            source = Source.parse(result_text if parameter.implicit else texts[position])
            row = context.vector(source.text, parameter.type)
            if row.space == Space.VECTOR:
                context.instruction.vector_sources += ((position, row.index),)
            if position == 0 and "_dpp" in line.encoding:
                row, mask = apply_dpp(context, line, row)
            field = selected_field(line, f"src{position}_sel")
            if _is_high_half(source.text, parameter.type, high_halves[position]):
                field = HIGH_HALF
            row = extract(context, row, field, source.sign_extend)
            places.append(context.change_sign(row, parameter.type.bits, source.absolute, source.negate))
    return places, mask


def _is_high_half(text: str, type_: Type, selected: int) -> bool:
    return text.endswith(".h") or bool(type_.bits == 16 and selected and not text.endswith(".l"))


def _result_field(context: Context, line: Line, operation: Operation, text: str) -> tuple[Field, str]:
    type_ = operation.results[0].type
    if "_sdwa" in line.encoding:
        return selected_field(line, "dst_sel"), line.text("dst_unused", "UNUSED_PRESERVE")
    if type_.bits != 16:
        return WHOLE, ""
    high = _is_high_half(text, type_, line.numbers("op_sel", 1)[-1])
    # Before gfx10 only the forms that have op_sel keep the other half; the rest clear it.
    has_op_sel = len(operation.sources) == 3 or re.match(r"v_(add|sub)_i16", line.name)
    if context.generation >= 10 or (context.generation == 9 and has_op_sel and "legacy" not in line.name):
        return HIGH_HALF if high else LOW_HALF, "UNUSED_PRESERVE"
    return WHOLE, ""


def _lower_indexed_move(context: Context, line: Line, operation: Operation) -> None:
    if operation.name != "v_mov_b32":
        raise UnreadableError("only v_mov_b32 is supported while s_set_gpr_idx_on is in force")
    indexed = context.indexed_operands
    move_indexed(context, line, source="SRC0" in indexed, result="DST" in indexed, index_bits=0xFF)
