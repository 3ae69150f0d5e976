"""Scalar ALU instructions, and the hardware registers that they reach."""

import re

from explorer.isa.amdgcn.operands import Context
from explorer.isa.amdgcn.renames import table_name
from explorer.isa.amdgcn.syntax import Line
from explorer.isa.kinds import Kind
from explorer.isa.lowering import UnreadableError
from explorer.isa.microcode import (
    EXEC,
    M0,
    MODE,
    PRIVATE_APERTURE,
    SCALAR_DWORDS,
    SCC,
    SHARED_APERTURE,
    Place,
    Special,
)
from explorer.isa.operations import OPERATIONS
from explorer.isa.symbols import integer

_IMPLICIT = {"scc": SCC, "exec": EXEC}
_ROUNDING_BITS = 0xF
ROUNDING_REFUSAL = "only rounding to nearest is supported"


def lower_scalar(context: Context, line: Line) -> None:
    operation = OPERATIONS.get(table_name(line.name, context.generation))
    if operation is None:
        raise UnreadableError(f"{line.name} is not supported")
    context.instruction.kind = Kind.SCALAR
    texts = iter(line.take(sum(not each.implicit for each in (*operation.results, *operation.sources))))
    places = [
        context.writes(_IMPLICIT[result.implicit], result.type.dwords)
        if result.implicit
        else context.scalar_result(next(texts), result.type.dwords)
        for result in operation.results
    ]
    for source in operation.sources:
        if source.implicit:
            places.append(context.reads(_IMPLICIT.get(source.implicit, places[0]), source.type.dwords))
        else:
            places.append(context.scalar(next(texts), source.type))
    context.emit(operation.name, *places)


def lower_short_immediate(context: Context, line: Line) -> None:
    """The forms with a 16-bit constant, as their plain counterparts."""
    register, constant = line.take(2)
    value = integer(constant) & 0xFFFF
    if line.name.endswith("_i32") and value >> 15:
        value -= 1 << 16
    line.name = line.name.replace("k_", "_", 1).replace("mov_i32", "mov_b32")
    line.operands = [register] * (2 if line.name in ("s_add_i32", "s_mul_i32") else 1) + [str(value)]
    lower_scalar(context, line)


def lower_relative_scalar_move(context: Context, line: Line) -> None:
    context.instruction.kind = Kind.SCALAR
    result, source = line.take(2)
    dwords = 2 if line.name.endswith("64") else 1
    target, value = context.scalar_result(result, dwords), context.scalar(source, dwords=dwords)
    reading = "movrels" in line.name
    if reading and context.register(source, dwords) is None:
        raise UnreadableError(f"'{source}' should be a scalar register")
    limit = SCALAR_DWORDS - (value if reading else target).index - dwords
    for part in range(dwords):
        context.special(
            Special.READ_INDEXED if reading else Special.WRITE_INDEXED,
            *(target + part, value + part, context.reads(M0)),
            mask=context.all_lanes,
            size=1,
            offset=1,
            limit=limit,
        )


def lower_register_indexing(context: Context, line: Line) -> None:
    context.instruction.kind = Kind.SCALAR
    if line.name == "s_set_gpr_idx_off":
        context.indexed_operands = ""
        return
    if line.name == "s_set_gpr_idx_on":
        context.indexed_operands = line.take(2)[1]
    context.emit("s_insert_b32", context.writes(M0), M0, context.scalar(line.operands[0]), 0, 0xFF)


def _hardware_field(text: str) -> tuple[str, int, int]:
    """The register's name, and the field's first bit and mask."""
    match = re.fullmatch(r"hwreg\((?:HW_REG_)?(?:WAVE_)?(\w+)(?:,\s*(\d+),\s*(\d+))?\)", text)
    if not match:
        raise UnreadableError(f"cannot read '{text}'")
    return match[1], int(match[2] or 0), (1 << min(int(match[3] or 32), 32)) - 1


def lower_set_register(context: Context, line: Line) -> None:
    context.instruction.kind = Kind.SCALAR
    if line.name in ("s_denorm_mode", "s_round_mode"):
        (value,), name, first, mask = line.take(1), "MODE", 4 * (line.name == "s_denorm_mode"), 15
    else:
        field, value = line.take(2)
        name, first, mask = _hardware_field(field)
    if name.startswith("FLAT_SCR"):
        return  # private addresses reach the wave's own scratch without it
    if name != "MODE":
        raise UnreadableError(f"the hardware register {name} is not supported")
    if mask << first & _ROUNDING_BITS and (
        context.register(value) or integer(value) << first & _ROUNDING_BITS
    ):
        raise UnreadableError(ROUNDING_REFUSAL)
    context.emit("s_insert_b32", MODE, MODE, context.scalar(value), first, mask << first)


def lower_get_register(context: Context, line: Line) -> None:
    context.instruction.kind = Kind.SCALAR
    result, field = line.take(2)
    name, first, mask = _hardware_field(field)
    source: Place | int
    if name == "SHADER_CYCLES":
        source, mask = context.temporary(), mask & 0xFFFFF
        context.special(Special.CLOCK, source)
    elif name in ("MODE", "SH_MEM_BASES"):
        source = MODE if name == "MODE" else SHARED_APERTURE | PRIVATE_APERTURE >> 16
    else:
        raise UnreadableError(f"the hardware register {name} is not supported")
    context.emit("s_field_b32", context.scalar_result(result), source, first, mask)


def lower_clock(context: Context, line: Line) -> None:
    context.instruction.kind = Kind.SCALAR
    context.special(Special.CLOCK, context.scalar_result(line.take(1)[0], 2))
