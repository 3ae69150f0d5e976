"""The chip's counters over time, in a bounded number of buckets that merge as the run grows."""

from bisect import bisect_left, bisect_right

import numpy as np
from numpy.typing import NDArray

from explorer.engine.activity import Activity, CounterLayout
from explorer.engine.clock_log import ClockLog

MAX_BUCKETS = 400
FIRST_BUCKET_CYCLES = 32


class Recording:
    """Readable from another thread while the simulation adds to it: samples are replaced, never edited."""

    def __init__(self, layout: CounterLayout) -> None:
        self.layout = layout
        self.clock = ClockLog.steady(layout.gpu)  # kept even if no sample is
        self.bucket_cycles = FIRST_BUCKET_CYCLES
        self._samples: tuple[Activity, ...] = (Activity(layout, 0, np.zeros(layout.size, np.int64)),)

    @property
    def end(self) -> int:
        """The last cycle recorded."""
        return int(self._samples[-1].cycles)

    @property
    def next_sample_cycle(self) -> int:
        return (self.end // self.bucket_cycles + 1) * self.bucket_cycles

    def add(self, totals: Activity) -> None:
        samples = (*self._samples, totals)
        if len(samples) > MAX_BUCKETS and totals.cycles % (2 * self.bucket_cycles) == 0:
            samples = samples[::2]
            self.bucket_cycles *= 2
        self._samples = samples

    def between(self, start: float, end: float) -> Activity:
        """The activity in the whole buckets that cover these cycles: at least one, if there is any."""
        samples = self._samples
        last = min(max(bisect_left(samples, end, key=_cycle), 1), len(samples) - 1)
        first = max(min(bisect_right(samples, start, key=_cycle) - 1, last - 1), 0)
        return samples[last] - samples[first]

    def series(self, most_buckets: int | None = None) -> tuple[NDArray[np.int64], Activity]:
        """The buckets' edges in cycles, and their activity along a time axis. Merged if too many."""
        samples = self._samples
        if most_buckets and len(samples) > most_buckets:
            samples = (*samples[: -1 : -(-len(samples) // most_buckets)], samples[-1])
        edges = np.array([sample.cycles for sample in samples], np.int64)
        values = np.diff(np.array([sample.values for sample in samples]), axis=0).view(np.int64)
        return edges, Activity(self.layout, np.diff(edges), values)


def _cycle(sample: Activity) -> int:
    return int(sample.cycles)
