"""A program as the core sees it."""

from enum import IntEnum
from typing import Annotated

from explorer.engine.causes import Cause
from explorer.engine.native.records import I8, I16, I32, U32, Embedded, Inline, Record, Span
from explorer.isa.microcode import MAX_OPERANDS
from explorer.isa.program import Tally

DEPENDENCY_WINDOW = 32  # instructions
DEPENDENCIES = 2
FIRST_ROWS = 4
PATTERNS = 128  # that a chip keeps
UNKNOWN = -1
PATH_SHIFT = 12  # in `Bench.needs`, above the units


class Unit(IntEnum):
    """What a SIMD can issue to. Each takes one instruction a turn at most."""

    NONE = 0
    VECTOR = 1
    TRANSCENDENTAL = 2
    MATRIX = 3
    SCALAR = 4
    VECTOR_MEMORY = 5
    LDS = 6
    BRANCH = 7
    ALU_CLAUSE = 8


class Extra(IntEnum):
    """Bits of `Step.extras`: what issuing it takes beyond the usual."""

    PRODUCES = 1  # a later instruction depends on it
    ENTERS_ALU = 2
    LEAVES_ALU = 4
    USES_LDS = 8
    USES_VECTOR_MEMORY = 16
    USES_SCALAR_MEMORY = 32


class Path(IntEnum):
    """How a step is issued, if it has had its effect already."""

    FULL = 0
    PLAIN = 1  # it only takes its unit, and the wave goes straight on
    LINKED = 2  # but for a result that is awaited, or a next step that takes no turn


class Notice(IntEnum):
    """A warning that the core gives an instruction. `engine.faults` has the words."""

    NONE = 0
    BEYOND_M0 = 1
    A_NOT_REPEATED = 2
    B_NOT_REPEATED = 3
    EMPTY_RECORDS = 4
    UNBOUND_BUFFER = 5
    OVERWRITTEN = 6
    TOO_FEW_COORDINATES = 7
    OUTSIDE_IMAGE = 8
    STALE = 9


class Note(Record):
    """An instruction's first warning of one sort, with two numbers for the message."""

    kind: int  # 0: it has none
    rank: int  # of the group
    first: int
    second: int


class Spacing(IntEnum):
    """Of the addresses of each sixteen lanes, which are all active or all not."""

    OTHER = 0
    ROWS = 1  # each dword follows its neighbour's
    SPLATS = 2  # all are the same


class Run(Record):
    start: int
    length: int


class Pattern(Record):
    """The shape of an access's addresses, counted from its first active lane's. See `core/patterns.py`."""

    lanes: int
    form: int  # the kind and the size of the access, and the size of the wave
    lowest: I32
    highest: I32
    spacing: I16
    has_strays: I16
    run_count: int  # or `UNKNOWN`
    alignment: int  # at which the conflicts were counted, or `UNKNOWN`
    conflicts: int
    crowded_banks: int  # a bit each
    offsets: Annotated[Span[U32], Inline(64)]
    runs: Annotated[Span[Run], Inline(64)]
    extra_words: Annotated[Span[I8], Inline(64)]  # of each crowded bank


class MicroCode(Record):
    """An operand is a byte offset with its `Space` in the two low bits. The first is the lane mask."""

    operands: Annotated[Span[I32], Inline(MAX_OPERANDS)]
    fused: int  # the address of a function for this micro-op and those after it; see `fusing.py`
    fused_ops: I32  # 0: it has none
    operation: I32  # an `Operation.number`, or a negated `Special`
    denormal_bits: I32  # if MODE has none of these, the flushing variant runs
    access: I32
    addressing: I32
    size: I32
    offset: I32
    limit: I32
    step_index: I32  # plain arithmetic runs ahead, so this may lie past `wave.step`
    generation: I8
    has_index: I8
    stops_at_m0: I8
    is_load: I8
    is_atomic: I8
    has_descriptor: I8
    is_race_free: I8  # see `setup/races.py`
    pattern: I16


class Step(Record):
    """One instruction: what it does, how it is timed, and its totals over the run.

    What every issue needs comes first.
    """

    action: I8
    kind: I8
    unit: I8
    port: I8  # a second unit that it needs
    needs: I16  # a bit for each of the two
    extras: I8
    path: I8
    has_waits: I8
    queue_cause: I8
    pause_cause: I8
    is_jump: I8
    is_watched: I8
    relief: I8
    dependency_distances: Annotated[Span[I8], Inline(DEPENDENCIES)]  # 0: none
    dependency_cycles: Annotated[Span[I32], Inline(DEPENDENCIES)]
    hold: I32  # cycles until the wave's next issue; 0: it takes no turn
    pause: I32  # further cycles, for `pause_cause`
    unit_cycles: I32
    port_cycles: I32
    vector_busy: I32
    matrix_busy: I32
    scalar_busy: I32
    code_line: I32
    index: I32
    waits: Annotated[Span[I8], Inline(len(Tally))]  # -1: none

    executions: int
    active_lanes: int
    stalls: Annotated[Span[int], Inline(len(Cause))]

    tally: I8
    request_kind: I8
    skips_first_cache: I8
    starts_atomic_loop: I8
    condition_dwords: I8
    micro_ops: I16
    run_micro_ops: I16  # with those of the plain instructions that follow it
    run_end: I32
    micro_code: Span[MicroCode]
    first_rows: Annotated[Span[I32], Inline(FIRST_ROWS)]  # byte offsets of registers that its run uses, or -1
    block_steps: I32  # from here to the next with an action, both included
    block_micro_ops: I32
    condition: I32
    address: I32
    target: "Step"

    lines: int
    ideal_lines: int
    hits: int
    conflict_cycles: int
    worst_cost: int  # 1 + the most lines beyond the ideal, or conflict cycles, of one execution
    worst_cycle: int
    worst_wave: int
    race: Annotated[Note, Embedded]  # an address in LDS, and the instruction that it raced with there
    unwritten: Annotated[Note, Embedded]  # an address in LDS that it read before any write
    notice: Annotated[Note, Embedded]  # its kind is a `Notice`
    padding: Annotated[Span[int], Inline(7)]  # to an odd multiple of 64 bytes
