"""Image instructions: loads, stores, samples and sizes."""

from re import Match

from explorer.isa.amdgcn.modifiers import HIGH_HALF, LOW_HALF, extract
from explorer.isa.amdgcn.operands import REGISTER, Context
from explorer.isa.amdgcn.syntax import Line
from explorer.isa.kinds import Kind
from explorer.isa.lowering import UnreadableError
from explorer.isa.microcode import EXEC, Access, ImageMode, Place, Special
from explorer.isa.program import Tally

IMAGE = r"image_(load|store|sample|get_resinfo)(_mip|_lz?)?"
_MODES = {"load": ImageMode.LOAD, "store": ImageMode.STORE, "get_resinfo": ImageMode.SIZE}
_DIMENSIONS = {"1D": 1, "2D": 2, "3D": 3, "1D_ARRAY": 2, "2D_ARRAY": 3}


def address_rows(context: Context, text: str) -> list[Place]:
    """Of one run of registers, or of RDNA's list of them."""
    rows = []
    for match in REGISTER.finditer(text):
        count = int(match[4] or match[3] or 0) - int(match[3] or 0) + 1
        first = context.vgpr(match[0], count)
        rows += [first + part for part in range(count)]
    return rows


def halves(context: Context, rows: list[Place], are_floats: bool) -> list[Place]:
    parts = [extract(context, row, half) for row in rows for half in (LOW_HALF, HIGH_HALF)]
    return [context.compute("v_widen_f16", part) for part in parts] if are_floats else parts


def lower_image(context: Context, line: Line, match: Match[str]) -> None:
    verb, suffix = match[1], match[2] or ""
    mode = _MODES.get(verb, ImageMode.SAMPLE if suffix else ImageMode.SAMPLE_BY_QUAD)
    register, address, image, *sampler = line.take(3 + (verb == "sample"))
    coordinates, count = _coordinates(context, line, address, mode, suffix in ("_mip", "_l"))
    channels = [channel for channel in range(4) if line.number("dmask") >> channel & 1] or [0]
    is_packed = line.has("d16")
    if is_packed and not context.target.has_op_sel:
        raise UnreadableError("the modifier 'd16' is not supported here")
    dwords, texel = -(-len(channels) // (1 + is_packed)), context.temporary(4)
    if mode == ImageMode.STORE:
        rows = [context.vgpr(register, dwords) + part for part in range(dwords)]
        given = dict(zip(channels, halves(context, rows, True) if is_packed else rows, strict=False))
        for channel in range(4):
            context.copy(texel + channel, given.get(channel, context.vector_constant(0)))
    descriptor = context.scalar(image, dwords=8)
    context.special(
        Special.IMAGE,
        *(
            texel,
            texel,
            coordinates,
            descriptor,
            context.scalar(sampler[0], dwords=4) if sampler else descriptor,
        ),
        access=Access.STORE if mode == ImageMode.STORE else Access.LOAD,
        size=4 * dwords,
        offset=count,
        limit=mode,
        generation=context.target.generation,
        has_index=line.has("unorm"),
    )
    if mode != ImageMode.STORE:
        result, values = context.vector_result(register, dwords), [texel + channel for channel in channels]
        if is_packed:
            narrow = [context.compute("v_cvt_f16_f32", value) for value in values]
            pairs = zip(narrow[::2], [*narrow[1::2], context.vector_constant(0)], strict=False)
            values = [context.compute("v_pack_b32_b16", *pair) for pair in pairs]
        for part, value in enumerate(values):
            context.copy(result + part, value)
    line.has("slc", "dlc", "da")
    instruction, stores = context.instruction, mode == ImageMode.STORE
    instruction.kind = Kind.STORE if stores else Kind.LOAD
    instruction.tally = Tally.STORES if stores and context.target.has_store_counter else Tally.VECTOR_MEMORY
    instruction.skips_first_cache = line.has("glc") and not stores
    context.reads(EXEC, context.mask_type.dwords)


def _coordinates(
    context: Context, line: Line, text: str, mode: ImageMode, has_level: bool
) -> tuple[Place, int]:
    """Four rows, of x, y, z and the level; and how many of the first three the instruction gives."""
    given, zero = address_rows(context, text), context.vector_constant(0)
    name = line.text("dim").removeprefix("SQ_RSRC_IMG_")
    if name and name not in _DIMENSIONS:
        raise UnreadableError(f"{name} images are not supported")
    is_narrow = line.has("a16")
    if is_narrow:
        given = halves(context, given, mode >= ImageMode.SAMPLE)
    rows = context.temporary(4)
    if mode == ImageMode.SIZE:
        values, count = [zero, zero, zero, given[0]], 3
    else:
        if is_narrow and has_level and not name:  # only the descriptor could tell which half is the level
            raise UnreadableError("the modifier 'a16' is not supported together with a level on this chip")
        count = _DIMENSIONS[name] if name else min(len(given) - has_level, 3)
        values = [*given[:count], *[zero] * (3 - count), given[count] if has_level else zero]
    for axis, value in enumerate(values):
        # A quad's helper lanes give their coordinates, though they may be switched off by now.
        context.copy(rows + axis, value, mask=context.all_lanes if mode == ImageMode.SAMPLE_BY_QUAD else EXEC)
    return rows, count
