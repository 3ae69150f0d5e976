"""Which clock the core had when. A cycle is always one of the core, so PowerTune changes its length."""

from bisect import bisect_right
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from explorer.hardware import Gpu


@dataclass(frozen=True, eq=False)
class ClockLog:
    gpu: Gpu
    starts: tuple[int, ...]  # the cycles at which the level changed, from 0
    levels: tuple[int, ...]  # indices into `Gpu.clock_levels`

    @classmethod
    def steady(cls, gpu: Gpu, level: int | None = None) -> "ClockLog":
        return cls(gpu, (0,), (len(gpu.clock_levels) - 1 if level is None else level,))

    def then(self, cycle: int, level: int) -> "ClockLog":
        return replace(self, starts=(*self.starts, cycle), levels=(*self.levels, level))

    @cached_property
    def hertz(self) -> NDArray[np.float64]:
        """From each of `starts` on."""
        return np.array([self.gpu.clock_levels[level].mhz * 1e6 for level in self.levels])

    @cached_property
    def _seconds(self) -> list[float]:
        return [0.0, *np.cumsum(np.diff(self.starts) / self.hertz[:-1]).tolist()]

    def seconds_at(self, cycle: float) -> float:
        n = max(bisect_right(self.starts, cycle) - 1, 0)
        return float(self._seconds[n] + (cycle - self.starts[n]) / self.hertz[n])

    def cycle_at(self, seconds: float) -> float:
        n = max(bisect_right(self._seconds, seconds) - 1, 0)
        return float(self.starts[n] + (seconds - self._seconds[n]) * self.hertz[n])

    def cycles_by_level(self, start: int, end: int) -> NDArray[np.int64]:
        lengths = np.diff(np.clip([*self.starts, end], start, end))
        return np.bincount(self.levels, lengths, len(self.gpu.clock_levels)).astype(np.int64)
