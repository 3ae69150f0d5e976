"""Guesses for arguments: scalars from their names and use, buffers and LDS from their subscripts."""

import math
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np

from explorer.compiler import Signature
from explorer.compiler.listing import dtype_of
from explorer.engine.images import AXES, MAX_SLICES, Shape
from explorer.errors import InputError
from explorer.experiment.buffers import count_elements
from explorer.experiment.expressions import Parameters, evaluate_integer, evaluate_size
from explorer.experiment.guess.ranges import Range, Ranges
from explorer.experiment.guess.text import KernelText
from explorer.experiment.memory import buffer_at
from explorer.experiment.model import Buffer, ImageSettings
from explorer.runtime.arguments import element_of
from explorer.runtime.elements import ElementType, kind_of

SMALL_INTEGERS = 64  # random data stays below this, in case it is used as an index after all
LDS_BUDGET = 24 << 10  # bytes for all of a kernel's local pointers
_OFFSETS = r".*(ptr|offsets?|delimiters?|starts?)"  # ascending, like a sparse matrix's row offsets
_INDICES = r".*(idx|index|indices|indexes|ind|cols?|columns|perm|permutation|list|neighbou?rs)"
# The first pattern that matches a whole name, in lower case and without underscores, gives its value.
_FLOATS = {r".*(eps|epsilon|tol|tolerance)": 1e-5, r"dt|.*(timestep|deltatime)": 0.01, r"a|alpha": 2.0}
_INTEGERS = {
    r".*(offset|start|begin|base|first|index|idx|pad|padding|halo|border)[xyz\d]?": 0,
    r"max(iter|step).*": 64,
    r".*(iter|iters|iterations?|steps|repeats?|reps|samples|rounds|loops)": 16,
    r".*bins?(count|size)?": 256,
    r"(mask|filter|kernel|window|k)(width|height|size|dim.*)": 3,
    r".*(radius|channels|features|clusters)": 4,
    r".*(shift|stage|pass|level|bits?|seed|flag|inc[xy]?)|log.*": 1,
}
_AXES = (
    r".*(width|cols|columns|pitch|stride)|w|nx|.*(dim|size)x|ld.",
    r".*(height|rows)|h|ny|.*(dim|size)y",
    r".*depth|nz|.*(dim|size)z",
)
_COUNT = r"[nmk]|n[a-z]|num.*|.*(size|count|len|length|dim|elements|elems|total|items|num)"
_UNNAMED = r"arg\d+"  # in assembly; most such integers are the problem's size
_GROUP = r"(block|tile|group|local)(size|dim|width)"


@dataclass(frozen=True)
class Slot:
    """An argument, or a field of a struct argument."""

    argument: str
    field: str
    kind: str
    element: ElementType
    points_to_struct: bool = False

    @property
    def name(self) -> str:
        return self.field.split(".")[-1] or self.argument


def _slots(signature: Signature) -> Iterator[Slot]:
    for argument in signature.arguments:
        element = element_of(argument)
        if argument.kind == "value" and argument.fields:
            for field in argument.fields:
                kind, lanes = ("buffer", 1) if field.is_pointer else ("value", field.count)
                yield Slot(argument.name, field.name, kind, ElementType(dtype_of(field.element), lanes))
        else:
            is_bytes = element.dtype == np.uint8 and element.lanes > 1 and "char" not in argument.type_name
            is_struct = is_bytes or element.lanes not in (1, 2, 4, 8, 16)
            yield Slot(argument.name, "", argument.kind, element, is_struct)


class Given:
    """The values that the user has set. An invalid one is ignored here, and reported by `prepare`."""

    def __init__(self, signature: Signature, values: Mapping[str, Any], parameters: Parameters) -> None:
        self.signature = signature
        self.slots = list(_slots(signature))
        self._values = values
        self.sizes: dict[str, tuple[int, ...]] = {}
        self.integers: dict[Slot, int] = {}
        self.counts: dict[Slot, int] = {}  # elements in a pointer's buffer
        for key in ("global_size", "local_size"):
            with suppress(InputError):
                self.sizes[key] = evaluate_size(key, values.get(key), parameters)
        for slot in self.slots:
            with suppress(InputError):
                if slot.kind == "value" and slot.element.dtype.kind in "iu":
                    self.integers[slot] = evaluate_integer(self._value(slot), parameters)
                elif slot.kind == "buffer" and (buffer := values.get(f"buffers.{self.buffer_name(slot)}")):
                    self.counts[slot] = count_elements(buffer, parameters, slot.element)

    def buffer_name(self, slot: Slot) -> str:
        name = self._value(slot)
        if isinstance(name, str):
            return buffer_at(name)
        return f"{slot.argument}_{slot.name}" if slot.field else slot.argument

    def _value(self, slot: Slot) -> Any:
        value = self._values.get(f"args.{slot.argument}")
        return value.get(slot.field) if slot.field and isinstance(value, Mapping) else value


def _plain(name: str) -> str:
    return name.split(".")[-1].lower().replace("_", "")


def bounded_axis(text: KernelText, name: str) -> int | None:
    """The dimension whose global id is compared with this argument, as in `if (i < n)`."""
    compared = rf"\b(\w+(?:\(\d\))?)(?:\s*\+\s*\w+)?\s*(?:<=?|>=?)\s*\(?{name}\b(?!\s*\*)"
    for match in re.finditer(rf"{compared}|\b{name}\s*(?:<=?|>=?)\s*(\w+)", text.body):
        axes = _id_axes(text, match[1] or match[2], match.start(), 3)
        if len(axes) == 1:
            return axes.pop()
    return None


def _id_axes(text: KernelText, expression: str, position: int, depth: int) -> set[int]:
    axes = {int(axis) for axis in re.findall(r"get_(?:global|group)_id\s*\(\s*([012])", expression)}
    for name in re.findall(r"\w+", expression) if depth else ():
        values = [each for each in text.assignments.get(name, ()) if each[0] < position and each[1] == "="]
        if values and not re.search(r"[\[/%]", values[-1][2]):
            axes |= _id_axes(text, values[-1][2], values[-1][0], depth - 1)
    return axes


def named_axis(name: str) -> int | None:
    return next((axis for axis, pattern in enumerate(_AXES) if re.fullmatch(pattern, _plain(name))), None)


def guess_scalar(text: KernelText, slot: Slot, axis: int | None, grid: tuple[int, ...], group: int) -> float:
    """`axis` is the argument's `bounded_axis`, and `group` is the work-group's width."""
    dtype, plain = slot.element.dtype, _plain(slot.name)
    if kind_of(dtype) == "f":
        return next((value for pattern, value in _FLOATS.items() if re.fullmatch(pattern, plain)), 1.0)
    largest = (1 << 8 * dtype.itemsize - 1) - 1
    return 1 if dtype.itemsize == 1 else min(_integer(text, slot.name, axis, grid, group), largest)


def _integer(text: KernelText, name: str, axis: int | None, global_size: tuple[int, ...], group: int) -> int:
    plain = _plain(name)
    for pattern, value in _INTEGERS.items():
        if re.fullmatch(pattern, plain) and (axis is None or value == 0):
            return value
    if axis is not None and axis < len(global_size):
        return global_size[axis]
    if re.fullmatch(_GROUP, plain):
        return group
    axis = named_axis(name)
    if axis is not None and len(global_size) > 1:
        return global_size[axis] if axis < len(global_size) else 4
    if plain.endswith("stride"):
        return 1
    word, nearby = rf"\b{re.escape(name)}\b", text.surroundings(name)
    if axis is not None and re.search(
        rf"[/%]\s*{word}|{word}\s*\*\s*\w*(height|rows|width|cols)", nearby, re.I
    ):
        return 1 << (math.isqrt(global_size[0]).bit_length() - 1)  # a 1-D id covers a square picture
    is_limit = any(re.search(word, loop.limit) for loop in text.loops)
    is_pitch = re.search(rf"\*\s*{word}\s*\+|{word}\s*\*\s*\w+\s*\+", nearby)
    if axis is not None or re.fullmatch(f"{_COUNT}|{_UNNAMED}", plain):
        return global_size[0]
    return min(global_size[0], 16) if is_limit or is_pitch else 1


def reach(ranges: Ranges, name: str) -> tuple[int, bool]:
    """How many elements a pointer's uses are known to need, and whether every use could be followed."""
    subscripts = [each for each in ranges.text.subscripts(name) if each.indices[0].strip()]
    is_sure = bool(subscripts) and all(ranges.of(each.indices[0], each.position) for each in subscripts)
    ranges = ranges if is_sure else ranges.hopeful
    indices = [ranges.of(each.indices[0], each.position) for each in subscripts]
    others = ranges.text.other_uses(name)
    offsets = [ranges.hopeful.of(added, position) for position, added in others if added]
    elements = 1 + sum(max((0, *(each[1] for each in found if each))) for found in (indices, offsets))
    return elements, is_sure and not others


def lds_bytes(ranges: Ranges, slot: Slot, group_size: int, sharers: int) -> int:
    needed, is_sure = reach(ranges, slot.name)
    elements = needed if is_sure else max(needed, 4 * group_size)
    return min(elements * slot.element.size, LDS_BUDGET // sharers)


def dynamic_lds_bytes(ranges: Ranges) -> int:
    if not ranges.text.has_dynamic_lds:
        return 0
    of_dwords = re.search(r"extern\s+__shared__\s+(?:(?:float|int|unsigned)\s+)+(\w+)\s*\[", ranges.text.body)
    needed, is_sure = reach(ranges, of_dwords[1]) if of_dwords else (0, False)
    return min(4 * needed, LDS_BUDGET) if is_sure else LDS_BUDGET // 3


def _holds(slot: Slot, pattern: str) -> bool:
    return slot.element.dtype.itemsize >= 4 and re.fullmatch(pattern, slot.name.lower()) is not None


def element_range(slot: Slot, size: int) -> Range:
    """The range of the integers that `guess_buffer` puts into an input, for a problem of this size."""
    if _holds(slot, f"{_OFFSETS}|{_INDICES}"):
        return 0, size - 1
    return 0, 255 if slot.element.dtype == "uint8" else SMALL_INTEGERS - 1


def guess_buffer(text: KernelText, slot: Slot, count: int, global_size: tuple[int, ...], size: int) -> Buffer:
    if slot.points_to_struct:
        return Buffer("uchar", count * slot.element.size, fill="zeros")
    buffer = Buffer(slot.element.name, count, fill="random")
    if len(global_size) > 1 and count == math.prod(global_size):
        buffer = replace(buffer, count=None, shape=global_size[::-1])
    if _is_output(text, slot.name):
        return replace(buffer, fill="zeros")
    if kind_of(slot.element.dtype) in "fb":
        return buffer
    low, high = element_range(slot, size)
    if _holds(slot, _OFFSETS):
        return replace(buffer, fill=f"min(i, {high})")
    return replace(buffer, range=(low, high + 1))


def guess_image(text: KernelText, signature: Signature, slot: Slot, global_size: tuple[int, ...]) -> Buffer:
    """As large as the grid, and of the type that the kernel first reads or writes it as."""
    argument, name = (
        next(each for each in signature.arguments if each.name == slot.name),
        re.escape(slot.name),
    )
    if read := re.search(rf"\btex(\d)D(Layered)?\w*\s*<\s*([\w ]+?)\s*>\s*\(\s*{name}\b", text.body):
        kind, type_name = f"{read[1]}d" + "_array" * bool(read[2]), re.sub(r"unsigned\s+", "u", read[3])
    else:
        use = re.search(rf"_image(u?i)\s*\(\s*{name}\b", text.body)
        kind, type_name = (
            argument.image_kind or "2d",
            {"i": "int4", "ui": "uint4"}[use[1]] if use else "float4",
        )
    type_name = type_name if re.fullmatch(r"(u?(char|short|int)|float)[24]?", type_name) else "float"
    sides = [min(side, MAX_SLICES) for side in (*global_size, 4, 4)[: AXES[cast(Shape, kind)]]]
    settings = ImageSettings(kind) if argument.kind == "texture" else None
    return Buffer(
        type_name, shape=sides[::-1], fill="random" if argument.read_only else "zeros", image=settings
    )


def _is_output(text: KernelText, name: str) -> bool:
    if re.search(rf"\batom\w+\s*\(\s*&?\s*\(?{re.escape(name)}\b", text.surroundings(name)):
        return True
    subscripts = text.subscripts(name)
    return bool(subscripts) and all(each.is_store for each in subscripts) and not text.other_uses(name)
