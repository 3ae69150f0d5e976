"""One pixel: its neighbours enlarged, and each triangle that covers it."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from explorer.analysis.pixels import Canvas, PixelFate, ShadingWave, draw_number
from explorer.drawing.access.parts import idle_colour, whole
from explorer.drawing.access.words import counted
from explorer.drawing.bitmaps import bitmap
from explorer.drawing.frame.overlays import HELPER_DOT, Layer, Overlay, as_hex, true_colours
from explorer.drawing.geometry import Rect
from explorer.drawing.palette import mix
from explorer.drawing.shapes import Box, Spot
from explorer.drawing.sheet import Sheet
from explorer.engine.state.graphics import MAX_FATES, Blend, Outcome

_LOUPE_SIDE = 12  # pixels
_OUTCOMES = {
    Outcome.HIDDEN_TILE: (("its tile is hidden", "hidden"), "Hierarchical depth dropped its whole tile."),
    Outcome.FAILED_EARLY: (("fails early depth", "hidden"), "It failed the depth test, and was not shaded."),
    Outcome.DISCARDED: (("discarded",), "Its shader discarded it."),
    Outcome.FAILED_LATE: (("fails late depth", "too late"), "It was shaded, and then failed the depth test."),
    Outcome.WRITTEN: (("written",), "It passed, and was written."),
}


class Pixel(NamedTuple):
    """What a click on the picture reports."""

    x: int
    y: int


class Followed(NamedTuple):
    pixel: Pixel
    fates: Sequence[PixelFate] | None = None
    remark: str = ""  # in their place


def pixel_facts(canvas: Canvas, pixel: Pixel) -> list[str]:
    """What its record says so far."""
    (x, y), lines = pixel, []
    if canvas.log is not None:
        covered, shaded, helped = (int(canvas.log[y, x][key]) for key in ("covered", "shaded", "helped"))
        lines.append(f"Covered by {counted(covered, 'triangle')}")
        lines.append(f"Shaded {_times(shaded)}" + f", a helper {_times(helped)}" * bool(helped))
    if canvas.depths is not None:
        lines.append(f"Depth {canvas.depths[y, x]:.4f}")
    if canvas.sectors is not None:
        lines.append(f"Block: {32 * int(canvas.sectors[y // 8, x // 8])} of 256 bytes")
    return lines


def _times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count:,} times")


def pixel_spot(canvas: Canvas, place: Rect, shown: Rect, across: float, down: float) -> Spot:
    """`shown` is the part of the canvas that fills `place`."""
    pixel = Pixel(shown.x + int(across * shown.w), shown.y + int(down * shown.h))
    lines = [f"Pixel ({pixel.x}, {pixel.y})", *pixel_facts(canvas, pixel)]
    if canvas.log is not None and (record := canvas.log[pixel.y, pixel.x])["written"]:
        draw = draw_number(canvas.workload, int(record["dispatch"]))
        lines.append(f"Last written by triangle {record['triangle']:,} of draw {draw:,}")
        lines.append(f"Pixel wave {record['wave']:,}, on CU {record['cu']}")
    return Spot(place, "\n".join([*lines, "Click to follow it."]), pixel)


def outline(sheet: Sheet, place: Rect, shown: Rect, part: Rect, reach: int = 0) -> None:
    """White on black, so that it shows on any picture."""
    wide, tall = place.w / shown.w, place.h / shown.h
    left, top = place.x + (part.x - shown.x) * wide, place.y + (part.y - shown.y) * tall
    mark = whole(left, top, part.w * wide, part.h * tall).grown(reach)
    sheet.add(Box(mark.grown(1), "", "#000000", 2, 3), Box(mark, "", "#ffffff", 1, 1))


def loupe_of(canvas: Canvas, pixel: Pixel) -> Rect:
    """It starts at a quad's corner."""
    wide, tall = min(_LOUPE_SIDE, canvas.width), min(_LOUPE_SIDE, canvas.height)
    x = max(min(pixel.x - wide // 2, canvas.width - wide + 1), 0) & ~1
    y = max(min(pixel.y - tall // 2, canvas.height - tall + 1), 0) & ~1
    return Rect(x, y, wide, tall).overlap(Rect(0, 0, canvas.width, canvas.height))


def draw_pixel(
    sheet: Sheet, area: Rect, canvas: Canvas, overlay: Overlay, layer: Layer, followed: Followed
) -> None:
    pitch, pixel = sheet.px(17), followed.pixel
    side = min(max(area.h - 5 * pitch, area.h // 2), area.w * 2 // 5, sheet.px(144))
    if (side := side // _LOUPE_SIDE * _LOUPE_SIDE) < 2 * _LOUPE_SIDE:
        return
    head, rest = area.cut_top(side)
    _draw_loupe(sheet, head._replace(w=side), canvas, overlay, layer, pixel)
    words = head.cut_left(side + sheet.px(10))[1]._replace(h=pitch)
    sheet.write(f"Pixel ({pixel.x}, {pixel.y})", words, bold=True)
    for number, fact in enumerate(pixel_facts(canvas, pixel)[: max(side // pitch - 1, 0)], 1):
        line = words._replace(y=words.y + number * pitch)
        sheet.write([fact, fact.partition(",")[0] + "…"], line, sheet.palette.muted, size=sheet.small)
    rest = rest.cut_top(sheet.px(6))[1]
    if followed.fates:
        _draw_fates(sheet, rest, canvas, followed.fates)
    elif rest.h >= pitch:
        sheet.write(followed.remark + "…", rest._replace(h=pitch), sheet.palette.muted, size=sheet.small)


def _draw_loupe(
    sheet: Sheet, room: Rect, canvas: Canvas, overlay: Overlay, layer: Layer, pixel: Pixel
) -> None:
    shown, cell = loupe_of(canvas, pixel), room.w // _LOUPE_SIDE
    place, part = (
        room._replace(w=cell * shown.w, h=cell * shown.h),
        np.s_[shown.y : shown.bottom, shown.x : shown.right],
    )
    sheet.add(bitmap(place, layer.colours[part]))
    if overlay is Overlay.QUADS and canvas.log is not None:
        for row, column in np.argwhere(canvas.log["helped"][part]).tolist():
            dot = Rect(place.x + column * cell, place.y + row * cell, cell + 1, cell + 1).grown(-(cell // 3))
            sheet.add(Box(dot, HELPER_DOT, radius=dot.w // 2))
    ink, step = sheet.palette.surface, 8 if overlay is Overlay.COMPRESSION else 2
    for x in range(-shown.x % step or step, shown.w, step):
        sheet.add(Box(place._replace(x=place.x + x * cell, w=1), ink))
    for y in range(-shown.y % step or step, shown.h, step):
        sheet.add(Box(place._replace(y=place.y + y * cell, h=1), ink))
    outline(sheet, place, shown, Rect(*pixel, 1, 1), 1)
    sheet.spots.append(Spot(place, find=partial(pixel_spot, canvas, place, shown)))


def _draw_fates(sheet: Sheet, area: Rect, canvas: Canvas, fates: Sequence[PixelFate]) -> None:
    """If there is no room for all, the one that shows keeps its row."""
    pitch = sheet.px(19 if len(fates) * sheet.px(19) <= area.h else 16)
    room, numbers = area.h // pitch, list(range(len(fates)))
    settled = (n for n in numbers if canvas.cycle is None or fates[n].cycle < canvas.cycle)
    written = [number for number in settled if fates[number].outcome is Outcome.WRITTEN]
    opaque = [number for number in written if canvas.draws[fates[number].dispatch].state.blend is Blend.NONE]
    if len(fates) > room:
        count = max(room - 1, 0)
        first = max(min(max(written, default=0) - count // 2, len(fates) - count), 0)
        numbers = numbers[first : first + count]
    for position, number in enumerate(numbers):
        row = area._replace(y=area.y + position * pitch, h=pitch)
        _draw_fate(sheet, row, canvas, fates[number], number < max(opaque, default=0))
    if room and len(numbers) < len(fates):
        rest = f"and {'at least ' * (len(fates) >= MAX_FATES)}{len(fates) - len(numbers):,} more"
        foot = area._replace(y=area.y + len(numbers) * pitch, h=pitch)
        sheet.write(rest, foot, sheet.palette.muted, size=sheet.small)


def _draw_fate(sheet: Sheet, row: Rect, canvas: Canvas, fate: PixelFate, is_buried: bool) -> None:
    palette, (words, meaning) = sheet.palette, _OUTCOMES[fate.outcome]
    is_written, has_come = fate.outcome is Outcome.WRITTEN, canvas.cycle is None or fate.cycle < canvas.cycle
    if is_written and is_buried:
        words, meaning = ("overwritten",), "It was written, and a later triangle replaced it."
    elif is_written and canvas.draws[fate.dispatch].state.blend is not Blend.NONE:
        words, meaning = ("blended",), "It passed, and was blended with what was there."
    is_wasted = fate.wave is not None and (is_buried or not is_written)
    ink = mix(palette.muted, palette.error, 0.65) if is_wasted else palette.success if is_written else ""
    ink, quiet, link = (
        (ink or palette.muted, palette.text, palette.accent) if has_come else [palette.faint] * 3
    )
    chip, rest = row.cut_left(sheet.px(17))
    chip = Rect(chip.x, chip.y + (chip.h - sheet.px(11)) // 2, sheet.px(11), sheet.px(11))
    fill = as_hex(true_colours(np.array([[fate.colour]]))[0, 0]) if fate.colour else idle_colour(palette)
    sheet.add(Box(chip, fill, palette.border, 2))
    who, what, wave = rest.columns([37, 33, 30], sheet.px(4))
    triangle, draw = f"{fate.triangle:,}", f"{fate.draw:,}"
    names = [f"Triangle {triangle}", f"Tri. {triangle}", triangle]
    if len(canvas.draws) > 1:
        names = [f"Draw {draw}, triangle {triangle}", f"Draw {draw}, tri. {triangle}", f"{draw}: {triangle}"]
    sheet.write(names, who, quiet, size=sheet.small)
    sheet.write(words, what, ink, size=sheet.small)
    tip = f"Triangle {triangle} of draw {draw}, at depth {fate.depth:.4f}\n{meaning}"
    tip += "" if has_come else f"\nThat comes after the cursor, in cycle {fate.cycle:,}."
    if fate.wave is None or fate.cu is None:
        sheet.spot(row, tip)
        return
    forms = [f"wave {fate.wave:,} on CU {fate.cu}", f"wave {fate.wave:,}", f"CU {fate.cu}"]
    sheet.write(forms, wave, link, 1, sheet.small)
    tip += f"\nLane {fate.lane} of pixel wave {fate.wave:,}, on CU {fate.cu}. Click to go to that wave."
    sheet.spot(row, tip, ShadingWave(fate.dispatch + 1, fate.wave, fate.cu, fate.cycle))
