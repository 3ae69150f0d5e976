"""A SIMD's latest instructions against the cycles: each one's wait, its time in the unit, and its result."""

from math import ceil

from explorer.drawing.geometry import Rect
from explorer.drawing.palette import Unit as Hue
from explorer.drawing.palette import Wait
from explorer.drawing.shapes import Box, Polygon
from explorer.drawing.simd.flights import UNKNOWN, Flight, Pipeline
from explorer.drawing.simd.pen import Pen
from explorer.drawing.typeface import text_width
from explorer.engine.causes import Cause
from explorer.engine.state.code import Unit

_PAST_TURNS, _LEAST_PAST, _FUTURE = 6, 16, 7


def draw_history(pen: Pen, pipeline: Pipeline, rect: Rect) -> None:
    """It follows the selected wave alone, if that is on this SIMD."""
    palette, now = pen.palette, pipeline.now
    wave = next((each for each in pipeline.waves.values() if each.wave == pipeline.selected), None)
    flights = [each for each in pipeline.flights if not wave or each.wave == wave.wave]
    line = round(pen.small * 1.4)
    title, rest = rect.cut_top(line)
    names, chart = rest.columns([35, 65], pen.pad)
    used = pen.write(f"Wave {wave.wave}, cycle by cycle" if wave else "Cycle by cycle", title, bold=True)
    _key(pen, title.cut_left(used + 2 * pen.pad)[1])
    if not flights:
        pen.say("Instructions appear here as they issue.", rest, palette.faint, 0.5)
        return
    past = max(_PAST_TURNS * pipeline.gpu.issue.interval, _LEAST_PAST)
    axis, chart = chart.cut_top(line)
    grid = _Grid(pen, chart, range(now - past, now + _FUTURE))
    grid.axis(axis, now)
    rows = chart.rows(max(chart.h // line, 1), pen.px(2))
    waiting = wave if wave and wave.cause != Cause.ISSUED else None
    shown = flights[::-1][: len(rows) - bool(waiting)][::-1]
    for flight, row in zip(shown, rows, strict=False):
        label = pen.wave(flight.wave, names._replace(y=row.y, h=row.h))
        is_live = now < max(flight.ends, (flight.done or 0) + 1)
        if source_line := flight.instruction.source_line:
            label = label._replace(
                w=label.w - pen.say(f"line {source_line}", label, palette.faint, 1) - pen.pad
            )
        pen.say(flight.text + "…", label, palette.text if is_live else palette.muted)
        _bars(grid, pipeline, flight, row)
    if waiting:
        row = rows[len(shown)]
        label = pen.wave(waiting.wave, names._replace(y=row.y, h=row.h))
        pen.say(pipeline.next_of(waiting)[1] + "…", label, palette.muted)
        colour = pen.tint(palette.causes[waiting.cause], 0.7)
        pen.pill(pipeline.reason(waiting), grid.span(waiting.since, now + 1, row), colour)
    future = grid.span(now + 1, UNKNOWN, chart)
    corners = [
        (future.x, chart.y),
        (chart.right, chart.y),
        (chart.right, chart.bottom),
        (future.x, chart.bottom),
    ]
    pen.add(Polygon(corners, pen.well, 0.55))
    pen.add(Box(grid.span(now, now + 1, chart).inset(-1), "", palette.text, 0, pen.metrics.hairline))


class _Grid:
    def __init__(self, pen: Pen, rect: Rect, cycles: range) -> None:
        self.pen, self.rect, self.cycles = pen, rect, cycles

    def span(self, start: int, end: int, row: Rect) -> Rect:
        """The part of a row that those cycles cover. It is empty if they lie outside."""
        count, first = len(self.cycles), self.cycles.start
        left, right = (self.rect.w * min(max(cycle - first, 0), count) // count for cycle in (start, end))
        return Rect(self.rect.x + left, row.y, max(right - left - self.pen.metrics.hairline, 0), row.h)

    def axis(self, line: Rect, now: int) -> None:
        pen = self.pen
        pen.add(Box(self.rect, pen.well))
        needed = text_width(f"{now:,}", pen.small) * 1.4
        step = 4 * ceil(needed * len(self.cycles) / max(self.rect.w, 1) / 4)
        for cycle in self.cycles:
            column = self.span(cycle, cycle + 1, self.rect)
            pen.add(Box(column._replace(x=column.right, w=pen.metrics.hairline), pen.off))
            room = self.span(cycle, cycle + step, line)
            if cycle == now:
                pen.say("now", room, bold=True)
            elif cycle % step == 0 and 0 <= cycle <= now - step:
                pen.say(f"{cycle:,}", room, pen.palette.muted)


def _bars(grid: _Grid, pipeline: Pipeline, flight: Flight, row: Rect) -> None:
    pen, palette = grid.pen, grid.pen.palette
    hue, thin = palette.kinds[flight.instruction.kind], row.inset(0, row.h // 3)
    if max(flight.ends, (flight.done or 0) + 1) <= grid.cycles.start:
        pen.say(f"issued {pipeline.now - flight.cycle:,} cycles ago", row.inset(pen.pad, 0), palette.faint)
        return
    pen.add(Box(grid.span(flight.since, flight.ready, thin), palette.causes[flight.cause]))
    pen.add(
        Box(
            grid.span(max(flight.ready, flight.since), flight.cycle, thin), palette.causes[flight.queue_cause]
        )
    )
    passes = -(-flight.lanes // pipeline.gpu.cu.simd_lanes) if flight.unit == Unit.VECTOR else 1
    cycles = flight.ends - flight.cycle
    passes = passes if cycles % passes == 0 else 1
    for number in range(passes):
        start = flight.cycle + number * cycles // passes
        cell = grid.span(start, start + cycles // passes, row)
        pen.add(Box(cell, hue))
        if passes > 1:
            pen.say(str(number + 1), cell, palette.ink_on(hue), 0.5)
    if flight.done is not None:
        pen.add(Box(grid.span(flight.ends, flight.done, row), pen.tint(hue)))
        if flight.result and not (cell := grid.span(flight.done, flight.done + 1, row)).is_empty:
            _written(pen, cell, hue)


def _written(pen: Pen, cell: Rect, hue: str) -> None:
    pen.add(Box(cell, pen.well, hue, 0, pen.metrics.hairline))
    pen.say("W", cell, anchor=0.5, bold=True)


def _key(pen: Pen, line: Rect) -> None:
    palette, hue = pen.palette, pen.palette.units[Hue.VECTOR]
    words = ("waits", "in its unit", "under way", "written back")
    side = pen.px(16)
    widths = [side + round(text_width(each, pen.small)) + 3 * pen.pad for each in words]
    if sum(widths) > line.w:
        return
    parts = line.cut_left(line.w - sum(widths))[1].columns(widths)
    waits, works, travels, written = (part.cut_left(side)[0].inset(0, pen.px(1)) for part in parts)
    pen.add(Box(waits.inset(0, waits.h // 3), palette.waits[Wait.ALU]))
    pen.add(Box(works, hue), Box(travels, pen.tint(hue)))
    _written(pen, written, hue)
    for each, part in zip(words, parts, strict=True):
        pen.say(each, part.cut_left(side + pen.pad)[1], palette.muted)
