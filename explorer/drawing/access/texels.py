"""A wave's footprint on an image, and the cache lines that it falls in."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.drawing.access.elements import image_of
from explorer.drawing.access.parts import caption, disc, lane_colour, whole
from explorer.drawing.bitmaps import bitmap, fitted
from explorer.drawing.geometry import Rect
from explorer.drawing.palette import DARK, Palette, Unit
from explorer.drawing.shapes import Box, Line
from explorer.drawing.sheet import Sheet, Swatch
from explorer.engine.access import MemoryAccess
from explorer.engine.images import ORDERS, ImageLayout

_LEAST_SIDE, _MOST_SIDE = 24, 256  # texels in the close-up
_THUMBNAIL = 256


@dataclass(frozen=True, eq=False)
class Texels:
    """Of one level and slice: that of the first texel that the access takes."""

    name: str
    layout: ImageLayout
    level: int
    slice: int
    used: NDArray[np.int64]  # row and column
    lines: NDArray[np.int64]  # the offsets of the cache lines that it touches
    line_bytes: int
    picture: NDArray[Any] | None  # the first level's texels before the run, where they are known


def texels_of(access: MemoryAccess) -> Texels | None:
    name = access.buffer or ""
    if not access.requests or not (texture := image_of(access, name)) or not texture.layout:
        return None
    layout, array = texture.layout, access.workload.buffers[name]
    offsets = np.concatenate([part.addresses[part.addresses >= 0] for part in access.parts])
    places = layout.locate(offsets - texture.offset)
    level, number = places[0, :2].tolist()
    used = np.unique(places[(places[:, :2] == (level, number)).all(axis=1), 2:], axis=0)
    lines = np.array([request.offset - texture.offset for request in access.requests])
    is_known = name in access.workload.images and any(array.strides)
    first = min(number << level, layout.slices - 1) if layout.shape == "3d" else number
    picture = array.reshape(*layout.extent(0), -1)[first] if is_known else None
    return Texels(name, layout, level, number, used, lines, len(access.requests[0].used), picture)


def texel_legend(palette: Palette) -> list[Swatch]:
    return [
        Swatch(
            "one line's texels", stroke=palette.units[Unit.CACHE], tip="A dot is a texel that a lane takes."
        )
    ]


def draw_texels(sheet: Sheet, area: Rect, found: Texels) -> None:
    _, rows, columns = found.layout.extent(found.level)
    across, down = found.layout.block
    lies = f"in tiles of {across} × {down}" if down > 1 else "row after row"
    size = f"{found.name}: {columns:,} × {rows:,}" + f", level {found.level}" * bool(found.level)
    area = caption(sheet, area, f"{size}, {lies}", size, found.name + "…", anchor=0.5)
    ys, xs = (_around(found.used[:, axis], limit) for axis, limit in enumerate((rows, columns)))
    small, large = max(
        (area.split([30, 70], sheet.px(12), side_by_side) for side_by_side in (True, False)),
        key=lambda parts: min(parts[1].w / len(xs), parts[1].h / len(ys)),
    )
    outline = fitted(small, columns, max(rows, columns // 8))
    step = -(-max(rows, columns) // _THUMBNAIL)
    sheet.add(bitmap(outline, _colours(found, np.arange(0, rows, step), np.arange(0, columns, step))))
    wide, tall = outline.w / columns, outline.h / rows
    mark = whole(outline.x + xs[0] * wide, outline.y + ys[0] * tall, len(xs) * wide, len(ys) * tall)
    sheet.add(Box(mark.inset(-2, -2), "", "#000000", 0, 3), Box(mark.inset(-1, -1), "", "#ffffff"))
    sheet.spot(outline, f"All of {found.name}. The frame marks the part that is shown close up.")
    _close_up(sheet, large, found, ys, xs)


def _around(places: NDArray[np.int64], limit: int) -> NDArray[np.int64]:
    low, high = int(places.min()), int(places.max()) + 1
    length = min(max(high - low + 8, _LEAST_SIDE), limit, _MOST_SIDE)
    middle = (low + high) // 2 if high - low <= length else int(places[0])
    return min(max(middle - length // 2, 0), limit - length) + np.arange(length)


def _colours(found: Texels, ys: NDArray[np.int64], xs: NDArray[np.int64]) -> NDArray[np.uint8]:
    if found.picture is None:
        return np.full((len(ys), len(xs), 3), 128, np.uint8)
    texels = np.nan_to_num(found.picture[np.ix_(ys << found.level, xs << found.level)].astype(np.float32))
    selects = ORDERS[found.layout.order][:3] if texels.shape[-1] > 2 else "xxx"
    brightest = (
        np.iinfo(found.picture.dtype).max
        if found.picture.itemsize < 4 and found.picture.dtype.kind in "iu"
        else 1
    )
    shares = texels[..., ["xyzw".index(letter) for letter in selects]] / max(brightest, texels.max())
    return np.array(255 * shares.clip(0, 1), np.uint8)


def _close_up(sheet: Sheet, area: Rect, found: Texels, ys: NDArray[np.int64], xs: NDArray[np.int64]) -> None:
    palette, foot, layout = sheet.palette, sheet.px(19), found.layout
    grid = fitted(area._replace(h=max(area.h - foot, 1)), len(xs), len(ys))
    side = grid.w / len(xs)
    lines = layout.places(found.level, found.slice, ys[:, None], xs) * layout.texel_bytes // found.line_bytes
    lines = np.where(np.isin(lines, found.lines // found.line_bytes), lines, -1)
    # Dimmed throughout, so that dots and outlines stand out from any picture, in either theme.
    sheet.add(bitmap(grid, _colours(found, ys, xs) // np.where(lines < 0, 6, 2).astype(np.uint8)[..., None]))
    padded = np.pad(lines, 1, constant_values=-1)
    for changes, (right, down) in (
        (np.diff(padded[1:-1], axis=1), (0, 1)),
        (np.diff(padded[:, 1:-1], axis=0), (1, 0)),
    ):
        for y, x in np.argwhere(changes).tolist() if side >= 3 else ():
            start = grid.x + x * side, grid.y + y * side
            end = start[0] + right * side, start[1] + down * side
            sheet.add(Line([start, end], DARK.units[Unit.CACHE], 1.5 if side > 6 else 1))
    for y, x in (found.used - (ys[0], xs[0])).tolist():
        if 0 <= y < len(ys) and 0 <= x < len(xs):
            centre, width = (grid.x + (x + 0.5) * side, grid.y + (y + 0.5) * side), max(round(side * 0.75), 2)
            sheet.add(disc(centre, width, lane_colour(DARK), ""))
    where = f"x {xs[0]:,}–{xs[-1]:,}, y {ys[0]:,}–{ys[-1]:,}"
    sheet.write(where, Rect(area.x, grid.bottom + 2, area.w, foot - 2), palette.muted, 0.5, sheet.small)
    sheet.spot(
        grid, f"Lanes take the {len(found.used):,} texels with a dot. The bright ones share their lines."
    )
