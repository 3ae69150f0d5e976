"""The whole picture: the surface under an overlay, beside the funnel and the followed pixel."""

from functools import partial
from math import ceil

import numpy as np

from explorer.analysis.pixels import Canvas
from explorer.drawing.access.parts import headed
from explorer.drawing.bitmaps import bitmap, fitted
from explorer.drawing.frame.funnel import draw_funnel, draw_savings
from explorer.drawing.frame.overlays import MEANINGS, Layer, Overlay, layer_of
from explorer.drawing.frame.pixel import Followed, Pixel, draw_pixel, loupe_of, outline, pixel_spot
from explorer.drawing.geometry import Rect
from explorer.drawing.palette import Palette
from explorer.drawing.shapes import Box, Picture, Size, Spot
from explorer.drawing.sheet import Sheet, grown

_TELLING_TRIANGLES = 4  # more over one pixel do not tell more


def telling_pixel(canvas: Canvas) -> Pixel:
    """Of those with several triangles over them, the nearest to the middle."""
    if canvas.log is None:
        return Pixel(canvas.width // 2, canvas.height // 2)
    log = canvas.log
    interest = 2 * np.minimum(log["covered"], _TELLING_TRIANGLES) + (log["shaded"] > 1)
    ys, xs = np.nonzero(interest == interest.max())
    nearest = np.hypot(xs - canvas.width / 2, ys - canvas.height / 2).argmin()
    return Pixel(int(xs[nearest]), int(ys[nearest]))


def draw_frame(
    canvas: Canvas,
    overlay: Overlay,
    followed: Followed | None,
    size: Size,
    palette: Palette,
    scale: float = 1,
) -> Picture:
    """A click reports a `Pixel`, or the `ShadingWave` of a triangle's row."""
    layer, meaning = layer_of(canvas, overlay, palette), MEANINGS[overlay]
    when = "After the run." if canvas.cycle is None else f"At cycle {canvas.cycle:,}."
    notes = [f"{when} {meaning}", f"{when} {meaning.partition('. ')[0].removesuffix('.')}.", when]
    if overlay is Overlay.PICTURE:
        notes = [f"{when} Click a pixel for its triangles." if canvas.draws else when, when]
    title = "The frame" if overlay is Overlay.PICTURE else f"The frame: {overlay.value.lower()}"
    sheet = headed(title, layer.verdict, notes, size, palette, grown(size, scale))
    sheet.legend(layer.swatches)
    shows_savings = canvas.keys is not None and (overlay is Overlay.COMPRESSION or not canvas.draws)
    place, stages, detail = _arrange(sheet, canvas, sheet.px(104 if shows_savings else 200))
    _draw_surface(sheet, place, canvas, layer, followed)
    if not stages.is_empty:
        (draw_savings if shows_savings else draw_funnel)(sheet, stages, canvas.totals)
    if followed and not detail.is_empty:
        draw_pixel(sheet, detail, canvas, overlay, layer, followed)
    return sheet.picture()


def _arrange(sheet: Sheet, canvas: Canvas, stages_height: int) -> tuple[Rect, Rect, Rect]:
    """The places of the surface, the stages and the pixel. In a small pane the latter two give way."""
    body, gap, least = sheet.body, sheet.px(16), sheet.px(270)
    nowhere = body._replace(w=0, h=0)
    if body.w >= 1.1 * body.h and body.w >= 1.7 * least:
        place = fitted(body._replace(w=body.w - least - gap), canvas.width, canvas.height)
        spare = body.w - place.w - gap
        is_double = spare >= 2 * least + gap and body.h < sheet.px(400)
        width = min(spare, sheet.px(800 if is_double else 440))
        place = place._replace(x=body.x + (spare - width) // 2)
        side = body._replace(x=place.right + gap, w=width)
        if is_double:
            stages, detail = side.columns(2, gap)
            return place, stages._replace(h=min(stages.h, stages_height * 5 // 4)), detail
    else:
        room = max(body.h - sheet.px(150) - gap, body.h * 3 // 5) if body.h >= sheet.px(280) else body.h
        place = fitted(body._replace(h=max(room, 1)), canvas.width, canvas.height)
        side = body.cut_top(place.h + gap // 2)[1]
        if side.w >= 2 * least + gap and side.h >= sheet.px(110):
            stages, detail = side.columns(2, gap)
            return place, stages._replace(h=min(stages.h, stages_height)), detail
    if side.h < sheet.px(110):
        return place, nowhere, nowhere
    if side.h < sheet.px(220):
        return place, side, nowhere
    stages, detail = side.cut_top(min(stages_height, side.h * 52 // 100))
    return place, stages, detail.cut_top(sheet.px(10))[1]


def _draw_surface(sheet: Sheet, place: Rect, canvas: Canvas, layer: Layer, followed: Followed | None) -> None:
    everything = Rect(0, 0, canvas.width, canvas.height)
    # It is drawn again for each moment of the playback, so it has no more pixels than the page needs.
    zoom = min(ceil(place.w / canvas.width) / 2, place.w / canvas.width)
    halved = Rect(0, 0, ceil(canvas.width * zoom), ceil(canvas.height * zoom))
    sheet.add(Box(place.grown(1), "", sheet.palette.border))
    sheet.add(bitmap(halved, layer.colours)._replace(rect=place))
    sheet.spots.append(Spot(place, find=partial(pixel_spot, canvas, place, everything)))
    if followed:
        outline(sheet, place, everything, loupe_of(canvas, followed.pixel))
