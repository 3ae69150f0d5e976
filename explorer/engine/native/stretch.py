"""All that the machine code of a stretch of arithmetic depends on."""

from typing import NamedTuple

from explorer.isa.microcode import MODE, Space

MODE_OPERAND = 4 * MODE.index | Space.SCALAR


class Op(NamedTuple):
    """As in `MicroCode`: a formula, or a splat."""

    operation: int
    operands: tuple[int, ...]
    starts_instruction: bool


class Stretch(NamedTuple):
    ops: tuple[Op, ...]
    wave_size: int
    mode: int
    ends_within: bool  # an instruction, whose other micro-ops, or whose jump, may read its temporaries

    @property
    def starts_within(self) -> bool:
        return not self.ops[0].starts_instruction
