"""What each block of the chip did during a span of cycles."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from explorer.engine.causes import Cause
from explorer.engine.native.records import fields_of
from explorer.engine.state.counters import (
    TICKS_PER_CYCLE,
    BackEndCounters,
    CacheCounters,
    ChannelCounters,
    CompressionCounters,
    CuCounters,
    EngineCounters,
    GeometryCounters,
    LdsCounters,
    PortCounters,
    RasterCounters,
    SimdCounters,
    TlbCounters,
)
from explorer.engine.wires import wires_of
from explorer.hardware import Gpu
from explorer.isa.kinds import Kind

WORK = ("vector", "matrix", "registers")  # the units whose energy depends on the instruction
_ON_CORE = (*WORK, "issue", "scalar", "texture", "rays", "lds", "gds")


class CounterLayout:
    """Where each block's counters lie in one flat array."""

    def __init__(self, gpu: Gpu, hive: int = 1) -> None:
        self.gpu, self.hive = gpu, hive
        cus, ports = gpu.chip.compute_units, tuple(fields_of(PortCounters))
        blocks = {
            "simd": (cus * gpu.cu.simds, tuple(fields_of(SimdCounters))),
            "cu": (cus, tuple(fields_of(CuCounters))),
            "lds": (cus, tuple(fields_of(LdsCounters))),
            "lds_bank": (cus * gpu.lds.banks, ("conflict_cycles",)),
            **{level: (gpu.instances(level), tuple(fields_of(CacheCounters))) for level in gpu.caches},
            "memory": (gpu.memory.channels, tuple(fields_of(ChannelCounters))),
            "tlb": (1, tuple(fields_of(TlbCounters))),
            **dict.fromkeys(("gds", *gpu.links), (1, ports)),
            "ace": (max(gpu.product.compute_engines, 1), tuple(fields_of(EngineCounters))),
            "dma": (max(gpu.product.dma_engines, 1), tuple(fields_of(EngineCounters))),
            "cause": (len(Cause), ("wave_cycles",)),
            "kind": (len(Kind), ("instructions",)),
            "work": (1, WORK),
        }
        blocks["compression"] = (1, tuple(fields_of(CompressionCounters)))
        if gpu.draws:
            behind = {"raster": RasterCounters, "back_end": BackEndCounters}
            blocks["geometry"] = (1, tuple(fields_of(GeometryCounters)))
            for block, record in (
                behind | dict.fromkeys(("colour_cache", "depth_cache"), CacheCounters)
            ).items():
                blocks[block] = (gpu.product.rasterisers, tuple(fields_of(record)))
        if hive > 1:
            blocks |= {"peer_link": (hive - 1, ports)} if gpu.peer_link else {}
            blocks["wire"] = (len(wires_of(gpu, hive)), ("bytes", "busy_ticks"))
            blocks["card"] = (hive, ("vector_busy", "wave_cycles", "memory_bytes"))
        if gpu.throttles:
            blocks |= {"clock": (len(gpu.clock_levels), ("cycles",)), "saved": (1, (*_ON_CORE, *gpu.caches))}
        self.blocks: dict[str, tuple[int, int, tuple[str, ...]]] = {}  # start, instances, counters
        self.size = 0
        for block, (instances, counters) in blocks.items():
            self.blocks[block] = (self.size, instances, counters)
            self.size += instances * len(counters)


@dataclass(frozen=True)
class Activity:
    """Counts over one span, or over a series of spans: then every answer has a leading time axis.

    Blocks are `simd` (numbered `cu * simds + simd`), `cu`, `lds`, `lds_bank` (`cu * banks + bank`), each
    of `Gpu.caches`, `memory` (channels), `tlb`, `gds`, each of `Gpu.links`, `ace`, `dma`, `compression`,
    `geometry`, by rasteriser `raster`, `back_end`, `colour_cache` and `depth_cache`,
    `cause` (by `Cause`) and `kind` (by `Kind`). `metering.py` adds `work`, in picojoules, and under
    PowerTune `clock` (by level) and `saved`. The counters are one GPU's, but in a hive it also adds
    `wire` (as `wires_of` lists them) and `card` (by GPU).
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

    def block(self, block: str) -> NDArray[np.int64]:
        """All its counters, as they lie in `values`."""
        start, instances, counters = self.layout.blocks[block]
        return self.values[..., start : start + instances * len(counters)]

    @property
    def level_shares(self) -> NDArray[np.float64]:
        """Under PowerTune, the share of the time that was spent at each of `Gpu.clock_levels`."""
        times = self.block("clock") / [level.mhz for level in self.layout.gpu.clock_levels]
        times[..., -1] += ~times.any(axis=-1)  # an empty span counts as one at the full clock
        shares: NDArray[np.float64] = times / times.sum(axis=-1, keepdims=True)
        return shares

    @property
    def clock_hz(self) -> Any:
        """The core's mean clock."""
        gpu = self.layout.gpu
        if not gpu.throttles:
            return gpu.clock_hz
        return self.level_shares @ [level.mhz * 1e6 for level in gpu.clock_levels]

    @property
    def seconds(self) -> Any:
        return self.cycles / self.clock_hz

    @property
    def has_draws(self) -> bool:
        return self.layout.gpu.draws and bool(self.block("geometry").any() or self.block("back_end").any())

    def per_cycle(self, block: str, counter: str) -> NDArray[np.float64]:
        """For example, `per_cycle("simd", "wave_cycles")` is the mean number of resident waves."""
        rates: NDArray[np.float64] = self.count(block, counter) / np.maximum(self.cycles, 1)[..., None]
        return rates

    def utilisation(self, unit: str) -> NDArray[np.float64]:
        """The busy share, 0 to 1, of each instance of a unit.

        By SIMD: `vector`, `matrix`. By CU: `scalar`, `address`, `lds`, `texture`, `ray`.
        By instance: a cache, `memory`, `ace`, `dma`, `wire`.
        Of the pipeline: `vertices`, `geometry`, and by rasteriser `raster`, `back_end`, `depth`.
        """
        if unit in ("vector", "matrix"):
            busy = self.per_cycle("simd", f"{unit}_busy")
        elif unit == "scalar":
            by_simd = self.per_cycle("simd", "scalar_busy")
            busy = by_simd.reshape(*by_simd.shape[:-1], -1, self.layout.gpu.cu.simds).mean(axis=-1)
        elif unit in ("ace", "dma"):
            busy = self.per_cycle(unit, "busy")
        elif unit == "depth":
            busy = self.per_cycle("back_end", "depth_ticks") / TICKS_PER_CYCLE
        elif unit == "vertices":
            rate = self.layout.gpu.product.primitives_per_cycle * self.layout.gpu.graphics.culled_per_drawn
            busy = self.per_cycle("geometry", "vertices") / rate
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
        return self.bytes_per_cycle(level, direction).sum(axis=-1) * self.clock_hz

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
