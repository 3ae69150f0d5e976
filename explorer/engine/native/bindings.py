"""Teaches numba about records, spans and routines.

Each routine is compiled alone, from its annotations, and calls the others by name. They are optimised
together after linking. That is several times quicker than numba's way of optimising every callee again
inside each caller, and it lets routines call each other in a circle.
"""

import operator
from collections.abc import Callable
from typing import Any, get_type_hints

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import (
    AbstractTemplate,
    AttributeTemplate,
    infer,
    infer_getattr,
    infer_global,
)
from numba.extending import (
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
)

from explorer.engine.native.records import (
    Array,
    Function,
    Pointer,
    Record,
    Shape,
    dtype_of,
    fields_of,
    shape_of,
)

BYTES = ir.IntType(8).as_pointer()
INT = ir.IntType(64)

SIMPLE_TYPES: dict[Any, Any] = {type(None): types.void, bool: types.boolean, float: types.float64}
ATTRIBUTES: dict[str, str] = {}  # for LLVM, by symbol
ROUTINES: dict[str, tuple[Callable[..., Any], Any]] = {}  # by symbol: the function and its signature


class PointerType(types.Type):  # type: ignore[misc]
    def __init__(self, target: Shape) -> None:
        self.target = target
        super().__init__(f"Pointer[{getattr(target, '__name__', target)}]")


register_model(PointerType)(models.OpaqueModel)


def value_type(shape: Shape) -> Any:
    """What reading something of this shape gives."""
    if isinstance(shape, Pointer | Array):
        return PointerType(shape.target if isinstance(shape, Pointer) else shape.element)
    return PointerType(shape) if issubclass(shape, Record) else types.int64


def _stored_type(shape: Shape) -> Any:
    return BYTES if isinstance(shape, Pointer) else ir.IntType(8 * dtype_of(shape).itemsize)


def mark_access(instruction: Any, field: str = "") -> Any:
    """Tells LLVM that a store to a field changes no other, and no span. So no span may point at a field."""
    metadata = instruction.module.add_metadata
    kind = metadata([field or "element", metadata(["records"]), INT(0)])
    instruction.set_metadata("tbaa", metadata([kind, kind, INT(0)]))
    return instruction


def _load(builder: Any, address: Any, shape: Shape, field: str = "") -> Any:
    if isinstance(shape, Array) or dtype_of(shape).names:
        return address
    stored = _stored_type(shape)
    value = mark_access(builder.load(builder.bitcast(address, stored.as_pointer()), align=1), field)
    if isinstance(shape, Pointer):
        return value
    return (
        builder.sext(value, INT)
        if np.issubdtype(dtype_of(shape), np.signedinteger)
        else builder.zext(value, INT)
    )


def _store(
    context: Any, builder: Any, address: Any, shape: Shape, value: Any, given: Any, field: str = ""
) -> None:
    stored = _stored_type(shape)
    value = context.cast(builder, value, given, value_type(shape))
    if not isinstance(shape, Pointer):
        value = builder.trunc(value, stored)
    mark_access(builder.store(value, builder.bitcast(address, stored.as_pointer()), align=1), field)


def _field(builder: Any, pointer: Any, record: type[Record], name: str) -> tuple[Any, Shape]:
    offset = dict(dtype_of(record).fields or ())[name][1]
    return builder.gep(pointer, [INT(offset)], inbounds=True), fields_of(record)[name]


def _element(builder: Any, pointer: Any, shape: Shape, index: Any) -> Any:
    return builder.gep(pointer, [builder.mul(index, INT(dtype_of(shape).itemsize))], inbounds=True)


@infer_getattr
class _Fields(AttributeTemplate):  # type: ignore[misc]
    key = PointerType

    def generic_resolve(self, pointer: Any, name: str) -> Any:
        shape = fields_of(pointer.target).get(name)
        return shape and value_type(shape)


def _get_field(context: Any, builder: Any, type_: Any, pointer: Any, name: str) -> Any:
    return _load(builder, *_field(builder, pointer, type_.target, name), f"{type_}.{name}")


def _set_field(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    address, shape = _field(builder, arguments[0], signature.args[0].target, name)
    _store(context, builder, address, shape, arguments[1], signature.args[1], f"{signature.args[0]}.{name}")


def _get_item(span: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _load(builder, _element(builder, arguments[0], span.target, arguments[1]), span.target)

    return value_type(span.target)(span, types.int64), emit


def _set_item(span: Any, index: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _element(builder, arguments[0], span.target, arguments[1])
        _store(context, builder, address, span.target, arguments[2], value)
        return context.get_dummy_value()

    return types.void(span, types.int64, value), emit


def _move(span: Any, elements: Any) -> Any:
    return span(span, types.int64), lambda _, builder, __, given: _element(
        builder, given[0], span.target, given[1]
    )


def _is_set(pointer: Any) -> Any:
    return types.boolean(pointer), lambda _, builder, __, given: cgutils.is_not_null(builder, given[0])


def _is_null(pointer: Any) -> Any:
    return types.boolean(pointer), lambda _, builder, __, given: cgutils.is_null(builder, given[0])


lower_getattr_generic(PointerType)(_get_field)
lower_setattr_generic(PointerType)(_set_field)


def type_calls(function: Any, signature_for: Callable[..., Any]) -> None:
    """`signature_for` takes the types of a call's arguments, and returns None if they do not fit."""

    class Template(AbstractTemplate):  # type: ignore[misc]
        key = function

        def generic(self, arguments: Any, keywords: Any) -> Any:
            return signature_for(*arguments)

    infer_global(function, types.Function(infer(Template)))


def _bind(function: Any, rule: Callable[..., Any]) -> None:
    """Give a built-in operator a meaning on pointers. A rule returns the signature and the code's builder."""

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return rule(*signature.args)[1](context, builder, signature, arguments)

    type_calls(
        function, lambda *given: rule(*given)[0] if given and isinstance(given[0], PointerType) else None
    )
    lower_builtin(function, PointerType, *[types.Any] * (rule.__code__.co_argcount - 1))(lower)


_bind(operator.getitem, _get_item)
_bind(operator.setitem, _set_item)
_bind(operator.add, _move)
_bind(operator.iadd, _move)
_bind(bool, _is_set)
_bind(operator.not_, _is_null)
lower_builtin(operator.is_, PointerType, PointerType)(
    lambda _, builder, __, pointers: builder.icmp_unsigned("==", *pointers)
)


def _signature(function: Callable[..., Any]) -> Any:
    hints = get_type_hints(function, include_extras=True)
    *arguments, result = (SIMPLE_TYPES.get(hint) or value_type(shape_of(hint)) for hint in hints.values())
    return result(*arguments)


def declare(function: Callable[..., Any], emit: Callable[..., Any]) -> Any:
    """Let compiled code call `function`, with the types of its annotations, through what `emit` builds."""
    signature = _signature(function)
    type_calls(function, lambda *given: signature if len(given) == len(signature.args) else None)
    lower_builtin(function, *signature.args)(emit)
    return signature


def apart(function: Function) -> Function:
    """Keeps a routine that is long, or that most kernels never reach, out of its callers."""
    ATTRIBUTES[f"{function.__module__}.{function.__name__}"] = "noinline"
    return function


def inline(function: Function) -> Function:
    """Puts a hot routine into its callers, though LLVM would find it too long."""
    ATTRIBUTES[f"{function.__module__}.{function.__name__}"] = "alwaysinline"
    return function


def routine(function: Function) -> Function:
    symbol = f"{function.__module__}.{function.__name__}"

    def call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        convention = context.call_conv
        callee_type = convention.get_function_type(signature.return_type, signature.args)
        callee = cgutils.get_or_insert_function(builder.module, callee_type, symbol)
        return convention.call_function(builder, callee, signature.return_type, signature.args, arguments)[1]

    ROUTINES[symbol] = (function, declare(function, call))
    return function
