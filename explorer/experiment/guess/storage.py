"""Buffers and LDS large enough for every subscript that can be followed."""

import math
import re
from dataclasses import dataclass

from explorer.experiment.elements import ElementType
from explorer.experiment.guess.ranges import Range, Ranges
from explorer.experiment.guess.text import KernelText
from explorer.experiment.model import Buffer

SMALL_INTEGERS = 64  # random data stays below this, in case it is used as an index after all
_OFFSETS = r".*(ptr|offsets?|delimiters?|starts?)"  # rising, as a sparse matrix's rows are
_INDICES = r".*(idx|index|indices|indexes|ind|cols?|columns|perm|permutation|list|neighbou?rs)"


@dataclass(frozen=True)
class Reach:
    elements: int  # that the subscripts are known to need
    is_sure: bool


def reach(ranges: Ranges, name: str) -> Reach:
    text = ranges.text
    indices = [ranges.of(each.indices[0], each.position) for each in text.subscripts(name)]
    others = text.other_uses(name)
    offsets = [ranges.of(added, position) for position, added in others if added]
    elements = 1 + sum(max((0, *(each[1] for each in found if each))) for found in (indices, offsets))
    return Reach(elements, bool(indices) and all(indices) and not others)


def element_range(name: str, element: ElementType, size: int) -> Range:
    """Of the integers that `guess_buffer` puts into an input, where `size` is the problem's."""
    if element.dtype.itemsize >= 4 and re.fullmatch(f"{_OFFSETS}|{_INDICES}", name.lower()):
        return 0, size - 1
    return 0, 255 if element.dtype == "uint8" else SMALL_INTEGERS - 1


def guess_buffer(
    text: KernelText,
    name: str,
    element: ElementType,
    count: int,
    global_size: tuple[int, ...],
    is_struct: bool,
) -> Buffer:
    if is_struct:
        return Buffer("uchar", count * element.size, fill="zeros")
    is_picture = len(global_size) > 1 and count == math.prod(global_size)
    size = {"shape": global_size[::-1]} if is_picture else {"count": count}
    contents = _contents(text, name, element, global_size[0])
    return Buffer(type=element.name, **size, **contents)  # type: ignore[arg-type]


def _contents(text: KernelText, name: str, element: ElementType, size: int) -> dict[str, object]:
    subscripts = text.subscripts(name)
    is_output = subscripts and all(each.is_store for each in subscripts) and not text.other_uses(name)
    if is_output or re.search(rf"\batom\w+\s*\(\s*&?\s*\(?{re.escape(name)}\b", text.body):
        return {"fill": "zeros"}
    if element.dtype.kind in "fb":
        return {"fill": "random"}
    low, high = element_range(name, element, size)
    if element.dtype.itemsize >= 4 and re.fullmatch(_OFFSETS, name.lower()):
        return {"fill": f"min(i, {high})"}
    return {"fill": "random", "range": (low, high + 1)}
