"""The sizes of the largest launch that runs in a few seconds, keeping whatever the user has set."""

import math
import re
from collections.abc import Iterator, Mapping
from typing import Any

from explorer.experiment.guess.arguments import (
    Given,
    Slot,
    bounded_axis,
    dynamic_lds_bytes,
    element_range,
    guess_buffer,
    guess_image,
    guess_scalar,
    lds_bytes,
    named_axis,
    reach,
)
from explorer.experiment.guess.ranges import Range, Ranges
from explorer.experiment.guess.text import KernelText
from explorer.runtime.images import Sampler
from explorer.runtime.sizes import USUAL_GROUP, choose_local_size, three

LARGEST_SIDE = {1: 1 << 18, 2: 512, 3: 64}
STATEMENT_BUDGET = 1 << 26  # over all work-items
BUFFER_BUDGET = 32 << 20  # bytes of one buffer
SPARE = 4  # a buffer whose subscripts cannot be followed gets this many elements for each work-item
LEAST_UNSURE = 1 << 18  # and at least this many
LONE_PROBLEM = 64  # the size that a kernel with no ids loops over
_PORTABLE_GROUP = 256  # the two oldest chips allow no more
_OTHER_GROUPS: dict[int, list[tuple[int, ...]]] = {
    1: [(128,), (64,), (32,), (16,), (192,), (512,), (1024,)],
    2: [(32, 8), (8, 8), (64, 4), (32, 4), (16, 8), (4, 4), (32, 16), (32, 32)],
    3: [(4, 4, 4), (16, 4, 4), (16, 16, 1), (8, 8, 8)],
}


class Guesser:
    def __init__(self, text: KernelText, given: Given, largest_group: int) -> None:
        self.text = text
        self.given = given
        self.axes = {
            slot: bounded_axis(text, slot.name) if slot.element.dtype.kind in "iu" else None
            for slot in given.slots
            if slot.kind == "value"
        }
        global_size, local_size = given.sizes.get("global_size", ()), given.sizes.get("local_size", ())
        required = given.signature.required_group_size or ()
        wide = [axis for axis, size in enumerate(required) if size > 1]
        last_axis = max((0, *text.axes("global_id", "local_id", "group_id"), *wide))
        self.dimensions = len(global_size or local_size) or last_axis + 1
        if not local_size:
            local_size = required[: self.dimensions] or self._group(largest_group)
            if any(total % size for total, size in zip(global_size, local_size, strict=False)):
                local_size = choose_local_size(global_size, given.signature)
        self.local_size = local_size

    def guess(self) -> dict[str, Any]:
        """Keyed `global_size`, `local_size`, `dynamic_lds`, `args.NAME` and `buffers.NAME`."""
        for problem in self._problem_sizes():
            values, fits = self._attempt(problem)
            if fits:
                break
        return values

    def _group(self, limit: int) -> tuple[int, ...]:
        """The group size that overruns no LDS array and fills most of them, or else the usual one."""
        text, single = self.text, (1,) * self.dimensions
        if text.body and not re.search(r"get_(global|local|group)_id", text.body):
            return single
        if text.axes("local_size"):  # the kernel adapts to any size, so it needs no large group
            limit = min(limit, _PORTABLE_GROUP)
        sizes = (USUAL_GROUP[self.dimensions], *_OTHER_GROUPS[self.dimensions])
        fitting = [size for size in sizes if math.prod(size) <= limit]
        known = {slot.name: (value, value) for slot, value in self.given.integers.items()}
        return max(fitting, key=lambda size: _fit(text, size, known), default=single)

    def _problem_sizes(self) -> Iterator[tuple[int, ...]]:
        """The sizes to try, largest first. The grid is the problem's size rounded up to whole groups."""
        group = three(self.local_size)[: self.dimensions]
        if "global_size" in self.given.sizes:
            yield self.given.sizes["global_size"]
        elif self.text.body and not re.search(r"get_(global|group)_id", self.text.body):
            yield group
        else:
            pinned = self._pinned_sides()
            side = LARGEST_SIDE[self.dimensions]
            if self.given.counts:
                side = max(1, round(max(self.given.counts.values()) ** (1 / self.dimensions)))
            while side:
                yield tuple(pinned.get(axis, side) for axis in range(self.dimensions))
                side = side // 2 if side > max(group) else 0

    def _pinned_sides(self) -> dict[int, int]:
        """The user's values for arguments that are the problem's size, by dimension."""
        pinned: dict[int, int] = {}
        bounded = set(self.axes.values())
        probe = (1009,) * self.dimensions  # no other guess has this value
        for slot, value in self.given.integers.items():
            axis = self.axes[slot]
            if value > 0 and axis is not None:
                pinned[axis] = value
            elif value > 0 and self._scalar(slot, probe) == probe[0]:
                named = named_axis(slot.name) if self.dimensions > 1 else None
                for each in {*range(self.dimensions)} - bounded if named is None else {named} - bounded:
                    pinned.setdefault(each, value)
        return pinned

    def _scalar(self, slot: Slot, problem: tuple[int, ...]) -> int | float:
        return guess_scalar(self.text, slot, self.axes[slot], problem, self.local_size[0])

    def _attempt(self, problem: tuple[int, ...]) -> tuple[dict[str, Any], bool]:
        """The values for a problem of this size, and whether they are within the budgets."""
        pairs = zip(problem, three(self.local_size), strict=False)
        global_size = tuple(-(-total // size) * size for total, size in pairs)
        sizes = (LONE_PROBLEM,) * len(problem) if math.prod(global_size) == 1 else problem
        scalars = {slot: self._scalar(slot, sizes) for slot in self.axes} | self.given.integers
        ranges = Ranges(self.text, global_size, self.local_size, self._known(scalars, sizes[0]))
        counts, fits = self._counts(ranges, global_size, problem)
        values: dict[str, Any] = {"global_size": global_size, "local_size": self.local_size}
        values["dynamic_lds"] = dynamic_lds_bytes(ranges)
        pointers_to_lds = sum(slot.kind == "local" for slot in self.given.slots)
        for slot in self.given.slots:
            value: Any
            if slot.kind == "value":
                value = [scalars[slot]] * slot.element.lanes if slot.element.lanes > 1 else scalars[slot]
            elif slot.kind == "local":
                value = lds_bytes(ranges, slot, math.prod(self.local_size), pointers_to_lds)
            elif slot.kind == "sampler":
                value = Sampler().text
            elif slot.kind != "buffer":
                value = self.given.buffer_name(slot)
                values[f"buffers.{value}"] = guess_image(self.text, self.given.signature, slot, global_size)
            else:
                value = self.given.buffer_name(slot)
                buffer = guess_buffer(self.text, slot, counts[slot], global_size, sizes[0])
                values[f"buffers.{value}"] = buffer
            if slot.field:
                values.setdefault(f"args.{slot.argument}", {})[slot.field] = value
            else:
                values[f"args.{slot.argument}"] = value
        return values, fits and math.prod(global_size) * ranges.statements_run() <= STATEMENT_BUDGET

    def _counts(
        self, ranges: Ranges, global_size: tuple[int, ...], problem: tuple[int, ...]
    ) -> tuple[dict[Slot, int], bool]:
        """Each buffer's elements, and whether they fit the budget and the buffers that the user gave."""
        reaches = {slot: reach(ranges, slot.name) for slot in self.given.slots if slot.kind == "buffer"}
        ample = max(SPARE * math.prod(global_size), LEAST_UNSURE, *(needed for needed, _ in reaches.values()))
        idle = math.prod(global_size) - math.prod(problem)  # work-items that fail `i < n`
        counts, fits = {}, True
        for slot, (needed, is_sure) in reaches.items():
            counts[slot] = needed if is_sure else max(ample, 2 * needed)
            if slot in self.given.counts:
                fits &= needed - idle <= self.given.counts[slot]
            else:
                fits &= counts[slot] * slot.element.size <= BUFFER_BUDGET
        return counts, fits

    def _known(self, scalars: Mapping[Slot, int | float], size: int) -> dict[str, Range]:
        known: dict[str, Range] = {}
        for slot in self.given.slots:
            value = scalars.get(slot)
            if isinstance(value, int):
                names = [slot.name] if slot.element.lanes == 1 else [f"{slot.name}.{lane}" for lane in "xyzw"]
                known |= dict.fromkeys(names, (value, value))
            elif slot.kind == "buffer" and slot.element.dtype.kind in "iu":
                known[f"{slot.name}[]"] = element_range(slot, size)
        return known


def _fit(text: KernelText, size: tuple[int, ...], known: Mapping[str, Range]) -> tuple[int, int]:
    """A score for a group size: first the fewest overruns of LDS arrays, then the most arrays filled."""
    ranges = Ranges(text, size, size, known)
    overruns, filled = 0, set()
    for name, extents, declared_at in text.lds_arrays():
        for subscript in text.subscripts(name):
            for axis, (extent, index) in enumerate(zip(extents, subscript.indices, strict=False)):
                room, used = ranges.of(extent, declared_at), ranges.of(index, subscript.position)
                if room and used and subscript.position != declared_at:
                    overruns += used[1] >= room[1]
                    is_looped = any(loop.variable in re.findall(r"\w+", index) for loop in text.loops)
                    # A row may be padded by one, or have a halo.
                    if room[1] - 3 <= used[1] < room[1] and subscript.is_store and not is_looped:
                        filled.add((name, axis))
    # `group_id * TILE + local_id` says how wide the group is.
    for axis, width in enumerate(size):
        group, local = rf"get_group_id\({axis}\)", rf"get_local_id\({axis}\)"
        for match in re.finditer(rf"(?:{group}\s*\*\s*(\w+)|(\w+)\s*\*\s*{group})\s*\+\s*{local}", text.body):
            if ranges.of(match[1] or match[2], match.start()) == (width, width):
                filled.add(("", axis))
    return -overruns, len(filled)
