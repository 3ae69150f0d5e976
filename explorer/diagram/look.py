"""How a block looks, given its gauge's reading."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from math import ceil

from explorer.diagram.blocks import Block, Metrics, Scene, Style
from explorer.diagram.gauges import BEAD_PITCH
from explorer.diagram.geometry import Rect
from explorer.diagram.labels import LINE_SPACING, fit_note, margin
from explorer.diagram.palette import Palette, Unit, mix
from explorer.diagram.reading import DARK, FULL, Reading
from explorer.diagram.shapes import Box, Shape, Text
from explorer.diagram.topics import topics

_HOLDERS = (Style.FRAME, Style.TILE)


@lru_cache(maxsize=4096)
def glow(palette: Palette, hue: str, level: int) -> tuple[str, str]:
    """The fill and the ink of a unit. The first step up from idle is a large one, so that any work shows."""
    idle = 0.2 if palette.is_dark else 0.14
    share = idle + 0.1 + (0.9 - idle) * level / FULL if level else idle
    # Fading through a purer shade keeps dim orange and yellow from turning to mud.
    fill = mix(palette.surface, mix(_purest(hue), hue, share) if palette.is_dark else hue, share)
    return fill, palette.ink_on(fill) if level else mix(hue, palette.text, 0.5 if palette.is_dark else 0.7)


def _purest(hue: str) -> str:
    channels = bytes.fromhex(hue[1:])
    grey = min(channels) * 0.75 if max(channels) - min(channels) > 64 else 0
    return (
        "#"
        + bytes(round((value - grey) * max(channels) / (max(channels) - grey)) for value in channels).hex()
    )


class Look:
    def __init__(self, palette: Palette, metrics: Metrics) -> None:
        self.palette = palette
        self.metrics = metrics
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
        palette, rect, line = self.palette, block.rect, self.metrics.hairline
        if block.style in _HOLDERS:
            stroke = mix(backdrop, palette.text, 0.3 if block.topic in ("die", "memory_die") else 0.13)
            tight = block.style is Style.TILE and block.topic != "simd"
            if tight:
                outlined = backdrop != self._holder_fill(block, backdrop) and self.metrics.gap(1.3) > line
                stroke = mix(backdrop, palette.text, 0.2) if outlined or block.topic == "wgp" else ""
            yield Box(
                rect, self._holder_fill(block, backdrop), stroke, self._radius(rect, 2 if tight else 4), line
            )
        elif block.style is Style.LINK:
            yield from self._link(block, reading)
        elif block.style is Style.CAPTION:
            ink = palette.error if reading.alarm else palette.text if reading.level == FULL else palette.muted
            yield from self._words(block, reading, mix(palette.muted, palette.text, 0.6), ink)
        elif block.style is Style.UNIT:
            yield from self._unit(block, reading)
        else:
            absent = block.style is Style.ABSENT
            fill = "" if absent else mix(backdrop, self._hues["geometry"], 0.2)
            yield Box(rect, fill, palette.faint if absent else "", self._radius(rect), line, dashed=True)
            yield from self._words(block, reading, palette.muted, mix(palette.faint, palette.muted, 0.4))

    def _holder_fill(self, block: Block, backdrop: str) -> str:
        palette = self.palette
        if block.style is Style.TILE:
            return palette.window if palette.is_dark else palette.surface
        return mix(
            backdrop, palette.text if palette.is_dark else palette.faint, 0.035 if palette.is_dark else 0.07
        )

    def _radius(self, rect: Rect, most: float = 2.5) -> int:
        return min(self.metrics.gap(most), min(rect.w, rect.h) // 6)

    def _unit(self, block: Block, reading: Reading) -> Iterator[Shape]:
        palette, rect, line = self.palette, block.rect, self.metrics.hairline
        hue = self._hues[block.level or block.topic]
        if reading.cause is not None:
            hue = palette.causes[reading.cause]
        elif reading.kind is not None:
            hue = palette.kinds[reading.kind]
        level = reading.level
        if palette.is_dark and hue == palette.units[Unit.CONTROL] and block.lettering.lines:
            level = ceil(level * 0.35)  # these blocks are large and near white, and would outshine the rest
        fill, ink = glow(palette, palette.error, FULL) if reading.alarm else glow(palette, hue, level)
        edge = mix(fill, hue, 0.42)
        if block.cells != (1, 1):
            gap = max(self.metrics.gap(0.9) if rect.h > 14 * block.cells[1] * line else 0, line)
            for row in rect.rows(block.cells[1], gap):
                for cell in row.columns(block.cells[0], gap):
                    yield Box(
                        cell, fill, edge if min(cell[2:]) > 8 * line else "", self._radius(cell, 1.5), line
                    )
            return
        roomy = min(rect.w, rect.h) >= 13 * self.metrics.density
        # An alarm is also outlined, for those to whom its red looks like the vector units' orange.
        stroke = palette.text if reading.alarm else edge if min(rect.w, rect.h) > 6 * line else ""
        radius = self._radius(rect)
        yield Box(rect, fill, stroke, radius, line * (1 + (reading.alarm and roomy)))
        if reading.hits is not None and not block.lettering.note:
            inside = rect.inset(line) if stroke else rect
            thickness = max(min(self.metrics.gap(1.4), inside.h // 6), 1)
            width = round(inside.w * reading.hits / FULL)
            yield Box(
                Rect(inside.x, inside.bottom - thickness, width, thickness), mix(hue, palette.text, 0.75)
            )
        if reading.parts:
            free = max(1 - sum(share for share, _ in reading.parts), 0)
            shares = [*(share for share, _ in reading.parts), free]
            for (_, cause), part in zip(
                reading.parts, rect.inset(2 * line).columns(shares, line), strict=False
            ):
                yield Box(part, palette.causes[cause])
        yield from self._words(block, reading, ink, ink if reading.level else mix(ink, fill, 0.25))

    def _link(self, link: Block, reading: Reading) -> Iterator[Shape]:
        hue = self._hues[link.level]
        yield Box(link.rect, glow(self.palette, hue, 1 + reading.level // 4 * bool(reading.level))[0])
        if not reading.level:
            return
        upright = link.upright
        track = link.rect.transposed if upright else link.rect
        pitch = self.metrics.gap(BEAD_PITCH)
        length = round(pitch * (0.2 + 0.4 * reading.level / FULL))
        colour = mix(hue, self.palette.text, 0.55 * reading.level / FULL) if self.palette.is_dark else hue
        for start in range(track.x + reading.phase - pitch, track.right, pitch):
            bead = track._replace(x=start, w=length).overlap(track)
            if not bead.is_empty:
                yield Box(bead.transposed if upright else bead, colour)

    def _words(self, block: Block, reading: Reading, ink: str, note_ink: str) -> Iterator[Text]:
        style, rect = block.lettering, block.rect
        if not style.size:
            return
        note = (
            fit_note(reading.notes or block.details, style.note_size, style.note_width) if style.note else ""
        )
        bold = block.style is not Style.QUIET and block.style is not Style.ABSENT
        x, y = rect.x + rect.w / 2, rect.y + rect.h / 2 - style.size * 0.04
        if block.style is Style.CAPTION or style.note == "beside":
            reach = (rect.h if style.turned else rect.w) / 2 - margin(style.size)
            reach -= 0 if block.style is Style.CAPTION else style.size / 2
            start, end = (
                ((x, y + reach), (x, y - reach)) if style.turned else ((x - reach, y), (x + reach, y))
            )
            if style.lines and (note or block.style is Style.CAPTION):
                yield Text(style.lines[0], *start, style.size, ink, 0, bold, style.turned)
                if note:
                    yield Text(note, *end, style.note_size, note_ink, 1, False, style.turned)
                return
            if note and block.topic != "cu":
                yield Text(note, *start, style.note_size, note_ink, 0)
                return
        lines = [(text, style.size, ink, bold) for text in style.lines]
        if note:
            lines.append((note, style.note_size, note_ink, False))
        offset = -sum(size for _, size, _, _ in lines) * LINE_SPACING / 2
        for text, size, colour, heavy in lines:
            middle = offset + size * LINE_SPACING / 2
            point = (x + middle - size * 0.04, y) if style.turned else (x, y + middle)
            yield Text(text, *point, size, colour, 0.5, heavy, style.turned)
            offset += size * LINE_SPACING
