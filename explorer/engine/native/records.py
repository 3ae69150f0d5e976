"""C-like records, declared as annotated classes, that NumPy and the compiled core see alike.

A field annotated with another record or a `Span` is a pointer; `Inline` embeds a span's elements
instead, and `Embedded` a record.
Whatever its width in memory, an integer is an int64 in the core.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, Protocol, Self, TypeVar, cast, get_args, get_origin, get_type_hints

import numpy as np

T = TypeVar("T")
Function = TypeVar("Function", bound=Callable[..., Any])
POINTER = np.dtype(np.uint64)


class Record:
    """In the core an instance is a pointer: it is false when null, and `+` moves along an array."""

    def __add__(self, records: int) -> Self:
        raise NotImplementedError("records exist only in compiled code")


class Span(Protocol[T]):
    """A pointer to elements, with no length and no bounds check."""

    def __getitem__(self, index: int) -> T: ...
    def __setitem__(self, index: int, value: T) -> None: ...
    def __add__(self, elements: int) -> "Span[T]": ...


class Pointers(Span[T], Protocol[T]):
    """A span of pointers to records, rather than of the records themselves."""

    def __add__(self, elements: int) -> "Pointers[T]": ...


@dataclass(frozen=True)
class Inline:
    length: int


class Embedded:
    pass


U8 = Annotated[int, np.uint8]
U16 = Annotated[int, np.uint16]
U32 = Annotated[int, np.uint32]
I8 = Annotated[int, np.int8]
I16 = Annotated[int, np.int16]
I32 = Annotated[int, np.int32]


@dataclass(frozen=True)
class Pointer:
    target: "Shape"


@dataclass(frozen=True)
class Array:
    element: "Shape"
    length: int


Shape = Pointer | Array | type[Record] | type[np.integer[Any]]


def _cached(function: Function) -> Function:
    """mypy does not take a class for hashable, so `cache` would reject every call."""
    return cast(Function, cache(function))


def shape_of(annotation: Any, as_element: bool = False) -> Shape:
    if get_origin(annotation) is Annotated:
        inner, note = get_args(annotation)[:2]
        if isinstance(note, Inline):
            return Array(shape_of(get_args(inner)[0], as_element=True), note.length)
        shape: Shape = inner if note is Embedded else note
        return shape
    if get_origin(annotation) is Span:
        return Pointer(shape_of(get_args(annotation)[0], as_element=True))
    if get_origin(annotation) is Pointers:
        return Pointer(shape_of(get_args(annotation)[0]))
    if annotation is int:
        return np.int64
    record: type[Record] = annotation
    return record if as_element else Pointer(record)


@_cached
def fields_of(record: type[Record]) -> dict[str, Shape]:
    return {name: shape_of(hint) for name, hint in get_type_hints(record, include_extras=True).items()}


@_cached
def dtype_of(shape: Shape) -> np.dtype[Any]:
    if isinstance(shape, Pointer):
        return POINTER
    if isinstance(shape, Array):
        return np.dtype((dtype_of(shape.element), (shape.length,)))
    if issubclass(shape, Record):
        return np.dtype([(name, dtype_of(field)) for name, field in fields_of(shape).items()], align=True)
    return np.dtype(shape)
