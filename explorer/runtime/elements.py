"""Element types by their names in a kernel, and conversions that lose nothing silently."""

import re
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from explorer.compiler.listing import dtype_of
from explorer.errors import InputError, describe, did_you_mean
from explorer.hardware import format_apart
from explorer.limits import MAX_BUFFER_BYTES

C_TYPES = {
    **{"char": "int8", "uchar": "uint8", "short": "int16", "ushort": "uint16"},
    **{"int": "int32", "uint": "uint32", "long": "int64", "ulong": "uint64"},
    **{"half": "float16", "float": "float32", "double": "float64", "bool": "bool"},
    "bfloat16": "bfloat16",
}
_VECTOR = re.compile(r"(bfloat16|[a-z]+?)(2|3|4|8|16)?")


class ElementType(NamedTuple):
    dtype: np.dtype[Any]
    lanes: int = 1  # scalars in memory: 4 for float3

    @property
    def size(self) -> int:
        return self.dtype.itemsize * self.lanes

    @property
    def name(self) -> str:
        scalar = next((name for name, dtype in C_TYPES.items() if dtype == str(self.dtype)), str(self.dtype))
        return scalar if self.lanes == 1 else f"{scalar}{self.lanes}"


FLOAT, UINT = ElementType(np.dtype(np.float32)), ElementType(np.dtype(np.uint32))


def is_bfloat16(dtype: np.dtype[Any]) -> bool:
    return dtype.type.__name__ == "bfloat16"


def kind_of(dtype: np.dtype[Any]) -> str:
    """NumPy's letter for the kind of number. NumPy itself does not count bfloat16 among the floats."""
    return "f" if is_bfloat16(dtype) else dtype.kind


def element_type(name: str) -> ElementType:
    """From OpenCL's name, such as `uchar4`, or NumPy's. `int8` and `float16` are OpenCL's vectors."""
    spelling = re.sub(r"^unsigned\s*", "u", name.strip()).replace("long long", "long")
    spelling = "uint" if spelling == "u" else spelling
    match = _VECTOR.fullmatch(spelling)
    if match and match[1] in C_TYPES:
        lanes = int(match[2] or 1)
        return ElementType(dtype_of(C_TYPES[match[1]]), 4 if lanes == 3 else lanes)
    if spelling.removesuffix("_t") in C_TYPES.values():
        return ElementType(dtype_of(spelling.removesuffix("_t")))
    hint = did_you_mean(name, C_TYPES) or f" The types are {', '.join(C_TYPES)} and vectors such as float4."
    raise InputError(f"there is no type '{name}'.{hint}")


def convert(values: Any, dtype: np.dtype[Any], first: int = 0) -> NDArray[Any]:
    """The numbers as `dtype`. Floats may round; a fraction or an overflow is refused.

    Messages count elements from `first`.
    """
    try:
        given = np.asarray(values)
        if not isinstance(values, np.ndarray) and dtype.kind in "iu" and given.dtype.kind == "f":
            given = np.array(values, object)  # a list of large integers would round on its way through floats
    except ValueError as error:
        raise InputError("the rows of numbers differ in length.") from error
    if given.dtype == dtype:
        return given
    given = given.astype(np.float32) if is_bfloat16(given.dtype) else given
    are_numbers = given.dtype == object and all(isinstance(each, int | float) for each in given.flat)
    if given.dtype.kind not in "biuf" and not are_numbers:
        raise InputError(f"{describe(values)} is not made of numbers.")
    name = ElementType(dtype).name
    with np.errstate(all="ignore"):
        if kind_of(dtype) == "f":
            given = given.astype(np.float64) if are_numbers else given
            converted = given.astype(dtype)
            _refuse(given, first, np.isinf(converted) & np.isfinite(given), f"is too large for {name}")
            return converted
        low, high = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
        given = given.astype(np.uint8) if given.dtype.kind == "b" else given
        _refuse(
            given, first, (given < low) | (given >= high + 1), f"is outside {name}'s range, {low} to {high}"
        )
        if given.dtype.kind not in "iu":
            _refuse(given, first, given % 1 != 0, f"is not a whole number, as {name} needs")
    return given.astype(dtype)


def with_triples_padded(rows: NDArray[Any], element: ElementType) -> NDArray[Any]:
    """In OpenCL a vector of three takes the room of four."""
    if element.lanes == 4 and rows.ndim > 1 and rows.shape[-1] == 3:
        return np.concatenate([rows, np.zeros_like(rows[..., :1])], axis=-1)
    return rows


def _refuse(given: NDArray[Any], first: int, wrong: Any, cause: str) -> None:
    if np.any(wrong):
        index = int(np.argmax(wrong))
        place = f" (element {first + index})" if first + given.size > 1 else ""
        raise InputError(f"{describe(given.flat[index])}{place} {cause}.")


def check_bytes(size: int) -> None:
    if size > MAX_BUFFER_BYTES:
        given, most = format_apart(size, MAX_BUFFER_BYTES)
        raise InputError(f"{given} is more than the limit of {most} for all buffers.")


def device_layout(array: NDArray[Any]) -> NDArray[Any]:
    """Row after row in native byte order, as a kernel reads it. Copied only if it is not so already."""
    if array.dtype.hasobject:
        raise InputError("an array of Python objects cannot go into a GPU's memory.")
    check_bytes(array.nbytes)
    return np.asarray(array, array.dtype.newbyteorder("="), order="C")


def as_integer(value: float, least: int | None, given: object) -> int:
    """`given` is what the user wrote for the value."""
    subject = f"'{given}' is {value}, which" if isinstance(given, str) else f"{value}"
    if isinstance(value, float) and not value.is_integer():
        raise InputError(f"{subject} is not a whole number.")
    if least is not None and value < least:
        raise InputError(f"{subject} is less than {least}.")
    return int(value)
