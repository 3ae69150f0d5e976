"""Where a moment lies on the timeline. Places follow seconds, since PowerTune changes a cycle's length."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from explorer.drawing.geometry import Rect
from explorer.engine.clock_log import ClockLog

_SHORTEST = 100e-9  # seconds across the picture


class Stretch(NamedTuple):
    """The part of a run that is shown, in seconds."""

    start: float
    length: float

    def within(self, whole: float) -> "Stretch":
        length = min(max(self.length, _SHORTEST), whole)
        return Stretch(min(max(self.start, 0), whole - length), length)

    def zoomed(self, factor: float, about: float) -> "Stretch":
        """`about` stays where it is."""
        length = max(self.length / factor, _SHORTEST)
        return Stretch(about - (about - self.start) * length / self.length, length)


@dataclass(frozen=True)
class Axis:
    plot: Rect
    stretch: Stretch
    clock: ClockLog

    def x_at(self, seconds: float) -> float:
        return self.plot.x + (seconds - self.stretch.start) / self.stretch.length * self.plot.w

    def x_of(self, cycle: float) -> float:
        return self.x_at(self.clock.seconds_at(cycle))

    def clipped(self, cycle: float) -> float:
        return min(max(self.x_of(cycle), self.plot.x), self.plot.right)

    def seconds_at(self, x: float) -> float:
        return self.stretch.start + (x - self.plot.x) / self.plot.w * self.stretch.length

    def cycle_at(self, x: float) -> float:
        return self.clock.cycle_at(self.seconds_at(x))

    def ticks(self, spacing: int) -> list[tuple[float, str]]:
        """Round times at least `spacing` apart: each one's x and text."""
        start, length = self.stretch
        least = length * spacing / self.plot.w
        power = 10.0 ** math.floor(math.log10(least))
        step = next(each * power for each in (1, 2, 5, 10) if each * power >= least)
        unit, name = (1e-3, "ms") if step > 0.9e-4 and start + length >= 1e-3 else (1e-6, "µs")
        digits = max(-math.floor(math.log10(step / unit) + 1e-9), 0)
        times = (n * step for n in range(math.ceil(start / step), math.floor((start + length) / step) + 1))
        return [(self.x_at(time), f"{time / unit:,.{digits}f} {name}") for time in times]
