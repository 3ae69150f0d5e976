"""Where an access's requests are on the chip's diagram, in any cycle."""

from itertools import groupby, pairwise
from math import dist

from explorer.drawing.access.legs import Leg, Stage, Trip
from explorer.drawing.blocks import Scene
from explorer.drawing.geometry import Rect
from explorer.drawing.routes import Stop, rect_of, route
from explorer.drawing.shapes import Point
from explorer.engine.access import Hop, MemoryAccess, Outcome

Path = list[Point]
_NEAR = 0.1  # of the picture's width: a channel so close to its cache is reached in a straight line


def stop_of(hop: Hop) -> Stop:
    return Stop(hop.level, hop.instance)


def dram_of(hop: Hop) -> Stop | None:
    """The stop beyond its channel, for a request that waits for the DRAM itself."""
    return Stop("dram", hop.instance) if hop.outcome in (Outcome.ROW_OPEN, Outcome.ROW_MISS) else None


class Ways:
    def __init__(self, scene: Scene, access: MemoryAccess) -> None:
        self._scene = scene
        self._rects: dict[Stop, Rect] = {}
        self._paths: dict[tuple[Stop | None, Stop], Path] = {}
        simd = Stop("vector", access.cu * scene.gpu.cu.simds + access.simd)
        self.home = self._find(simd) or scene.root.rect

    def rect(self, stop: Stop) -> Rect:
        if stop not in self._rects:
            self._rects[stop] = self._find(stop) or self.home
        return self._rects[stop]

    def outward(self, trip: Trip, number: int) -> Path:
        """To this hop from the one before, or from the wave's SIMD."""
        return self._path(stop_of(trip[number - 1]) if number else None, stop_of(trip[number]))

    def beyond(self, hop: Hop) -> Path:
        return self._path(stop_of(hop), dram) if (dram := dram_of(hop)) else []

    def whole(self, trip: Trip) -> Path:
        points = [point for number in range(len(trip)) for point in self.outward(trip, number)]
        return [point for point, _ in groupby(points + self.beyond(trip[-1]))]

    def covered(self, trip: Trip, leg: Leg, cycle: int) -> Path:
        """The part of a leg that lies behind the request, which is at its last point."""
        path = self.outward(trip, leg.hop)
        if leg.stage is Stage.QUEUED:
            return path[-1:]
        if leg.stage is Stage.BACK:
            beyond = self.beyond(trip[leg.hop])
            path = beyond + beyond[::-1] + path[::-1]
        return path if cycle >= leg.end else _part(path, (cycle - leg.start) / (leg.end - leg.start))

    def _find(self, stop: Stop) -> Rect | None:
        """Zoomed in, a unit is a frame round its parts."""
        frames = (
            each for each in self._scene.blocks if each.topic == stop.level and stop.number in each.span
        )
        return rect_of(self._scene, stop) or next((frame.rect for frame in frames), None)

    def _path(self, start: Stop | None, end: Stop) -> Path:
        if (start, end) not in self._paths:
            first, last = self.rect(start) if start else self.home, self.rect(end)
            (x, y), (to_x, to_y) = first.centre, last.centre
            is_near = end.level == "dram" or (
                end.level == "memory" and dist((x, y), (to_x, to_y)) < _NEAR * self._scene.root.rect.w
            )
            path = route(self._scene, start, end) if start and not is_near else []
            is_level = last.y <= y <= last.bottom
            corner = (to_x, y) if is_level else (x, to_y)
            self._paths[start, end] = path or [(x, y), corner, (to_x, to_y)]
        return self._paths[start, end]


def _part(path: Path, share: float) -> Path:
    """The first `share` of its length."""
    left, points = share * sum(dist(*pair) for pair in pairwise(path)), path[:1]
    for (x, y), (to_x, to_y) in pairwise(path):
        if (length := dist((x, y), (to_x, to_y))) > left:
            return [*points, (x + (to_x - x) * left / length, y + (to_y - y) * left / length)]
        points, left = [*points, (to_x, to_y)], left - length
    return points
