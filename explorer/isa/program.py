"""A kernel, ready for the engine: each instruction with its text, its micro-ops and its timing needs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum, auto
from functools import cached_property
from typing import Any, Literal

from explorer.compiler.listing import Listing, Signature
from explorer.errors import Diagnostic
from explorer.isa.kinds import Kind
from explorer.isa.microcode import ROUNDING_BITS, Access, Addressing, MicroOp, Place, Space, Special


class Action(IntEnum):
    """What an instruction does besides its micro-ops."""

    NONE = 0
    JUMP = auto()
    JUMP_IF_ZERO = auto()
    JUMP_IF_NOT_ZERO = auto()
    JUMP_TO_ADDRESS = auto()
    BARRIER = auto()
    END = auto()
    TRAP = auto()
    INVALIDATE = auto()  # empties the CU's first cache
    INVALIDATE_SHARED = auto()  # likewise its shader array's L1
    # These three come last. Each waits for the wave's turn in the dispatch's order, and then:
    HOLD_TURN = auto()
    PASS_TURN = auto()
    LAST_TURN = auto()  # passes it on, and takes no other

    @property
    def is_jump(self) -> bool:
        return self.name.startswith("JUMP")


class Tally(IntEnum):
    """A wave's counts of memory operations under way, each of which completes in order."""

    VECTOR_MEMORY = 0
    STORES = 1  # RDNA counts stores apart
    LDS = 2
    SCALAR_MEMORY = 3

    @property
    def is_vector_memory(self) -> bool:
        return self in (Tally.VECTOR_MEMORY, Tally.STORES)


Places = tuple[tuple[tuple[int, ...], ...], ...]


@dataclass(frozen=True)
class Tiles:
    """Where a matrix instruction's elements lie. The n-th value of a lane is at place `n * lanes + lane`."""

    a: Places  # by block, row and term
    b: Places  # by block, column and term
    d: Places  # by block, row and column
    lanes: int
    input_bits: int
    input_period: int  # lanes this far apart must hold the same inputs


@dataclass
class Instruction:
    """What a wave issues at once: one instruction, a dual-issue pair or a VLIW bundle."""

    text: str
    mnemonic: str
    listing_line: int
    source_line: int  # 0: unknown
    address: int = 0
    kind: Kind = Kind.CONTROL
    slots: dict[str, str] = field(default_factory=dict)  # VLIW slot letter: its text
    literals: tuple[str, ...] = ()  # the words after a VLIW bundle, as the listing has them
    micro_ops: list[MicroOp] = field(default_factory=list)
    reads: set[Place] = field(default_factory=set)
    writes: set[Place] = field(default_factory=set)

    action: Action = Action.NONE
    target: int = 0  # an instruction's index
    condition: Place | None = None  # what a jump tests, or the address that it takes
    condition_dwords: int = 1
    waits: dict[Tally, int] = field(default_factory=dict)  # it issues once no more than these are under way
    tally: Tally | None = None

    timing: str = "simple"  # a key of the model's `alu.cycles`, or of its `matrix`
    matrix_operations: int = 0
    tiles: Tiles | None = None
    dual_rate: bool = False  # both ALUs of an RDNA 3 SIMD can take it, so a wave64 needs one pass
    vector_sources: tuple[tuple[int, int], ...] = ()  # operand position, register
    idle_turns: int = 0  # of a no-op or a sleep; -1: it takes no turn of its own
    idle_cycles: int = 0
    skips_first_cache: bool = False
    is_flat: bool = False  # in the flat, global or scratch encoding
    starts_clause: bool = False  # it sends the wave to another clause
    leaves_alu: bool = False
    sets_rounding: bool = False  # to what may be other than nearest


_COMMUTING = {
    *(Access.ADD, Access.SUBTRACT, Access.AND, Access.OR, Access.XOR, Access.MASKED_OR),
    *(Access.MIN_SIGNED, Access.MIN_UNSIGNED, Access.MAX_SIGNED, Access.MAX_UNSIGNED),
}


def _may_depend_on_order(instruction: Instruction) -> bool:
    for each in instruction.micro_ops:
        if each.addressing == Addressing.GDS or each.operation is Special.CLOCK:
            return True
        if each.operation is Special.MEMORY and each.access.is_atomic:
            returns = each.operands[0].space != Space.TEMPORARY or instruction.writes
            if returns or each.access not in _COMMUTING:
                return True
    return instruction.skips_first_cache or instruction.action >= Action.HOLD_TURN


@dataclass(frozen=True)
class Resources:
    vgprs: int
    sgprs: int = 0
    accumulation_vgprs: int = 0
    lds_bytes: int = 0
    scratch_bytes: int = 0  # per work-item
    wave_size: int = 64
    wgp_mode: bool = False
    unused_vgprs: int = 0  # of `vgprs`: reserved, but named by no instruction


@dataclass(frozen=True)
class Entry:
    """How a wave finds its registers when it starts."""

    instruction: int
    mode: int
    scalars: Mapping[str, Place]  # by meaning: `kernarg_segment_ptr`, `workgroup_id_x`, ...
    local_id_rows: int = 3
    packed_local_ids: bool = False
    group_id_row: int | None = None  # TeraScale keeps the group's id in a vector register


@dataclass(frozen=True)
class Links:
    """What is known only once a dispatch is laid out in memory."""

    address_of: Callable[[str], int]  # of a label, a variable, `name@got`, or "." for the code's start
    argument_dword: Callable[[int], int]
    header_dword: Callable[[int, int], int] = lambda argument, dword: 0  # of an image or a sampler


Late = Callable[[Links], int]
ConstantRow = (
    tuple[int, ...] | tuple[Late, Literal["splat", "scalar"]] | tuple[tuple[Late, ...], Literal["longs"]]
)


@dataclass(frozen=True)
class Data:
    """A table or variable that the listing defines."""

    content: bytes
    pointers: Mapping[int, tuple[int, Late]] = field(default_factory=dict)  # byte offset: size, value


@dataclass(frozen=True)
class Program:
    listing: Listing
    signature: Signature
    instructions: tuple[Instruction, ...]
    resources: Resources
    entry: Entry
    vector_rows: int
    constants: tuple[ConstantRow, ...]
    data: Mapping[str, Data]
    labels: Mapping[str, int]  # byte addresses in the code
    address_bits: Literal[32, 64]
    warnings: tuple[Diagnostic, ...] = ()

    @cached_property
    def narrowest_lds_access(self) -> int:
        """In bytes; 4 if there is none."""
        micro_ops = (micro_op for each in self.instructions for micro_op in each.micro_ops)
        in_lds = (op for op in micro_ops if op.operation == Special.LDS or op.addressing == Addressing.FLAT)
        return min((each.size for each in in_lds), default=4)

    @cached_property
    def traces_rays(self) -> bool:
        return any(op.operation == Special.RAY for each in self.instructions for op in each.micro_ops)

    @cached_property
    def directs_rounding(self) -> bool:
        return bool(self.entry.mode & ROUNDING_BITS) or any(each.sets_rounding for each in self.instructions)

    @cached_property
    def takes_turns(self) -> bool:
        return any(each.action >= Action.HOLD_TURN for each in self.instructions)

    @cached_property
    def has_independent_groups(self) -> bool:
        """Whether it has none of the means by which one group learns how far another has got."""
        return not any(map(_may_depend_on_order, self.instructions))

    @cached_property
    def prepared(self) -> dict[type, Any]:
        """What the engine has made of it, kept for its next run."""
        return {}

    def locate(self, pc: int, message: str, severity: str = "error") -> Diagnostic:
        """A message at an instruction's source line, or at that of the nearest one before it."""
        line = next((each.source_line for each in self.instructions[pc::-1] if each.source_line), 0)
        return Diagnostic(message, self.listing.file_name, line or self.signature.line, severity=severity)
