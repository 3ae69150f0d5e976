"""What sort of work an instruction is."""

from enum import IntEnum


class Kind(IntEnum):
    VECTOR = 0
    MATRIX = 1
    SCALAR = 2
    SCALAR_MEMORY = 3
    LOAD = 4
    STORE = 5
    ATOMIC = 6
    LDS = 7
    BRANCH = 8
    CONTROL = 9  # waits, barriers, hints and the end of the program

    @property
    def label(self) -> str:
        return "LDS" if self is Kind.LDS else self.name.lower().replace("_", " ")
