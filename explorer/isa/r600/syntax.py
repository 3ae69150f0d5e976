"""A TeraScale kernel's text: control flow, then the clauses that it starts."""

import re
from dataclasses import dataclass, field

from explorer.isa.assembly import Statement
from explorer.isa.lowering import UnreadableError
from explorer.isa.r600.registers import CHANNELS
from explorer.isa.r600.table import TRANSCENDENTAL

_HEADING = re.compile(r"(?:ALU|Fetch|GDS) clause starting at (\d{1,7}):")
_OPERATION = re.compile(r"(\w+?)(_SAT)?\b\s*(\*)?\s*(.*?)(?:Pred_sel_(zero|one))?\s*(?:BS:\S+)?")
_CHANNEL = re.compile(r"T.*\.([XYZW])\+?")
_SCALING = {" * 2.0": 2.0, " * 4.0": 4.0, " / 2.0": 0.5}


class SlotError(UnreadableError):
    """A fault in one line of a bundle."""

    def __init__(self, statement: Statement, cause: str) -> None:
        super().__init__(cause)
        self.statement = statement


@dataclass(frozen=True)
class Slot:
    """One operation of a bundle."""

    statement: Statement
    name: str
    operands: tuple[str, ...]
    ends_bundle: bool
    masked: bool  # its result goes to no register
    predicate: str  # "", "zero" or "one"
    clamps: bool
    scale: float

    @classmethod
    def parse(cls, statement: Statement) -> "Slot":
        match = _OPERATION.fullmatch(statement.text)
        if not match:
            raise UnreadableError("it is not an ALU operation")
        name, clamps, last, rest, predicate = match.groups()
        scale, bare = 1.0, rest.replace("(MASKED)", "")
        for text, factor in _SCALING.items():
            if text in bare:
                scale, bare = factor, bare.replace(text, "", 1)
        operands = tuple(word.strip() for word in bare.split(",") if word.strip())
        ends = bool(last) or name == "GROUP_BARRIER"
        return cls(statement, name, operands, ends, "(MASKED)" in rest, predicate or "", bool(clamps), scale)

    @property
    def channel(self) -> int:
        """Of its result. One that goes to no general register takes x."""
        match = _CHANNEL.fullmatch(self.operands[0]) if self.operands else None
        return CHANNELS.index(match[1]) if match and not self.name.startswith("LDS_") else 0


@dataclass
class Bundle:
    slots: list[Slot] = field(default_factory=list)
    literals: list[str] = field(default_factory=list)

    def units(self, has_t_unit: bool) -> list[int]:
        """The unit of each slot, 0 to 3 for x to w and 4 for t. LLVM does not print them."""
        units, last_vector = [], -1
        for slot in self.slots:
            if has_t_unit and (slot.name in TRANSCENDENTAL or slot.channel <= last_vector):
                units.append(4)
            else:
                units.append(last_vector := slot.channel)
        return units


def split_clauses(statements: list[Statement]) -> tuple[list[Statement], dict[int, list[Statement]]]:
    """The control-flow instructions, and each clause by its address."""
    control: list[Statement] = []
    clauses: dict[int, list[Statement]] = {}
    current = control
    for statement in statements:
        if heading := _HEADING.fullmatch(statement.text):
            current = clauses.setdefault(int(heading[1]), [])
        else:
            current.append(statement)
    return control, clauses


def is_literals(statement: Statement) -> bool:
    return statement.text[0] in "-@0123456789"
