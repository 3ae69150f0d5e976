"""The table of operations. A row is a name, operand types, a formula and a timing class."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

from explorer.isa.formula import TYPES, Expr, Type

Formula = Callable[..., Expr | tuple[Expr, ...]]
Denormals = Literal["by mode", "kept", "flushed"]


@dataclass(frozen=True)
class Parameter:
    type: Type
    implicit: str = ""  # the register that it stands for, if assembly does not write it out


@dataclass(frozen=True)
class Operation:
    """A `v_` operation runs in every lane, and its bools are lane masks; an `s_` one runs once.

    A formula gets and gives f16 values as f64, so that each result is rounded only once.
    """

    name: str
    number: int  # of its native function; the next number is the variant that flushes denormals
    sources: tuple[Parameter, ...]
    results: tuple[Parameter, ...]
    formula: Formula
    timing: str  # a key of the model's `alu.cycles`
    denormals: Denormals
    is_step: bool  # the readers build on it, but no amdgcn instruction has its name

    @property
    def is_scalar(self) -> bool:
        return self.name.startswith("s_")

    @property
    def float_type(self) -> Type | None:
        """The type whose denormal mode it follows."""
        floats = [each.type for each in (*self.sources, *self.results) if each.type.is_float]
        return min(floats, key=lambda each: each.bits, default=None)


OPERATIONS: dict[str, Operation] = {}


def define(
    name: str,
    signature: str,
    formula: Formula,
    timing: str = "simple",
    denormals: Denormals = "by mode",
    is_step: bool = False,
) -> None:
    """`signature` reads like `u32 u32 scc:bool -> u32 scc:bool`, in assembly's order on each side."""
    if name in OPERATIONS:
        raise ValueError(f"{name} is defined twice")
    sources, results = (tuple(map(_parameter, side.split())) for side in signature.split("->"))
    number = 2 * len(OPERATIONS)
    OPERATIONS[name] = Operation(name, number, sources, results, formula, timing, denormals, is_step)


define_step = partial(define, is_step=True)


def uniform(type_: Type, sources: int) -> str:
    """The signature of an operation on one type."""
    return f"{type_} " * sources + f"-> {type_}"


def _parameter(word: str) -> Parameter:
    implicit, _, type_name = word.rpartition(":")
    return Parameter(TYPES[type_name], implicit)
