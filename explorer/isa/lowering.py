"""Collects an instruction's micro-ops, and the program's constants."""

from collections.abc import Iterable
from typing import Any

from explorer.isa.microcode import EXEC, TEMPORARY_ROWS, MicroOp, Place, Space, Special
from explorer.isa.operations import OPERATIONS
from explorer.isa.program import ConstantRow, Instruction, Late

DWORD = 0xFFFF_FFFF
ALL_LANES = (1 << 64) - 1


class UnreadableError(Exception):
    """An instruction that a reader cannot lower. The reader adds its name and line."""


class Lowering:
    def __init__(self, wave_size: int) -> None:
        self.wave_size = wave_size
        self.constants: list[ConstantRow] = []
        self.instruction = Instruction("", "", 0, 0)
        self._constant_places: dict[tuple[ConstantRow, ...], Place] = {}
        self._splats: dict[tuple[int, int], Place] = {}
        self._tables: dict[tuple[int, ...], Place] = {}
        self._temporaries = 0

    def begin(self, instruction: Instruction) -> None:
        self.instruction = instruction
        self._temporaries = 0

    def temporary(self, rows: int = 1) -> Place:
        self._temporaries += rows
        if self._temporaries >= TEMPORARY_ROWS:  # the last is kept for the rounding mode
            raise UnreadableError("it has too many operands")
        return Place(Space.TEMPORARY, self._temporaries - rows)

    def rows(self, *rows: ConstantRow) -> Place:
        """Constant rows that follow one another."""
        if rows not in self._constant_places:
            self._constant_places[rows] = Place(Space.CONSTANT, len(self.constants))
            self.constants += rows
        return self._constant_places[rows]

    def table(self, values: Iterable[int]) -> Place:
        """Constant dwords that follow one another, over as many rows as they need."""
        key = tuple(values)
        if key not in self._tables:
            dwords = [value & DWORD for value in key]
            starts = range(0, len(dwords), self.wave_size)
            self._tables[key] = self.rows(*(tuple(dwords[at : at + self.wave_size]) for at in starts))
        return self._tables[key]

    def vector_constant(self, value: int | Late, dwords: int = 1) -> Place:
        if not isinstance(value, int):
            return self.rows((value, "splat"), *[(0,)] * (dwords - 1))
        if (value, dwords) not in self._splats:
            rows = ((value >> 32 * part & DWORD,) * self.wave_size for part in range(dwords))
            self._splats[value, dwords] = self.rows(*rows)
        return self._splats[value, dwords]

    def scalar_constant(self, value: int | Late) -> Place:
        return self.rows(
            (value & DWORD, value >> 32 & DWORD) if isinstance(value, int) else (value, "scalar")
        )

    @property
    def all_lanes(self) -> Place:
        return self.scalar_constant(ALL_LANES)

    @property
    def lane_numbers(self) -> Place:
        return self.table(range(self.wave_size))

    def emit(self, name: str, *operands: Place | int, mask: Place = EXEC) -> None:
        """An operation of the table, results first. A number stands for that constant."""
        operation = OPERATIONS[name]
        places = []
        for operand, parameter in zip(operands, (*operation.results, *operation.sources), strict=True):
            is_scalar = operation.is_scalar or parameter.type.kind == "bool"
            if isinstance(operand, Place):
                # The engine would take it for a row of lanes, and reach past the wave's scalars.
                if not is_scalar and operand.space == Space.SCALAR:
                    raise UnreadableError("it has a scalar register where a vector one is needed")
                places.append(operand)
            elif is_scalar:
                places.append(self.scalar_constant(operand))
            else:
                places.append(self.vector_constant(operand, parameter.type.dwords))
        self.instruction.micro_ops.append(MicroOp(operation, tuple(places), mask))

    def compute(self, name: str, *sources: Place | int, mask: Place = EXEC) -> Place:
        """Emit an operation into new temporaries, and return the first."""
        results = [self.temporary(result.type.dwords) for result in OPERATIONS[name].results]
        self.emit(name, *results, *sources, mask=mask)
        return results[0]

    def gather(self, row: Place, lanes: Place, reads_inactive: bool = False) -> tuple[Place, Place]:
        """The gathered row, with 0 where there was no source, and the mask of lanes that had one."""
        gathered, found = self.temporary(), self.temporary()
        self.special(Special.GATHER, gathered, found, row, lanes, self.all_lanes if reads_inactive else EXEC)
        return gathered, found

    def special(self, special: Special, *operands: Place, **details: Any) -> None:
        if abs(details.get("offset", 0)) >> 31:
            raise UnreadableError("its offset is too large")
        self.instruction.micro_ops.append(MicroOp(special, operands, **details))

    def splat(self, scalar: Place, dwords: int = 1) -> Place:
        """Rows that hold a scalar register's value in every lane."""
        rows = self.temporary(dwords)
        for part in range(dwords):
            self.special(Special.SPLAT, rows + part, scalar + part)
        return rows

    def copy(self, target: Place, source: Place, rows: int = 1, mask: Place = EXEC) -> None:
        for row in range(rows):
            self.emit("v_mov_b32", target + row, source + row, mask=mask)

    def change_sign(self, value: Place, bits: int, absolute: bool, negate: bool) -> Place:
        """A float of that width with the source modifiers applied."""
        if not (absolute or negate):
            return value
        top = 1 if bits == 64 else 0
        sign = 1 << (bits - 1) % 32
        result = self.temporary(top + 1)
        self.copy(result, value, top)
        self.emit("v_change_sign_b32", result + top, value + top, ~sign if absolute else -1, sign * negate)
        return result
