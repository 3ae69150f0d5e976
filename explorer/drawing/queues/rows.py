"""One row's spans and gaps. Those that are too narrow to tell apart are drawn as shares of their time."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from explorer.analysis.residency import Residency
from explorer.analysis.timeline import Gap, Reason, Row, Span, Timeline
from explorer.drawing.access.parts import runs, whole
from explorer.drawing.geometry import Rect
from explorer.drawing.palette import mix
from explorer.drawing.queues.axis import Axis
from explorer.drawing.queues.colours import Colours
from explorer.drawing.queues.words import SHORT_REASONS, gap_tip, short_names, span_tip
from explorer.drawing.shapes import Box, Spot
from explorer.drawing.sheet import Sheet

_NARROWEST = 5  # pixels for a command and the gaps before it


class Pick(NamedTuple):
    """What a click reports."""

    cycle: int
    command: int | None = None


class Turn(NamedTuple):
    """A command with the gaps before it, and the cycles that they add to the row's time."""

    span: Span
    gaps: Sequence[Gap]
    start: int
    end: int


def turns(row: Row) -> Iterator[Turn]:
    gaps: dict[int | None, list[Gap]] = {}
    for gap in row.gaps:
        if gap.reason is not Reason.CONTEXT:
            gaps.setdefault(gap.command, []).append(gap)
    reached = 0
    for span in row.spans:
        yield Turn(span, gaps.get(span.command, ()), reached, max(reached, span.end))
        reached = max(reached, span.end)


class RowPainter:
    def __init__(self, sheet: Sheet, timeline: Timeline, axis: Axis, colours: Colours) -> None:
        self._sheet, self._timeline, self._axis, self._colours = sheet, timeline, axis, colours
        self._first, self._last = axis.cycle_at(axis.plot.x), axis.cycle_at(axis.plot.right)
        self._labels: list[tuple[list[str], Rect, str]] = []  # each one's forms, place and colour
        self.bars: dict[int, Rect] = {}  # of the commands that are drawn singly in their queues
        self.crowd_edges: dict[int, list[int]] = {}  # by GPU: the cycles between its busiest row's shares

    def draw(self, row: Row, area: Rect) -> None:
        if row.context_waits:
            area, strip = area.cut_top(area.h - min(self._sheet.px(10), area.h // 4))
            self._draw_context_waits(row.context_waits, strip.cut_top(strip.h // 4)[1])
        x_of, crowd, edges = self._axis.x_of, [], []
        for turn in turns(row):
            if turn.end < self._first or min(turn.start, turn.span.start) > self._last:
                continue
            is_wide = x_of(turn.end) - x_of(min(turn.start, turn.span.start)) >= _NARROWEST
            if not is_wide:
                crowd.append(turn)
            if crowd and (is_wide or x_of(turn.end) - x_of(crowd[0].start) >= _NARROWEST):
                edges += self._draw_crowd(crowd, row, area)
                crowd = []
            if is_wide:
                self._draw_turn(turn, row, area)
        edges += self._draw_crowd(crowd, row, area) if crowd else []
        self.crowd_edges[row.gpu] = max(edges, self.crowd_edges.get(row.gpu, []), key=len)
        self._sheet.spots.append(Spot(area, find=partial(self._find, row, area)))

    def _draw_context_waits(self, waits: Sequence[Gap], strip: Rect) -> None:
        """Under the draws that hold the contexts. Each column is as strong as the share that was waited."""
        sheet, colour = self._sheet, self._colours.reasons[Reason.CONTEXT]
        ends = np.array([(gap.start, gap.end) for gap in waits]).ravel()
        edges = [self._axis.cycle_at(x) for x in range(strip.x, strip.right + 1)]
        shares = Residency(ends, np.tile([1.0, -1.0], len(waits))).mean_waves(edges)
        for start, length, level in runs(np.ceil(shares.round(6) * 4)):
            if level:
                fill = mix(sheet.palette.surface, colour, min(level / 4, 1))
                sheet.add(Box(strip._replace(x=strip.x + start, w=length), fill))

        def find(across: float, down: float) -> Spot:
            cycle = self._axis.cycle_at(strip.x + across * strip.w)
            gap = next((gap for gap in waits if gap.start <= cycle < gap.end), None)
            return Spot(strip, gap_tip(self._timeline, gap) if gap else "", Pick(int(cycle)))

        sheet.spots.append(Spot(strip, find=find))

    def _across(self, start: float, end: float, top: float, height: float) -> Rect:
        left = self._axis.clipped(start)
        return whole(left, top, self._axis.clipped(end) - left, height)

    def _shows(self, part: Span | Gap) -> bool:
        return part.end > self._first and part.start < self._last

    def _draw_turn(self, turn: Turn, row: Row, area: Rect) -> None:
        sheet, span = self._sheet, turn.span
        for gap in filter(self._shows, turn.gaps):
            self._draw_gap(gap, area)
        if not self._shows(span):
            return
        pitch = area.h / row.lanes
        height = pitch - (row.lanes > 1 and pitch > 4)
        bar = self._across(span.start, span.end, area.y + span.lane * pitch, height)
        bar = bar._replace(w=bar.w - (bar.w > 4))
        fill = self._colours.of(span)
        sheet.add(Box(bar, fill, radius=min(sheet.px(3), bar.w // 3, bar.h // 3)))
        forms = [span.name + "…" * (bar.w > sheet.px(90)), *short_names(self._timeline, span)]
        self._labels.append((forms, bar, sheet.palette.ink_on(fill)))
        if row.engine:
            self.bars[span.command] = bar

    def write_labels(self, arrows: Sequence[Rect]) -> None:
        """Each goes into the widest part of its place that no arrow crosses."""
        sheet = self._sheet
        for forms, place, ink in self._labels:
            if place.h >= sheet.small:
                cuts = sorted(arrow.x for arrow in arrows if not arrow.overlap(place).is_empty)
                left, right = max(pairwise([place.x, *cuts, place.right]), key=lambda pair: pair[1] - pair[0])
                free = place._replace(x=left, w=right - left)
                sheet.write(forms, free.inset(sheet.px(3), 0), ink, 0.5, sheet.small)

    def _draw_gap(self, gap: Gap, area: Rect) -> None:
        """A low band, so that a gap never looks like work."""
        sheet, thickness = self._sheet, max(min(area.h // 4, self._sheet.px(8)), 2)
        band = self._across(gap.start, gap.end, area.bottom - thickness, thickness)
        sheet.add(Box(band, self._colours.reasons[gap.reason]))
        forms = [self._timeline.why(gap), SHORT_REASONS[gap.reason]]
        self._labels.append((forms, Rect(band.x, area.y, band.w, area.h - thickness), sheet.palette.muted))

    def _draw_crowd(self, crowd: Sequence[Turn], row: Row, area: Rect) -> list[int]:
        """Work at the foot and gaps above it, each as tall as its share. Returns the cycles at its sides."""
        start, end = crowd[0].start, crowd[-1].end
        if len(crowd) == 1 or start == end:
            for turn in crowd:
                self._draw_turn(turn, row, area)
            return []
        work: Counter[str] = Counter()
        idle: Counter[str] = Counter()
        for turn in crowd:
            work[self._colours.of(turn.span)] += turn.end - max(turn.start, turn.span.start)
            for gap in turn.gaps:
                dull = mix(self._sheet.palette.surface, self._colours.reasons[gap.reason], 0.55)
                idle[dull] += gap.end - gap.start
        bottom = float(area.bottom)
        for fill, cycles in (*sorted(work.items()), *sorted(idle.items())):
            height = area.h * cycles / (end - start)
            if round(bottom) > round(bottom - height):
                self._sheet.add(Box(self._across(start, end, bottom - height, height), fill))
            bottom -= height
        return [start, end]

    def _find(self, row: Row, area: Rect, across: float, down: float) -> Spot:
        timeline, cycle = self._timeline, self._axis.cycle_at(area.x + across * area.w)
        spans = [span for span in row.spans if span.start <= cycle < span.end]
        if spans:
            span = min(spans, key=lambda span: abs(span.lane + 0.5 - down * row.lanes))
            return Spot(area, span_tip(timeline, span), Pick(int(cycle), span.command))
        gap = next((gap for gap in row.gaps if gap.start <= cycle < gap.end), None)
        return Spot(area, gap_tip(timeline, gap) if gap else f"{row.name} is free.", Pick(int(cycle)))
