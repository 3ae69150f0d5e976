"""Typed expressions for what an operation computes in one lane. The engine compiles them to vector code."""

from dataclasses import dataclass
from typing import Literal, Union


@dataclass(frozen=True)
class Type:
    kind: Literal["u", "i", "f", "bool"]
    bits: int

    def __str__(self) -> str:
        return "bool" if self.kind == "bool" else f"{self.kind}{self.bits}"

    @property
    def is_float(self) -> bool:
        return self.kind == "f"

    @property
    def dwords(self) -> int:
        return 2 if self.bits == 64 else 1

    @property
    def unsigned(self) -> "Type":
        return Type("u", self.bits)

    @property
    def signed(self) -> "Type":
        return Type("i", self.bits)

    @property
    def lowest(self) -> int:
        return -(1 << self.bits - 1) if self.kind == "i" else 0

    @property
    def highest(self) -> int:
        return self.lowest + (1 << self.bits) - 1

    @property
    def fraction_bits(self) -> int:
        return {16: 10, 32: 23, 64: 52}[self.bits]

    @property
    def bias(self) -> int:
        return (1 << self.bits - self.fraction_bits - 2) - 1

    @property
    def smallest_normal(self) -> float:
        return float(2.0 ** (1 - self.bias))

    @property
    def largest(self) -> float:
        return float(2.0**self.bias * (2 - 2.0**-self.fraction_bits))


BOOL = Type("bool", 1)
U8, U16, U32, U64 = (Type("u", bits) for bits in (8, 16, 32, 64))
I8, I16, I32, I64 = (Type("i", bits) for bits in (8, 16, 32, 64))
F16, F32, F64 = (Type("f", bits) for bits in (16, 32, 64))
TYPES = {str(each): each for each in (BOOL, U16, U32, U64, I16, I32, I64, F16, F32, F64)}

Term = Union["Expr", int, float]


class Expr:
    """A node. Python numbers take the type of the expression beside them; shift counts wrap."""

    def __init__(self, operator: str, type_: Type, *operands: "Expr", value: int | float | str = 0) -> None:
        self.operator = operator
        self.type = type_
        self.operands = operands
        self.value = value

    def like(self, term: Term) -> "Expr":
        if not isinstance(term, Expr):
            return constant(term, self.type)
        if term.type != self.type:
            raise TypeError(f"a formula mixes {self.type} and {term.type}")
        return term

    def to(self, type_: Type) -> "Expr":
        """The same value in another type, as a C cast gives it."""
        return self if type_ == self.type else Expr("convert", type_, self)

    def view(self, type_: Type) -> "Expr":
        """The same bits in another type."""
        return self if type_ == self.type else Expr("view", type_, self)

    @property
    def bits(self) -> "Expr":
        return self.view(self.type.unsigned)

    def call(self, intrinsic: str, *others: Term) -> "Expr":
        """One of LLVM's intrinsics whose operands and result share a type."""
        return Expr("call", self.type, self, *map(self.like, others), value=intrinsic)

    def _binary(self, operator: str, other: Term) -> "Expr":
        return Expr(operator, self.type, self, self.like(other))

    def _shift(self, operator: str, count: Term) -> "Expr":
        count = count.to(self.type) if isinstance(count, Expr) else count
        return self._binary(operator, self.like(count) & self.type.bits - 1)

    def _compare(self, relation: str, other: Term) -> "Expr":
        return Expr("compare", BOOL, self, self.like(other), value=relation)

    def __add__(self, other: Term) -> "Expr":
        return self._binary("+", other)

    def __sub__(self, other: Term) -> "Expr":
        return self._binary("-", other)

    def __rsub__(self, other: Term) -> "Expr":
        return self.like(other) - self

    def __mul__(self, other: Term) -> "Expr":
        return self._binary("*", other)

    def __truediv__(self, other: Term) -> "Expr":
        return self._binary("/", other)

    def __rtruediv__(self, other: Term) -> "Expr":
        return self.like(other) / self

    def __and__(self, other: Term) -> "Expr":
        return self._binary("&", other)

    def __or__(self, other: Term) -> "Expr":
        return self._binary("|", other)

    def __xor__(self, other: Term) -> "Expr":
        return self._binary("^", other)

    def __lshift__(self, count: Term) -> "Expr":
        return self._shift("<<", count)

    def __rlshift__(self, other: Term) -> "Expr":
        return self.like(other) << self

    def __rshift__(self, count: Term) -> "Expr":
        return self._shift(">>", count)

    def __invert__(self) -> "Expr":
        return self ^ -1

    def __neg__(self) -> "Expr":
        return (self.bits ^ 1 << self.type.bits - 1).view(self.type) if self.type.is_float else 0 - self

    def __abs__(self) -> "Expr":
        return self.call("fabs") if self.type.is_float else where(self < 0, -self, self)

    def __lt__(self, other: Term) -> "Expr":
        return self._compare("<", other)

    def __le__(self, other: Term) -> "Expr":
        return self._compare("<=", other)

    def __gt__(self, other: Term) -> "Expr":
        return self._compare(">", other)

    def __ge__(self, other: Term) -> "Expr":
        return self._compare(">=", other)

    def __eq__(self, other: Term) -> "Expr":  # type: ignore[override]
        return self._compare("==", other)

    def __ne__(self, other: Term) -> "Expr":  # type: ignore[override]
        return ~(self == other)

    def __bool__(self) -> bool:
        raise TypeError("a formula has no truth value of its own; use where()")


def constant(value: float, type_: Type) -> Expr:
    return Expr("constant", type_, value=value)


def where(condition: Expr, chosen: Term, otherwise: Term) -> Expr:
    """Two plain numbers are taken as u32."""
    typed = next((term for term in (chosen, otherwise) if isinstance(term, Expr)), constant(0, U32))
    return Expr("select", typed.type, condition, typed.like(chosen), typed.like(otherwise))


def cases(*rules: tuple[Expr, Term], default: Expr) -> Expr:
    """The value of the first rule whose condition holds."""
    for condition, value in reversed(rules):
        default = where(condition, value, default)
    return default


def least(a: Expr, b: Term) -> Expr:
    return where(a < b, a, b)


def greatest(a: Expr, b: Term) -> Expr:
    return where(a > b, a, b)


def clip(a: Expr, low: Term, high: Term) -> Expr:
    """NaN becomes `low`."""
    return least(greatest(a, low), high)
