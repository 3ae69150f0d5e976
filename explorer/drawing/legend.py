"""The key to a picture's colours. It lists what the zoom level can show, and wraps to the given width."""

from collections.abc import Iterator
from typing import NamedTuple

from explorer.drawing.blocks import Metrics
from explorer.drawing.geometry import Rect, share_out
from explorer.drawing.look import glow
from explorer.drawing.palette import UNIT_OF, Palette, Unit, Wait, mix
from explorer.drawing.place import Zoom
from explorer.drawing.power_overlay import format_watts, heat, hottest
from explorer.drawing.reading import FULL
from explorer.drawing.shapes import Box, Shape, Text
from explorer.drawing.typeface import text_width
from explorer.engine.causes import Cause
from explorer.hardware import Gpu


class _Entry(NamedTuple):
    label: str
    fills: tuple[str, ...] = ()
    stroke: str = ""
    bar: bool = False


def _entries(gpu: Gpu, place: Zoom, palette: Palette, live: bool) -> Iterator[_Entry]:
    lacking = {Unit.FIXED: True, Unit.MATRIX: not gpu.matrix, Unit.SCALAR: gpu.is_vliw}
    if place.simd is None:
        lacking[Unit.MEMORY] = place.cu is not None
        yield from (_Entry(unit.value, (palette.units[unit],)) for unit in Unit if not lacking.get(unit))
        yield _Entry("Not simulated", (mix(palette.surface, palette.units[Unit.FIXED], 0.3),))
    if place.simd is None and live:
        levels = (0, FULL // 4, FULL // 2, FULL)
        yield _Entry("Idle to busy", tuple(glow(palette, palette.units[Unit.VECTOR], n)[0] for n in levels))
        yield _Entry("Hit rate", (glow(palette, palette.units[Unit.CACHE], 2)[0],), bar=True)
        yield _Entry("Hot spot", (palette.error,), palette.text)
    if place.cu is not None and live:
        if place.simd is None:
            yield _Entry("Waves:")
            yield _Entry("issuing", (palette.causes[Cause.ISSUED],))
        else:
            used = (unit for unit in Unit if unit in UNIT_OF.values() and not lacking.get(unit))
            yield from (_Entry(unit.value, (palette.units[unit],)) for unit in used)
        for wait, colour in palette.waits.items():
            yield _Entry(f"waiting for {wait.value}" if wait is Wait.MEMORY else wait.value, (colour,))


def _hive_entries(palette: Palette) -> Iterator[_Entry]:
    levels = (0, FULL // 4, FULL // 2, FULL)
    for label, unit in (("Vector ALUs", Unit.VECTOR), ("Memory and links", Unit.MEMORY)):
        yield _Entry(
            f"{label}, idle to peak", tuple(glow(palette, palette.units[unit], n)[0] for n in levels)
        )
    yield _Entry("Host", (mix(palette.surface, palette.units[Unit.CONTROL], 0.16),))


def _watts(gpu: Gpu, place: Zoom, palette: Palette) -> Iterator[_Entry]:
    yield _Entry("Watts of each block (estimate):")
    for share in (0, 0.25, 0.5, 0.75, 1):
        words = f"{format_watts(share * hottest(gpu, place))} W{' or more' * (share == 1)}"
        yield _Entry(words, (heat(palette, share),), palette.border)


def _wrap(entries: list[tuple[_Entry, float]], room: int, apart: float) -> list[list[tuple[_Entry, float]]]:
    """The fewest rows that fit, equally full."""
    for count in range(1, len(entries) + 1):
        rows = [entries[run.start : run.stop] for run in share_out(range(len(entries)), count)]
        if all(sum(width + apart for _, width in row) <= room for row in rows):
            break
    return rows


def legend(
    gpu: Gpu,
    place: Zoom,
    palette: Palette,
    bounds: Rect,
    metrics: Metrics,
    live: bool = True,
    watts: bool = False,
) -> tuple[list[Shape], int]:
    """The legend, centred along the foot of `bounds`, and its height. `live` adds the marks of a run."""
    size = max(round(metrics.text * 0.92), metrics.least_text)
    side, space, pitch = round(size * 0.8), round(size * 0.3), round(size * 1.45)
    sections: list[list[tuple[_Entry, float]]] = []
    entries = (
        _watts(gpu, place, palette) if watts and place.simd is None else _entries(gpu, place, palette, live)
    )
    for entry in _hive_entries(palette) if place.hive else entries:
        if not sections or not entry.fills:
            sections.append([])
        words = text_width(entry.label, size, not entry.fills)
        sections[-1].append((entry, words + (side * len(entry.fills) + space if entry.fills else 0)))
    rows = [row for section in sections for row in _wrap(section, bounds.w, size * 0.45)]
    shapes: list[Shape] = []
    for number, row in enumerate(rows):
        spare = bounds.w - sum(width for _, width in row)
        apart = min(spare / len(row), size * 1.2)
        start = bounds.x + (spare - apart * (len(row) - 1)) / 2
        top = bounds.bottom - (len(rows) - number) * pitch + (pitch - side) // 2
        for entry, width in row:
            for index, fill in enumerate(entry.fills):
                swatch = Rect(round(start) + index * side, top, side, side)
                radius = side // 5 if len(entry.fills) == 1 else 0
                shapes.append(Box(swatch, fill, entry.stroke, radius, metrics.hairline))
                if entry.bar:
                    shapes.append(Box(swatch.rows([3, 1])[1].columns([3, 1])[0], palette.text))
            x = start + side * len(entry.fills) + space * bool(entry.fills)
            shapes.append(Text(entry.label, x, top + side / 2, size, palette.muted, 0, not entry.fills))
            start += width + apart
    return shapes, len(rows) * pitch
