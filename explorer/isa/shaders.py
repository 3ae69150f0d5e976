"""Exports and interpolation, which only vertex and pixel shaders have."""

import re

from explorer.isa.amdgcn.operands import Context
from explorer.isa.amdgcn.syntax import Line
from explorer.isa.kinds import Kind
from explorer.isa.lowering import Lowering, UnreadableError
from explorer.isa.microcode import BY_LANE, EXEC, Export, Place, Special
from explorer.isa.r600.images import select
from explorer.isa.r600.registers import gpr

_R600_EXPORT = re.compile(r"EXPORT (PIXEL|POS|PARAM) (\d+) (T\d+)\.([XYZW01_]{4})")
_R600_GRADIENT = re.compile(r"TEX_GET_GRADIENTS_([HV])\s+(T\d+)\.([XYZW01_]{4}),\s*(T\d+)\.([XYZW01_]{4})")


def _export(lowering: Lowering, target: int, values: list[Place]) -> None:
    rows = lowering.temporary(4)
    for channel, value in enumerate(values):
        lowering.copy(rows + channel, value)
    lowering.special(Special.EXPORT, rows, limit=target)


def _from_quad(lowering: Lowering, row: Place, lanes: tuple[int, ...]) -> Place:
    """Each lane's value from another of its quad, whether that one is active or not."""
    sources = lowering.table(lane & ~3 | lanes[lane & 3] for lane in range(lowering.wave_size))
    return lowering.gather(row, sources, reads_inactive=True)[0]


def lower_export(context: Context, line: Line) -> None:
    match = re.fullmatch(
        r"(mrt0|null|pos0|param([0-7]))\s+(\w+), (\w+), (\w+), (\w+)(?: (?:done|vm))*", line.rest
    )
    if not match:
        raise UnreadableError("only whole floats to mrt0, pos0 and param0 to param7 are supported")
    line.ignore_modifiers()
    values = [
        context.vector_constant(0) if each == "off" else context.vgpr(each) for each in match.groups()[2:]
    ]
    _export(
        context,
        int(match[2]) if match[2] else Export.POSITION if "pos" in match[1] else Export.COLOUR,
        values,
    )
    context.reads(EXEC, context.mask_type.dwords)


def _parameter(context: Context, text: str, which: int) -> Place:
    if not (match := re.fullmatch(r"attr([0-7])\.([xyzw])", text)):
        raise UnreadableError(f"'{text}' should be an attribute from attr0.x to attr7.w")
    row = context.temporary()
    context.special(Special.PARAMETER, row, offset=4 * int(match[1]) + "xyzw".index(match[2]), limit=which)
    return row


def lower_interpolation(context: Context, line: Line) -> None:
    """Before RDNA 3: P0 + I x P10, and then that + J x P20."""
    result, weight, attribute = line.take(3)
    is_first = "_p1_" in line.name
    start = _parameter(context, attribute, 0) if is_first else context.vgpr(result)
    slope = _parameter(context, attribute, 1 if is_first else 2)
    context.emit("v_fma_f32", context.vector_result(result), slope, context.vgpr(weight), start)
    context.instruction.kind = Kind.VECTOR


def lower_parameter_load(context: Context, line: Line) -> None:
    """RDNA 3 loads P0, P10 and P20 into three lanes of each quad, and interpolates from there."""
    result, attribute = line.take(2)
    line.has("wait_vdst")
    context.copy(context.vector_result(result), _parameter(context, attribute, BY_LANE))
    context.instruction.kind = Kind.VECTOR


def lower_quad_interpolation(context: Context, line: Line) -> None:
    result, parameters, weight, start = line.take(4)
    line.has("wait_exp")
    is_first = "_p10_" in line.name
    slope = _from_quad(context, context.vgpr(parameters), (1 if is_first else 2,) * 4)
    addend = _from_quad(context, context.vgpr(start), (0,) * 4) if is_first else context.vgpr(start)
    context.emit("v_fma_f32", context.vector_result(result), slope, context.vgpr(weight), addend)
    context.instruction.kind = Kind.VECTOR


def lower_r600_export(lowering: Lowering, text: str) -> None:
    match = _R600_EXPORT.fullmatch(text)
    if not match or (match[1] == "PARAM" and int(match[2]) >= Export.POSITION):
        raise UnreadableError("it should be written as in EXPORT PARAM 0 T1.XYZW")
    target = {"PIXEL": Export.COLOUR, "POS": Export.POSITION}.get(match[1], int(match[2]))
    _export(lowering, target, [select(lowering, gpr(match[3])[0], letter) for letter in match[4]])


def lower_r600_gradient(lowering: Lowering, text: str) -> None:
    """The texture unit subtracts neighbours, and reaches no memory."""
    if not (match := _R600_GRADIENT.fullmatch(text)):
        raise UnreadableError(f"{text.split()[0]} is not supported in this form")
    far, near = ((1, 1, 3, 3), (0, 0, 2, 2)) if match[1] == "H" else ((2, 3, 2, 3), (0, 1, 0, 1))
    steps = lowering.temporary(4)
    for channel, letter in enumerate(match[5]):
        value = select(lowering, gpr(match[4])[0], letter)
        lowering.emit(
            "v_sub_f32", steps + channel, _from_quad(lowering, value, far), _from_quad(lowering, value, near)
        )
    for channel, letter in enumerate(match[3]):
        if letter != "_":
            lowering.copy(gpr(match[2])[0] + channel, select(lowering, steps, letter))
