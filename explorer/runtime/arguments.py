"""The user's arguments, checked against a kernel's signature and turned into bytes and pointers."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.compiler.listing import Argument, Field, Signature, dtype_of
from explorer.engine.images import ImageLayout, Sampling
from explorer.engine.workload import Local, Pointer, Texture, Value
from explorer.errors import InputError, describe, located, require_known
from explorer.hardware.processors import Target
from explorer.runtime.elements import (
    ElementType,
    as_integer,
    check_bytes,
    convert,
    device_layout,
    is_bfloat16,
    kind_of,
    with_triples_padded,
)
from explorer.runtime.images import Image, Sampler, lies_as_array
from explorer.textfiles import dotted


class Binder:
    """Reads the numbers and pointers of a launch. An array given for a pointer becomes a buffer."""

    def __init__(self, reserved: Collection[str] = ()) -> None:
        self._reserved = reserved  # names that such a buffer may not take
        self.arrays: dict[str, NDArray[Any]] = {}
        self.given: dict[str, NDArray[Any]] = {}  # the caller's own arrays
        self.images: dict[str, ImageLayout] = {}
        self.warnings: list[str] = []
        self._pointed: set[str] = set()

    def number(self, value: Any, whole: bool = True) -> int | float:
        """`whole` says that an integer is wanted."""
        value = value.item() if isinstance(value, np.generic) else value
        if not isinstance(value, int | float):
            raise InputError(f"{describe(value)} is not a number.")
        return value + 0  # a bool becomes an int

    def integer(self, value: Any, least: int = 0) -> int:
        return as_integer(self.number(value), least, value)

    def items(self, value: Any) -> list[Any]:
        """The numbers in nested lists."""
        return (
            [item for each in value for item in self.items(each)]
            if isinstance(value, list | tuple)
            else [value]
        )

    def pointer(self, label: str, value: Any, element: ElementType) -> Pointer:
        if value is None:
            return Pointer(None)
        name = self.buffer_for(label, value, element)
        self._pointed.add(name)
        self._check_layout(name)
        self._warn_of_type(label, self.arrays[name].dtype, element.dtype)
        self._warn_of_size(label, self.arrays[name], element)
        return Pointer(name)

    def texture(self, argument: Argument, value: Any, target: Target) -> Texture:
        name, image = self.image_for(argument, value)
        layout = replace(image, array=self.arrays[name]).layout(target, argument.image_kind)
        if self.images.setdefault(name, layout) != layout:
            raise InputError(f"'{name}' is already an image of another kind or layout. Give this one a copy.")
        check_bytes(layout.nbytes)
        self._check_layout(name)
        return Texture(name, 0, layout, Sampler.read(image.sampler or Sampler()).sampling)

    def image_for(self, argument: Argument, value: Any) -> tuple[str, Image]:
        """Its name among `arrays`, and how it is to lie."""
        image = Image.read(value) or Image(value)
        if not hasattr(image.array, "__array__") or np.isscalar(image.array):
            raise InputError(f"an image takes explorer.Image(array), not {describe(image.array)}.")
        return self._adopt(argument.name, np.asarray(image.array)), image

    def _check_layout(self, name: str) -> None:
        if (
            name in self._pointed
            and name in self.images
            and not lies_as_array(self.images[name], self.arrays[name])
        ):
            raise InputError(
                f"'{name}' is both an image and a pointer's buffer, so it must lie as an array does: "
                "not tiled, and with 1, 2 or 4 channels."
            )

    def buffer_for(self, label: str, value: Any, element: ElementType) -> str:
        """Its name among `arrays`."""
        return self._adopt(label, _as_array(value, element))

    def _adopt(self, name: str, array: NDArray[Any]) -> str:
        for earlier_name, earlier in self.given.items():
            if array.size and _extent(array) == _extent(earlier):
                return earlier_name
            if (
                array.flags.c_contiguous
                and earlier.flags.c_contiguous
                and np.may_share_memory(array, earlier)
            ):
                self.warnings.append(
                    f"'{name}' and '{earlier_name}' overlap, but each is a buffer of its own."
                )
        while name in self.arrays or name in self._reserved:
            name += "'"
        self.given[name] = array
        self.add(name, device_layout(array))
        return name

    def add(self, name: str, array: NDArray[Any]) -> None:
        self.arrays[name] = array
        check_bytes(sum(each.nbytes for each in self.arrays.values()))

    def _warn_of_type(self, label: str, given: np.dtype[Any], wanted: np.dtype[Any]) -> None:
        """Any array is taken as bytes, but NumPy's default types are seldom what was meant."""
        is_default = given in (np.float64, np.int64) and 1 < wanted.itemsize != given.itemsize
        if is_default or (is_bfloat16(wanted) and given.kind == "f"):
            self.warnings.append(
                f"'{label}' points to {ElementType(wanted).name}, but its array is {given}: "
                f"the bytes are taken as they are. Did you mean {wanted}?"
            )

    def _warn_of_size(self, label: str, array: NDArray[Any], element: ElementType) -> None:
        """A vector or a struct has padding that an array easily lacks."""
        sizes = [size for size in array.shape if size != 1][1:]
        rows = [array.itemsize * math.prod(sizes[axis:]) for axis in range(len(sizes))]
        # A struct of float4s has no padding between them, so it may be given a float4 to a row.
        is_in_parts = element.dtype == np.uint8 and rows[-1:] == [16] and element.size % 16 == 0
        if array.dtype.names:
            part, size = "each of its array's records", array.itemsize
        elif rows and element.size not in rows and not is_in_parts:
            part, size = "each of its array's rows", rows[-1]
        else:
            part, size = "its whole array", array.nbytes
        # A record that is twice a struct's size is no more right than one that is half of it.
        is_struct = element.dtype == np.uint8 and array.dtype.names
        if element.lanes > 1 and (size != element.size if is_struct else size % element.size):
            self.warnings.append(
                f"'{label}' points to elements of {element.size} bytes, padding included, but {part} has "
                f"{size} bytes. The bytes are taken as they are."
            )


def _as_array(value: Any, element: ElementType) -> NDArray[Any]:
    if isinstance(value, np.ndarray):
        return value
    if isinstance(value, bytes | bytearray | memoryview):
        return np.frombuffer(bytes(value), np.uint8)
    if isinstance(value, list | tuple):
        return with_triples_padded(convert(value, element.dtype), element)
    if hasattr(value, "__array__") and not isinstance(value, np.generic):
        return np.asarray(value)
    raise InputError(f"a pointer takes an array or a buffer's name, not {describe(value)}.")


def _extent(array: NDArray[Any]) -> tuple[object, ...]:
    """Equal for two views of the same bytes in the same order."""
    layout = () if array.flags.c_contiguous else (array.shape, array.strides)
    return array.__array_interface__["data"][0], array.nbytes, layout


def element_of(argument: Argument) -> ElementType:
    """The type of the value, or of what the pointer points to. A struct is so many bytes."""
    dtype = dtype_of(argument.element)
    return ElementType(dtype, max(1, argument.element_size // dtype.itemsize))


def arguments_by_name(signature: Signature, args: Sequence[Any] | Mapping[str, Any]) -> dict[str, Any]:
    names = [argument.name for argument in signature.arguments]
    if isinstance(args, Mapping):
        require_known(args, names, "argument")
        if missing := [name for name in names if name not in args]:
            raise InputError(f"{_prototype(signature)} needs a value for {', '.join(missing)}.")
        return {name: args[name] for name in names}
    if not isinstance(args, list | tuple):
        raise InputError(f"args must be a list, or a table by name, not {describe(args)}.")
    if len(args) != len(names):
        plural = "" if len(names) == 1 else "s"
        raise InputError(f"{_prototype(signature)} takes {len(names)} argument{plural}, not {len(args)}.")
    return dict(zip(names, args, strict=True))


def pack_arguments(
    signature: Signature, args: Sequence[Any] | Mapping[str, Any], binder: Binder, target: Target
) -> tuple[Pointer | Local | Value, ...]:
    values = arguments_by_name(signature, args)
    packed = []
    for argument in signature.arguments:
        with located(f"argument '{argument.name}' ({argument.type_name})"):
            packed.append(_pack(argument, values[argument.name], binder, target))
    return tuple(packed)


def _prototype(signature: Signature) -> str:
    return f"{signature.name}({', '.join(argument.name for argument in signature.arguments)})"


def _pack(argument: Argument, value: Any, binder: Binder, target: Target) -> Pointer | Local | Value:
    if argument.kind == "sampler":
        return Texture(None, sampling=value if isinstance(value, Sampling) else Sampler.read(value).sampling)
    if argument.has_header:
        return binder.texture(argument, value, target)
    if isinstance(value, Image | Sampler):
        raise InputError(f"only an image or a sampler takes explorer.{type(value).__name__}.")
    if argument.kind == "local":
        return _local(value, binder)
    if isinstance(value, Local):
        raise InputError("only a __local pointer takes explorer.Local.")
    if argument.kind == "buffer":
        return binder.pointer(argument.name, value, element_of(argument))
    if argument.fields:
        packed = _struct(argument, value, binder)
    else:
        element = element_of(argument) if argument.typed else _untyped(argument, value, binder)
        packed = Value(_numbers(value, element, binder))
    # On r600, a struct of one pointer travels as that pointer's four bytes.
    return packed if argument.by_reference else Value(packed.data[: argument.size], packed.pointers)


def _local(value: Any, binder: Binder) -> Local:
    if isinstance(value, Mapping):
        require_known(value, ["local"], "key")
        value = value.get("local")
    size = value.nbytes if isinstance(value, Local) else value
    if not isinstance(size, int | float | str | np.number):
        raise InputError(
            f"a __local pointer takes its size, as explorer.Local(nbytes), not {describe(value)}."
        )
    return Local(binder.integer(size, least=1))


def _untyped(argument: Argument, value: Any, binder: Binder) -> ElementType:
    """Assembly may give only an argument's size. Then the value says what type it is."""
    if argument.size not in (1, 2, 4, 8) or not isinstance(value, int | float | str | np.number):
        dtype = value.dtype if isinstance(value, np.ndarray) else dtype_of(argument.element)
        return ElementType(dtype, max(1, argument.size // dtype.itemsize))
    number = binder.number(value)
    kind = "f" if isinstance(number, float) and argument.size > 1 else "i" if number < 0 else "u"
    return ElementType(np.dtype(f"{kind}{argument.size}"))


def _numbers(value: Any, element: ElementType, binder: Binder) -> bytes:
    """A scalar, a vector or an array member. One number stands for all the lanes."""
    counts = {1, element.lanes, 3 if element.lanes == 4 else 1}
    raw = _raw(value)
    is_numeric = isinstance(value, np.ndarray | np.generic) and kind_of(value.dtype) in "biuf"
    if is_numeric and is_bfloat16(element.dtype) and value.dtype == np.uint16:
        value = value.view(element.dtype)  # as for a pointer, these are its bits
    if raw is not None and not (is_numeric and value.size in counts) and len(raw) == element.size:
        return raw
    items = np.ravel(value) if is_numeric else binder.items(value)
    if len(items) not in counts:
        wanted = "one number" if element.lanes == 1 else f"{element.lanes} numbers"
        raise InputError(f"it takes {wanted}, not {describe(value)}.")
    numbers = [binder.number(item, whole=kind_of(element.dtype) != "f") for item in items]
    lanes = numbers * element.lanes if len(numbers) == 1 else numbers
    return convert(lanes, element.dtype).tobytes().ljust(element.size, b"\0")


def _raw(value: Any) -> bytes | None:
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind != "U":
        return device_layout(np.asarray(value)).tobytes()
    return bytes(value) if isinstance(value, bytes | bytearray | memoryview) else None


def _struct(argument: Argument, value: Any, binder: Binder) -> Value:
    raw = _raw(value)
    if raw is not None:
        if len(raw) != argument.element_size:
            raise InputError(
                f"the struct has {argument.element_size} bytes, padding included, but {len(raw)} were given. "
                "Give a dict by field, or make the dtype with align=True."
            )
        return Value(raw)
    members = _members(argument.fields, value)
    data = bytearray(argument.element_size)
    pointers = {}
    for field in argument.fields:
        if field.name not in members:
            continue
        dtype = dtype_of(field.element)
        with located(f"field '{field.name}'"):
            if field.is_pointer:
                label = f"{argument.name}.{field.name}"
                pointers[field.offset] = binder.pointer(label, members[field.name], ElementType(dtype))
            else:
                packed = _numbers(members[field.name], ElementType(dtype, field.count), binder)
                data[field.offset : field.offset + len(packed)] = packed
    return Value(bytes(data), pointers)


def _members(fields: Sequence[Field], value: Any) -> dict[str, Any]:
    names = [field.name for field in fields]
    if isinstance(value, list | tuple) and len(value) == len(names):
        return dict(zip(names, value, strict=True))
    if not isinstance(value, Mapping):
        raise InputError(f"a struct takes a value for each of {', '.join(names)}, not {describe(value)}.")
    members = dict(dotted(value))
    require_known(members, names, "field")
    given = [field for field in fields if field.name in members]
    # A union's other members lie on bytes that are given.
    missing = [field.name for field in fields if not any(_overlap(field, other) for other in given)]
    if missing:
        raise InputError(f"the struct needs a value for {', '.join(missing)}.")
    return members


def _overlap(first: Field, second: Field) -> bool:
    low, high = sorted((first, second), key=lambda field: field.offset)
    size = 1 if low.is_pointer else dtype_of(low.element).itemsize * low.count
    return high.offset < low.offset + size
