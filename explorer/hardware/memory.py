"""The sections of a model file that describe caches and DRAM."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from explorer.hardware.units import Count, Cycles, Nanoseconds, OptionalCount, Rate, Section, Size


class Cache(Section):
    """Either one copy for each `shared_by` CUs or each shader array, or one cache in `slices`."""

    size: Annotated[Size, Field(le=1 << 31)]  # of one copy, or of all slices together
    line: Size
    ways: Annotated[int, Field(gt=0, le=512)]
    shared_by: Count | Literal["array", "chip"]
    slices: Annotated[int, Field(gt=0, le=256)] = 1
    bytes_per_cycle: Rate  # of one copy or slice
    sustained_share: Annotated[float, Field(ge=0.1, le=1)] = 1  # of the peak, after bank conflicts
    latency: Cycles  # what this level adds to the round trip of a request that reaches it
    write_latency: Cycles = 0  # what acknowledging a write takes beyond that
    writes: Literal["through", "back", "bypass"] = "bypass"
    hashed_sets: bool = False  # pages fall on scattered sets, so it fills gradually and strides do no harm
    prefetch_lines: Annotated[int, Field(ge=0, le=8)] = 0  # for the instruction cache

    @model_validator(mode="after")
    def _holds_a_set(self) -> Self:
        if self.line not in (32, 64, 128, 256):
            raise ValueError("line must be 32, 64, 128 or 256 bytes")
        if self.slices > 1 and self.shared_by != "chip":
            raise ValueError('only a cache with shared_by = "chip" has slices')
        if self.sets == 0:
            least = self.line * self.ways * self.slices
            raise ValueError(f"size must be at least line x ways x slices, which is {least} bytes")
        return self

    @property
    def sets(self) -> int:
        return self.size // (self.slices * self.line * self.ways)


class VectorMemory(Section):
    lanes_per_cycle: Count  # addresses per cycle through a CU's address unit
    coalesced_lanes_per_cycle: Count  # for dwords, when each four lanes are adjacent
    store_lanes_per_cycle: OptionalCount = 0  # where stores have a path of their own
    coalesced_store_lanes_per_cycle: OptionalCount = 0
    accesses_per_wave: Annotated[int, Field(gt=0, le=63)] = 63  # the range of vmcnt
    queue: Annotated[int, Field(gt=0, le=64)]  # instructions of one SIMD that may wait for it
    lines_in_flight: Annotated[int, Field(gt=0, le=4096)]  # a CU's misses and stores
    return_queue: Annotated[int, Field(ge=0, le=4096)] = 0  # lines that return in order; 0: hits pass misses
    stale_reads: bool = False  # the caches in front of L2 keep their own values
    atomic_lanes_per_cycle: Rate  # of one L2 slice; on TeraScale, of the complete path

    @property
    def lane_rates(self) -> tuple[int, int, int, int]:
        """For loads, coalesced loads, stores and coalesced stores."""
        loads, coalesced = self.lanes_per_cycle, self.coalesced_lanes_per_cycle
        return (
            loads,
            coalesced,
            self.store_lanes_per_cycle or loads,
            self.coalesced_store_lanes_per_cycle or coalesced,
        )


class Texture(Section):
    """A CU's texture unit."""

    samples_per_cycle: Rate = 4  # point or bilinear
    full_rate_bytes: Literal[4, 8, 16] = 4  # a wider texel takes longer, in proportion
    filter_latency: Cycles = 40  # what a sample adds to a load
    format_latency: Cycles = 8  # what converting a texel does
    lines_per_cycle: Literal[1, 2, 4] = 1  # whose texels the first cache can gather in one line's time


class Rays(Section):
    """A CU's ray accelerator."""

    boxes_per_cycle: Rate
    triangles_per_cycle: Rate
    latency: Cycles  # what a test adds to loading its node


class Memory(Section):
    kind: str
    size: Size
    bus_bits: Count
    gigabits_per_pin: Rate
    channels: Annotated[int, Field(gt=0, le=256)]
    controllers: Count  # as the vendor draws them: controllers, or HBM stacks
    memory_dies: OptionalCount = 0
    interleave: Size
    channel_map: Literal["linear", "thirds", "hashed"]
    banks: Annotated[int, Field(gt=0, le=256)]
    row_size: Size
    bank_interleave: Size
    latency_ns: Nanoseconds  # what a read of an open row adds to a miss in the last cache
    row_miss_ns: Nanoseconds  # to close one row and open another
    row_cycle_ns: Nanoseconds  # between two openings in one bank
    activate_ns: Nanoseconds  # between two openings in one channel
    turnaround_ns: Nanoseconds  # between reading and writing
    write_gap_share: Annotated[float, Field(ge=0, le=0.5)] = 0  # of the bus's time while it writes
    refresh_share: Annotated[float, Field(ge=0, le=0.5)]
    queue: Annotated[int, Field(gt=0, le=256)]  # requests that a channel may reorder
    tlb_entries: Annotated[int, Field(ge=0, le=1024)] = 0  # 0: translation costs nothing
    tlb_page: Size = 2 << 20  # what one entry covers
    tlb_miss_ns: Nanoseconds = 0
    ecc: bool = False
    ecc_share: Annotated[float, Field(ge=0, le=1)] = 0.0625  # check bytes for each byte of data

    @model_validator(mode="after")
    def _maps_addresses(self) -> Self:
        for key in ("interleave", "row_size", "bank_interleave", "tlb_page"):
            size = getattr(self, key)
            if size < 256 or size & (size - 1):
                raise ValueError(f"{key} must be a power of two of at least 256 bytes")
        if self.bank_interleave > self.row_size:
            raise ValueError("bank_interleave cannot exceed row_size")
        return self

    @property
    def bytes_per_second(self) -> float:
        return self.bus_bits / 8 * self.gigabits_per_pin * 1e9

    @property
    def stored_per_byte(self) -> float:
        """Check bits lie in the same DRAM as the data, and cross the same bus."""
        return 1 + self.ecc_share * self.ecc

    @property
    def usable_size(self) -> int:
        return int(self.size / self.stored_per_byte)


class Dma(Section):
    """One DMA engine."""

    start_ns: Nanoseconds = 1500  # from a copy's turn in its queue to its first read
    bytes_per_cycle: Rate = 64
    bytes_in_flight: Annotated[Size, Field(le=1 << 20)] = 64 << 10


class Link(Section):
    """PCIe, or one Infinity Fabric link."""

    lanes: Count
    gigatransfers: Rate  # per lane per second, in each direction
    payload_share: Annotated[float, Field(ge=0.05, le=1)]  # left after encoding and headers
    latency_ns: Nanoseconds  # what a read adds to a miss in L2
    return_share: Annotated[float, Field(ge=0, le=1)] = (
        0  # what a byte's request or receipt takes the other way
    )

    @property
    def bytes_per_second(self) -> float:
        """In each direction."""
        return self.lanes * self.gigatransfers * 1e9 / 8
