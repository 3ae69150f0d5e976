"""Lanes fan out to the cache lines that they touch."""

from math import ceil

from explorer.drawing.access import words
from explorer.drawing.access.elements import element_name
from explorer.drawing.access.parts import (
    caption,
    cell,
    idle_colour,
    label_cell,
    lane_colour,
    lane_tip,
    runs,
    waste_colour,
    whole,
)
from explorer.drawing.geometry import Rect
from explorer.drawing.palette import Palette, Unit
from explorer.drawing.shapes import Box, Line, s_curve
from explorer.drawing.sheet import Sheet, Swatch
from explorer.drawing.typeface import text_width
from explorer.engine.access import LineRequest, MemoryAccess, Outcome

_ROWS = 16  # fewer lines than this are no taller, so that the area drawn follows the bytes moved


def line_verdict(access: MemoryAccess) -> list[str]:
    lines, least = len(access.requests), access.least_lines
    active = int((access.addresses >= 0).sum())
    used = sum(int(request.used.sum()) for request in access.requests)
    wasted = 1 - used / (lines * len(access.requests[0].used))
    who = "The scalar unit" if words.is_scalar(access) else words.counted(active, "lane")
    ending = "s" if words.is_scalar(access) or active == 1 else ""
    said = f"{who} {words.verb(access)}{ending} {words.counted(lines, 'cache line')}"
    if lines > least:
        said += f" where {least} would do"
        return [
            f"{said}: {min(wasted, 0.99):.0%} of the bytes are wasted",
            said,
            f"{lines} lines, not {least}",
        ]
    return [f"{said}: no fewer would do" if wasted else f"{said}, and use{ending} every byte", said]


def line_legend(palette: Palette) -> list[Swatch]:
    return [
        Swatch("lane", lane_colour(palette), tip="One work-item of the wave. An inactive one is grey."),
        Swatch("bytes used", palette.units[Unit.MEMORY], tip="The number in a cell is its lane."),
        Swatch(
            "bytes wasted", waste_colour(palette), tip="In a line that is touched, but no lane wants them."
        ),
    ]


def draw_lines(sheet: Sheet, area: Rect, access: MemoryAccess, picked: int | None) -> None:
    order = sorted(range(len(access.requests)), key=lambda index: access.requests[index].address)
    requests, palette = [access.requests[index] for index in order], sheet.palette
    height = area.h - sheet.px(20)
    pitch = min(height / max(len(requests), _ROWS), sheet.px(40))
    if pitch < sheet.px(16):
        pitch = min(height / len(requests), sheet.px(16))
    names = [element_name(access, request.buffer, request.offset) for request in requests]
    endings = [words.ending(request.hops) for request in requests]
    name_room, end_room = (
        max(text_width(text, sheet.small) for text in texts) + sheet.px(10)
        for texts in (names, [*endings, "ends in"])
    )
    every = 1 if pitch >= sheet.px(13) else ceil(sheet.px(24) / max(pitch, 0.1))  # rows to a name
    if every > 1 or end_room > area.w * 0.2:
        end_room = 0
    if name_room + end_room > area.w * 0.36:
        name_room = 0
    lane_room = sheet.px(36)
    rest = max(area.w - lane_room - name_room - end_room, 2)
    lanes, fan, lines, name_column, end_column = area.columns(
        [lane_room, rest * 0.3, rest * 0.7, name_room, end_room]
    )
    line_bytes = len(requests[0].used)
    lanes = caption(
        sheet, lanes._replace(w=lanes.w + fan.w), "Wave" if words.is_scalar(access) else "Lanes"
    )._replace(w=lanes.w)
    lines = caption(sheet, lines, f"Cache lines of {line_bytes} bytes", "Cache lines")
    caption(sheet, name_column, "starts at", anchor=1)
    caption(sheet, end_column, "ends in", anchor=1)
    count = 1 if words.is_scalar(access) else access.lanes
    lane_pitch = min(lanes.h / count, sheet.px(28))
    first_lane = lanes.y + (lanes.h - lane_pitch * count) / 2
    _draw_lanes(sheet, lanes, access, count, first_lane, lane_pitch)
    top, gap = lines.y + (lines.h - pitch * len(requests)) / 2, pitch // 7
    for row, (index, request) in enumerate(zip(order, requests, strict=True)):
        y, tall = top + row * pitch, pitch - gap
        is_faded = picked not in (None, index)
        for order_in_line, lane in enumerate(request.lanes[:count]):
            start = (lanes.right, first_lane + (lane + 0.5) * lane_pitch)
            end = (lines.x, y + tall * (0.15 + 0.7 * (order_in_line + 0.5) / len(request.lanes)))
            curve = s_curve(start, end, downwards=False)
            sheet.add(
                Line(curve, lane_colour(palette), 1.2 * sheet.scale, True, opacity=0.15 if is_faded else 0.65)
            )
        rect = whole(lines.x, y, lines.w, tall)
        _draw_line(sheet, lines, y, tall, request)
        if index == picked:
            sheet.add(Box(Rect(rect.x - 2, rect.y - 2, rect.w + 3, rect.h + 3), "", palette.text, 3, 2))
        outcome = request.hops[-1].outcome
        inks = {Outcome.HIT: palette.success, Outcome.MERGE: words.outcome_colour(outcome, palette)}
        colour = inks.get(outcome, palette.muted)
        if row % every == 0:
            sheet.write(names[row], name_column._replace(y=rect.y, h=rect.h), palette.text, 1, sheet.small)
        sheet.write(endings[row], end_column._replace(y=rect.y, h=rect.h), colour, 1, sheet.small)
        sheet.spot(rect._replace(w=area.right - rect.x), _line_tip(access, request, names[row]), index)


def _draw_lanes(sheet: Sheet, area: Rect, access: MemoryAccess, count: int, top: float, pitch: float) -> None:
    width, palette, addresses = sheet.px(16), sheet.palette, access.addresses
    every = next(step for step in (1, 4, 8, 16, 32, 64) if step * pitch >= sheet.px(20) or step == 64)
    for lane in range(count):
        y = top + lane * pitch
        fill = lane_colour(palette) if addresses[lane] >= 0 else idle_colour(palette)
        sheet.add(cell(area.right - width, y, width, pitch, fill, 1))
        sheet.spot(whole(area.x, y, area.w, pitch), lane_tip(access, lane))
        if lane % every == 0 and count > 1:
            number = whole(area.x, y, area.w - width - sheet.px(4), pitch)
            sheet.write(str(lane), number, palette.muted, 1, sheet.px(11))


def _draw_line(sheet: Sheet, area: Rect, y: float, height: float, request: LineRequest) -> None:
    per_byte, palette = area.w / len(request.users), sheet.palette
    for start, length, lane in runs(request.users):
        fill = palette.units[Unit.MEMORY] if lane >= 0 else waste_colour(palette)
        place = (area.x + start * per_byte, y, length * per_byte, height)
        sheet.add(cell(*place, fill, 2 if height > 10 else 0))
        if lane >= 0:
            label_cell(sheet, str(lane), whole(*place), fill)


def _line_tip(access: MemoryAccess, request: LineRequest, name: str) -> str:
    way = "\n".join(f"{words.place(hop, access.workload.gpu)}: {words.fate(hop)[0]}" for hop in request.hops)
    return (
        f"The line that starts at {name}\n{request.used.sum()} of its {len(request.used)} bytes are used, by "
        f"{words.counted(len(request.lanes), 'lane')}.\n{way}\nClick to follow it over the chip."
    )
