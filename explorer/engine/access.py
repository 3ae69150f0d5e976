"""One execution of a memory or LDS instruction: its lanes, and each request's way through the chip."""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from explorer.engine.state.memory import TAG_DIRTY, TAG_FILL, TAG_LINE_BITS, TAG_LINE_SHIFT
from explorer.engine.workload import Workload
from explorer.isa.program import Instruction

Space = Literal["global", "lds", "private", "gds"]


@dataclass(frozen=True)
class Watch:
    """Which execution to catch, counting from where the simulation stands."""

    dispatch: int
    pcs: tuple[int, ...]  # any of these instructions
    wave: int
    is_ordinal: bool = False  # the wave is numbered within its dispatch, not in launch order
    skip: int = 0
    cycle: int = 0  # executions before this cycle do not count


class Outcome(StrEnum):
    HIT = "hit"
    MISS = "miss"
    MERGE = "merge"  # the line was already on its way
    WRITE_THROUGH = "write through"
    BYPASS = "bypass"
    ROW_OPEN = "row open"
    ROW_MISS = "row miss"
    POSTED = "posted"  # a write, acknowledged once a channel or a link has taken it
    SERVED = "served"  # by LDS, the GDS or the far side of a link


@dataclass(frozen=True)
class MemoryMap:
    """Whose each physical address is."""

    names: tuple[str, ...]  # buffers by name; the rest by title, such as "the code"
    starts: NDArray[np.int64]  # rising

    def owners(self, addresses: NDArray[np.int64]) -> NDArray[np.int64]:
        """Indices into `names`."""
        return np.searchsorted(self.starts, addresses, side="right") - 1

    def locate(self, address: int) -> tuple[str, int]:
        """Its owner, and the byte offset in that."""
        owner = int(self.owners(np.array([address]))[0])
        return self.names[owner], address - int(self.starts[owner])


@dataclass(frozen=True)
class CacheLines:
    """Some of a cache's places. The last axis runs over the ways of a set, most recently used first."""

    tags: NDArray[np.int64]
    line_bytes: int
    memory: MemoryMap
    first_set: int = 0

    @property
    def addresses(self) -> NDArray[np.int64]:
        """Physical; negative for an empty way."""
        return ((self.tags >> TAG_LINE_SHIFT & TAG_LINE_BITS) - 1) * self.line_bytes

    @property
    def owners(self) -> NDArray[np.int64]:
        """Indices into `memory.names`; -1 for an empty way."""
        return self.memory.owners(self.addresses)

    @property
    def is_dirty(self) -> NDArray[np.bool_]:
        return (self.tags & TAG_DIRTY).astype(bool)

    @property
    def is_filling(self) -> NDArray[np.bool_]:
        return (self.tags & TAG_FILL).astype(bool)


@dataclass(frozen=True)
class Hop:
    """A request's time at one level, there and back together. Each hop starts where the last one ends."""

    level: str  # a key of `Gpu.caches` or `Gpu.links`, "memory", "lds" or "gds"
    instance: int  # which copy, slice or channel
    outcome: Outcome
    arrived: int
    queued: int  # for the port or the channel; after a merge, for the line; after an eviction, for room
    served: int
    # In a cache that was looked in:
    set: int | None = None
    ways: CacheLines | None = None  # the set, as the request found it
    way: int | None = None  # where the line was
    evicted: int | None = None  # the way whose line it pushed out
    is_placed: bool = False  # the line was given a place. A write-through cache takes only whole lines
    sets: CacheLines | None = None  # at the end of that cycle; of a large cache, those round its own
    # In DRAM:
    bank: int | None = None
    row: int | None = None

    @property
    def left(self) -> int:
        return self.arrived + self.queued + self.served

    @property
    def hit(self) -> bool:
        """Whether a cache had the line. As in the counters, one that is on its way counts."""
        return self.outcome in (Outcome.HIT, Outcome.MERGE)


@dataclass(frozen=True)
class LineRequest:
    buffer: str
    offset: int  # of the line in the buffer, in bytes
    address: int  # physical
    users: NDArray[np.int64]  # for each byte of the line, the first lane that touches it, or -1
    lanes: tuple[int, ...]
    hops: tuple[Hop, ...]

    @property
    def used(self) -> NDArray[np.bool_]:
        return self.users >= 0


@dataclass(frozen=True)
class Part:
    """One address for each lane. Most instructions have one part; `ds_read2` has two."""

    space: Space
    buffer: str | None  # of the first active lane, in global memory
    size: int  # bytes per lane
    addresses: NDArray[np.int64]  # by lane: byte offsets, or -1 for an inactive lane
    # In LDS, by lane and -1 for an inactive one. Lanes with one address and one turn are a broadcast.
    banks: NDArray[np.int64] | None = None  # the first; a wide access covers its neighbours too
    turns: NDArray[np.int64] | None = None  # the pass that serves it, counted through the whole instruction
    delays: NDArray[np.int64] | None = None  # how many passes it waits for other words in its bank


@dataclass(frozen=True)
class MemoryAccess:
    instruction: Instruction
    dispatch: int
    pc: int
    wave: int  # within its dispatch
    serial: int  # the wave's number in launch order, as snapshots and traces have it
    cu: int
    simd: int
    slot: int
    issued: int  # the cycle
    lanes: int  # in the wave
    parts: tuple[Part, ...]  # none if no lane is active
    requests: tuple[LineRequest, ...]  # one for each cache line; none in LDS
    passes: int  # in LDS, how many turns it took
    least_passes: int  # with no conflict
    waterfall: tuple[Hop, ...]  # the hops of whatever ended last: they sum to `cycles`
    workload: Workload
    code: str = ""  # the text of its source line, where that is known

    @property
    def line(self) -> int:
        return self.instruction.source_line

    @property
    def cycles(self) -> int:
        """From issue until the last lane has its data, or the last write is acknowledged."""
        return self.waterfall[-1].left - self.issued if self.waterfall else 0

    @property
    def least_lines(self) -> int:
        """How many cache lines would hold the bytes that it uses."""
        used = sum(int(request.used.sum()) for request in self.requests)
        return -(-used // len(self.requests[0].used)) if self.requests else 0

    @property
    def buffer(self) -> str | None:
        return self.parts[0].buffer if self.parts else None

    @property
    def addresses(self) -> NDArray[np.int64]:
        """By lane, the first byte offset that it touches; -1 for an inactive lane."""
        merged = np.full(self.lanes, -1)
        for part in reversed(self.parts):
            merged = np.where(part.addresses >= 0, part.addresses, merged)
        return merged

    def quoting(self, source: str) -> "MemoryAccess":
        """The same, with its `code` taken from this text."""
        lines = source.split("\n")
        return replace(self, code=lines[self.line - 1].strip() if 0 < self.line <= len(lines) else "")

    def __repr__(self) -> str:
        work = f"{self.passes} passes" if self.passes else f"{len(self.requests)} lines"
        place = f"on line {self.line}, wave {self.wave}"
        return f"<{self.instruction.mnemonic} {place}: {work}, {self.cycles} cycles>"
