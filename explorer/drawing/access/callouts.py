"""Finds room for labels over a drawing, each near the block that it names."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise, product
from math import dist

import numpy as np
from numpy.typing import NDArray

from explorer.drawing.access.parts import whole
from explorer.drawing.geometry import Rect
from explorer.drawing.shapes import Point, Size, Text

_ON_A_LABEL = 60  # the cost of a pixel of another label, or of its leader
_LEADER = 14  # and of a pixel of a leader's length


def place_callouts(
    wanted: Sequence[tuple[Rect, Size]], costs: Mapping[Rect, float], bounds: Rect, gap: int
) -> list[Rect]:
    """A place for each block's label. `costs` says how bad it is to cover a pixel of each rectangle."""
    costs = dict(costs)
    placed: dict[int, Rect] = {}
    for number in sorted(range(len(wanted)), key=lambda number: -wanted[number][1][0]):  # the hardest first
        target, size = wanted[number]
        places = list(dict.fromkeys(_around(target, size, bounds, gap)))
        leaders = [leader(place, target) for place in places]
        misfits = overlaps(places, list(costs)) @ np.array(list(costs.values()))
        crossed = overlaps([next(stretches(each, 1)) for each in leaders], list(placed.values()))
        misfits += crossed.sum(axis=1) * _ON_A_LABEL + [
            _LEADER * dist(*ends) + dist(place.centre, target.centre)
            for place, ends in zip(places, leaders, strict=True)
        ]
        placed[number] = places[best := int(misfits.argmin())]
        costs |= dict.fromkeys([places[best].grown(3), *stretches(leaders[best], 1)], _ON_A_LABEL)
    return [placed[number] for number in range(len(wanted))]


def overlaps(rects: Sequence[Rect], others: Sequence[Rect]) -> NDArray[np.float64]:
    """The area that each of `rects` shares with each of `others`."""
    one, other = np.array(rects).reshape(-1, 1, 4), np.array(others).reshape(1, -1, 4)
    ends = np.minimum(one[..., :2] + one[..., 2:], other[..., :2] + other[..., 2:])
    return np.asarray((ends - np.maximum(one[..., :2], other[..., :2])).clip(0).prod(axis=2), float)


def stretches(path: Sequence[Point], reach: int) -> Iterator[Rect]:
    """A rectangle round each leg."""
    for (x, y), (to_x, to_y) in pairwise(path):
        yield whole(min(x, to_x), min(y, to_y), abs(to_x - x), abs(to_y - y)).grown(reach)


def leader(callout: Rect, target: Rect) -> list[Point]:
    """The shortest line from the straight part of a callout to its block."""
    (x, y), end = target.centre, callout.h / 2
    x, y = min(max(x, callout.x + end), callout.right - end), min(max(y, callout.y), callout.bottom)
    return [(x, y), (min(max(x, target.x), target.right), min(max(y, target.y), target.bottom))]


def extent(text: Text) -> Rect:
    length, before = text.width, text.width * text.anchor
    if text.turned:
        return whole(text.x - text.size / 2, text.y + before - length, text.size, length)
    return whole(text.x - before, text.y - text.size / 2, length, text.size)


def _around(target: Rect, size: Size, bounds: Rect, gap: int) -> Iterator[Rect]:
    (width, height), (x, y) = size, target.centre
    for reach in (gap, 2.5 * gap, 4 * gap, 6 * gap, 9 * gap):
        beside = (target.x - reach - width, target.right + reach)
        across = (*beside, x - width + height / 2, x - width / 2, x - height / 2)
        down = (target.y - reach - height, y - height / 2, target.bottom + reach)
        for left, top in product(across, down):
            left, top = min(left, bounds.right - width), min(top, bounds.bottom - height)
            yield Rect(round(max(left, bounds.x)), round(max(top, bounds.y)), width, height)
