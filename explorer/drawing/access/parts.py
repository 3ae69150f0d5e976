"""What the pictures of an access have in common."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any, NamedTuple

from numpy.typing import NDArray

from explorer.drawing.access.elements import element_name
from explorer.drawing.geometry import Rect
from explorer.drawing.palette import Palette, Unit, mix
from explorer.drawing.shapes import Box, Point, Polygon, Shape, Size
from explorer.drawing.sheet import Sheet
from explorer.engine.access import Hop, MemoryAccess


class Opened(NamedTuple):
    """What a click on a cache or a channel reports."""

    level: str
    request: int


def can_open(hop: Hop) -> bool:
    return hop.ways is not None or hop.bank is not None


def waste_colour(palette: Palette) -> str:
    return mix(palette.surface, palette.error, 0.42)


def idle_colour(palette: Palette) -> str:
    return mix(palette.surface, palette.border, 0.55)


def lane_colour(palette: Palette) -> str:
    return palette.units[Unit.VECTOR]


def cell(x: float, y: float, width: float, height: float, fill: str, radius: int = 0) -> Shape:
    """One of a grid's cells, with a gap to the next where there is room. Small ones keep their fractions."""
    if min(width, height) < 3:
        right, bottom = x + width - (width >= 5), y + height - (height >= 5)
        return Polygon([(x, y), (right, y), (right, bottom), (x, bottom)], fill)
    rect = whole(x, y, width, height)
    return Box(rect._replace(w=rect.w - (width >= 4), h=rect.h - (height >= 4)), fill, radius=radius)


def whole(x: float, y: float, width: float, height: float) -> Rect:
    return Rect(round(x), round(y), max(round(x + width) - round(x), 1), max(round(y + height) - round(y), 1))


def runs(values: NDArray[Any]) -> Iterator[tuple[int, int, Any]]:
    """The start, the length and the value of each stretch of equal values."""
    start = 0
    for value, same in groupby(values.tolist()):
        length = len(list(same))
        yield start, length, value
        start += length


def headed(
    title: str, verdict: list[str], note: list[str], size: Size, palette: Palette, scale: float
) -> Sheet:
    """A sheet under what its picture shows, in a sentence, and a quieter line. Longest forms come first."""
    sheet = Sheet(title, size, palette, scale)
    line, sheet.body = sheet.body.cut_top(sheet.px(26))
    sheet.write([*verdict, verdict[-1] + "…"], line, size=sheet.px(17), bold=True)
    line, sheet.body = sheet.body.cut_top(sheet.px(26))
    sheet.write(note, line._replace(h=sheet.px(18)), palette.muted, size=sheet.small)
    return sheet


def disc(centre: Point, side: int, fill: str, stroke: str = "", weight: int = 1) -> Box:
    corner = (round(centre[0] - side / 2), round(centre[1] - side / 2))
    return Box(Rect(*corner, side, side), fill, stroke, (side + 1) // 2, weight)


def numbered(sheet: Sheet, centre: Point, number: int, fill: str) -> None:
    """A hop's number, which is the same on the chip and in the waterfall."""
    sheet.add(badge := disc(centre, sheet.px(15), fill))
    sheet.write(str(number), badge.rect, sheet.palette.ink_on(fill), 0.5, sheet.px(11), bold=True)


def caption(sheet: Sheet, area: Rect, *forms: str, anchor: float = 0) -> Rect:
    """Writes a column's name at the top of the area, and returns the rest."""
    line, rest = area.cut_top(sheet.px(20))
    sheet.write(forms, line._replace(h=sheet.px(16)), sheet.palette.muted, anchor, sheet.small)
    return rest


def label_cell(sheet: Sheet, text: str, rect: Rect, fill: str) -> None:
    """Only if it fits."""
    size = min(sheet.small, rect.h - 2)
    if size >= sheet.px(10):
        sheet.write(text, rect._replace(w=rect.w - 1), sheet.palette.ink_on(fill), 0.5, size)


def lane_tip(access: MemoryAccess, lane: int) -> str:
    places = []
    for part in access.parts:
        if (offset := int(part.addresses[lane])) < 0:
            continue
        if part.banks is not None and part.turns is not None:
            places.append(
                f"byte {offset:,} of LDS, in bank {part.banks[lane]} and pass {part.turns[lane] + 1}"
            )
        else:
            own = (each.buffer for each in access.requests if lane in each.lanes)
            name = next(own, part.buffer or "the GDS")
            places.append(f"{part.size} bytes at {element_name(access, name, offset)}")
    return f"Lane {lane}: {'; '.join(places) or 'inactive'}"
