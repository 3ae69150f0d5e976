"""How a block looks, given its gauge's reading."""

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from math import ceil

from explorer.drawing.animator import ARROW_PITCH
from explorer.drawing.blocks import Block, Metrics, Scene, Style
from explorer.drawing.geometry import Rect
from explorer.drawing.labels import place_words
from explorer.drawing.palette import Palette, Unit, mix
from explorer.drawing.reading import DARK, FULL, Reading
from explorer.drawing.shapes import Box, Point, Polygon, Shape, Text
from explorer.drawing.topics import topics

_HOLDERS = (Style.FRAME, Style.TILE)
_DIES = ("die", "memory_die")


@lru_cache(maxsize=4096)
def glow(palette: Palette, hue: str, level: int) -> tuple[str, str]:
    """The fill and the ink of a unit. The first step up from idle is a large one, so that any work shows."""
    idle = 0.21 if palette.is_dark else 0.17
    share = idle + 0.1 + (0.9 - idle) * level / FULL if level else idle
    # Fade through a more saturated shade, or dim orange and yellow would look brown.
    fill = mix(palette.surface, mix(_purest(hue), hue, share) if palette.is_dark else hue, share)
    return fill, palette.ink_on(fill) if level else mix(hue, palette.text, 0.5 if palette.is_dark else 0.7)


def _purest(hue: str) -> str:
    channels = bytes.fromhex(hue[1:])
    return "#" + bytes(round(max(channels) * (value / max(channels)) ** 1.9) for value in channels).hex()


class Look:
    def __init__(self, palette: Palette, metrics: Metrics) -> None:
        self.palette = palette
        self.metrics = metrics
        # It lies behind a die's name, so that dies can be counted.
        self._plate = mix(palette.surface, palette.text, 0.8)
        self._hues = {name: palette.units[topic.unit] for name, topic in topics().items()}

    def scene(self, scene: Scene, readings: Mapping[Block, Reading]) -> Iterator[Shape]:
        for block, backdrop in self.backdrops(scene).items():
            yield from self.block(block, readings.get(block, DARK), backdrop)

    def backdrops(self, scene: Scene) -> dict[Block, str]:
        """The colour behind each visible block, in drawing order."""
        behind: dict[Block, str] = {}

        def visit(holder: Block, fill: str) -> None:
            for block in holder.children:
                if not block.rect.is_empty:
                    behind[block] = fill
                    if block.children:
                        visit(block, self._holder_fill(block, fill))

        visit(scene.root, self.palette.surface)
        return behind | dict.fromkeys(scene.links, self.palette.surface)

    def block(self, block: Block, reading: Reading, backdrop: str) -> Iterator[Shape]:
        yield from self.body(block, reading, backdrop)
        yield from self.words(block, reading)

    def body(self, block: Block, reading: Reading, backdrop: str) -> Iterator[Shape]:
        """A block's shapes without its text, so they do not depend on the reading's notes."""
        palette, rect, line = self.palette, block.rect, self.metrics.hairline
        if block.style in _HOLDERS:
            fill = self._holder_fill(block, backdrop)
            stroke = self._plate if block.topic in _DIES else mix(backdrop, palette.text, 0.13)
            tight = block.style is Style.TILE and block.topic != "simd"
            if tight:
                has_margin = all(child.rect.x > rect.x and child.rect.y > rect.y for child in block.children)
                stroke = mix(backdrop, palette.text, 0.22) if has_margin else ""
            yield Box(rect, fill, stroke, self._radius(rect, 2 if tight else 4), line)
        elif block.style is Style.CAPTION and block.topic in _DIES:
            yield Box(rect, self._plate, radius=self._radius(rect))
        elif block.style is Style.LINK:
            yield from self._link(block, reading)
        elif block.style is Style.UNIT:
            yield from self._unit(block, reading)
        elif block.style is Style.QUIET:
            yield Box(rect, mix(backdrop, palette.units[Unit.FIXED], 0.2), radius=self._radius(rect))
        elif block.style is Style.ABSENT:
            yield Box(rect, "", palette.faint, self._radius(rect), line, dashed=True)

    def words(self, block: Block, reading: Reading) -> Iterable[Text]:
        palette = self.palette
        if not block.lettering.size:
            return ()
        if block.style is Style.UNIT:
            _, fill, ink = self._colours(block, reading)
            return place_words(block, reading.notes, ink, ink if reading.level else mix(ink, fill, 0.2))
        if block.style is Style.CAPTION and block.topic in _DIES:
            return place_words(block, reading.notes, palette.surface, palette.surface)
        if block.style is Style.CAPTION:
            ink = palette.error if reading.alarm else palette.text if reading.level == FULL else palette.muted
            return place_words(block, reading.notes, mix(palette.muted, palette.text, 0.6), ink)
        return place_words(block, (), palette.muted, mix(palette.faint, palette.muted, 0.5))

    def _colours(self, block: Block, reading: Reading) -> tuple[str, str, str]:
        """A unit's hue, fill and ink."""
        palette, level = self.palette, reading.level
        hue = self._hues[block.level or block.topic]
        if reading.alarm:
            hue, level = palette.error, FULL
        elif reading.cause is not None:
            hue = palette.causes[reading.cause]
        elif reading.parts:
            hue = palette.units[Unit.FIXED]  # what is free must not look merely dim
        elif hue == palette.units[Unit.CONTROL] and block.lettering.lines:
            level = ceil(level * 0.35)  # these blocks are large and stark, and would outshine the rest
        return hue, *glow(palette, hue, level)

    def _holder_fill(self, block: Block, backdrop: str) -> str:
        palette = self.palette
        if block.style is Style.TILE:
            return palette.window if palette.is_dark else palette.surface
        if block.topic == "package":  # darker than the page, so that the dies stand out on it
            return mix(palette.window, "#000000", 0.5 if palette.is_dark else 0.07)
        if block.topic in _DIES:
            return mix(palette.surface, palette.text, 0.06 if palette.is_dark else 0.02)
        return mix(
            backdrop, palette.text if palette.is_dark else palette.faint, 0.035 if palette.is_dark else 0.07
        )

    def _radius(self, rect: Rect, most: float = 2.5) -> int:
        return min(self.metrics.gap(most), min(rect.w, rect.h) // 6)

    def _unit(self, block: Block, reading: Reading) -> Iterator[Box]:
        palette, rect, line = self.palette, block.rect, self.metrics.hairline
        hue, fill, _ = self._colours(block, reading)
        edge = mix(fill, hue, 0.42) if block.outlined else ""
        if block.cells != (1, 1):
            gap = self.metrics.gap(0.9) if rect.w > 24 * block.cells[0] * line else line
            for row in rect.rows(block.cells[1], gap):
                for cell in row.columns(block.cells[0], gap):
                    yield Box(cell, fill, edge, self._radius(cell, 1.5), line)
            return
        roomy = min(rect.w, rect.h) >= 13 * self.metrics.density
        # Outline an alarm too: with colour blindness, its red can look like the vector units' orange.
        stroke = palette.text if reading.alarm or reading.selected else edge
        radius = self._radius(rect)
        yield Box(rect, fill, stroke, radius, line * (1 + (reading.selected or (reading.alarm and roomy))))
        if reading.hits is not None and (
            not block.lettering.note
            or rect.h >= 1.9 * block.lettering.size * (1 + (block.lettering.note == "below"))
        ):
            inside = rect.inset(line) if stroke else rect
            thickness = max(min(self.metrics.gap(1.4), inside.h // 6), 1)
            track = Rect(inside.x, inside.bottom - thickness, inside.w, thickness)
            yield Box(track, mix(fill, palette.surface, 0.7))
            yield Box(track._replace(w=round(track.w * reading.hits / FULL)), mix(hue, palette.text, 0.75))
        if reading.parts:
            free = max(1 - sum(share for share, _ in reading.parts), 0)
            shares = [*(share for share, _ in reading.parts), free]
            for (_, cause), part in zip(
                reading.parts, rect.inset(2 * line).columns(shares, line), strict=False
            ):
                yield Box(part, palette.causes[cause])

    def _link(self, link: Block, reading: Reading) -> Iterator[Shape]:
        """Two lanes: reads run towards the compute units, and writes away from them."""
        palette, hue = self.palette, self._hues[link.level]
        track = link.rect.transposed if link.upright else link.rect
        pitch = self.metrics.gap(ARROW_PITCH)
        lanes = track.rows(2, self.metrics.hairline)
        for lane, level, forwards in zip(
            lanes, (reading.level, reading.written), (not link.backwards, link.backwards), strict=True
        ):
            share = level / FULL
            yield Box(lane.transposed if link.upright else lane, mix(palette.surface, hue, 0.2 + 0.2 * share))
            if level:
                ink = mix(hue, palette.text, 0.6 * share)
                bases = range(reading.phase - pitch, lane.w, pitch)
            else:
                ink, bases = mix(palette.surface, hue, 0.45), range(lane.w // 2 - pitch // 3, lane.w, lane.w)
            for base in bases:
                if corners := _arrow(
                    lane, base, pitch * (0.55 + 0.35 * share), 0.62 + 0.38 * share, not forwards
                ):
                    yield Polygon([(y, x) for x, y in corners] if link.upright else corners, ink)


def _arrow(lane: Rect, base: float, length: float, fullness: float, leftwards: bool) -> list[Point]:
    """A triangle whose base is `base` pixels along a level lane, cut off at the lane's ends."""
    start, end = max(base, 0), min(base + length, lane.w)
    if start >= end:
        return []
    corners = []
    for along, side in ((start, -1), (end, -1), (end, 1), (start, 1)):
        half = lane.h / 2 * fullness * (1 - (along - base) / length)
        corners.append(
            (lane.right - along if leftwards else lane.x + along, lane.y + lane.h / 2 + side * half)
        )
    return corners
