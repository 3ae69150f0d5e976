"""A list too long for its page: all of it in miniature, beside the rows that fit."""

from collections.abc import Callable
from io import BytesIO
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from explorer.drawing.geometry import Rect
from explorer.drawing.palette import mix
from explorer.drawing.shapes import Bitmap, Box, Polygon, Spot
from explorer.drawing.sheet import Sheet

_OVERSAMPLING = 2  # so that a miniature stays sharp on a dense screen


class Row(NamedTuple):
    """What a click on a row reports."""

    number: int


class Miniature:
    """`lit` has a row for each of the list's, with a flag for each column."""

    def __init__(self, lit: NDArray[np.bool_]) -> None:
        self.lit = lit
        self._last: tuple[object, bytes] = (None, b"")

    def png(self, rect: Rect, off: str, on: str) -> bytes:
        if self._last[0] != (wanted := (rect.w, rect.h, off, on)):
            width, height = rect.w * _OVERSAMPLING, rect.h * _OVERSAMPLING
            grey = Image.fromarray(self.lit.astype(np.uint8) * 255)
            grey = grey.resize((width, height), Image.Resampling.BOX)
            grey.putpalette(b"".join(bytes.fromhex(mix(off, on, level / 255)[1:]) for level in range(256)))
            grey.save(stream := BytesIO(), "png", compress_level=1)
            self._last = (wanted, stream.getvalue())
        return self._last[1]


def window(count: int, focus: int, room: int) -> range:
    """The rows to show, with the focus a third of the way down."""
    first = max(min(focus - room // 3, count - room), 0)
    return range(first, min(first + room, count))


def draw_miniature(
    sheet: Sheet,
    miniature: Miniature,
    hue: str,
    rect: Rect,
    shown: range,
    rows: Rect,
    name: Callable[[int], str],
) -> None:
    """A frame marks the rows that are shown, and widens towards them."""
    palette, count = sheet.palette, len(miniature.lit)
    if rect.is_empty:
        return
    sheet.add(Bitmap(rect, miniature.png(rect, palette.raised, hue)))
    top, bottom = (rect.y + round(rect.h * row / count) for row in (shown.start, shown.stop))
    frame = Rect(rect.x, top, rect.w, max(bottom - top, 1)).inset(-2)
    corners = [(frame.right, frame.y), (rows.x, rows.y), (rows.x, rows.bottom), (frame.right, frame.bottom)]
    sheet.add(Polygon(corners, palette.text, 0.09), Box(frame, "", palette.text, 0, 2))

    def find(across: float, down: float) -> Spot:
        return Spot(rect, name(int(down * count)), Row(int(down * count)))

    sheet.spots.append(Spot(rect, find=find))
