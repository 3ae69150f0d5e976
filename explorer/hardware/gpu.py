"""A GPU's validated description, and the figures that follow from it."""

from functools import cached_property
from itertools import pairwise
from typing import Self

from pydantic import Field, model_validator

from explorer.hardware.compute import (
    Alu,
    ChipLayout,
    ComputeUnit,
    DispatchCosts,
    Issue,
    Lds,
    Matrix,
    Registers,
)
from explorer.hardware.graphics import Graphics
from explorer.hardware.memory import Cache, Dma, Link, Memory, Rays, Texture, VectorMemory
from explorer.hardware.power import Level, Power
from explorer.hardware.product import Product
from explorer.hardware.topology import Topology
from explorer.hardware.units import Section, format_apart

MAX_CACHE_BYTES = 4 << 30  # of all together: the engine keeps a tag for each line
_IDLE_SHARE = 0.1  # of the board power, where no idle power is published
DATA_LEVELS = ("l0", "l1", "l2", "infinity_cache")
CACHE_LEVELS = (*DATA_LEVELS, "scalar_cache", "instruction_cache")
LEVEL_TITLES = {
    "lds": "LDS",
    "l0": "L0",
    "l1": "L1",
    "l2": "L2",
    "infinity_cache": "Infinity Cache",
    "scalar_cache": "Scalar cache",
    "instruction_cache": "Instruction cache",
    "memory": "Memory",
    "host_link": "PCIe",
    "peer_link": "Infinity Fabric",
    "gds": "GDS",
}


class Gpu(Section):
    key: str  # the model file's stem
    name: str
    short_name: str
    validated: bool = False  # whether its timing was compared with a real card's
    specs_only: bool = False  # it fills a column of the spec table, but runs no kernels
    chip: ChipLayout
    cu: ComputeUnit
    registers: Registers
    issue: Issue
    alu: Alu
    matrix: Matrix | None = None
    lds: Lds
    vector_memory: VectorMemory
    texture: Texture = Field(default_factory=Texture)
    rays: Rays | None = None
    l0: Cache | None = None
    l1: Cache
    l2: Cache
    infinity_cache: Cache | None = None
    scalar_cache: Cache | None = None
    instruction_cache: Cache | None = None
    memory: Memory
    host_link: Link
    peer_link: Link | None = None
    graphics: Graphics = Field(default_factory=Graphics)
    dma: Dma = Field(default_factory=Dma)
    dispatch: DispatchCosts
    power: Power = Field(default_factory=Power)
    product: Product
    provenance: dict[str, str] = Field(default_factory=dict, repr=False)  # `l2.size`: where it is from

    @model_validator(mode="after")
    def _parts_fit_together(self) -> Self:
        levels = [(level, self.caches[level]) for level in self.data_levels]
        if levels[0][1].shared_by != 1:
            raise ValueError(f"{levels[0][0]}.shared_by must be 1: each CU has its own first cache")
        if self.l2.shared_by != "chip":
            raise ValueError('l2.shared_by must be "chip"')
        pairs = list(pairwise(levels))
        pairs += [(front, levels[1]) for front in self.caches.items() if front[0] not in DATA_LEVELS]
        for (upper_name, upper), (lower_name, lower) in pairs:
            if upper.line > lower.line:
                raise ValueError(f"{upper_name}.line cannot exceed {lower_name}.line")
        if self.is_vliw == (self.scalar_cache is not None):
            raise ValueError("every family but terascale has a scalar_cache")
        if self.registers.reserved_vgprs >= self.registers.vgprs:
            raise ValueError("registers.reserved_vgprs leaves no registers")
        sizes = {level: self.capacity(level) for level in self.caches}
        if sum(sizes.values()) > MAX_CACHE_BYTES:
            total, most = format_apart(sum(sizes.values()), MAX_CACHE_BYTES)
            largest = max(sizes, key=sizes.__getitem__)
            raise ValueError(f"the caches come to {total}, most of it in {largest}, and the limit is {most}")
        return self

    @property
    def draws(self) -> bool:
        """Whether it has a graphics pipeline."""
        rates = (
            "rasterisers",
            "primitives_per_cycle",
            "render_back_ends",
            "rops_per_back_end",
            "z_stencil_per_back_end",
        )
        return all(getattr(self.product, key) for key in rates)

    @property
    def is_vliw(self) -> bool:
        return self.chip.family == "terascale"

    @property
    def clock_hz(self) -> float:
        return self.chip.clock_mhz * 1e6

    @cached_property
    def clock_levels(self) -> tuple[Level, ...]:
        """Slowest first. The last is `chip.clock_mhz`."""
        return self.power.levels(self.chip.clock_mhz)

    @property
    def throttles(self) -> bool:
        """Whether the core's clock may change during a run."""
        return self.power.powertune and self.power.has_limiter

    @property
    def limit_watts(self) -> float:
        return self.power.limit_watts or self.product.board_watts

    @property
    def idle_watts(self) -> float:
        return self.product.idle_watts or _IDLE_SHARE * self.product.board_watts

    @cached_property
    def topology(self) -> Topology:
        return Topology(self.chip, self.cu)

    @property
    def caches(self) -> dict[str, Cache]:
        """The caches that this chip has, data levels first, nearest first."""
        return {level: cache for level in CACHE_LEVELS if (cache := getattr(self, level))}

    @property
    def links(self) -> dict[str, Link]:
        return {"host_link": self.host_link} | ({"peer_link": self.peer_link} if self.peer_link else {})

    @property
    def data_levels(self) -> tuple[str, ...]:
        return tuple(level for level in DATA_LEVELS if getattr(self, level))

    @property
    def usable_wave_slots(self) -> int:
        """Slots per SIMD under the engine's wave limit, but always enough for the largest group."""
        if not self.cu.waves_per_engine:
            return self.cu.wave_slots
        simds = max(map(len, self.topology.engines)) * self.cu.simds
        least = -(-self.cu.max_group_size // (self.cu.wave_size * self.cu.simds))
        return min(self.cu.wave_slots, max(self.cu.waves_per_engine // simds, least))

    def wave_capacity(self, simds: int) -> int:
        """The most waves that this many neighbouring SIMDs hold: whole engines reach their own limit."""
        limit, each = self.cu.waves_per_engine, self.cu.simds
        engines = [len(cus) * each for cus in self.topology.engines]
        whole = engines if simds == sum(engines) else [simds] if simds in engines else []
        shared_out = simds * self.usable_wave_slots
        return max(sum(min(limit, count * self.cu.wave_slots) for count in whole), shared_out)

    def instances(self, level: str) -> int:
        """How many copies, slices or channels a level has. `lds` and `memory` are levels too."""
        if level == "lds":
            return self.chip.compute_units
        if level == "memory":
            return self.memory.channels
        cache = self.caches[level]
        return cache.slices if cache.shared_by == "chip" else len(self.topology.sharers(cache.shared_by))

    def capacity(self, level: str) -> int:
        """Bytes in all copies or slices of a cache; 0 if the chip lacks it."""
        cache = self.caches.get(level)
        return cache.size * self.instances(level) // cache.slices if cache else 0

    def peak_bytes_per_cycle(self, level: str) -> float:
        """For the whole chip at a cache level, `lds` or `memory`. For a link, in each direction."""
        if level in self.links:
            return self.links[level].bytes_per_second / self.clock_hz
        if level == "memory":
            return self.memory.bytes_per_second / self.clock_hz
        each = self.lds.banks * 4 if level == "lds" else self.caches[level].bytes_per_cycle
        return each * self.instances(level)

    def peak_bandwidth(self, level: str) -> float:
        """Bytes per second."""
        return self.peak_bytes_per_cycle(level) * self.clock_hz

    @property
    def peak_rates(self) -> dict[str, float]:
        """Operations per second, by type. A multiply-add counts as two; absent types are left out."""
        lane_hertz = self.chip.compute_units * self.cu.simds * self.cu.wave_size * self.clock_hz
        fp32 = 2 * lane_hertz / self.alu.cycles.simple
        rates = {"fp32": fp32 * self.cu.vliw_slots * (2 if self.issue.dual_issue else 1)}
        if self.alu.packed_fp16:
            rates["fp16"] = 2 * fp32
        if self.alu.cycles.fp64_fma:
            rates["fp64"] = 2 * lane_hertz / self.alu.cycles.fp64_fma
        if self.matrix:
            for kind, operations in self.matrix.model_dump(exclude={"own_unit"}).items():
                if operations:
                    rates[f"matrix_{kind}"] = operations * self.chip.compute_units * self.clock_hz
        return rates
