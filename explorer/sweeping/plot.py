"""A sweep as an SVG: lines along a setting that is a number, or else bars."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from explorer.analysis.figures import SHARE, format_figure
from explorer.drawing.palette import Palette, mix
from explorer.drawing.svg import FAMILY
from explorer.escaping import xml_text
from explorer.hardware import parse_size
from explorer.hardware.specs import format_number
from explorer.sweeping.measuring import ERROR, Row, heading
from explorer.sweeping.plan import GPU, Axis, Plan, Point

_LETTER, _LINE = 7.2, 22  # roughly, a letter's width and a legend line's height
_WIDE = 30  # an axis is logarithmic if its largest value is more than this times its smallest
_DASHES = ("none", "7 4", "2 3")
Series = dict[int, tuple[float, float]]  # by position along the x axis: the value and its uncertainty


@dataclass(frozen=True)
class Scale:
    """Where a value lies along an axis, from 0 to 1."""

    ticks: list[float]
    is_logarithmic: bool

    def place(self, value: float) -> float:
        low, high = self.ticks[0], self.ticks[-1]
        if self.is_logarithmic:
            return math.log(max(value, low) / low) / math.log(high / low)
        return (value - low) / (high - low)


def _axis_unit(unit: str, largest: float) -> tuple[float, str]:
    """What to multiply an axis's values by, and the unit that they then have."""
    if unit == "s":
        return (1, "s") if largest >= 1 else (1e3, "ms") if largest >= 1e-3 else (1e6, "µs")
    if unit == "J":
        return (1, "J") if largest >= 1 else (1e3, "mJ") if largest >= 1e-3 else (1e6, "µJ")
    if unit == "B/s":
        return 1e-9, "GB/s"
    return (100, "%") if unit == SHARE else (1e-6, "millions") if largest >= 1e6 else (1, "")


def _value_scale(values: Sequence[float], may_be_logarithmic: bool) -> Scale:
    """From zero, unless the values are far apart."""
    low, high = min(values, default=0), max(values, default=0) or 1
    if may_be_logarithmic and low > 0 and high / low > _WIDE:
        powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
        ticks = [each * 10.0**power for power in powers for each in ((1, 2, 5) if high / low < 1e3 else (1,))]
        first, last = max(each for each in ticks if each <= low), min(each for each in ticks if each >= high)
        return Scale([each for each in ticks if first <= each <= last], True)
    decade = 10.0 ** math.floor(math.log10(high / 6))
    step = next(each * decade for each in (1, 2, 5, 10) if high / (each * decade) <= 6.001)
    return Scale([number * step for number in range(math.ceil(high / step) + 1)], False)


def _positions(axis: Axis) -> list[float] | None:
    """Where each of its values lies; None unless they are numbers or sizes, and at least three."""
    try:
        numbers = [float(str(parse_size(each))) for each in axis.labels]
    except ValueError:
        return None
    if axis.key == GPU or len(set(numbers)) < 3 or not all(map(math.isfinite, numbers)):
        return None
    ends = [min(numbers), max(numbers)]
    options = [Scale(ends, False), *[Scale(ends, True)] * (ends[0] > 0)]
    placed = ([scale.place(each) for each in numbers] for scale in options)
    # The most evenly spread.
    return max(placed, key=lambda places: min(b - a for a, b in pairwise(sorted(places))))


class Plot:
    def __init__(
        self, plan: Plan, figures: Mapping[Point, Row], column: str, palette: Palette, size: tuple[int, int]
    ) -> None:
        self._plan, self._column, self._palette, self._size = plan, column, palette, size
        self._failed = sum(bool(row[ERROR]) for row in figures.values())
        axes = plan.axes
        along = max(range(len(axes)), key=lambda n: (bool(_positions(axes[n])), len(axes[n].values)))
        self._axis, self._places = axes[along], _positions(axes[along])
        gpus = next((axis for axis in axes if axis.key == GPU), Axis(GPU, (), ()))
        own = {gpus.text(at): palette.gpu(gpu.key) for at, gpu in enumerate(gpus.values)}
        # Two users' models may share one.
        self._gpu_colours = own if len(set(own.values())) == len(own) else {}
        self._series: dict[str, Series] = {}
        for point in plan.points:
            others = [(axis, at) for axis, at in zip(axes, point, strict=True) if axis is not self._axis]
            name = ", ".join(f"{axis.key} = " * (axis.key != GPU) + axis.text(at) for axis, at in others)
            series, row = self._series.setdefault(name, {}), figures.get(point, {})
            if column in row and not row[ERROR]:
                doubt = row.get("uncertainty", 0) if column in ("seconds", "cycles") else 0
                series[point[along]] = (row[column], doubt)
        values = [value * (1 + doubt) for series in self._series.values() for value, doubt in series.values()]
        self._factor, self._unit = _axis_unit(heading(column)[1], max(values, default=0))
        lows = [value for series in self._series.values() for value, _ in series.values()]
        self._scale = _value_scale(
            [each * self._factor for each in (*values, *lows)], self._places is not None
        )
        legend = min(max(map(len, self._series)) * _LETTER + 44, size[0] / 3) if len(axes) > 1 else 0
        self._left, self._right, self._top, self._bottom = 64, size[0] - 20 - legend, 78, size[1] - 56

    def elements(self) -> Iterator[str]:
        width, height = self._size
        yield (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
            f'viewBox="0 0 {width} {height}" font-family="{FAMILY}">'
        )
        yield f'<rect width="{width}" height="{height}" fill="{self._palette.surface}"/>'
        yield from self._heading()
        yield from self._frame()
        colours = self._palette.series
        for number, (name, series) in enumerate(self._series.items()):
            colour, dash = colours[number % len(colours)], _DASHES[number // len(colours) % len(_DASHES)]
            colour = self._gpu_colours.get(name, colour)
            yield from (
                self._line(series, colour, dash) if self._places else self._bars(series, colour, number)
            )
            y = self._top + 6 + number * _LINE
            if name and y <= height - _LINE:
                yield self._stroke(f"M{self._right + 20:.1f} {y}h18", colour, 3 if self._places else 10, dash)
                yield self._text(self._right + 45, y + 4, name, "start", self._palette.text)
        yield "</svg>\n"

    def _heading(self) -> Iterator[str]:
        plan, experiment = self._plan, self._plan.experiment
        title = experiment.title or experiment.source.name
        title += f" on the {plan.gpu.short_name}" * all(axis.key != GPU for axis in plan.axes)
        notes = [heading(self._column)[0] + f" ({self._unit})" * bool(self._unit)]
        notes += ["logarithmic scale"] * self._scale.is_logarithmic
        notes += ["estimated"] * (plan.mode == "estimate")
        notes += [f"{self._failed} failed point{'s' * (self._failed > 1)} left out"] * bool(self._failed)
        yield self._text(20, 30, title, "start", self._palette.text, 17, "600")
        yield self._text(20, 52, " · ".join(notes), "start")

    def _frame(self) -> Iterator[str]:
        palette, axis = self._palette, self._axis
        for number, tick in enumerate(self._scale.ticks):
            y, colour = self._y(tick / self._factor), mix(palette.surface, palette.border, 0.6)
            yield self._stroke(
                f"M{self._left} {y:.1f}H{self._right:.1f}", colour if number else palette.faint, 1
            )
            yield self._text(self._left - 8, y + 4, format_number(tick), "end")
        free = 0.0
        for at in sorted(range(len(axis.values)), key=self._x):
            x, half = self._x(at), len(axis.text(at)) * _LETTER / 2
            if x - half >= free:
                free = x + half + 8
                yield self._text(x, self._bottom + 20, axis.text(at))
        if axis.key != GPU:
            yield self._text((self._left + self._right) / 2, self._bottom + 42, axis.key, colour=palette.text)

    def _line(self, series: Series, colour: str, dash: str) -> Iterator[str]:
        """The line has a gap where a point is missing."""
        path, pen = "", "M"
        for at in sorted(range(len(self._axis.values)), key=self._x):
            path += f"{pen}{self._x(at):.1f} {self._y(series[at][0]):.1f}" if at in series else ""
            pen = "L" if at in series else "M"
        if path:
            yield self._stroke(path, colour, 2, dash)
        for at, (value, doubt) in series.items():
            yield from self._whisker(self._x(at), value, doubt, colour)
            yield f'<circle cx="{self._x(at):.1f}" cy="{self._y(value):.1f}" r="3.5" fill="{colour}"/>'

    def _bars(self, series: Series, colour: str, number: int) -> Iterator[str]:
        count = len(self._series)
        width = min((self._right - self._left) / len(self._axis.values) * 0.76 / count, 84)
        for at, (value, doubt) in series.items():
            x, y = self._x(at) + (number - (count - 1) / 2) * width, self._y(value)
            fill = self._gpu_colours.get(self._axis.text(at), colour) if count == 1 else colour
            yield self._stroke(f"M{x:.1f} {self._bottom}V{y:.1f}", fill, width * 0.92)
            yield from self._whisker(x, value, doubt, self._palette.text)
            if width >= 4 * _LETTER + 4:
                label = format_figure(value * self._factor, "")
                yield self._text(x, self._y(value * (1 + doubt)) - 6, label, colour=self._palette.text)

    def _whisker(self, x: float, value: float, doubt: float, colour: str) -> Iterator[str]:
        if doubt:
            low, high = self._y(value * max(1 - doubt, 0)), self._y(value * (1 + doubt))
            yield self._stroke(f"M{x - 4:.1f} {low:.1f}h8m-4 0V{high:.1f}m-4 0h8", colour, 1)

    def _x(self, at: int) -> float:
        share = 0.05 + 0.9 * self._places[at] if self._places else (at + 0.5) / len(self._axis.values)
        return self._left + share * (self._right - self._left)

    def _y(self, value: float) -> float:
        return self._bottom - self._scale.place(value * self._factor) * (self._bottom - self._top)

    def _stroke(self, path: str, colour: str, width: float, dash: str = "none") -> str:
        pen = f'stroke="{colour}" stroke-width="{width:.3g}" stroke-dasharray="{dash}"'
        return f'<path d="{path}" fill="none" {pen}/>'

    def _text(
        self,
        x: float,
        y: float,
        text: str,
        anchor: str = "middle",
        colour: str = "",
        size: int = 13,
        weight: str = "normal",
    ) -> str:
        style = f'font-size="{size}" font-weight="{weight}" fill="{colour or self._palette.muted}"'
        return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" {style}>{xml_text(text)}</text>'
