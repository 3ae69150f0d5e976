"""Instructions that move data between lanes, or between registers chosen at run time."""

import re
from collections.abc import Callable

from explorer.hardware.processors import Target
from explorer.isa.amdgcn.operands import Context
from explorer.isa.amdgcn.syntax import Line
from explorer.isa.kinds import Kind
from explorer.isa.lowering import DWORD
from explorer.isa.microcode import EXEC, M0, Place, Special
from explorer.isa.program import Tally
from explorer.isa.symbols import integer

NO_LANE = -1

# The lane that `lane` reads, given the control's number.
_DPP_CONTROLS: dict[str, Callable[[int, int], int]] = {
    "row_shl": lambda lane, n: lane + n if lane % 16 + n < 16 else NO_LANE,
    "row_shr": lambda lane, n: lane - n if lane % 16 >= n else NO_LANE,
    "row_ror": lambda lane, n: lane & ~15 | (lane - n) % 16,
    "wave_shl": lambda lane, _: lane + 1 if lane < 63 else NO_LANE,
    "wave_rol": lambda lane, _: (lane + 1) % 64,
    "wave_shr": lambda lane, _: lane - 1,
    "wave_ror": lambda lane, _: (lane - 1) % 64,
    "row_mirror": lambda lane, _: lane ^ 15,
    "row_half_mirror": lambda lane, _: lane ^ 7,
    "row_bcast": lambda lane, n: (lane & ~15) - 1 if n == 15 else 31 if lane > 31 else NO_LANE,
    "row_share": lambda lane, n: lane & ~15 | n,
    "row_xmask": lambda lane, n: lane ^ n,
}
DPP_MODIFIERS = frozenset((*_DPP_CONTROLS, "quad_perm", "dpp8"))


def _dpp_sources(line: Line, lanes: range) -> list[int]:
    for modifier, group in (("quad_perm", 4), ("dpp8", 8)):
        if line.has(modifier):
            picks = line.numbers(modifier, group)
            return [lane - lane % group + picks[lane % group] for lane in lanes]
    modifier = next(filter(line.has, _DPP_CONTROLS))
    return [_DPP_CONTROLS[modifier](lane, integer(line.text(modifier) or "0")) for lane in lanes]


def apply_dpp(context: Context, line: Line, row: Place) -> tuple[Place, Place]:
    """The first source as DPP moves it, and the lanes that may be written."""
    lanes = range(context.wave_size)
    moved, found = context.gather(row, context.table(_dpp_sources(line, lanes)), bool(line.number("fi")))
    rows, banks = line.number("row_mask", 15), line.number("bank_mask", 15)
    enabled = sum(1 << lane for lane in lanes if rows >> lane // 16 & banks >> lane // 4 % 4 & 1)
    mask = context.compute("s_and_b64", EXEC, enabled)
    return moved, mask if line.has("bound_ctrl", "dpp8") else context.compute("s_and_b64", mask, found)


def _swizzle_source(pattern: str, target: Target) -> Callable[[int], int]:
    mode, *words = re.findall(r"\w+", pattern.removeprefix("swizzle"))
    if mode == "BITMASK_PERM":
        keep, force, flip = (
            int("".join("01"[letter in letters] for letter in words[0]), 2) for letters in ("pi", "1", "i")
        )
        return lambda lane: (lane & (keep | 32) | force) ^ flip
    numbers = [integer(word) for word in words]
    if mode == "QUAD_PERM":
        return lambda lane: lane & ~3 | numbers[lane % 4]
    if mode == "BROADCAST":
        return lambda lane: lane & -numbers[0] | numbers[1]
    if mode in ("SWAP", "REVERSE"):
        return lambda lane: lane ^ numbers[0] - (mode == "REVERSE")
    if mode == "ROTATE":
        return lambda lane: lane & 32 | (lane + (-numbers[1] if numbers[0] else numbers[1])) % 32
    bits = 0xE000 | numbers[0] if mode == "FFT" else integer(mode)
    kept = bits & 31
    if bits >= 0xE000 and target.has_swizzle_rotations:
        return lambda lane: lane & (kept | 32) | int(f"{lane % 32:05b}"[::-1], 2) >> kept.bit_count()
    if bits >= 0xC000 and target.has_swizzle_rotations:
        turn = (bits >> 5 & 31) * (-1 if bits & 0x400 else 1)
        return lambda lane: lane & (kept | 32) | lane + turn & 31 & ~kept
    if bits & 0x8000:
        return lambda lane: lane & ~3 | bits >> lane % 4 * 2 & 3
    return lambda lane: (lane & (kept | 32) | bits >> 5 & 31) ^ bits >> 10 & 31


def lower_lds_crossbar(context: Context, line: Line) -> None:
    """Swizzles and permutes pass through the LDS's crossbar and touch none of its memory."""
    context.instruction.kind, context.instruction.tally = Kind.LDS, Tally.LDS
    if line.name == "ds_swizzle_b32":
        result, data = line.take(2)
        source_of = _swizzle_source(line.text("offset", "0"), context.target)
        lanes = context.table(map(source_of, range(context.wave_size)))
    else:
        result, address, data = line.take(3)
        address_row = context.compute("v_add_u32", context.vgpr(address), line.number("offset"))
        lanes = context.compute(
            "v_bfe_u32", address_row, 2, 5 if context.target.permutes_within_32_lanes else 6
        )
        if context.target.permutes_within_32_lanes:  # each half of a wave64 keeps to itself
            lanes = context.compute("v_and_or_b32", context.lane_numbers, 32, lanes)
    if line.name == "ds_permute_b32":
        moved = context.temporary()
        context.special(Special.SCATTER, moved, context.vgpr(data), lanes)
    else:
        moved, _ = context.gather(context.vgpr(data), lanes)
    context.copy(context.vector_result(result), moved)


def lower_permute_lanes(context: Context, line: Line) -> None:
    context.instruction.kind = Kind.VECTOR
    lanes = range(context.wave_size)
    if line.name == "v_permlane64_b32":
        result, data = line.take(2)
        if context.wave_size == 64:
            moved, _ = context.gather(context.vgpr(data), context.table(lane ^ 32 for lane in lanes), True)
            context.copy(context.vector_result(result), moved)
        return
    result, data, low, high = line.take(4)
    reads_inactive, zero_fills, *_ = line.numbers("op_sel", 2)
    selects = context.compute("v_cndmask_b32", context.vector(low), context.vector(high), 0xFF00FF00FF00FF00)
    within_row = context.compute("v_bfe_u32", selects, context.table(lane % 8 * 4 for lane in lanes), 4)
    row_starts = context.table(lane & ~15 ^ 16 * ("x16" in line.name) for lane in lanes)
    sources = context.compute("v_or_b32", within_row, row_starts)
    moved, found = context.gather(context.vgpr(data), sources, bool(reads_inactive))
    context.copy(context.vector_result(result), moved, mask=EXEC if zero_fills else found)


def lower_single_lane(context: Context, line: Line) -> None:
    context.instruction.kind = Kind.VECTOR
    if line.name == "v_readfirstlane_b32":
        result, data = line.take(2)
        context.special(Special.READ_FIRST_LANE, context.scalar_result(result), context.vector(data))
        return
    result, data, lane = line.take(3)
    if line.name == "v_readlane_b32":
        context.special(
            Special.READ_LANE, context.scalar_result(result), context.vgpr(data), context.scalar(lane)
        )
    else:
        only_lane = context.compute("s_lane_mask_b64", context.scalar(lane), context.wave_size - 1)
        context.copy(context.vector_result(result), context.vector(data), mask=only_lane)


def lower_swap(context: Context, line: Line) -> None:
    context.instruction.kind = Kind.VECTOR
    texts = line.take(2)
    field = 0xFFFF if line.name == "v_swap_b16" else DWORD
    shifts = [16 * text.endswith(".h") for text in texts]
    held = [
        context.compute("v_lshr_b32", context.vgpr(text), n) for text, n in zip(texts, shifts, strict=True)
    ]
    for text, shift, value in zip(texts, shifts, reversed(held), strict=True):
        target = context.vector_result(text)
        context.emit("v_insert_b32", target, target, value, shift, field << shift)


def _move_indexed(context: Context, line: Line, source: bool, result: bool, index_bits: int = DWORD) -> None:
    """A move whose source or result is M0 registers further on."""
    context.instruction.kind = Kind.VECTOR
    result_text, source_text = line.take(2)
    index = context.compute("v_and_b32", context.splat(context.reads(M0)), index_bits)
    value, target = context.vector(source_text), context.vector_result(result_text)
    lanes = context.wave_size
    if source:
        first, value = context.vgpr(source_text), context.temporary()
        limit = context.vector_rows - first.index
        context.special(Special.READ_INDEXED, value, first, index, size=lanes, offset=lanes, limit=limit)
    if result:
        limit = context.vector_rows - target.index
        context.special(Special.WRITE_INDEXED, target, value, index, size=lanes, offset=lanes, limit=limit)
    else:
        context.copy(target, value)


def lower_relative_move(context: Context, line: Line) -> None:
    indexed = line.name.removeprefix("v_movrel").removesuffix("_b32")
    _move_indexed(context, line, source="s" in indexed, result="d" in indexed)


def lower_indexed_move(context: Context, line: Line) -> None:
    """A move between s_set_gpr_idx_on and s_set_gpr_idx_off."""
    indexed = context.indexed_operands
    _move_indexed(context, line, source="SRC0" in indexed, result="DST" in indexed, index_bits=0xFF)
