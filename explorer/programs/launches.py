"""A program's launches: which of them are chosen, and what the closing table says of them."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from explorer.analysis.findings import format_seconds
from explorer.errors import InputError
from explorer.runs.result import Result
from explorer.runtime.sizes import format_dimensions

INDEX = "launches.json"  # in a capture: a `Row` for each experiment
COLUMNS = ("#", "Kernel", "Groups", "Group size", "Count", "Time", "Bound", "Top finding")


class Choice:
    """Launches by number (`3`, `3-5`, `3-`) or by their kernel's name (`gemm`, `scan*`). With none, all."""

    def __init__(self, words: Sequence[str] = ()) -> None:
        self._ranges: dict[str, range] = {}
        self._names: list[str] = []
        for word in (each.strip() for text in words for each in re.split(r",(?![^<]*>)", text)):
            if numbers := re.fullmatch(r"(\d{1,18})(-(\d{0,18}))?", word):
                first = int(numbers[1])
                last = int(numbers[3] or 1 << 62) if numbers[2] else first
                if not 1 <= first <= last:
                    raise InputError(f"--only {word} names no launch. They are numbered from 1 upwards.")
                self._ranges[word] = range(first, last + 1)
            elif re.match(r"[A-Za-z_*?(]", word):
                self._names.append(word)
            else:
                raise InputError(
                    f"--only takes a kernel's name, a number or a range such as 3-5, not '{word}'."
                )
        self.unused = dict.fromkeys([*self._ranges, *self._names])

    def takes(self, number: int, kernel: str) -> bool:
        plain = kernel.partition("<")[0]
        spellings = {kernel.replace(" ", ""), plain, plain.rpartition("::")[2]}
        fitting = [word for word, numbers in self._ranges.items() if number in numbers]
        fitting += [
            w for w in self._names if any(fnmatchcase(each, w.replace(" ", "")) for each in spellings)
        ]
        for word in fitting:
            self.unused.pop(word, None)
        return bool(fitting) or not (self._ranges or self._names)


@dataclass
class Row:
    """One launch, or all of a kernel's that have the same sizes."""

    number: int  # of the first
    kernel: str
    groups: tuple[int, ...]
    group_size: tuple[int, ...]
    count: int = 0
    seconds: float | None = None  # of all together; None if they were not timed
    bound: str = ""
    finding: str = ""
    fault: str = ""
    experiment: str = ""  # the file that it was captured in
    described: float = -1.0  # the time of the launch that `bound` and `finding` are about
    gpu: int = 0  # of a hive

    @property
    def cells(self) -> tuple[str, ...]:
        """One for each of `COLUMNS`."""
        time = format_seconds(self.seconds) if self.seconds is not None else "" if self.fault else "untimed"
        sizes = format_dimensions(self.groups), format_dimensions(self.group_size)
        remark = self.fault or self.finding
        return str(self.number), self.kernel, *sizes, f"{self.count:,}", time, self.bound, remark

    def add(self, result: Result) -> None:
        """Finding suspects costs more than a small launch, so only a much longer launch renews them."""
        seconds = result.seconds if result.timed else 0.0
        self.seconds = (self.seconds or 0.0) + seconds if result.timed else None
        if seconds > 1.25 * self.described or (result.hazards and not self.finding):
            self.described, self.bound = seconds, result.headline.bound if result.timed else ""
            if top := next(iter(result.suspects), None):
                self.finding = (top.title or top.kind.capitalize()) + (
                    f", line {top.line}" if top.line else ""
                )


def read_index(capture: Path) -> list[Row]:
    """Empty if the program never started."""
    index = capture / INDEX
    return [Row(**each) for each in json.loads(index.read_bytes())] if index.exists() else []
