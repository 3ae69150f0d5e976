"""Arrays of colours as shapes."""

import io
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from explorer.drawing.geometry import Rect
from explorer.drawing.shapes import Bitmap

# Viridis, at five points: it reads in order under every kind of colour blindness.
_HEAT = np.array([[68, 1, 84], [59, 82, 139], [33, 145, 140], [94, 201, 98], [253, 231, 37]])


def bitmap(area: Rect, pixels: NDArray[np.uint8]) -> Bitmap:
    """Rows x columns x 3. Enlarged pixels keep their sharp edges."""
    size = max(2 * area.w, 1), max(2 * area.h, 1)
    resampling = Image.Resampling.BOX if pixels.shape[1] > size[0] else Image.Resampling.NEAREST
    Image.fromarray(pixels).resize(size, resampling).save(png := io.BytesIO(), "PNG", compress_level=1)
    return Bitmap(area, png.getvalue())


def heat(shares: NDArray[Any]) -> NDArray[np.uint8]:
    """Colours for values from 0 to 1."""
    stops = np.linspace(0, 1, len(_HEAT))
    return np.stack([np.interp(shares, stops, channel) for channel in _HEAT.T], axis=-1).astype(np.uint8)


def fitted(area: Rect, width: int, height: int) -> Rect:
    """The largest rectangle of that shape, at the top of the area and in its middle."""
    scale = min(area.w / width, area.h / height)
    wide, tall = max(int(width * scale), 1), max(int(height * scale), 1)
    return Rect(area.x + (area.w - wide) // 2, area.y, wide, tall)
