"""Tests for each work-item as a heat map, and one work-item's way through the tree."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from explorer.analysis.rays import RayStep
from explorer.drawing.access.parts import caption, cell, headed, idle_colour, whole
from explorer.drawing.access.words import counted
from explorer.drawing.bitmaps import bitmap, fitted, heat
from explorer.drawing.geometry import Rect
from explorer.drawing.palette import Palette, Unit, mix
from explorer.drawing.shapes import Box, Line, Picture, Polygon, Size, Spot
from explorer.drawing.sheet import Sheet, Swatch

TITLE = "What the ray accelerators tested"
Item = tuple[int, int]  # x and y in the grid


@dataclass(frozen=True, eq=False)
class Rays:
    tests: NDArray[np.void]  # from `analysis.rays.ray_tests`
    item: Item
    steps: Sequence[RayStep] | None  # None while they are being found


def busiest_item(tests: NDArray[np.void]) -> Item:
    y, x = np.unravel_index(tests["boxes"].argmax(), tests.shape)
    return int(x), int(y)


def draw_rays(rays: Rays, size: Size, palette: Palette, scale: float = 1) -> Picture:
    """A click on a map reports that work-item."""
    boxes, triangles = (rays.tests[name].mean() for name in ("boxes", "triangles"))
    means = f"{boxes:,.0f} boxes and {triangles:,.1f} triangles"
    verdict = [f"The average work-item tests {means}", means]
    note = ["A wave waits for its slowest ray. Click a work-item to follow it.", "Click to follow one."]
    sheet = headed(TITLE, verdict, note, size, palette, scale)
    sheet.legend(
        [
            Swatch("box hit, top level", palette.units[Unit.CONTROL], tip="The tree over the instances."),
            Swatch("box hit, in an instance", palette.units[Unit.CACHE], tip="The tree over a mesh."),
            Swatch("triangle hit", palette.success, tip="It is nearer than any hit so far."),
            Swatch("missed", _missed(palette), tip="Or it lies beyond the nearest hit so far."),
        ]
    )
    maps, way = sheet.body.rows([52, 48], sheet.px(8))
    for area, name in zip(maps.columns([1, 1], sheet.px(16)), ("boxes", "triangles"), strict=True):
        _draw_map(sheet, area, rays, name)
    _draw_way(sheet, way, rays)
    return sheet.picture()


def _missed(palette: Palette) -> str:
    return mix(idle_colour(palette), palette.muted, 0.35)


def _draw_map(sheet: Sheet, area: Rect, rays: Rays, name: str) -> None:
    counts, (x, y) = rays.tests[name], rays.item
    columns = counts.shape[1]
    if len(counts) == 1:  # one long row is wrapped
        columns = math.isqrt(2 * counts.size - 1) + 1
        counts = np.pad(counts[0], (0, -counts.size % columns)).reshape(-1, columns)
        y, x = divmod(x, columns)
    area = caption(sheet, area, f"{name.capitalize()} tested, by work-item", name.capitalize(), anchor=0.5)
    foot, most = sheet.px(20), max(int(counts.max()), 1)
    place = fitted(area._replace(h=max(area.h - foot, 1)), columns, len(counts))
    sheet.add(bitmap(place, heat(counts / most)))
    wide, tall, reach = place.w / columns, place.h / len(counts), sheet.px(4)
    mark = whole(place.x + x * wide - reach, place.y + y * tall - reach, wide + 2 * reach, tall + 2 * reach)
    sheet.add(Box(mark.inset(-1, -1), "", "#000000", 2, 4), Box(mark, "", "#ffffff", 2, 2))
    sheet.spots.append(Spot(place, find=partial(_item_at, rays, place, columns, len(counts))))
    ends = Rect(place.x, place.bottom + sheet.px(3), place.w, sheet.px(14))
    low, bar, high = ends.columns([1, 3, 1], sheet.px(5))
    sheet.write("0", low, sheet.palette.muted, 1, sheet.small)
    sheet.add(bitmap(bar.inset(0, sheet.px(3)), heat(np.linspace(0, 1, 64)[None])))
    sheet.write(f"{most:,}", high, sheet.palette.muted, 0, sheet.small)


def _item_at(rays: Rays, place: Rect, columns: int, rows: int, across: float, down: float) -> Spot | None:
    y, x = divmod(int(down * rows) * columns + int(across * columns), rays.tests.shape[1])
    if y >= len(rays.tests):
        return None
    boxes, triangles = rays.tests[y, x].tolist()
    return Spot(place, f"Work-item ({x}, {y}): {_tests(boxes, triangles)}.\nClick to follow it.", (x, y))


def _tests(boxes: int, triangles: int) -> str:
    return f"{counted(boxes, 'box', 'boxes')} and {counted(triangles, 'triangle')}"


def _draw_way(sheet: Sheet, area: Rect, rays: Rays) -> None:
    """Time runs to the right and the tree's depth downwards."""
    (x, y), steps, palette = rays.item, rays.steps, sheet.palette
    who = f"Work-item ({x}, {y})"
    if not steps:
        caption(sheet, area, f"Following work-item ({x}, {y})…" if steps is None else f"{who} tests no node.")
        return
    said = f"{who}: {counted(steps[-1].ray + 1, 'ray')}, {_tests(*rays.tests[y, x].tolist())}"
    order = (
        "in order from the left"
        if len(steps) >= rays.tests[y, x]["boxes"] // 4
        else f"the first {len(steps):,} nodes"
    )
    area = caption(sheet, area, f"{said}; {order}, with the root at the top", said, who)
    pitch = min(area.w / len(steps), sheet.px(34))
    rise = min(area.h / (max(each.depth for each in steps) + 1), sheet.px(40))
    side = max(min(pitch - 2, rise * 0.6), 3)
    corners = [(area.x + number * pitch, area.y + step.depth * rise) for number, step in enumerate(steps)]
    for step, (left, top) in zip(steps, corners, strict=True):
        if step.parent is not None:
            from_x, from_y = corners[step.parent]
            points = [
                (from_x + side, from_y + side / 2),
                (left + side / 2, from_y + side / 2),
                (left + side / 2, top),
            ]
            sheet.add(Line(points, palette.muted, opacity=0.55))
    for step, (left, top) in zip(steps, corners, strict=True):
        _draw_node(sheet, step, left, top, side)
        sheet.spot(whole(left, top, pitch, rise), _step_tip(step))


def _draw_node(sheet: Sheet, step: RayStep, left: float, top: float, side: float) -> None:
    palette = sheet.palette
    if step.children is None:
        fill = palette.success if step.distance < step.extent else _missed(palette)
        sheet.add(Polygon([(left + side / 2, top), (left + side, top + side), (left, top + side)], fill))
        return
    lit = palette.units[Unit.CONTROL if step.instance is None else Unit.CACHE]
    for child in range(4):
        fill = lit if child < step.children else _missed(palette)
        sheet.add(cell(left + child % 2 * side / 2, top + child // 2 * side / 2, side / 2, side / 2, fill))


def _step_tip(step: RayStep) -> str:
    where = f"Ray {step.ray + 1}, at byte {step.offset:,} of the scene"
    if step.children is not None:
        return f"{where}\n{step.children} of the node's four boxes are hit."
    if math.isinf(step.distance):
        return f"{where}\nThe triangle is missed, or culled."
    beyond = "" if step.distance < step.extent else f", beyond the hit at {step.extent:.4g}"
    return f"{where}\nThe triangle is hit at t = {step.distance:.4g}{beyond}."
