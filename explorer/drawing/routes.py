"""Where a part of the memory system lies in a scene, and the way from one part to another."""

from itertools import groupby
from typing import NamedTuple

from explorer.drawing.blocks import Block, Scene, Style
from explorer.drawing.geometry import Rect
from explorer.drawing.shapes import Point

_OUTWARDS = (
    "cu",
    "lds",
    "scalar_cache",
    "instruction_cache",
    "l0",
    "l1",
    "l2",
    "infinity_cache",
    "memory",
    "dram",
)


class Stop(NamedTuple):
    """`level` is a cache's key, `cu`, `lds`, `memory` (a channel), `dram`, `host_link` or `peer_link`."""

    level: str
    number: int = 0  # of the copy, slice or channel, as in `Activity`. DRAM goes by its channel


def block_of(scene: Scene, stop: Stop) -> Block | None:
    """None if this zoom level does not show it."""
    for block in scene.blocks:
        is_kind = block.style is Style.UNIT and block.gauge == stop.level
        if (is_kind or block.topic == stop.level == "cu") and stop.number in block.span:
            return block
    return None


def rect_of(scene: Scene, stop: Stop) -> Rect | None:
    block = block_of(scene, stop)
    return block.rect if block else None


def route(scene: Scene, start: Stop, end: Stop) -> list[Point]:
    """Level and upright legs from one centre to the other, along the links and buses between them.

    It is empty unless the scene shows both.
    """
    if _depth(start) > _depth(end):
        return route(scene, end, start)[::-1]
    first, last = rect_of(scene, start), rect_of(scene, end)
    if first is None or last is None:
        return []
    buses = [block.rect for block in scene.blocks if block.gauge == "bus"]
    points, upright = [first.centre], False
    for link in _links(scene, start, end):
        (x, y), upright = link.rect.centre, link.upright
        entry, way_out = (_reach(link, side, side in buses) for side in link.ends)
        points += [(x, points[-1][1]) if upright else (points[-1][0], y), entry, way_out]
        if link.ends[0] in buses:  # get on to the bus first, and then run along it
            points[-3] = (points[-4][0], entry[1]) if upright else (entry[0], points[-4][1])
    x, y = last.centre
    points += [(points[-1][0], y) if upright else (x, points[-1][1]), (x, y)]
    return [point for point, _ in groupby(points)]


def _depth(stop: Stop) -> int:
    return _OUTWARDS.index(stop.level) if stop.level in _OUTWARDS else len(_OUTWARDS)


def _links(scene: Scene, start: Stop, end: Stop) -> list[Block]:
    caches = scene.gpu.caches
    drams = [block.rect for block in scene.blocks if block.gauge == "dram"]
    level = "memory" if end.level == "dram" else end.level
    leaves_the_array = level not in caches or caches[level].shared_by == "chip"
    down = [
        link
        for link in scene.links
        if link.gauge == "traffic_below" and link.level == start.level and start.number in link.span
    ]
    onward = [
        link
        for link in scene.links
        if link.gauge == "traffic" and link.level == level and end.number in link.span
    ]
    inside = [link for link in onward if link.ends[1] not in drams and start.level != level]
    outside = [link for link in onward if link.ends[1] in drams and end.level == "dram"]
    return down[:leaves_the_array] + sorted(inside, key=lambda link: -len(link.span)) + outside


def _reach(link: Block, side: Rect, is_bus: bool) -> Point:
    """Where the link meets this end's edge, or the middle of a bus."""
    (x, y), (side_x, side_y) = link.rect.centre, side.centre
    if link.upright:
        return x, side_y if is_bus else min(max(y, side.y), side.bottom)
    return side_x if is_bus else min(max(x, side.x), side.right), y
