"""The host and the links of a hive's picture. They are drawn anew for each moment."""

from collections.abc import Iterator
from math import dist

from explorer.analysis.hive import WireLoad, wire_loads
from explorer.drawing.blocks import Block, Scene
from explorer.drawing.labels import fit_note
from explorer.drawing.layout.hive import LINK_WIDTH
from explorer.drawing.moment import Moment
from explorer.drawing.palette import Palette, Unit, mix
from explorer.drawing.reading import FULL, level_of
from explorer.drawing.shapes import Box, Point, Polygon, Shape, Text
from explorer.engine.wires import HOST

_PITCH = 13  # of the arrows, in the layouts' units
_STRIDE = 0.2  # of a pitch, in each frame in which the cycle has changed


def format_rate(rate: float) -> str:
    return "<1 GB/s" if 0 < rate < 0.5e9 else f"{rate / 1e9:,.0f} GB/s"


def draw_wires(scene: Scene, moment: Moment | None, palette: Palette, steps: int = 0) -> list[Shape]:
    """Nothing, unless the scene is a hive's. `steps` is how often the cursor has moved on."""
    if not scene.place.hive:
        return []
    activity = moment.activity if moment and scene.can_show(moment) else None
    loads = {load.ends: load for load in wire_loads(activity)} if activity else {}
    shapes = [*_host(scene, palette)]

    def carried(link: Block) -> int:
        return sum(load.bytes for ends, load in loads.items() if set(ends) == set(link.joins or ()))

    for link in sorted(scene.links, key=carried):  # where two cross, the busier lies on top
        assert link.joins and link.path
        forth, back = _Lane(scene, link, *link.path), _Lane(scene, link, *link.path[::-1])
        shapes += [forth.casing(palette), back.casing(palette)] * forth.is_slanted
        shapes += forth.draw(loads.get(link.joins), palette, steps)
        shapes += back.draw(loads.get(link.joins[::-1]), palette, steps)
        if not carried(link) and not forth.is_slanted:
            upper = back if link.path[0][0] > link.path[1][0] else forth
            shapes += upper.label("PCIe" if HOST in link.joins else "Fabric", palette.muted)
    return shapes


def _host(scene: Scene, palette: Palette) -> Iterator[Shape]:
    metrics, gpu = scene.metrics, scene.gpu
    foot, *arms = (block.rect for block in scene.blocks if block.topic == "cpu")
    fill, radius = mix(palette.surface, palette.units[Unit.CONTROL], 0.16), metrics.gap(4)
    yield from (Box(part._replace(h=foot.bottom - part.y), fill, radius=radius) for part in (foot, *arms))
    size, port = metrics.text if foot.h > metrics.text else metrics.least_text, gpu.product.host_interface
    if any(link.topic == "fabric" for link in scene.links):
        forms = (f"Host, by {port}. The cards reach one another over Infinity Fabric", f"Host, by {port}")
    else:
        forms = (f"Host. All that passes between two cards comes through here, by {port}", f"Host, by {port}")
    if foot.h >= size and (words := fit_note((*forms, "Host"), size, round(foot.w * 0.9))):
        yield Text(words, *foot.centre, size, palette.text)
    for arm in arms:
        if arm.w >= size:
            yield Text("Host", *arm.centre, size, palette.text, turned=True)


class _Lane:
    """One direction of a link. It lies beside the link's middle line."""

    def __init__(self, scene: Scene, link: Block, start: Point, end: Point) -> None:
        self._metrics, self._start, self._length = scene.metrics, start, max(dist(start, end), 1)
        self._along = x, y = (end[0] - start[0]) / self._length, (end[1] - start[1]) / self._length
        self.is_slanted = bool(x and y)
        # Of two slanted lanes the upper one leads down, so that every figure is near its sender.
        side = -1 if self.is_slanted and x * y < 0 else 1
        self._outwards = side * y, -side * x
        self._width = scene.metrics.gap(LINK_WIDTH) / 2 * (0.8 if HOST in (link.joins or ()) else 1)

    def _at(self, along: float, across: float) -> Point:
        """`across` goes from 0 at the middle line to 1 at the lane's outer edge."""
        (x, y), (forth_x, forth_y), (out_x, out_y) = self._start, self._along, self._outwards
        away = across * self._width
        return x + along * forth_x + away * out_x, y + along * forth_y + away * out_y

    def _edge(self, across: float) -> list[Point]:
        """A line along it, from card to card. At a corner it runs on until it meets a side."""
        if not self.is_slanted:
            return [self._at(0, across), self._at(self._length, across)]
        reaches = [
            across * self._width * out / forth for out, forth in zip(self._outwards, self._along, strict=True)
        ]
        return [self._at(-max(reaches), across), self._at(self._length - min(reaches), across)]

    def casing(self, palette: Palette) -> Polygon:
        """It clears a margin where this link passes over another."""
        corners = ((0.25, -0.1), (0.75, -0.1), (0.75, 1.25), (0.25, 1.25))
        return Polygon([self._at(share * self._length, across) for share, across in corners], palette.surface)

    def draw(self, load: WireLoad | None, palette: Palette, steps: int) -> Iterator[Shape]:
        hue, length = palette.units[Unit.MEMORY], self._length
        share = level_of(load.rate / load.peak) / FULL if load else 0
        track = self._edge(0.07) + self._edge(1)[::-1]
        yield Polygon(track, mix(palette.surface, hue, 0.3 + 0.6 * share if share else 0.15))
        pitch = self._metrics.gap(_PITCH)
        if share:
            ink = mix(hue, "#ffffff", 0.3 + 0.65 * share)
            bases = range(round(steps * _STRIDE * pitch) % pitch - pitch, round(length), pitch)
        else:
            ink, bases = mix(palette.surface, hue, 0.42), range(round(length / 4), round(length / 4) + 1)
        for base in bases:
            if corners := self._arrow(base, pitch * (0.4 + 0.25 * share), 0.5 + 0.3 * share):
                yield Polygon(corners, ink)
        if load and load.bytes:
            yield from self.label(format_rate(load.rate), palette.text, is_bold=True)

    def _arrow(self, base: float, length: float, fullness: float) -> list[Point]:
        """A triangle, cut off at the lane's ends."""
        start, end = max(base, 0), min(base + length, self._length)
        return [
            self._at(along, 0.535 + side * 0.465 * fullness * (1 - (along - base) / length))
            for along, side in ((start, -1), (end, -1), (end, 1), (start, 1))
            if start < end
        ]

    def label(self, words: str, colour: str, is_bold: bool = False) -> Iterator[Text]:
        size, (out_x, _) = self._metrics.text, self._outwards
        along = self._length * (0.06 if self.is_slanted else 0.5)
        x, y = self._at(along, 1 + size * (0.75 if self._along[0] else 0.4) / self._width)
        anchor = 0.5 if not out_x else 0 if out_x > 0 else 1
        text = Text(words, x, y, size, colour, anchor, is_bold)
        if text.width <= self._metrics.gap(54):  # in a tiny picture, the tooltip alone has it
            yield text
