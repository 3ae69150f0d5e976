"""What the core notes of one watched memory instruction, and of each work-group's stay on the chip."""

from typing import Annotated

from explorer.engine.native.records import I32, U8, Inline, Record, Span

MAX_PARTS = 16
MAX_HOPS = 6


class PartRecord(Record):
    """One micro-op's lanes in one kind of memory. `ds_read2` has two, and a flat access may have three."""

    memory: Span[U8]
    lanes: int
    size: int
    is_atomic: int
    addresses: Annotated[Span[int], Inline(64)]  # offsets in `memory`
    passes: Annotated[
        Span[int], Inline(64)
    ]  # in LDS: the lanes that would share each pass, but for conflicts
    pass_count: int
    width_shift: int


class HopRecord(Record):
    """A request's visit to a cache, a channel or a link."""

    cache: int  # each of these three is 1 + its number, or 0
    channel: int
    link: int
    arrived: int
    started: int
    tags: Span[int]  # the set that it looked in, or null if it passed by
    tags_before: Span[int]  # room for a copy of that set
    is_write: int
    is_placed: int  # its line took a place in the set
    evicted: int  # a tag
    bank: int
    row: int
    found_row_open: int
    transfer_cycles: int


class Journey(Record):
    """One line of the instruction. A miss hands it on to the request that fills the line."""

    address: int
    done: int  # 0: still under way
    hop_count: int
    hops: Annotated[Span[HopRecord], Inline(MAX_HOPS)]


class Probe(Record):
    """It takes one execution of the steps that are marked `is_watched`."""

    wave: int  # its serial number or, if `is_ordinal`, its number within its dispatch
    is_ordinal: int
    skip: int  # executions to let pass first
    cycle: int  # the earliest, and then the one in which it issued
    has_fired: int

    serial: int
    ordinal: int
    pc: int
    actor: int  # the SIMD's
    slot: int
    lds: Span[U8]
    scratch: Span[U8]
    physical_scratch: int
    lds_ticks: int
    lds_free_at: int
    gds_free_at: int
    part_count: int
    parts: Annotated[Span[PartRecord], Inline(MAX_PARTS)]
    journey_count: int
    journeys: Span[Journey]


class GroupStay(Record):
    start: int
    end: int  # 0: it has not ended
    x: I32
    y: I32
    z: I32
    cu: I32
