"""From a buffer's description to its first contents."""

import math
import zlib
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.errors import InputError, describe, did_you_mean, located
from explorer.experiment.datafiles import has_own_type, read_array
from explorer.experiment.expressions import Names, evaluate, evaluate_integer, evaluate_number
from explorer.experiment.lazy import Lazy, slabs
from explorer.experiment.meshes import mesh_part
from explorer.experiment.model import Buffer
from explorer.runtime.elements import (
    ElementType,
    check_bytes,
    convert,
    device_layout,
    element_type,
    kind_of,
    with_triples_padded,
)

UNINITIALIZED = ("uninitialized", "uninitialised")  # zeros too, but the sanitiser reports a read of them
FILLS = ("zeros", "random", "iota", *UNINITIALIZED)
MAX_DIMENSIONS = 8
RANDOM_INTEGERS = 100  # a random fill of integers stays below this, unless it has a range


def make_array(name: str, buffer: Buffer, parameters: Names, default: ElementType | None) -> NDArray[Any]:
    """`default` is the type that the kernel gives the buffer, if a kernel uses it."""
    element = element_type(buffer.type) if buffer.type else default
    shape = buffer_shape(buffer, parameters)
    if sum(origin is not None for origin in (buffer.fill, buffer.file, buffer.values)) > 1:
        raise InputError("give only one of fill, file and values.")
    if buffer.fill != "random" and (buffer.range is not None or buffer.seed is not None):
        raise InputError('range and seed go with fill = "random".')
    if buffer.file is not None or buffer.values is not None:
        return _given(buffer, element, shape)
    if shape is None:
        raise InputError("give a count, a shape, a file or values.")
    if element is None:
        raise InputError("give a type.")
    check_bytes(math.prod(shape) * element.size)
    shape = (*shape, element.lanes) if element.lanes > 1 else shape
    with located("fill"):
        if buffer.fill == "random":
            return _random(name, buffer, parameters, element.dtype, shape)
        return _filled(buffer, parameters, element.dtype, shape)


def count_elements(buffer: Buffer, parameters: Names, element: ElementType) -> int:
    """How many of a kernel's `element` the buffer holds."""
    shape = buffer_shape(buffer, parameters)
    if shape is None:
        return make_array("", buffer, parameters, element).nbytes // element.size
    return math.prod(shape) * (element_type(buffer.type) if buffer.type else element).size // element.size


def planned_bytes(buffer: Buffer, parameters: Names) -> int:
    """A lower bound on the buffer's size, found without making its contents."""
    shape = buffer_shape(buffer, parameters)
    return math.prod(shape or (0,)) * (element_type(buffer.type).size if buffer.type else 1)


def buffer_shape(buffer: Buffer, parameters: Names) -> tuple[int, ...] | None:
    if buffer.shape is None:
        with located("count"):
            return None if buffer.count is None else (evaluate_integer(buffer.count, parameters, least=0),)
    if buffer.count is not None:
        raise InputError("give a count or a shape, not both.")
    with located("shape"):
        if not 1 <= len(buffer.shape) <= MAX_DIMENSIONS:
            raise InputError(f"give 1 to {MAX_DIMENSIONS} sizes.")
        return tuple(evaluate_integer(size, parameters, least=1) for size in buffer.shape)


def index_names(shape: tuple[int, ...]) -> dict[str, Lazy]:
    """`i` counts through the whole array; `row` and `col` run along its first two axes."""

    def along(axis: int) -> Lazy:
        return Lazy(tuple(size if each == axis else 1 for each, size in enumerate(shape)), np.asarray)

    axes = {name: along(axis) for axis, name in enumerate(("row", "col")[: len(shape)])}
    return {"i": Lazy(shape, np.asarray), **axes}


def spread(values: Any, shape: tuple[int, ...]) -> Lazy:
    """An expression's value, for each element of an array of this shape."""
    if not isinstance(values, Lazy):
        return Lazy(shape, lambda positions: np.full(len(positions), values))
    try:
        return values.broadcast_to(shape)
    except ValueError:
        _check_count(values.size, shape)
        return Lazy(shape, values.at)


def _check_count(count: int, shape: tuple[int, ...]) -> None:
    if count != math.prod(shape):
        raise InputError(f"it has {count:,} numbers, where {math.prod(shape):,} are needed.")


def _given(buffer: Buffer, element: ElementType | None, shape: tuple[int, ...] | None) -> NDArray[Any]:
    is_mesh = buffer.file is not None and buffer.file.suffix.lower() == ".obj"
    if buffer.part and not is_mesh:
        raise InputError("part goes with an OBJ file.")
    read = partial(mesh_part, part=buffer.part or "vertices") if is_mesh else read_array
    values = buffer.values if buffer.file is None else read(buffer.file)
    typed = isinstance(values, np.ndarray) and (buffer.file is None or is_mesh or has_own_type(buffer.file))
    if buffer.type or not typed:
        if element is None:
            raise InputError("give a type.")
        check_bytes(np.size(values) * element.dtype.itemsize if typed else 0)
        values = with_triples_padded(convert(values, element.dtype), element)
    array = device_layout(values)
    if shape is None:
        return array
    lanes = element.lanes if element and element.dtype == array.dtype else 1
    shape = (*shape, lanes) if lanes > 1 else shape
    _check_count(array.size, shape)
    return array.reshape(shape)


def _filled(buffer: Buffer, parameters: Names, dtype: np.dtype[Any], shape: tuple[int, ...]) -> NDArray[Any]:
    if buffer.fill in (None, "zeros", *UNINITIALIZED):
        return np.zeros(shape, dtype)
    indices = index_names(shape)
    names = {**indices, **parameters}
    if str(buffer.fill) not in (*names, *FILLS) and str(buffer.fill).isalpha():
        hint = did_you_mean(str(buffer.fill), FILLS)
        if hint:
            raise InputError(f"there is no fill '{buffer.fill}'.{hint}")
    values = (
        indices["i"] if buffer.fill == "iota" else evaluate(buffer.fill, names, whole=kind_of(dtype) != "f")
    )
    if not isinstance(values, Lazy):
        return np.full(shape, convert(values, dtype))
    # Integers that depend on `row` alone are computed once per row, and likewise for `col`.
    is_axis = values.shape in (axis.shape for axis in indices.values())
    if not (is_axis and dtype.kind in "iu"):
        values = spread(values, shape)
    array = np.empty(values.size, dtype)
    for part, numbers in values.slabs():
        if dtype.kind in "iu" or buffer.fill == "iota":
            # As in C, an index's arithmetic wraps, and a fraction is dropped.
            with np.errstate(invalid="ignore", over="ignore"):
                array[part] = numbers.astype(np.int64)
        else:
            array[part] = convert(numbers, dtype, first=part.start)
    array = array.reshape(values.shape)
    return array if values.shape == shape else np.broadcast_to(array, shape).copy()


def _random(
    name: str, buffer: Buffer, parameters: Names, dtype: np.dtype[Any], shape: tuple[int, ...]
) -> NDArray[Any]:
    seed = zlib.crc32(name.encode()) if buffer.seed is None else evaluate_integer(buffer.seed, parameters)
    generator = np.random.RandomState(seed % 2**32)  # NumPy promises that its numbers never change
    ends = buffer.range
    if ends is None:
        ends = (0, {"f": 1, "b": 2}.get(kind_of(dtype), RANDOM_INTEGERS))
    if len(ends) != 2:
        raise InputError(f"a range is [low, high], not {describe(ends)}.")
    read = evaluate_number if kind_of(dtype) == "f" else evaluate_integer
    low, high = (read(end, parameters) for end in ends)
    if not low < high or not math.isfinite(high - low):
        raise InputError(f"the range {low} to {high} must rise, and be finite.")
    if kind_of(dtype) != "f":
        convert([low, high - 1], dtype)
        drawn: NDArray[Any] = generator.randint(int(low), int(high), shape, dtype)
        return drawn
    bottom, top = convert([low, high], dtype)
    drawn = np.empty(math.prod(shape), dtype)
    for part in slabs(drawn.size):
        drawn[part] = generator.uniform(low, high, part.stop - part.start)
    drawn.clip(max=np.nextafter(top, bottom), out=drawn)  # rounding may have reached the upper end
    return drawn.reshape(shape)
