"""Each GPU's roof, with the run under it."""

from math import log10

from explorer.analysis.roofline import RooflinePoint
from explorer.drawing.reading import percent
from explorer.gui import plots, theme
from explorer.gui.quantities import compact, rate
from explorer.gui.state.session import Session
from explorer.gui.view import Area, View
from explorer.gui.widgets.legend import Key, Legend
from explorer.gui.widgets.parts import STRETCH, column, label, row
from explorer.gui.widgets.theming import translucent
from explorer.hardware import MAIN_GPUS, Gpu, load_gpu

GIGA = 9  # the vertical axis is in powers of ten of GFLOP/s


def _power(exponent: float) -> str:
    return compact(10**exponent)


class RooflineView(View):
    title = "Roofline"
    purpose = "The most arithmetic that each GPU can do for each byte from memory, and where this run lies."
    area = Area.BOTTOM
    order = 64
    is_plot = True

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.plot, self._legend = plots.Plot(_power, _power), Legend()
        self.plot.name_axes("FLOPs for each byte to or from memory", "GFLOP/s")
        self.plot.setToolTip("Under a roof's slope, memory sets the limit; under its flat part, the ALUs do.")
        self.heading, self.reading = label(role="strong"), label(role="muted", wrap=True)
        self._main = [load_gpu(name) for name in MAIN_GPUS]
        words = column(self.heading, self.reading, self._legend, STRETCH, margins=(0, 4, 0, 0))
        self.setLayout(row((self.plot, 5), (words, 2), margins=(8, 2, 14, 0), spacing=18))
        self.follow(
            self._show, session.run_changed, session.gpu_changed, session.comparison.changed, themed=True
        )

    def _show(self) -> None:
        session, palette = self.session, theme.current()
        own = session.run.latest.roofline if session.run else None
        compared = [] if session.comparison.is_stale else [each.run for each in session.comparison.entrants]
        found = [*(run.latest.roofline for run in compared if run), own]
        points = {point.gpu.key: point for point in found if point and point.operations}
        gpus = {gpu.key: gpu for gpu in (*self._main, *(each.gpu for each in points.values()), session.gpu)}
        kind = own.kind if own else "fp32"
        gpus = {key: gpu for key, gpu in gpus.items() if kind in gpu.peak_rates}
        places = {key: (log10(each.intensity), log10(each.rate) - GIGA) for key, each in points.items()}
        left = min([-1.2, *(x - 0.3 for x, _ in places.values())])
        right = max([2.6, *(x + 0.3 for x, _ in places.values())])
        low = min([0.9, *(y - 0.3 for _, y in places.values())])
        high = max(log10(gpu.peak_rates[kind]) for gpu in gpus.values()) - GIGA + 0.3
        self.plot.wipe()
        self.plot.set_extent((left, right), (low, high))
        self.plot.set_ticks("bottom", range(int(left), int(right) + 1))
        self.plot.set_ticks("left", [power for power in range(int(low), int(high) + 1) if power > low])
        keys = []
        for key, gpu in gpus.items():
            colour, is_current = palette.gpu(key), key == session.gpu.key
            self._draw_roof(
                gpu, kind, (left, right), translucent(colour, 1 if is_current else 0.7), is_current
            )
            peaks = f"{rate(gpu.peak_rates[kind], 'FLOP')} and {rate(gpu.peak_bandwidth('memory'))}"
            keys.append(Key(gpu.short_name, colour, f"Peaks: {peaks}"))
            if key in places:
                x, y = places[key]
                self.plot.curve([x, x], [y, log10(points[key].roof) - GIGA], translucent(colour, 0.4), 1)
                self.plot.dot(x, y, colour)
        self._legend.set_keys(keys)
        self._describe(own)

    def _draw_roof(self, gpu: Gpu, kind: str, ends: tuple[float, float], colour: object, bold: bool) -> None:
        peak, slope = log10(gpu.peak_rates[kind]) - GIGA, log10(gpu.peak_bandwidth("memory")) - GIGA
        self.plot.curve(
            [ends[0], peak - slope, ends[1]], [ends[0] + slope, peak, peak], colour, 2.6 if bold else 1.5
        )

    def _describe(self, point: RooflinePoint | None) -> None:
        if point is None:
            heading, text = "Peak FP32 rates", f"The run appears as a dot. {self.why_no_run()}"
        elif not point.operations:
            heading, text = "No floating-point work", "A roofline plots FLOPs, and this kernel does none."
        else:
            heading = f"{rate(point.rate, 'FLOP')} at {point.intensity:.3g} FLOPs per byte"
            limit = "the ALUs" if point.roof == point.gpu.peak_rates[point.kind] else "memory"
            text = (
                f"That is {percent(point.rate / point.roof)} of the {point.gpu.short_name}'s "
                f"{point.kind.replace('_', ' ').upper()} roof here, which is set by {limit}."
            )
        if point and point.operations:
            text = self.session.seat.words("Of {} alone. ") + text
        self.heading.setText(heading)
        self.reading.setText(text)
