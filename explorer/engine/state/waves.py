"""Waves, their groups and dispatches, and the SIMDs and CUs that hold them."""

from enum import IntEnum
from typing import Annotated

from explorer.engine.causes import Cause
from explorer.engine.native.records import I8, I16, I32, U8, U32, Inline, Record, Span
from explorer.engine.state.code import DEPENDENCY_WINDOW, Step, Unit
from explorer.engine.state.commands import Patch
from explorer.engine.state.counters import CuCounters, LdsCounters, SimdCounters
from explorer.engine.state.memory import Cache, Copies, Request
from explorer.engine.state.probe import GroupStay
from explorer.engine.state.rays import RayTests, Visit
from explorer.isa.kinds import Kind
from explorer.isa.microcode import SCALAR_DWORDS
from explorer.isa.program import Tally

NEVER = 1 << 62
BLOCKED = (1 << 15) - 1  # in a `Bench`: never, or no wave
SLOT_BITS = 6
MAX_SLOTS = 1 << SLOT_BITS
TALLY_RING, NEAR_ENTRIES = 64, 8
FAR_WORDS = len(Tally) * (TALLY_RING - NEAR_ENTRIES)
TALLY_LINE_BITS = 12
TRACE_LENGTH = 4096
# `Wave.blocked_on` is a `Tally`, or one of these.
RUNNABLE, AT_BARRIER, FETCHING, ENDED = -1, len(Tally), len(Tally) + 1, len(Tally) + 2
IN_LINE = ENDED + 1
LEFT_LINE = -1


class Issue(Record):
    """See `inspection.ISSUE`."""

    since: int
    ready: int
    cycle: int
    exec_mask: int
    wave: int
    pc: I32
    dispatch: I32
    cycles: I32
    simd: I8
    slot: I8
    cause: I8
    queue_cause: I8


class Cu(Record):
    vector_cache: Cache
    scalar_cache: Cache
    instruction_cache: Cache
    copies: Copies  # null, unless reads may be stale
    queue: Request  # lines that wait for the address unit
    queue_end: Request
    port_free_at: int  # in ticks
    returns: Request  # lines that have left it, of which the first has not come yet
    returns_end: Request
    returning_lines: int
    returned_at: int  # in ticks
    in_flight: int
    stalled_since: int  # 0: not stalled
    lds_free_at: int
    other_half: "Cu"  # of its WGP, if their LDS halves take turns; otherwise null
    wave_count: int
    counted_to: int
    actor: int
    counters: CuCounters
    lds_counters: LdsCounters
    bank_conflicts: Span[int]
    trace: Span[Issue]
    traced: int


class Bench(Record):
    """What a SIMD's arbiter knows of sixteen wave slots. See `core/arbiter.py`."""

    ranks: Annotated[Span[I16], Inline(16)]  # how many of the SIMD's waves are older, above the slot's number
    ready_at: Annotated[Span[I16], Inline(16)]
    needs: Annotated[Span[I16], Inline(16)]  # as `Step.needs`, with its `Path`
    waves: Annotated[Span[I32], Inline(16)]


class Simd(Record):
    """What every turn needs comes first, and the whole is an odd multiple of 64 bytes."""

    free_at: Annotated[Span[I16], Inline(16)]  # by `Unit`
    benches: Annotated[Span[Bench], Inline(MAX_SLOTS // 16)]
    cu: Cu
    queued_accesses: int
    waves_in_alu: int
    actor: I32
    phase: I32  # the cycle of its first turn
    counters: SimdCounters
    wave_count: int
    number: int  # within its CU
    used_slots: int  # a bit each
    free_vgprs: int
    free_sgprs: int
    counted_to: int
    far_free_at: Annotated[Span[int], Inline(len(Unit))]  # where a short cannot hold it


class Host(Record):
    """Where a group can live: a CU, or in WGP mode two."""

    simds: Span[Simd]
    simd_count: int
    next_simd: int
    free_lds: int
    free_groups: int
    full_for: int  # 1 + the last dispatch that found no room, since when no wave has ended
    engine: int


class Stage(IntEnum):
    COMPUTE = 0
    VERTEX = 1
    PIXEL = 2


class DispatchRecord(Record):
    """One dispatch: its program, its grid, what a group needs, and how far it has got."""

    steps: Span[Step]
    step_count: int
    entry: Step
    constants: Span[U8]
    code_address: int
    physical_code: int
    number: int
    wave_size: int
    all_lanes: int
    checks_barriers: int  # 1: for waves; 2: also for lanes, and that all are at the same barrier
    is_independent: int  # its groups may run in any order: see `core/workers.py`
    takes_turns: int  # its waves stand in a line: see `core/turns.py`
    last_in_line: "Wave"

    stage: int
    patches: Span[Patch]  # null, unless it is indirect
    patch_count: int
    physical_counts: int
    most_groups: Annotated[Span[int], Inline(3)]
    loaded: Span[I16]  # for `Relief.REUSED`: marks of what each group has loaded
    sample: Span[int]  # null: all groups
    groups: int
    started_groups: int
    ended_groups: int
    groups_x: int
    groups_y: int
    group_size: int
    waves_per_group: int
    initial_scalars: Span[U32]
    initial_scalar_count: int
    group_id_scalars: Annotated[Span[int], Inline(3)]
    group_id_row: int  # -1: none
    local_ids: Span[U32]  # the first rows of each wave of a group
    local_id_rows: int

    hosts: Span[Host]
    host_count: int
    next_host: int
    vgprs: int
    sgprs: int
    allocated_lds: int
    takes_group_slot: int
    lds_bytes: int
    vector_bytes: int
    scratch_bytes: int
    shadow_reads: int  # where a group's marks of reads start, after those of writes
    shadow_shift: int  # log2 of the bytes that one entry of the LDS check covers
    ray_tests: Span[RayTests]  # by wave and lane
    counted_rays: int
    followed_item: int  # whose visits are noted
    visits: Span[Visit]
    visit_count: int
    stays: Span[GroupStay]
    stay_count: int
    stay_stride: int  # one group in so many is logged

    is_counted: int  # it is in its chip's list: see `core/totals.py`
    next_counted: "DispatchRecord"
    cause_cycles: Annotated[Span[int], Inline(len(Cause))]  # as far as the chip's counters have them
    kind_counts: Annotated[Span[int], Inline(len(Kind))]


class Group(Record):
    launch: DispatchRecord
    host: Host
    waves: Span["Wave"]
    next_free: "Group"
    stay: GroupStay  # null, if it is not among those that are logged
    lds: Span[U8]
    shadow: Span[int]  # the last write and the last read of each granule of LDS
    first_epoch: int
    epoch: int  # changes at each barrier
    written_to: int  # every granule of LDS before this one has been written
    live_waves: int
    waiting_waves: int
    barrier: Step
    position: Annotated[Span[int], Inline(3)]
    rank: int  # with a worker, how many groups started before it; otherwise 0
    next_turn: "Group"  # in a worker's lists
    next_wave: int
    work: int  # a shader's batch or packet
    is_shaded: Span[int]  # which is told when it ends


class Counter(Record):
    """One of a wave's tallies. An entry is the cycle when it is done, above the lines still unknown."""

    issued: int
    retired: int


class Wave(Record):
    """What every instruction needs comes first, and the whole is an odd multiple of 64 bytes."""

    step: Step
    seat: Span[I16]  # its place in `Bench.ready_at`
    launch: DispatchRecord
    simd: Simd
    accounted: int  # every cycle before this has its cause
    issue_end: int
    cause: I8
    blocked_on: I8
    slot: I8
    phase: I8  # its SIMD's
    code_line: I32
    executed_to: I32  # the instructions before this one have had their effect
    last_pc: I32
    vectors: Span[U8]
    simd_counters: SimdCounters
    actor: I32  # its SIMD's
    straight_since: I32  # the instruction that the last taken branch led to
    group: Group
    cu: Cu
    scalars: Annotated[Span[U8], Inline(4 * SCALAR_DWORDS)]
    number: I32  # in the chip's table
    number_in_group: I32
    awaited_entry: int
    serial: int
    ordinal: int  # within its dispatch
    lanes: int  # those that hold a work-item
    far_entries: Span[int]
    scratch: Span[U8]
    issued_at: Annotated[Span[U32], Inline(DEPENDENCY_WINDOW)]  # the cycles' low bits
    counters: Annotated[Span[Counter], Inline(len(Tally))]
    # The tallies' rings, interleaved. Most waves use only their start, so the rest lies elsewhere.
    entries: Annotated[Span[int], Inline(len(Tally) * NEAR_ENTRIES)]
    physical_scratch: int
    earlier: "Wave"  # its neighbours in the line
    later: "Wave"
    turns: int  # that it has passed on, or `LEFT_LINE`
    padding: Annotated[Span[int], Inline(12)]


class PoolRecord(Record):
    """A batch's places for groups and their waves. The sizes are those of one place."""

    groups: Span[Group]
    groups_per_gpu: int
    waves: Span[Wave]
    waves_each: int
    far_entries: Span[int]
    vectors: Span[U8]
    vector_bytes: int
    lds: Span[U8]
    lds_bytes: int
    shadow: Span[int]
    shadow_words: int
    scratch: Span[U8]
    scratch_bytes: int
    physical_scratch: int
