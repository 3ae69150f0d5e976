"""MODE, the other hardware registers, and the clocks."""

import re

from explorer.isa.amdgcn.operands import Context
from explorer.isa.amdgcn.syntax import Line
from explorer.isa.kinds import Kind
from explorer.isa.lowering import UnreadableError
from explorer.isa.microcode import (
    DX10_CLAMP,
    IEEE_MODE,
    KEEP_F16_F64_DENORMALS,
    KEEP_F32_DENORMALS,
    MODE,
    PRIVATE_APERTURE,
    ROUNDING_BITS,
    SHARED_APERTURE,
    Place,
    Special,
)
from explorer.isa.symbols import integer

_DENORMAL_BITS = KEEP_F32_DENORMALS | KEEP_F16_F64_DENORMALS


def check_mode(bits: int) -> None:
    if any(bits & keep not in (0, keep) for keep in (KEEP_F32_DENORMALS, KEEP_F16_F64_DENORMALS)):
        raise UnreadableError("denormals must be kept, or flushed, in sources and results alike")
    if bits & ~(ROUNDING_BITS | _DENORMAL_BITS | DX10_CLAMP | IEEE_MODE):
        raise UnreadableError("of MODE, only the rounding, denormal, DX10_CLAMP and IEEE bits are supported")


def _hardware_field(text: str) -> tuple[str, int, int]:
    """The register's name, and the field's first bit and mask."""
    match = re.fullmatch(r"hwreg\((?:HW_REG_)?(?:WAVE_)?(\w+)(?:,\s*(\d+),\s*(\d+))?\)", text)
    if not match:
        raise UnreadableError(f"cannot read '{text}'")
    return match[1], int(match[2] or 0) & 31, (1 << min(int(match[3] or 32), 32)) - 1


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
    # A register could hold anything, so it may only go where every value is supported.
    bits = (mask if context.register(value) else integer(value) & mask) << first
    check_mode(bits)
    context.instruction.sets_rounding = bool(bits & ROUNDING_BITS)
    context.emit("s_insert_b32", MODE, MODE, context.scalar(value), first, mask << first)


def lower_get_register(context: Context, line: Line) -> None:
    context.instruction.kind = Kind.SCALAR
    result, field = line.take(2)
    name, first, mask = _hardware_field(field)
    source: Place | int
    if name == "SHADER_CYCLES":
        source, mask = context.temporary(), mask & 0xFFFFF >> first
        context.special(Special.CLOCK, source)
    elif name in ("MODE", "SH_MEM_BASES"):
        source = MODE if name == "MODE" else SHARED_APERTURE | PRIVATE_APERTURE >> 16
    else:
        raise UnreadableError(f"the hardware register {name} is not supported")
    context.emit("s_field_b32", context.scalar_result(result), source, first, mask)


def lower_clock(context: Context, line: Line) -> None:
    """The real-time clock, too, ticks with the shader's."""
    context.instruction.kind = Kind.SCALAR
    is_message = line.name.startswith("s_sendmsg")
    result, *message = line.take(1 + is_message)
    if message not in ([], ["sendmsg(MSG_RTN_GET_REALTIME)"]):
        raise UnreadableError(f"{message[0]} is not supported")
    now = context.temporary()
    context.special(Special.CLOCK, now)
    dwords = 1 if line.name.endswith("_b32") else 2
    context.emit(f"s_mov_b{32 * dwords}", context.scalar_result(result, dwords), now)
