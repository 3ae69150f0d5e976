"""The largest launch that runs in a few seconds, around whatever the user has set."""

import math
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from explorer.compiler import Signature
from explorer.errors import InputError
from explorer.experiment.arguments import element_of
from explorer.experiment.buffers import count_elements
from explorer.experiment.elements import C_TYPES, ElementType
from explorer.experiment.expressions import Parameters, evaluate_integer
from explorer.experiment.guess.groups import dimensions, guess_local_size
from explorer.experiment.guess.ranges import Range, Ranges
from explorer.experiment.guess.scalars import bounded_axis, guess_scalar, named_axis
from explorer.experiment.guess.storage import element_range, guess_buffer, reach
from explorer.experiment.guess.text import KernelText
from explorer.experiment.sizes import choose_local_size, evaluate_size

LARGEST_SIDE = {1: 1 << 18, 2: 512, 3: 64}
STATEMENT_BUDGET = 1 << 26  # over all work-items
BUFFER_BUDGET = 32 << 20  # bytes of one buffer
LDS_BUDGET = 16 << 10  # bytes of all local pointers
SPARE = 4  # what cannot be followed gets this many elements for each work-item


@dataclass(frozen=True)
class Slot:
    """An argument, or a field of a struct argument."""

    argument: str
    field: str
    kind: str
    element: ElementType
    is_struct: bool = False

    @property
    def name(self) -> str:
        return self.field.split(".")[-1] or self.argument


def _slots(signature: Signature) -> Iterator[Slot]:
    for argument in signature.arguments:
        element = element_of(argument)
        if argument.kind == "value" and argument.fields:
            for field in argument.fields:
                lanes = 1 if field.is_pointer else field.count
                kind = "buffer" if field.is_pointer else "value"
                yield Slot(argument.name, field.name, kind, ElementType(np.dtype(field.element), lanes))
        else:
            is_bytes = element.dtype == np.uint8 and element.lanes > 1 and "char" not in argument.type_name
            is_vector = element.lanes in (1, 2, 4, 8, 16) and element.dtype.name in C_TYPES.values()
            yield Slot(argument.name, "", argument.kind, element, is_bytes or not is_vector)


class Guesser:
    """`fixed` and the answer are keyed `global_size`, `local_size`, `dynamic_lds`, `args.n`, `buffers.x`."""

    def __init__(
        self,
        text: KernelText,
        signature: Signature,
        fixed: Mapping[str, Any],
        parameters: Parameters,
        limit: int,
    ) -> None:
        self.text = text
        self.fixed = fixed
        self.parameters = parameters
        self.slots = list(_slots(signature))
        self.axes = {slot: bounded_axis(text, slot.name) for slot in self.slots if slot.kind == "value"}
        self.integers = {
            slot: value for slot in self.axes if (value := self._fixed_integer(slot)) is not None
        }
        self.counts = {slot: count for slot in self.slots if (count := self._fixed_count(slot)) is not None}
        self.global_size = self._fixed_size("global_size")
        local_size = self._fixed_size("local_size")
        self.dimensions = len(self.global_size or local_size or ()) or dimensions(text, signature)
        known = {slot.name: (value, value) for slot, value in self.integers.items()}
        self.local_size = local_size or guess_local_size(text, signature, self.dimensions, known, limit)
        pairs = zip(self.global_size or (), self.local_size, strict=False)
        if self.global_size and not local_size and any(total % size for total, size in pairs):
            self.local_size = choose_local_size(self.global_size, signature)

    def guess(self) -> dict[str, Any]:
        for problem in self._problem_sizes():
            values, fits = self._attempt(problem)
            if fits:
                break
        return values

    def _problem_sizes(self) -> Iterator[tuple[int, ...]]:
        """From large to small. The grid is this, rounded up to whole groups."""
        if self.global_size:
            yield self.global_size
            return
        pinned: dict[int | None, int] = {}
        for slot, value in self.integers.items():
            axis = self.axes[slot]
            if value > 0:
                pinned.setdefault(
                    named_axis(slot.name) if axis is None and self.dimensions > 1 else axis, value
                )
        has_groups = not self.text.body or re.search(r"get_(global|group)_id", self.text.body)
        side = LARGEST_SIDE[self.dimensions] if has_groups else 1
        if has_groups and self.counts and self.dimensions == 1:
            side = max(1, *self.counts.values())
        while side:
            sizes = enumerate((*self.local_size, 1, 1)[: self.dimensions])
            yield tuple(
                pinned.get(axis, side if self.counts and has_groups else max(side, size))
                for axis, size in sizes
            )
            side = side // 2 if side > min(self.local_size) else 0

    def _attempt(self, problem: tuple[int, ...]) -> tuple[dict[str, Any], bool]:
        padded = zip(problem, (*self.local_size, 1, 1), strict=False)
        global_size = tuple(-(-total // size) * size for total, size in padded)
        if math.prod(self.local_size) == 1 == math.prod(problem):
            problem = (64,) * len(problem)  # a lone work-item loops over the problem
        scalars = {
            slot: self.integers.get(
                slot, guess_scalar(self.text, slot.name, slot.element.dtype, axis, problem, self.local_size)
            )
            for slot, axis in self.axes.items()
        }
        ranges = Ranges(self.text, global_size, self.local_size, self._known(scalars, problem[0]))
        reaches = {slot: reach(ranges, slot.name) for slot in self.slots if slot.kind == "buffer"}
        ample = max((SPARE * math.prod(global_size), 4096, *(each.elements for each in reaches.values())))
        values: dict[str, Any] = {"global_size": global_size, "local_size": self.local_size}
        values["dynamic_lds"] = self._dynamic_lds(ranges)
        fits = math.prod(global_size) * ranges.statements_run() <= STATEMENT_BUDGET
        for slot in self.slots:
            value: Any
            if slot.kind == "value":
                value = [scalars[slot]] * slot.element.lanes if slot.element.lanes > 1 else scalars[slot]
            elif slot.kind == "local":
                share = sum(each.kind == "local" for each in self.slots)
                value = self._lds_bytes(ranges, slot.name, slot.element.size, LDS_BUDGET // share)
            else:
                value, needed = self._buffer_name(slot), reaches[slot]
                count = needed.elements if needed.is_sure else max(ample, 2 * needed.elements)
                spare = math.prod(global_size) - math.prod(problem)  # work-items that a guard turns away
                if slot in self.counts:
                    fits &= needed.elements - spare <= self.counts[slot]
                else:
                    fits &= count * slot.element.size <= BUFFER_BUDGET
                count = min(count, 8 * BUFFER_BUDGET // slot.element.size) if not self.fixed else count
                values[f"buffers.{value}"] = guess_buffer(
                    self.text, slot.name, slot.element, count, global_size, slot.is_struct
                )
            if slot.field:
                values.setdefault(f"args.{slot.argument}", {})[slot.field] = value
            else:
                values[f"args.{slot.argument}"] = value
        return values, fits

    def _known(self, scalars: Mapping[Slot, int | float], size: int) -> dict[str, Range]:
        known: dict[str, Range] = {}
        for slot in self.slots:
            value = scalars.get(slot)
            if isinstance(value, int):
                names = [slot.name] if slot.element.lanes == 1 else [f"{slot.name}.{lane}" for lane in "xyzw"]
                known |= dict.fromkeys(names, (value, value))
            elif slot.kind == "buffer" and slot.element.dtype.kind in "iu":
                known[f"{slot.name}[]"] = element_range(slot.name, slot.element, size)
        return known

    def _lds_bytes(self, ranges: Ranges, name: str, element_size: int, budget: int) -> int:
        needed = reach(ranges, name)
        ample = min(SPARE * math.prod(self.local_size) * element_size, budget)
        return max(min(needed.elements * element_size, budget), 0 if needed.is_sure else ample)

    def _dynamic_lds(self, ranges: Ranges) -> int:
        if not self.text.has_dynamic_lds:
            return 0
        declared = re.search(
            r"extern\s+__shared__\s+(float|int|unsigned|unsigned int)\s+(\w+)\s*\[", self.text.body
        )
        if not declared:
            return LDS_BUDGET // 2
        indices = [each for each in self.text.subscripts(declared[2]) if each.indices[0].strip()]
        found = [ranges.of(each.indices[0], each.position) for each in indices]
        if not found or not all(found) or self.text.other_uses(declared[2]):
            return LDS_BUDGET // 2
        return min(4 * (1 + max(each[1] for each in found if each)), LDS_BUDGET)

    def _fixed_value(self, slot: Slot) -> Any:
        value = self.fixed.get(f"args.{slot.argument}")
        return value.get(slot.field) if slot.field and isinstance(value, Mapping) else value

    def _buffer_name(self, slot: Slot) -> str:
        name = self._fixed_value(slot)
        return (
            name if isinstance(name, str) else f"{slot.argument}_{slot.name}" if slot.field else slot.argument
        )

    # A value that makes no sense is left out here. Preparing the run reports it.

    def _fixed_integer(self, slot: Slot) -> int | None:
        with suppress(InputError):
            if slot.element.dtype.kind in "iu":
                return evaluate_integer(self._fixed_value(slot), self.parameters)
        return None

    def _fixed_size(self, key: str) -> tuple[int, ...] | None:
        with suppress(InputError):
            return evaluate_size(key, self.fixed.get(key), self.parameters)
        return None

    def _fixed_count(self, slot: Slot) -> int | None:
        buffer = self.fixed.get(f"buffers.{self._buffer_name(slot)}")
        with suppress(InputError):
            if slot.kind == "buffer" and buffer:
                return count_elements(buffer, self.parameters, slot.element)
        return None
