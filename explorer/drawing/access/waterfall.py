"""One request's cycles at each hop, queued and served, on a time axis from the issue."""

from itertools import count
from typing import NamedTuple

from explorer.drawing.access import words
from explorer.drawing.access.elements import element_name
from explorer.drawing.access.legs import Stage, Trip, legs
from explorer.drawing.access.parts import Opened, can_open, disc, idle_colour, numbered, whole
from explorer.drawing.geometry import Rect
from explorer.drawing.palette import mix
from explorer.drawing.shapes import Box, Line, Polygon, Spot
from explorer.drawing.sheet import Sheet
from explorer.drawing.typeface import text_width
from explorer.engine.access import MemoryAccess

ROW = 21
EXTRA_ROWS = 2.2  # the axis and the sum


class Seek(NamedTuple):
    """What a click on the time axis reports."""

    cycle: int


class Waterfall:
    def __init__(
        self, sheet: Sheet, area: Rect, access: MemoryAccess, trips: list[Trip], chosen: int
    ) -> None:
        self._access, self._trips, self._chosen, self._trip = access, trips, chosen, trips[chosen]
        gpu, is_wide = access.workload.gpu, area.w >= sheet.px(620)
        self._names = [words.place(hop, gpu, is_short=not is_wide) for hop in self._trip]
        self._fates = [words.fate(hop)[0 if area.w >= sheet.px(800) else -1] for hop in self._trip]
        name_room = max(text_width(name, sheet.text, True) for name in self._names) + sheet.px(32)
        fate_room = max(text_width(fate, sheet.text) for fate in self._fates) + sheet.px(16)
        figure_room = sheet.px(54) * (area.w >= sheet.px(440))
        fate_room = max(fate_room, sheet.px(170) - name_room) * is_wide
        rest = max(area.w - name_room - fate_room - 2 * figure_room - sheet.px(8), 1)
        self._name_column, self._fate_column, self.chart, _, *self._figure_columns = area.columns(
            [name_room, fate_room, rest, sheet.px(8), figure_room, figure_room]
        )
        self._area, self._pitch = area, area.h / (len(self._trip) + EXTRA_ROWS)
        _, self.chart = self.chart.cut_top(round(self._pitch))
        self._draw_axis(sheet)
        for number in range(len(self._trip)):
            self._draw_hop(sheet, number)
        self._draw_sum(sheet)

    def x(self, cycle: float) -> float:
        return self.chart.x + (cycle - self._access.issued) * self.chart.w / max(self._access.cycles, 1)

    def draw_cursor(self, sheet: Sheet, cycle: int) -> None:
        x, chart = self.x(cycle), self.chart
        right = chart.right + sheet.px(6)
        future = [(x, chart.y), (right, chart.y), (right, chart.bottom), (x, chart.bottom)]
        sheet.add(Polygon(future, sheet.palette.surface, 0.62))
        sheet.add(Box(whole(x - 1, chart.y, sheet.px(2), chart.h), sheet.palette.text))

    def _row(self, column: Rect, number: float) -> Rect:
        return whole(column.x, self.chart.y + number * self._pitch, column.w, self._pitch)

    def _draw_axis(self, sheet: Sheet) -> None:
        palette, access, chart = sheet.palette, self._access, self.chart
        steps = (digit * 10**power for power in count() for digit in (1, 2, 5))
        step = next(each for each in steps if each * max(chart.w, 1) >= sheet.px(56) * access.cycles)
        for cycles in range(0, access.cycles + 1, step):
            x = self.x(access.issued + cycles)
            sheet.add(Box(whole(x, chart.y, 1, chart.h), idle_colour(palette)))
            if x + sheet.px(14) < chart.right:
                room = self._row(chart, -1)._replace(x=round(x) - sheet.px(28), w=sheet.px(56))
                sheet.write(f"{cycles:,}", room, palette.muted, 0.5, sheet.small)
        heading = self._row(self._area._replace(w=chart.x - self._area.x - sheet.px(10)), -1)
        sheet.write(self._headings(), heading, palette.muted, 0, sheet.small)
        for name, column in zip(("queued", "served"), self._figure_columns, strict=True):
            sheet.write(name, self._row(column, -1), palette.muted, 1, sheet.small)

        def moment_at(across: float, down: float) -> Spot:
            cycles = round(across * access.cycles)
            tip = f"{cycles:,} cycles after the issue. Click or drag to go there."
            return Spot(chart, tip, Seek(access.issued + max(cycles, 1)))

        sheet.spots.append(Spot(chart, find=moment_at))

    def _headings(self) -> list[str]:
        access, forms = self._access, ["Cycles from the issue", "Cycles"]
        if self._chosen < len(access.requests):
            request = access.requests[self._chosen]
            forms.insert(0, f"Cycles for the line at {element_name(access, request.buffer, request.offset)}")
        return forms

    def _draw_hop(self, sheet: Sheet, number: int) -> None:
        palette, hop = sheet.palette, self._trip[number]
        name, row = self._row(self._name_column, number), self._row(self.chart, number)
        numbered(
            sheet,
            (name.x + sheet.px(8), name.y + name.h / 2),
            number + 1,
            words.outcome_colour(hop.outcome, palette),
        )
        sheet.write(self._names[number], name._replace(x=name.x + sheet.px(21)), bold=True)
        sheet.write(self._fates[number], self._row(self._fate_column, number))
        tip = f"{words.place(hop, self._access.workload.gpu)}: {words.fate(hop)[0]}"
        opened = Opened(hop.level, self._chosen) if can_open(hop) else None
        sheet.spot(name._replace(w=row.x - name.x), f"{tip}\n{words.MEANINGS[hop.outcome]}", opened)
        own = [leg for leg in legs(self._trip) if leg.hop == number]
        bar, middle = row.inset(0, sheet.px(4)), row.y + row.h / 2
        below = [(self.x(own[1].end), middle), (self.x(own[2].start), middle)]
        sheet.add(Line(below, palette.faint, sheet.scale, dashed=True))
        for leg in own:
            if leg.end > leg.start:
                fill = palette.error if leg.stage is Stage.QUEUED else palette.levels[hop.level]
                left = self.x(leg.start)
                sheet.add(Box(whole(left, bar.y, self.x(leg.end) - left, bar.h), fill))
        tips = (words.QUEUED, words.SERVED)
        for cycles, column, tip in zip((hop.queued, hop.served), self._figure_columns, tips, strict=True):
            sheet.write(
                f"{cycles:,}", self._row(column, number), palette.text if cycles else palette.faint, 1
            )
            sheet.spot(self._row(column, number), f"{cycles:,} cycles. {tip}")

    def _draw_sum(self, sheet: Sheet) -> None:
        """The wait as the wave sees it, with a dot where each request ends."""
        palette, access, area = sheet.palette, self._access, self._area
        number, register = len(self._trip) + 0.2, words.register(access)
        row = self._row(self.chart, number)
        sheet.add(Box(Rect(area.x, row.y - sheet.px(2), area.w, 1), palette.border))
        who, lines = register or f"The {words.noun(access)}", len(access.requests)
        forms = [f"{who} is pending", "Pending"]
        if lines > 1:
            until = f"until {lines} lines are {'back' if register else 'taken'}"
            forms[:0] = [f"{who} is pending {until}", f"Pending {until}"]
        sheet.write(forms, row._replace(x=area.x, w=row.x - area.x - sheet.px(6)))
        fill = mix(palette.surface, palette.units[words.unit(access)], 0.45)
        sheet.add(Box(row.inset(0, sheet.px(4)), fill))
        for index in sorted(range(len(self._trips)), key=lambda index: index == self._chosen):
            end, is_chosen = self._trips[index][-1].left, index == self._chosen
            centre, side = (self.x(end), row.y + row.h / 2), sheet.px(11 if is_chosen else 8)
            sheet.add(
                dot := disc(centre, side, palette.accent if is_chosen else palette.text, palette.surface)
            )
            if index < lines:
                name = element_name(access, access.requests[index].buffer, access.requests[index].offset)
                tip = f"The line at {name} takes {end - access.issued:,} cycles. Click to follow it."
                sheet.spot(dot.rect._replace(y=row.y, h=row.h), tip, index)
        total = row._replace(x=self._figure_columns[0].x, w=area.right - self._figure_columns[0].x)
        sheet.write(f"= {self._trip[-1].left - access.issued:,} cycles", total, anchor=1, bold=True)
        sheet.spot(total, "The cycles queued and served at every hop, added up.")
