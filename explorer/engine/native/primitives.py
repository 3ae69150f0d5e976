"""Single machine instructions that Python has no spelling for. Each is declared, then given its LLVM IR."""

from collections.abc import Callable
from typing import Any, TypeVar

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin

from explorer.engine.native.bindings import BYTES, INT, declare, type_calls
from explorer.engine.native.records import I8, I16, I32, U8, U16, U32, Function, Record, Span, dtype_of

Pointed = TypeVar("Pointed", bound=Record | Span[int])
_INT32, _FLOAT, _DOUBLE = ir.IntType(32), ir.FloatType(), ir.DoubleType()
ONLY_COMPILED = NotImplementedError("primitives exist only in compiled code")


def _primitive(emit: Callable[..., Any]) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        declare(function, lambda context, builder, _, arguments: emit(builder, *arguments))
        return function

    return register


@_primitive(lambda builder, bits: builder.ctpop(bits))
def count_bits(bits: int) -> int:
    raise ONLY_COMPILED


@_primitive(lambda builder, bits: builder.cttz(bits, ir.IntType(1)(0)))
def lowest_bit(bits: int) -> int:
    """64 if there is none."""
    raise ONLY_COMPILED


@_primitive(lambda builder, a, b: builder.udiv(a, b))
def quotient(dividend: int, divisor: int) -> int:
    """For numbers that are not negative: it skips Python's rounding rules."""
    raise ONLY_COMPILED


@_primitive(lambda builder, a, b: builder.icmp_unsigned("<", a, b))
def is_below(a: int, b: int) -> bool:
    """As unsigned numbers, so one test bounds an index on both sides."""
    raise ONLY_COMPILED


@_primitive(
    lambda builder, bits: builder.fpext(builder.bitcast(builder.trunc(bits, _INT32), _FLOAT), _DOUBLE)
)
def f32_value(bits: int) -> float:
    raise ONLY_COMPILED


@_primitive(lambda builder, value: builder.zext(builder.bitcast(builder.fptrunc(value, _FLOAT), _INT32), INT))
def f32_bits(value: float) -> int:
    raise ONLY_COMPILED


@_primitive(lambda builder, bits: builder.bitcast(bits, _DOUBLE))
def f64_value(bits: int) -> float:
    raise ONLY_COMPILED


@_primitive(lambda builder, value: builder.bitcast(value, INT))
def f64_bits(value: float) -> int:
    raise ONLY_COMPILED


def _fused(builder: Any, *operands: Any) -> Any:
    floats = [builder.bitcast(builder.trunc(bits, _INT32), _FLOAT) for bits in operands]
    return builder.zext(builder.bitcast(builder.fma(*floats), _INT32), INT)


@_primitive(_fused)
def fused_multiply_add(a: int, b: int, c: int) -> int:
    """On the bits of f32 values."""
    raise ONLY_COMPILED


def _call(builder: Any, address: Any, *arguments: Any) -> Any:
    function = ir.FunctionType(ir.VoidType(), [BYTES, BYTES, INT])
    builder.call(builder.inttoptr(address, function.as_pointer()), arguments)
    return INT(0)


def _call_fused(builder: Any, address: Any, frame: Any) -> Any:
    return builder.call(builder.inttoptr(address, ir.FunctionType(INT, [BYTES]).as_pointer()), [frame])


@_primitive(_call_fused)
def call_fused(address: int, frame: Span[Span[U8]]) -> int:
    """How many micro-ops it did."""
    raise ONLY_COMPILED


@_primitive(_call)
def call_formula(address: int, operands: Span[I32], frame: Span[Span[U8]], lanes: int) -> int:
    raise ONLY_COMPILED


def _exchange(builder: Any, place: Any, value: Any) -> Any:
    return builder.atomic_rmw("xchg", builder.bitcast(place, INT.as_pointer()), value, "acq_rel")


@_primitive(_exchange)
def exchange(place: Span[int], value: int) -> int:
    """Atomic, and a fence between threads. Returns what was there."""
    raise ONLY_COMPILED


@_primitive(lambda _, pointer: pointer)
def as_signed_bytes(memory: Span[U8]) -> Span[I8]:
    raise ONLY_COMPILED


@_primitive(lambda _, pointer: pointer)
def as_shorts(memory: Span[U8]) -> Span[U16]:
    raise ONLY_COMPILED


@_primitive(lambda _, pointer: pointer)
def as_signed_shorts(memory: Span[U8]) -> Span[I16]:
    raise ONLY_COMPILED


@_primitive(lambda _, pointer: pointer)
def as_dwords(memory: Span[U8]) -> Span[U32]:
    raise ONLY_COMPILED


@_primitive(lambda _, pointer: pointer)
def as_signed_dwords(dwords: Span[U32]) -> Span[I32]:
    raise ONLY_COMPILED


@_primitive(lambda _, pointer: pointer)
def as_longs(memory: Span[U8]) -> Span[int]:
    raise ONLY_COMPILED


def null_like(pointer: Pointed) -> Pointed:
    raise ONLY_COMPILED


type_calls(null_like, lambda pointer: pointer(pointer))
lower_builtin(null_like, types.Any)(lambda *_: BYTES(None))


def move_records(target: Pointed, source: Pointed, count: int) -> None:
    """The two ranges may overlap."""
    raise ONLY_COMPILED


def _move_records(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    cgutils.raw_memmove(builder, *arguments, dtype_of(signature.args[0].target).itemsize)
    return context.get_dummy_value()


type_calls(move_records, lambda target, source, count: types.void(target, target, types.int64))
lower_builtin(move_records, types.Any, types.Any, types.Any)(_move_records)


def _clear(builder: Any, memory: Any, count: Any) -> Any:
    cgutils.memset(builder, memory, count, 0)
    return INT(0)


@_primitive(_clear)
def clear_bytes(memory: Span[U8], count: int) -> int:
    raise ONLY_COMPILED


def prefetch(pointer: object, offset: int) -> None:
    """A hint about the bytes at `offset` from any pointer, even a null one."""
    raise ONLY_COMPILED


def _prefetch(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    prototype = ir.FunctionType(ir.VoidType(), [BYTES, _INT32, _INT32, _INT32])
    hint = cgutils.get_or_insert_function(builder.module, prototype, "llvm.prefetch.p0")
    builder.call(hint, [builder.gep(arguments[0], [arguments[1]]), _INT32(0), _INT32(3), _INT32(1)])
    return context.get_dummy_value()


type_calls(prefetch, lambda pointer, offset: types.void(pointer, types.int64))
lower_builtin(prefetch, types.Any, types.Any)(_prefetch)
