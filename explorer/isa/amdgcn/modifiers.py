"""Source and result modifiers of vector instructions: signs, halves, SDWA selects, scaling and clamping."""

import re
from dataclasses import dataclass

from explorer.isa.amdgcn.operands import Context
from explorer.isa.amdgcn.syntax import Line
from explorer.isa.formula import F32, Type
from explorer.isa.lowering import UnreadableError
from explorer.isa.microcode import (
    DX10_CLAMP,
    IEEE_MODE,
    KEEP_F16_F64_DENORMALS,
    KEEP_F32_DENORMALS,
    MODE,
    Place,
)

Field = tuple[int, int]  # first bit, width
WHOLE, LOW_HALF, HIGH_HALF = (0, 32), (0, 16), (16, 16)
_SELECTS = {"DWORD": WHOLE, "WORD_0": LOW_HALF, "WORD_1": HIGH_HALF} | {
    f"BYTE_{byte}": (8 * byte, 8) for byte in range(4)
}


@dataclass(frozen=True)
class Source:
    text: str  # without its modifiers
    negate: bool
    absolute: bool
    sign_extend: bool

    @classmethod
    def parse(cls, text: str) -> "Source":
        if text[:1] != "-" and text[-1:] not in ")|":
            return cls(text, False, False, False)
        text, negate = _unwrap(text, r"neg\((.*)\)|-([^\d].*)")
        text, absolute = _unwrap(text, r"abs\((.*)\)|\|(.*)\|")
        text, sign_extend = _unwrap(text, r"sext\((.*)\)")
        return cls(text, negate, absolute, sign_extend)


def _unwrap(text: str, pattern: str) -> tuple[str, bool]:
    match = re.fullmatch(pattern, text)
    return (match[match.lastindex or 0], True) if match else (text, False)


def selected_field(line: Line, modifier: str) -> Field:
    select = line.text(modifier, "DWORD")
    if select not in _SELECTS:
        raise UnreadableError(f"'{select}' is not a field of a register")
    return _SELECTS[select]


def extract(context: Context, row: Place, field: Field, signed: bool = False) -> Place:
    return row if field == WHOLE else context.compute("v_bfe_i32" if signed else "v_bfe_u32", row, *field)


def insert(context: Context, target: Place, value: Place, field: Field, unused: str, mask: Place) -> None:
    """Write one field of a register. `unused` says what becomes of the rest, in SDWA's words."""
    first, width = field
    if unused not in ("UNUSED_PAD", "UNUSED_SEXT", "UNUSED_PRESERVE"):
        raise UnreadableError(f"'{unused}' is not a value of dst_unused")
    if unused == "UNUSED_SEXT":
        context.emit("v_lshl_b32", target, extract(context, value, (0, width), True), first, mask=mask)
    else:
        old = target if unused == "UNUSED_PRESERVE" else 0
        context.emit("v_insert_b32", target, old, value, first, (1 << width) - 1 << first, mask=mask)


def _any_mode_bit(context: Context, bits: int) -> Place:
    return context.compute("s_cmp_lg_u32", context.compute("s_and_b32", MODE, bits), 0)


def scale_and_clamp(context: Context, line: Line, result: Place, type_: Type, mask: Place) -> None:
    if line.has("mul", "div"):
        # The hardware ignores the scale in IEEE mode and where denormals are kept. It turns -0 into +0.
        kept = KEEP_F32_DENORMALS if type_ == F32 else KEEP_F16_F64_DENORMALS
        lanes = context.compute("s_cselect_b64", 0, mask, _any_mode_bit(context, IEEE_MODE | kept))
        factor = context.vector(str(line.number("mul", 1) / max(line.number("div", 1), 1)), type_)
        context.emit(f"v_mul_{type_}", result, result, factor, mask=lanes)
        context.emit(f"v_add_{type_}", result, result, 0, mask=lanes)
    if line.has("clamp"):
        # Without DX10_CLAMP, a NaN passes through.
        numbers = context.compute(f"v_cmp_o_{type_}", result, result, mask=mask)
        lanes = context.compute("s_cselect_b64", mask, numbers, _any_mode_bit(context, DX10_CLAMP))
        context.emit(f"v_clamp_{type_}", result, result, mask=lanes)
