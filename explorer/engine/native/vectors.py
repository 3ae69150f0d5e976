"""Short vectors for the core, where LLVM would not find them in a loop, or would wrap them in checks.

A vector takes its kind from the span that it was read from: 16 shorts, 16 dwords or 4 longs. A number on the
right of an operator stands in every lane. Comparisons are signed, and give lanes of all ones or all zeros.
"""

import operator
from collections.abc import Callable
from typing import Annotated, Any, Protocol

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model

from explorer.engine.native.bindings import INT, SIMPLE_TYPES, PointerType, mark_access, type_calls
from explorer.engine.native.primitives import ONLY_COMPILED
from explorer.engine.native.records import Function, Span, dtype_of

LANES, LONG_LANES = 16, 4
_INDEX = ir.IntType(32)


class Vector(Protocol):
    def __add__(self, other: "Vector | int") -> "Vector": ...
    def __sub__(self, other: "Vector | int") -> "Vector": ...
    def __mul__(self, other: "Vector | int") -> "Vector": ...
    def __and__(self, other: "Vector | int") -> "Vector": ...
    def __or__(self, other: "Vector | int") -> "Vector": ...
    def __xor__(self, other: "Vector | int") -> "Vector": ...
    def __lt__(self, other: "Vector | int") -> "Vector": ...
    def __gt__(self, other: "Vector | int") -> "Vector": ...
    def __eq__(self, other: "Vector | int") -> "Vector": ...  # type: ignore[override]


# For a routine that returns one.
Shorts = Annotated[Vector, 16]
Longs = Annotated[Vector, 64]


class _VectorType(types.Type):  # type: ignore[misc]
    def __init__(self, bits: int) -> None:
        self.llvm = ir.VectorType(ir.IntType(bits), LONG_LANES if bits == 64 else LANES)
        super().__init__(f"Vector[{bits}]")


@register_model(_VectorType)
class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, type_: _VectorType) -> None:
        super().__init__(manager, type_, type_.llvm)


SIMPLE_TYPES.update({Shorts: _VectorType(16), Longs: _VectorType(64)})


def _kind(given: Any) -> _VectorType:
    return given if isinstance(given, _VectorType) else _VectorType(8 * dtype_of(given.target).itemsize)


def _spread(builder: Any, value: Any, kind: Any) -> Any:
    if value.type != INT:
        return value
    first = builder.insert_element(kind(ir.Undefined), builder.trunc(value, kind.element), _INDEX(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, kind.count)([_INDEX(0)] * kind.count))


def _define(function: Any, count: int, emit: Callable[..., Any], result: Any, first: type) -> None:
    """The first of `count` arguments sets the kind. `emit` gets a builder, that kind and the arguments."""

    def signature_for(*given: Any) -> Any:
        if len(given) != count or not isinstance(given[0], first):
            return None
        others = (each if isinstance(each, _VectorType) else types.int64 for each in given[1:])
        return (result or _kind(given[0]))(given[0], *others)

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = _kind(signature.args[0]).llvm
        value = emit(builder, kind, *(_spread(builder, each, kind) for each in arguments))
        return context.get_dummy_value() if result == types.void else value

    type_calls(function, signature_for)
    lower_builtin(function, first, *[types.Any] * (count - 1))(lower)


def _operation(
    emit: Callable[..., Any], result: Any = None, first: type = _VectorType
) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        _define(function, function.__code__.co_argcount, emit, result, first)
        return function

    return register


def _arithmetic(name: str) -> Callable[..., Any]:
    return lambda builder, _, a, b: getattr(builder, name)(a, b)


def _comparison(relation: str) -> Callable[..., Any]:
    return lambda builder, kind, a, b: builder.sext(builder.icmp_signed(relation, a, b), kind)


for _name in ("add", "sub", "mul", "and_", "or_", "xor"):
    _define(getattr(operator, _name), 2, _arithmetic(_name), None, _VectorType)
for _name, _relation in {"lt": "<", "gt": ">", "eq": "=="}.items():
    _define(getattr(operator, _name), 2, _comparison(_relation), None, _VectorType)


def _read(builder: Any, kind: Any, span: Any) -> Any:
    return mark_access(builder.load(builder.bitcast(span, kind.as_pointer()), align=1))


def _write(builder: Any, kind: Any, span: Any, values: Any) -> None:
    mark_access(builder.store(values, builder.bitcast(span, kind.as_pointer()), align=1))


def _is_set(builder: Any, kind: Any, mask: Any) -> Any:
    return builder.icmp_signed("<", mask, kind(None))


def _bits(builder: Any, kind: Any, mask: Any) -> Any:
    return builder.zext(builder.bitcast(_is_set(builder, kind, mask), ir.IntType(kind.count)), INT)


def _smallest(builder: Any, kind: Any, values: Any) -> Any:
    name = f"llvm.vector.reduce.umin.v{kind.count}i{kind.element.width}"
    reduce = cgutils.get_or_insert_function(builder.module, ir.FunctionType(kind.element, [kind]), name)
    return builder.zext(builder.call(reduce, [values]), INT)


@_operation(_read, first=PointerType)
def vector_at(span: Span[int]) -> Vector:
    raise ONLY_COMPILED


@_operation(_write, types.void, first=PointerType)
def put_vector(span: Span[int], values: Vector | int) -> None:
    raise ONLY_COMPILED


@_operation(lambda _, kind, __: kind([kind.element(lane) for lane in range(kind.count)]))
def lane_numbers(like: Vector) -> Vector:
    raise ONLY_COMPILED


@_operation(lambda _, kind, __: kind([kind.element(1 << lane) for lane in range(kind.count)]))
def lane_bits(like: Vector) -> Vector:
    raise ONLY_COMPILED


@_operation(lambda builder, kind, mask, a, b: builder.select(_is_set(builder, kind, mask), a, b))
def choose(mask: Vector, where_set: Vector | int, elsewhere: Vector | int) -> Vector:
    raise ONLY_COMPILED


@_operation(lambda builder, _, a, b: builder.select(builder.icmp_signed("<", a, b), a, b))
def lesser(one: Vector, other: Vector) -> Vector:
    raise ONLY_COMPILED


@_operation(_bits, types.int64)
def set_lanes(mask: Vector) -> int:
    """A bit for each."""
    raise ONLY_COMPILED


@_operation(_smallest, types.int64)
def smallest(values: Vector) -> int:
    """As unsigned numbers."""
    raise ONLY_COMPILED
