"""The whole picture: each GPU's rows and occupancy on one time axis, with arrows for the waits."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from explorer.analysis.timeline import Reason, Row, Timeline
from explorer.drawing.access.parts import disc, headed, whole
from explorer.drawing.geometry import Rect
from explorer.drawing.palette import Palette, mix
from explorer.drawing.queues import words
from explorer.drawing.queues.axis import Axis, Stretch
from explorer.drawing.queues.colours import Colours
from explorer.drawing.queues.rows import Pick, RowPainter
from explorer.drawing.shapes import Box, Line, Picture, Polygon, Size, Spot, Text
from explorer.drawing.sheet import Swatch, grown
from explorer.hardware import occupancy

TITLE = "The queues over time"
_MOST_ARROWS = 48
_MOST_NAMED_KERNELS = 8
_DMA_WEIGHT, _WAVES_WEIGHT = 0.65, 1.5  # heights, against a queue's


def queue_chart(
    timeline: Timeline, stretch: Stretch | None, size: Size, palette: Palette, scale: float = 1
) -> Picture:
    return QueueChart(timeline, stretch, size, palette, scale).picture


class QueueChart:
    """A click reports a `Pick`. With no `stretch` it shows the whole run."""

    def __init__(
        self,
        timeline: Timeline,
        stretch: Stretch | None,
        size: Size,
        palette: Palette,
        scale: float = 1,
        advises: bool = False,  # on the mouse, which a slide should not
    ) -> None:
        self._timeline, self._colours = timeline, Colours(timeline, palette)
        stretch = (stretch or Stretch(0, timeline.seconds)).within(timeline.seconds)
        is_zoomed = stretch.length < timeline.seconds
        scale = grown(size, scale) if len(timeline.rows) <= 10 else scale
        self._sheet = sheet = headed(TITLE, words.headlines(timeline), [], size, palette, scale)
        note = sheet.body._replace(y=sheet.body.y - sheet.px(26), h=sheet.px(18))
        sheet.legend(self._swatches())
        ruler, body = sheet.body.cut_top(sheet.px(20))
        left, right = sheet.px(96 if timeline.workload.hive == 1 else 118), sheet.px(38)
        plot = Rect(body.x + left, body.y, max(body.w - left - right, 1), max(body.h - sheet.px(4), 1))
        self.axis = Axis(plot, stretch, timeline.clock)
        self._painter = RowPainter(sheet, timeline, self.axis, self._colours)
        self.bars = self._painter.bars
        self._areas: dict[int, Rect] = {}  # of each command's queue
        self._draw_ruler(ruler, is_zoomed)
        self._draw_gpus(body._replace(h=plot.h))
        self._painter.write_labels(self._draw_waits())
        said = [f"{words.contents(timeline.workload)}."]
        if any(self._painter.crowd_edges.values()):
            said.append("Crowded ones are drawn as shares of their time.")
        if advises:
            said.append("Drag to move; double-click for it all." if is_zoomed else "The wheel zooms.")
        sheet.write([" ".join(said[:n]) for n in (3, 2, 1)], note, palette.muted, size=sheet.small)
        self.picture = sheet.picture()

    def _swatches(self) -> list[Swatch]:
        timeline, colours = self._timeline, self._colours
        swatches = [
            Swatch(name, fill, tip="Its waves, and its dispatches.") for name, fill in colours.kernels.items()
        ]
        if (more := len(swatches) - _MOST_NAMED_KERNELS) > 0:
            swatches[_MOST_NAMED_KERNELS:] = [Swatch(f"and {more} more, in the same colours")]
        if contexts := timeline.workload.contexts:
            used, tip = (
                colours.contexts[: max(contexts.values()) + 1],
                "A draw. New state takes the next context.",
            )
            swatches += [
                Swatch(f"{'' if n else 'context '}{n}", fill, tip=tip) for n, fill in enumerate(used)
            ]
        if timeline.workload.copies:
            swatches.append(Swatch("copy", colours.copy, tip="A copy, made by a DMA engine."))
        met = {gap.reason for row in timeline.rows for gap in row.gaps}
        idle = [
            Swatch(each.value, fill, tip=words.MEANINGS[each])
            for each, fill in colours.reasons.items()
            if each in met
        ]
        return [*swatches, *[Swatch("Idle:")] * bool(idle), *idle]

    def _draw_ruler(self, ruler: Rect, is_zoomed: bool) -> None:
        sheet, axis, plot, palette = self._sheet, self.axis, self.axis.plot, self._sheet.palette
        for x, text in axis.ticks(sheet.px(76)):
            sheet.add(Box(whole(x, plot.y - sheet.px(3), 1, plot.h + sheet.px(3)), self._faint(0.7)))
            label = Text(text, x, ruler.y + sheet.px(8), sheet.small, palette.muted)
            if x + label.width / 2 < plot.right + sheet.px(4):
                sheet.add(label)
        head = Rect(plot.right, ruler.y, ruler.right - plot.right, sheet.px(16))
        sheet.write("busy", head, palette.muted, 1, sheet.small)
        sheet.spot(head, "The share of the whole run in which the row has work.")
        strip = plot._replace(y=ruler.y, h=ruler.h + plot.h)
        sheet.spots.append(Spot(strip, find=lambda across, _: Spot(strip, "", self._pick(across))))
        if is_zoomed:
            track, scale = (
                plot._replace(y=ruler.y - sheet.px(6), h=sheet.px(3)),
                plot.w / self._timeline.seconds,
            )
            shown = whole(
                plot.x + axis.stretch.start * scale, track.y, max(axis.stretch.length * scale, 3), track.h
            )
            sheet.add(Box(track, palette.border), Box(shown, palette.accent))

    def _pick(self, across: float) -> Pick:
        return Pick(int(self.axis.cycle_at(self.axis.plot.x + across * self.axis.plot.w)))

    def _faint(self, share: float) -> str:
        return mix(self._sheet.palette.surface, self._sheet.palette.border, share)

    def _draw_gpus(self, body: Rect) -> None:
        sheet, rows, hive = self._sheet, self._timeline.rows, self._timeline.workload.hive
        if body.h < sheet.px(16) * (len(rows) + hive * _WAVES_WEIGHT):  # the queues show the copies too
            rows = [row for row in rows if row.engine]
        groups = [[row for row in rows if row.gpu == gpu] for gpu in range(hive)]
        weights = [sum(map(_weight, own)) + _WAVES_WEIGHT for own in groups]
        for gpu, (own, area) in enumerate(zip(groups, body.rows(weights, sheet.px(10)), strict=True)):
            if hive > 1:
                tab, area = area.cut_left(sheet.px(22))
                self._draw_tab(gpu, tab._replace(w=sheet.px(17)))
            # What tall rows would waste goes to the occupancy.
            unit = min(area.h / weights[gpu], sheet.px(56))
            heights = [max(_weight(row) * unit, sheet.px(15) * (unit >= sheet.px(15))) for row in own]
            *places, rest = area.rows([*heights, max(area.h - sum(heights), unit)], max(round(unit / 7), 1))
            for row, place in zip(own, places, strict=True):
                self._draw_row(row, place)
            self._draw_waves(gpu, rest.cut_top(rest.h // 14)[1])

    def _draw_tab(self, gpu: int, tab: Rect) -> None:
        sheet, palette = self._sheet, self._sheet.palette
        is_shown = gpu == self._timeline.workload.shown_gpu
        sheet.add(Box(tab, palette.selection if is_shown else self._faint(0.7), radius=sheet.px(3)))
        name = Text(f"GPU {gpu}", *tab.centre, sheet.small, palette.text, bold=True, turned=True)
        sheet.add(name if name.width < tab.h else name._replace(text=str(gpu), turned=False))
        sheet.spot(tab, f"GPU {gpu}" + ": the one that the other panes show" * is_shown)

    def _draw_row(self, row: Row, place: Rect) -> None:
        sheet, plot, muted = self._sheet, self.axis.plot, self._sheet.palette.muted
        area = plot._replace(y=place.y, h=place.h)
        sheet.add(Box(area, self._faint(0.3), radius=sheet.px(2)))
        self._painter.draw(row, area)
        if row.engine:
            self._areas |= dict.fromkeys((span.command for span in row.spans), area)
        head, foot = self._margins(place)
        for margin in (head, foot):
            sheet.spots.append(Spot(margin, find=partial(self._row_spot, row, margin)))
        if place.h < sheet.px(10):
            return
        size = min(sheet.small, place.h)
        used = sheet.write(row.name, head, "" if row.engine else muted, size=size, bold=bool(row.engine))
        engine = row.engine if row.engine.startswith("ACE") else "CP" * bool(row.engine)
        sheet.write(engine, head.cut_left(used + sheet.px(3))[1], muted, 1, size)
        sheet.write(f"{self._timeline.covered(row.spans) / self._timeline.seconds:.0%}", foot, muted, 1, size)

    def _row_spot(self, row: Row, margin: Rect, across: float, down: float) -> Spot:
        return Spot(margin, words.row_tip(self._timeline, row))

    def _margins(self, place: Rect) -> tuple[Rect, Rect]:
        plot = self.axis.plot
        head = place._replace(w=plot.x - place.x - self._sheet.px(7))
        return head, place._replace(x=plot.right, w=place.right - plot.right)

    def _draw_waves(self, gpu: int, place: Rect) -> None:
        sheet, timeline, axis = self._sheet, self._timeline, self.axis
        area, chip = axis.plot._replace(y=place.y, h=place.h), timeline.workload.gpu
        slots, ceiling = self._wave_scale()
        edges = self._edges(gpu)
        layers = {
            kernel: residency.mean_waves(edges) / chip.chip.compute_units
            for kernel, residency in timeline.residency[gpu].items()
        }
        xs = np.repeat([round(axis.clipped(cycle)) for cycle in edges], 2)[1:-1].tolist()
        tops = np.cumsum([np.zeros(len(edges) - 1), *layers.values()], axis=0)
        sheet.add(Box(area._replace(y=area.bottom, h=1), sheet.palette.border))
        sheet.add(Box(area._replace(h=1), self._faint(0.7)))
        for kernel, top in reversed(list(zip(layers, tops[1:], strict=True))):
            ys = np.repeat(area.bottom - np.minimum(top / ceiling, 1) * area.h, 2).tolist()
            outline = [(xs[0], area.bottom), *zip(xs, ys, strict=True), (xs[-1], area.bottom)]
            sheet.add(Polygon(outline, mix(sheet.palette.surface, self._colours.kernels[kernel], 0.8)))
        self._label_waves(self._margins(place)[0], slots, ceiling)

        def find(across: float, down: float) -> Spot:
            pick = self._pick(across)
            step = min(max(int(np.searchsorted(edges, pick.cycle, "right")) - 1, 0), len(edges) - 2)
            lines = [
                f"{name}: {each[step]:.3g} waves per CU" for name, each in layers.items() if each[step] > 1e-6
            ]
            return Spot(area, "\n".join(lines) or "The CUs are empty.", pick)

        sheet.spots.append(Spot(area, find=find))

    def _label_waves(self, head: Rect, slots: int, ceiling: int) -> None:
        sheet, muted, size = self._sheet, self._sheet.palette.muted, min(self._sheet.small, head.h)
        sheet.spot(head, f"The waves that the average CU holds, by kernel. It has slots for {slots}.")
        if head.h < sheet.px(10):
            return
        used = sheet.write(str(ceiling), head._replace(h=size), muted, 1, size)
        sheet.write(["Waves per CU", "Waves"], head._replace(w=head.w - used - 3), muted, size=size)
        if head.h >= 4 * size:
            sheet.write(f"of {slots} slots", head._replace(y=head.y + sheet.px(15)), muted, size=size)
            sheet.write("0", head._replace(y=head.bottom - size, h=size), muted, 1, size)

    def _wave_scale(self) -> tuple[int, int]:
        """A CU's wave slots, and the top of the scale: the same for every GPU and at every zoom.

        A lower top leaves room above the waves, so that the CUs do not look full.
        """
        workload, by_gpu = self._timeline.workload, self._timeline.residency.values()
        slots = occupancy(workload.gpu, workload.dispatches[0].demand).max_waves_per_cu
        most = (
            max(sum(each.peak for each in own.values()) for own in by_gpu) / workload.gpu.chip.compute_units
        )
        return slots, next((top for top in (1, 2, 4, 8, 16) if 1.25 * most <= top <= slots / 2), slots)

    def _edges(self, gpu: int) -> Sequence[float]:
        """Where commands are crowded, steps follow their edges: even steps would make a moiré pattern."""
        plot, crowded = self.axis.plot, self._painter.crowd_edges.get(gpu, [])
        even = np.array([self.axis.cycle_at(x) for x in (*range(plot.x, plot.right, 2), plot.right)])
        is_free = np.searchsorted(crowded, even, "right") % 2 == 0
        edges: list[float] = np.union1d(even[is_free], crowded).tolist()
        return edges

    def _draw_waits(self) -> list[Rect]:
        """From the end of a command to the queue that it lets go on. Returns where the arrows lie."""
        sheet, axis, ink = self._sheet, self.axis, self._sheet.palette.text
        first, last = axis.cycle_at(axis.plot.x), axis.cycle_at(axis.plot.right)
        gaps = (gap for row in self._timeline.rows for gap in row.gaps)
        waits = [gap for gap in gaps if gap.reason is Reason.WAIT and first <= gap.end <= last]
        commands, arrows = self._timeline.commands, []
        for wait in waits if len(waits) <= _MOST_ARROWS else ():
            if wait.command is None or wait.blocker not in self.bars:
                continue
            source, target = self.bars[wait.blocker], self._areas[wait.command]
            x, way = round(axis.x_of(wait.end)) - 0.5, 1 if target.y > source.y else -1
            leaves, arrives = source.centre[1], target.centre[1] + way * target.h / 6
            # A long solid line would pass for the cursor.
            is_far = commands[wait.command].gpu != commands[wait.blocker].gpu
            sheet.add(Line([(x, leaves), (x, arrives)], ink, dashed=is_far, opacity=0.75, arrow=sheet.px(6)))
            sheet.add(disc((x, leaves), sheet.px(5) | 1, ink))
            arrows.append(whole(x, min(leaves, arrives), 1, abs(arrives - leaves)))
        return arrows


def _weight(row: Row) -> float:
    return min(0.6 + 0.4 * row.lanes, 4) if row.engine else _DMA_WEIGHT
