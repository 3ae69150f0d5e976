"""MFMA and WMMA. Layouts follow AMD's CDNA 1 and RDNA 3 instruction set guides."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from re import Match

from explorer.isa.amdgcn.modifiers import HIGH_HALF, LOW_HALF, insert
from explorer.isa.amdgcn.operands import Context
from explorer.isa.amdgcn.syntax import Line
from explorer.isa.formula import F16, F32
from explorer.isa.kinds import Kind
from explorer.isa.lowering import UnreadableError
from explorer.isa.microcode import Place, Special
from explorer.isa.program import Tiles

MFMA = r"v_mfma_[fi]32_(4|16|32)x\1x(1|2|4|8|16)_?(f32|f16|bf16|i8)"
WMMA = r"v_wmma_(f32|f16|bf16|i32)_16x16x16_(f16|bf16|iu8|iu4)"


@dataclass(frozen=True)
class Format:
    bits: int
    rate_key: str  # in the model's `matrix` section
    mfma_items: int = 0  # values of A that a lane holds


_FORMATS = {
    "f32": Format(32, "fp32", 1),
    "f16": Format(16, "fp16", 4),
    "bf16": Format(16, "bf16", 2),
    "i8": Format(8, "int8", 4),
    "iu8": Format(8, "int8"),
    "iu4": Format(4, "int4"),
}
# The lane of B that stands in for each lane, by `blgp`.
_B_LANES: tuple[Callable[[int], int], ...] = (
    lambda lane: lane,
    lambda lane: lane % 32,
    lambda lane: lane % 32 + 32,
    lambda lane: (lane + 16) % 64,
    lambda lane: lane % 16,
    lambda lane: lane % 16 + 16,
    lambda lane: lane % 16 + 32,
    lambda lane: lane % 16 + 48,
)

Terms = tuple[int, ...]  # where the values of one row of A, or one column of B, lie among the widened rows


def _widen(
    context: Context, target: Place, row: Place, first_bit: int, name: str, signed: bool = True
) -> None:
    """One field of a register as f32 or i32, in every lane whatever EXEC says."""
    bits, every = _FORMATS[name].bits, context.all_lanes
    if bits == 32:
        context.copy(target, row, mask=every)
        return
    context.emit("v_bfe_i32" if signed else "v_bfe_u32", target, row, first_bit, bits, mask=every)
    if name == "f16":
        context.emit("v_widen_f16", target, target, mask=every)
    elif name == "bf16":
        context.emit("v_lshl_b32", target, target, 16, mask=every)


def _unpack(context: Context, text: str, items: int, name: str, signed: bool = True) -> Place:
    bits = _FORMATS[name].bits
    packed, rows = context.vgpr(text, items * bits // 32), context.temporary(items)
    for item in range(items):
        _widen(context, rows + item, packed + item * bits // 32, item * bits % 32, name, signed)
    return rows


def _accumulators(context: Context, text: str, rows: int, half: bool = False) -> Place:
    if context.register(text, rows):
        return context.vgpr(text, rows)
    value = context.constant(text, F16 if half else F32)
    if not isinstance(value, int):
        raise UnreadableError("its accumulator should be registers or a number")
    return context.table([value * (0x10001 if half else 1)] * rows * context.wave_size)


@dataclass(frozen=True)
class Layout:
    """The table lists, for each output in register order, where its terms of A and of B are listed."""

    table: tuple[int, ...]
    outputs: int
    depth: int


@cache
def _layout(tiles: Tiles) -> Layout:
    by_place = {
        place: (a_terms, b_terms)
        for a, b, d in zip(tiles.a, tiles.b, tiles.d, strict=True)
        for a_terms, places in zip(a, d, strict=True)
        for b_terms, place in zip(b, places, strict=True)
    }
    outputs = [by_place[place] for place in sorted(by_place)]
    depth = len(outputs[0][0])
    distinct = dict.fromkeys(terms for pair in outputs for terms in pair)
    starts = {terms: 2 * len(outputs) + number * depth for number, terms in enumerate(distinct)}
    pointers = (starts[terms] for pair in outputs for terms in pair)
    return Layout((*pointers, *(at for terms in distinct for at in terms)), len(outputs), depth)


def _multiply(context: Context, places: tuple[Place, ...], tiles: Tiles, name: str) -> None:
    layout = _layout(tiles)
    table, rows = context.table(layout.table), layout.outputs // context.wave_size
    context.special(
        Special.MATRIX,
        *places,
        table,
        size=rows,
        offset=layout.depth,
        limit=name[0] == "i",
        generation=context.target.generation,
    )
    instruction = context.instruction
    instruction.kind, instruction.timing = Kind.MATRIX, _FORMATS[name].rate_key
    instruction.matrix_operations, instruction.tiles = 2 * layout.outputs * layout.depth, tiles


@cache
def _mfma_tiles(size: int, depth: int, name: str, cbsz: int, abid: int, blgp: int) -> Tiles:
    items = _FORMATS[name].mfma_items
    blocks, shared = 64 * items // (size * depth), (1 << cbsz) - 1

    def terms(block: int, index: int, lane_of: Callable[[int], int]) -> Terms:
        lanes = (lane_of(index + size * (block + blocks * (k // items)) & 63) for k in range(depth))
        return tuple(k % items * 64 + lane for k, lane in enumerate(lanes))

    def result(block: int, i: int, j: int) -> int:
        """Four rows of D lie in four registers; further rows, then blocks, fill the lanes first."""
        position = j + size * (i // 4 + size // 4 * block)
        return (position // 64 * 4 + i % 4) * 64 + position % 64

    every, lines = range(blocks), range(size)
    return Tiles(
        a=tuple(tuple(terms(block & ~shared | abid, i, _B_LANES[0]) for i in lines) for block in every),
        b=tuple(tuple(terms(block, j, _B_LANES[blgp]) for j in lines) for block in every),
        d=tuple(tuple(tuple(result(block, i, j) for j in lines) for i in lines) for block in every),
        lanes=64,
        input_bits=_FORMATS[name].bits,
        input_period=64,
    )


def lower_mfma(context: Context, line: Line, match: Match[str]) -> None:
    size, depth, name = int(match[1]), int(match[2]), match[3]
    items = _FORMATS[name].mfma_items
    blocks = 64 * items // (size * depth)
    if context.wave_size != 64 or (blocks != {4: 16, 16: 4, 32: 2}[size] and (blocks != 1 or size == 4)):
        raise UnreadableError(f"{line.name} is not supported")
    cbsz, abid, blgp = map(line.number, ("cbsz", "abid", "blgp"))
    if not (0 <= cbsz < blocks.bit_length() and 0 <= abid < 1 << cbsz and 0 <= blgp < len(_B_LANES)):
        raise UnreadableError(
            f"cbsz, abid or blgp is out of range for its {blocks} block{'s' * (blocks > 1)}"
        )
    tiles = _mfma_tiles(size, depth, name, cbsz, abid, blgp)
    d, a, b, c = line.take(4)
    rows = blocks * size * size // 64
    sources = (_unpack(context, a, items, name), _unpack(context, b, items, name))
    _multiply(
        context, (context.vector_result(d, rows), *sources, _accumulators(context, c, rows)), tiles, name
    )


@cache
def _wmma_tiles(lanes: int, name: str) -> Tiles:
    lines = tuple(tuple(k * lanes + index for k in range(16)) for index in range(16))
    results = tuple(tuple(range(16 * row, 16 * row + 16)) for row in range(16))
    return Tiles((lines,), (lines,), (results,), lanes, _FORMATS[name].bits, input_period=16)


def lower_wmma(context: Context, line: Line, match: Match[str]) -> None:
    result_name, name = match[1], match[2]
    lanes = context.wave_size
    rows = 256 // lanes
    d, a, b, c = line.take(4)
    signs = line.numbers("neg_lo", 2) if name[0] == "i" else [1, 1]
    sources = [
        _unpack(context, text, 16, name, bool(signed)) for text, signed in zip((a, b), signs, strict=False)
    ]
    tiles, target = _wmma_tiles(lanes, name), context.vector_result(d, rows)
    if result_name == "i32" and line.has("clamp"):
        products, addends = context.temporary(rows), _accumulators(context, c, rows)
        _multiply(context, (products, *sources, _accumulators(context, "0", rows)), tiles, name)
        for row in range(rows):
            context.emit(
                "v_add_i32_clamp", products + row, products + row, addends + row, mask=context.all_lanes
            )
        context.copy(target, products, rows, context.all_lanes)
        return
    if result_name in ("f32", "i32"):
        _multiply(context, (target, *sources, _accumulators(context, c, rows)), tiles, name)
        return
    field = HIGH_HALF if line.numbers("op_sel", 3)[2] else LOW_HALF
    halves, sums = _accumulators(context, c, rows, half=True), context.temporary(rows)
    for row in range(rows):
        _widen(context, sums + row, halves + row, field[0], result_name)
    _multiply(context, (sums, *sources, sums), tiles, name)
    for row in range(rows):
        context.emit(f"v_cvt_{result_name}_f32", sums + row, sums + row, mask=context.all_lanes)
        insert(context, target + row, sums + row, field, "UNUSED_PRESERVE", context.all_lanes)
