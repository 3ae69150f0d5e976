"""What each block of the chip did during a span of cycles."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from explorer.engine.causes import Cause
from explorer.engine.native.records import fields_of
from explorer.engine.state.counters import (
    TICKS_PER_CYCLE,
    CacheCounters,
    ChannelCounters,
    CuCounters,
    LdsCounters,
    PortCounters,
    SimdCounters,
    TlbCounters,
)
from explorer.hardware import Gpu
from explorer.isa.kinds import Kind


class CounterLayout:
    """Where each block's counters lie in one flat array."""

    def __init__(self, gpu: Gpu) -> None:
        self.gpu = gpu
        cus = gpu.chip.compute_units
        blocks = {
            "simd": (cus * gpu.cu.simds, tuple(fields_of(SimdCounters))),
            "cu": (cus, tuple(fields_of(CuCounters))),
            "lds": (cus, tuple(fields_of(LdsCounters))),
            "lds_bank": (cus * gpu.lds.banks, ("conflict_cycles",)),
            **{level: (gpu.instances(level), tuple(fields_of(CacheCounters))) for level in gpu.caches},
            "memory": (gpu.memory.channels, tuple(fields_of(ChannelCounters))),
            "tlb": (1, tuple(fields_of(TlbCounters))),
            **dict.fromkeys(("gds", *gpu.links), (1, tuple(fields_of(PortCounters)))),
            "cause": (len(Cause), ("wave_cycles",)),
            "kind": (len(Kind), ("instructions",)),
        }
        self.blocks: dict[str, tuple[int, int, tuple[str, ...]]] = {}  # start, instances, counters
        self.size = 0
        for block, (instances, counters) in blocks.items():
            self.blocks[block] = (self.size, instances, counters)
            self.size += instances * len(counters)


@dataclass(frozen=True)
class Activity:
    """Counts over one span, or over a series of spans: then every answer has a leading time axis.

    Blocks are `simd` (numbered `cu * simds + simd`), `cu`, `lds`, `lds_bank` (`cu * banks + bank`), each
    of `Gpu.caches`, `memory` (channels), `tlb`, `gds`, each of `Gpu.links`,
    `cause` (by `Cause`) and `kind` (by `Kind`).
    """

    layout: CounterLayout
    cycles: Any  # the span's length: a number, or an array for a series
    values: NDArray[np.int64]

    def __sub__(self, earlier: "Activity") -> "Activity":
        return Activity(self.layout, self.cycles - earlier.cycles, self.values - earlier.values)

    def count(self, block: str, counter: str) -> NDArray[np.int64]:
        """One value for each instance of the block."""
        start, instances, counters = self.layout.blocks[block]
        step = len(counters)
        return self.values[..., start + counters.index(counter) : start + instances * step : step]

    def per_cycle(self, block: str, counter: str) -> NDArray[np.float64]:
        """For example, `per_cycle("simd", "wave_cycles")` is the mean number of resident waves."""
        rates: NDArray[np.float64] = self.count(block, counter) / np.maximum(self.cycles, 1)[..., None]
        return rates

    def utilisation(self, unit: str) -> NDArray[np.float64]:
        """The busy share, 0 to 1, of each instance of a unit.

        By SIMD: `vector`, `matrix`. By CU: `scalar`, `address`, `lds`, `texture`, `ray`.
        By instance: a cache, `memory`.
        """
        if unit in ("vector", "matrix"):
            busy = self.per_cycle("simd", f"{unit}_busy")
        elif unit == "scalar":
            by_simd = self.per_cycle("simd", "scalar_busy")
            busy = by_simd.reshape(*by_simd.shape[:-1], -1, self.layout.gpu.cu.simds).mean(axis=-1)
        elif unit == "address":
            busy = self.per_cycle("cu", "address_busy")
        elif unit in ("texture", "ray"):
            busy = self.per_cycle("cu", "ray_ticks" if unit == "ray" else "filter_ticks") / TICKS_PER_CYCLE
        elif unit == "lds":
            busy = (
                self.per_cycle(unit, "busy_ticks") + self.per_cycle(unit, "blocked_ticks")
            ) / TICKS_PER_CYCLE
        else:
            busy = self.per_cycle(unit, "busy_ticks") / TICKS_PER_CYCLE
        # Work is booked when it starts, so a short span can hold a little that belongs to the next.
        return np.minimum(busy, 1.0)

    def bytes_per_cycle(
        self, level: str, direction: Literal["read", "write", "both"] = "both"
    ) -> NDArray[np.float64]:
        """Through each instance of a cache level, `lds` or `memory`."""
        if direction == "both":
            return self.bytes_per_cycle(level, "read") + self.bytes_per_cycle(level, "write")
        return self.per_cycle(level, f"{direction}_bytes")

    def bandwidth(self, level: str, direction: Literal["read", "write", "both"] = "both") -> Any:
        """The whole level's bytes per second, to set against `Gpu.peak_bandwidth`."""
        return self.bytes_per_cycle(level, direction).sum(axis=-1) * self.layout.gpu.clock_hz

    def hit_rates(self, level: str) -> NDArray[np.float64]:
        """Of each instance; NaN where nothing was looked up."""
        return _share(self.count(level, "hits"), self.count(level, "misses"))

    def hit_rate(self, level: str) -> Any:
        """Of the whole level; NaN if nothing was looked up."""
        return _share(self.count(level, "hits").sum(axis=-1), self.count(level, "misses").sum(axis=-1))


def _share(hits: NDArray[np.int64], misses: NDArray[np.int64]) -> NDArray[np.float64]:
    with np.errstate(invalid="ignore"):
        shares: NDArray[np.float64] = hits / (hits + misses)
    return shares
