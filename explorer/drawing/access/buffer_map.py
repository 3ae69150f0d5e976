"""Where an access lies in its buffer: the whole in small, and the part that it touches close up."""

import numpy as np
from numpy.typing import NDArray

from explorer.drawing.access.elements import Footprint
from explorer.drawing.access.parts import caption, cell, idle_colour, waste_colour, whole
from explorer.drawing.geometry import Rect
from explorer.drawing.palette import Unit
from explorer.drawing.shapes import Box, Line, Polygon
from explorer.drawing.sheet import Sheet

_LEAST_SIDE = 24  # elements in the close-up, so that a row and a column are seen on one scale


def draw_buffer(sheet: Sheet, area: Rect, found: Footprint) -> None:
    area = caption(sheet, area, f"{found.name}: {found.shape}", found.name + "…", anchor=0.5)
    rows, columns = np.divmod(np.concatenate([found.used, found.wasted]), found.width)
    down = _around(rows, found.rows)
    across = _around(columns, found.width)
    if (len(down), len(across)) == (found.rows, found.width):
        _close_up(sheet, area, found, down, across)
        return
    is_beside = area.w > 1.3 * area.h
    small, large = area.split([30, 70], sheet.px(18), is_beside)
    side = min(small.w / found.width, small.h / found.rows)
    width, height = max(found.width * side, small.w / 5), max(found.rows * side, small.h / 5)
    outline = whole(small.x + (0 if is_beside else (small.w - width) / 2), small.y, width, height)
    wide, tall = outline.w / found.width, outline.h / found.rows
    mark = whole(
        outline.x + across.start * wide, outline.y + down.start * tall, len(across) * wide, len(down) * tall
    )
    mark = Rect(mark.x - 1, mark.y - 1, max(mark.w + 2, 5), max(mark.h + 2, 5))
    sheet.add(Box(outline, idle_colour(sheet.palette), sheet.palette.border))
    sheet.spot(outline, f"All of {found.name}. The frame marks the part that is shown close up.")
    near = _close_up(sheet, large, found, down, across)
    if is_beside:
        beam = [(mark.right, mark.y), (near.x, near.y), (near.x, near.bottom), (mark.right, mark.bottom)]
    else:
        beam = [(mark.x, mark.bottom), (near.x, near.y), (near.right, near.y), (mark.right, mark.bottom)]
    sheet.add(Polygon(beam, sheet.palette.muted, 0.1), Box(mark, "", sheet.palette.text))
    sheet.add(*(Line(edge, sheet.palette.muted, opacity=0.5) for edge in (beam[:2], beam[2:])))


def _around(places: NDArray[np.int64], limit: int) -> range:
    low, high = int(places.min()), int(places.max()) + 1
    length = min(max(high - low + 4, _LEAST_SIDE), limit)
    start = min(max((low + high - length) // 2, 0), limit - length)
    return range(start, start + length)


def _close_up(sheet: Sheet, area: Rect, found: Footprint, down: range, across: range) -> Rect:
    palette, foot = sheet.palette, sheet.px(19)
    area = area._replace(h=max(area.h - foot, 1))
    wide, tall = area.w / len(across), area.h / len(down)
    if min(wide, tall) >= 3:  # square cells, unless they would be too small to see
        wide = tall = int(min(wide, tall, sheet.px(18)))
    wide, tall = min(wide, sheet.px(18)), min(tall, sheet.px(18))
    grid = whole(area.x + (area.w - wide * len(across)) / 2, area.y, wide * len(across), tall * len(down))
    sheet.add(Box(grid, idle_colour(palette)))
    if tall >= 4:
        sheet.add(
            *(
                Box(whole(grid.x, grid.y + (n + 1) * tall - 1, grid.w, 1), palette.surface)
                for n in range(len(down))
            )
        )
    if wide >= 4:
        sheet.add(
            *(
                Box(whole(grid.x + (n + 1) * wide - 1, grid.y, 1, grid.h), palette.surface)
                for n in range(len(across))
            )
        )
    used = palette.units[Unit.MEMORY]
    for indices, fill in ((found.wasted, waste_colour(palette)), (found.used, used)):
        corners = {
            (
                grid.x + (index % found.width - across.start) * wide,
                grid.y + (index // found.width - down.start) * tall,
            )
            for index in indices.tolist()
        }
        if min(wide, tall) < 1:  # many fall on one pixel
            corners = {(round(x), round(y)) for x, y in corners}
        sheet.add(*(cell(x, y, max(wide, 2), max(tall, 2), fill) for x, y in sorted(corners)))
    rows, columns = f"rows {down[0]:,}–{down[-1]:,}", f"columns {across[0]:,}–{across[-1]:,}"
    under = Rect(area.x, grid.bottom + 2, area.w, foot - 2)
    forms = [f"{rows}, {columns}", rows]
    sheet.write(forms, under, palette.muted, 0.5, sheet.small)
    sheet.spot(
        grid, f"A cell for each element of {found.name}. Lanes use the {len(found.used):,} bright ones."
    )
    return grid
