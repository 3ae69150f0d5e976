"""Rectangles in whole pixels, so that edges are sharp and gaps are even."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from math import ceil, log
from typing import NamedTuple

Weights = Sequence[float] | int  # a number means that many equal parts
_MOST_IN_GAPS = 0.3


class Rect(NamedTuple):
    x: int
    y: int
    w: int
    h: int

    @property
    def right(self) -> int:
        return self.x + self.w

    @property
    def bottom(self) -> int:
        return self.y + self.h

    @property
    def is_empty(self) -> bool:
        return self.w <= 0 or self.h <= 0

    @property
    def transposed(self) -> "Rect":
        return Rect(self.y, self.x, self.h, self.w)

    def holds(self, x: float, y: float) -> bool:
        return self.x <= x < self.right and self.y <= y < self.bottom

    def overlap(self, other: "Rect") -> "Rect":
        """The intersection. Its size is negative along an axis on which the two do not overlap."""
        x, y = max(self.x, other.x), max(self.y, other.y)
        return Rect(x, y, min(self.right, other.right) - x, min(self.bottom, other.bottom) - y)

    def inset(self, across: int, down: int | None = None) -> "Rect":
        across, down = min(across, self.w // 4), min(across if down is None else down, self.h // 4)
        return Rect(self.x + across, self.y + down, self.w - 2 * across, self.h - 2 * down)

    def grown(self, by: int) -> "Rect":
        return Rect(self.x - by, self.y - by, self.w + 2 * by, self.h + 2 * by)

    @property
    def centre(self) -> tuple[float, float]:
        return self.x + self.w / 2, self.y + self.h / 2

    def cut_top(self, height: int) -> tuple["Rect", "Rect"]:
        height = min(height, self.h)
        return self._replace(h=height), Rect(self.x, self.y + height, self.w, self.h - height)

    def cut_left(self, width: int) -> tuple["Rect", "Rect"]:
        width = min(width, self.w)
        return self._replace(w=width), Rect(self.x + width, self.y, self.w - width, self.h)

    def columns(self, weights: Weights, gap: int = 0) -> list["Rect"]:
        """Side by side. A weight of 0 gets an empty rectangle and no gap. Gaps shrink when room is short."""
        if isinstance(weights, int):
            weights = [1] * weights
        gaps = sum(weight > 0 for weight in weights) - 1
        if gaps > 0:
            gap = min(gap, int(self.w * _MOST_IN_GAPS / gaps))
        scale = (self.w - gap * gaps) / (sum(weights) or 1)
        edges = [round(total * scale) for total in accumulate(weights, initial=0)]
        parts = []
        x = self.x
        for weight, (start, end) in zip(weights, pairwise(edges), strict=True):
            parts.append(Rect(min(x, self.right), self.y, end - start, self.h))
            x += end - start + (gap if weight else 0)
        return parts

    def rows(self, weights: Weights, gap: int = 0) -> list["Rect"]:
        return [part.transposed for part in self.transposed.columns(weights, gap)]

    def split(self, weights: Weights, gap: int, side_by_side: bool, mirrored: bool = False) -> list["Rect"]:
        """`columns` or `rows`; when mirrored, the first part lies at the far end."""
        parts = self.columns(weights, gap) if side_by_side else self.rows(weights, gap)
        if not mirrored:
            return parts
        if side_by_side:
            return [part._replace(x=self.x + self.right - part.right) for part in parts]
        return [part._replace(y=self.y + self.bottom - part.bottom) for part in parts]

    def grid(self, count: int, gap: int, aspect: float) -> list["Rect"]:
        """`count` cells in reading order, about `aspect` times as wide as high, in full rows if it can."""

        def misfit(columns: int) -> float:
            rows = ceil(count / columns)
            shape = (max(self.w, 1) / columns) / (max(self.h, 1) / rows)
            return abs(log(shape / aspect)) + 1.7 * (columns * rows > count)

        if not count:
            return []
        columns = min(range(1, count + 1), key=misfit)
        rows = self.rows(ceil(count / columns), gap)
        return [cell for row in rows for cell in row.columns(columns, gap)][:count]


def share_out(items: range, parts: int) -> list[range]:
    """Consecutive runs, as even as possible. Some are empty if there are too few items."""
    edges = [ceil(len(items) * part / parts) for part in range(parts + 1)]
    return [items[start:end] for start, end in pairwise(edges)]
