"""Buffers and LDS large enough for every subscript that can be followed."""

import math
import re
from dataclasses import dataclass, replace

from explorer.experiment.guess.given import Slot
from explorer.experiment.guess.ranges import Range, Ranges
from explorer.experiment.guess.text import KernelText
from explorer.experiment.model import Buffer

SMALL_INTEGERS = 64  # random data stays below this, in case it is used as an index after all
LDS_BUDGET = 24 << 10  # bytes for all of a kernel's local pointers
_OFFSETS = r".*(ptr|offsets?|delimiters?|starts?)"  # rising, as a sparse matrix's rows are
_INDICES = r".*(idx|index|indices|indexes|ind|cols?|columns|perm|permutation|list|neighbou?rs)"


@dataclass(frozen=True)
class Reach:
    elements: int  # that the subscripts are known to need
    is_sure: bool


def reach(ranges: Ranges, name: str) -> Reach:
    subscripts = [each for each in ranges.text.subscripts(name) if each.indices[0].strip()]
    is_sure = bool(subscripts) and all(ranges.of(each.indices[0], each.position) for each in subscripts)
    ranges = ranges if is_sure else ranges.hopeful
    indices = [ranges.of(each.indices[0], each.position) for each in subscripts]
    others = ranges.text.other_uses(name)
    offsets = [ranges.hopeful.of(added, position) for position, added in others if added]
    elements = 1 + sum(max((0, *(each[1] for each in found if each))) for found in (indices, offsets))
    return Reach(elements, is_sure and not others)


def lds_bytes(ranges: Ranges, slot: Slot, group_size: int, sharers: int) -> int:
    needed = reach(ranges, slot.name)
    elements = needed.elements if needed.is_sure else max(needed.elements, 4 * group_size)
    return min(elements * slot.element.size, LDS_BUDGET // sharers)


def dynamic_lds_bytes(ranges: Ranges) -> int:
    if not ranges.text.has_dynamic_lds:
        return 0
    of_dwords = re.search(r"extern\s+__shared__\s+(?:(?:float|int|unsigned)\s+)+(\w+)\s*\[", ranges.text.body)
    needed = reach(ranges, of_dwords[1]) if of_dwords else Reach(0, is_sure=False)
    return min(4 * needed.elements, LDS_BUDGET) if needed.is_sure else LDS_BUDGET // 3


def _holds(slot: Slot, pattern: str) -> bool:
    return slot.element.dtype.itemsize >= 4 and re.fullmatch(pattern, slot.name.lower()) is not None


def element_range(slot: Slot, size: int) -> Range:
    """Of the integers that `guess_buffer` puts into an input, where `size` is the problem's."""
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
    if slot.element.dtype.kind in "fb":
        return buffer
    low, high = element_range(slot, size)
    return (
        replace(buffer, fill=f"min(i, {high})")
        if _holds(slot, _OFFSETS)
        else replace(buffer, range=(low, high + 1))
    )


def _is_output(text: KernelText, name: str) -> bool:
    if re.search(rf"\batom\w+\s*\(\s*&?\s*\(?{re.escape(name)}\b", text.surroundings(name)):
        return True
    subscripts = text.subscripts(name)
    return bool(subscripts) and all(each.is_store for each in subscripts) and not text.other_uses(name)
