"""A diagram for a slide: the scene between a title and its legend."""

from explorer.drawing.animator import Animator
from explorer.drawing.blocks import Metrics, Style
from explorer.drawing.geometry import Rect
from explorer.drawing.hive_wires import draw_wires
from explorer.drawing.labels import fit_note
from explorer.drawing.layout import lay_out
from explorer.drawing.legend import legend
from explorer.drawing.look import Look
from explorer.drawing.moment import Moment
from explorer.drawing.palette import Palette
from explorer.drawing.place import Zoom, cu_word
from explorer.drawing.power_overlay import power_overlay
from explorer.drawing.reading import FULL, Reading
from explorer.drawing.shapes import Box, Picture, Shape, Text
from explorer.drawing.simd.stages import draw_stages
from explorer.engine.clock_log import ClockLog
from explorer.hardware import Gpu, format_size

SLIDE = (1600, 900)
_EVEN = Reading(FULL * 3 // 10)


class Poster:
    def __init__(
        self, gpu: Gpu, place: Zoom, palette: Palette, size: tuple[int, int] = SLIDE, watts: bool = False
    ) -> None:
        self._shows_watts = watts
        self.palette = palette
        self.page = Rect(0, 0, *size)
        metrics = Metrics(min(size[0] / 760, size[1] / 428), 1)
        self._text = metrics.text
        self._head, body = self.page.inset(metrics.gap(14), metrics.gap(8)).cut_top(round(metrics.text * 4.2))
        self._legend, height = legend(gpu, place, palette, body, metrics, watts=watts)
        self._plain_legend, _ = legend(gpu, place, palette, body, metrics, live=False)
        self.scene = lay_out(gpu, place, body._replace(h=max(body.h - height - metrics.gap(6), 1)))
        self._animator = Animator(self.scene)
        self.title = "  ›  ".join([gpu.name, *(name for name, _ in place.trail(gpu)[1:])])
        if place.hive:
            self.title = f"A hive of {place.hive.hive} × {gpu.name}"

    def picture(self, moment: Moment | None = None, run_name: str = "") -> Picture:
        """Call it with one moment after another for the frames of a film."""
        look = Look(self.palette, self.scene.metrics)
        shapes: list[Shape] = [Box(self.page, self.palette.surface), *self._heading(moment, run_name)]
        if moment:
            shapes += [*look.scene(self.scene, dict(self._animator.read(moment))), *self._legend]
        else:
            # With no run, brightness means nothing, so use colours strong enough for a projector.
            even = {block: _EVEN for block in self.scene.blocks if block.style is Style.UNIT}
            shapes += [*look.scene(self.scene, even), *self._plain_legend]
        shapes += draw_stages(self.scene, moment, self.palette)
        shapes += draw_wires(self.scene, moment, self.palette, self._animator.steps)
        shapes += power_overlay(self.scene, self.palette, moment) if self._shows_watts else ()
        return Picture(self.title, self.page.w, self.page.h, shapes)

    def _heading(self, moment: Moment | None, run_name: str) -> list[Text]:
        gpu, head, size, palette = self.scene.gpu, self._head, self._text, self.palette
        cus = f"{gpu.chip.compute_units} {cu_word(gpu)}{'s' * (gpu.chip.compute_units > 1)}"
        facts = (
            f"{gpu.chip.architecture} · {gpu.chip.codename} · {cus} at "
            f"{gpu.chip.clock_mhz:g} MHz · {format_size(gpu.memory.size)} {gpu.memory.kind} at "
            f"{gpu.memory.bytes_per_second / 1e9:,.0f} GB/s"
        )
        if self.scene.place.hive:
            facts = f"Each: {facts}"
        elif moment:
            facts = moment.seat.words("{} · ") + facts
        lines = [(self.title, round(size * 1.7), 1.0, palette.text, 0), (facts, size, 2.75, palette.muted, 0)]
        if moment:
            seconds = (moment.clock or ClockLog.steady(gpu)).seconds_at(moment.cycle)
            when = f"cycle {moment.cycle:,} · {seconds * 1e6:,.2f} µs"
            lines += [
                (run_name, round(size * 1.2), 1.15, palette.text, 1),
                (when, size, 2.75, palette.muted, 1),
            ]
        texts = []
        for text, height, drop, colour, anchor in lines:
            fitted = fit_note((text + "…",), height, round(head.w * (0.26 if anchor else 0.68)))
            x, y = head.x + anchor * head.w, head.y + drop * size
            texts.append(Text(fitted, x, y, height, colour, anchor, bold=height > size))
        return [text for text in texts if text.text]
