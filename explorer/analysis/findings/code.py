"""What the rules need to know of a program's text: its loops, and where its loaded values go.

Values are followed in the listing's order, which is right for all but branchy code. A rule only proposes.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from explorer.isa.kinds import Kind
from explorer.isa.microcode import EXEC, NULL, Access, Addressing, Place, Space, Special
from explorer.isa.program import Action, Program

Mask = NDArray[np.bool_]  # a flag for each instruction


class Code:
    def __init__(self, program: Program) -> None:
        self.program, self.instructions = program, program.instructions
        self.source_lines = np.array([each.source_line for each in self.instructions], np.int64)
        self._kinds = np.array([each.kind for each in self.instructions])

    def mask(self, numbers: Iterable[int]) -> Mask:
        flags = np.zeros(len(self.instructions), bool)
        flags[list(numbers)] = True
        return flags

    def is_kind(self, *kinds: Kind) -> Mask:
        return np.isin(self._kinds, kinds)

    @cached_property
    def lane_bytes(self) -> NDArray[np.int64]:
        """What each instruction moves for one lane, to or from memory or the LDS."""
        moves = (Special.MEMORY, Special.LDS, Special.IMAGE)
        return np.array(
            [sum(op.size for op in each.micro_ops if op.operation in moves) for each in self.instructions]
        )

    @cached_property
    def is_atomic(self) -> Mask:
        return np.array([any(op.access.is_atomic for op in each.micro_ops) for each in self.instructions])

    @cached_property
    def is_image(self) -> Mask:
        return np.array(
            [any(op.operation == Special.IMAGE for op in each.micro_ops) for each in self.instructions]
        )

    @cached_property
    def is_swap(self) -> Mask:
        return np.array(
            [any(op.access == Access.COMPARE_SWAP for op in each.micro_ops) for each in self.instructions]
        )

    @cached_property
    def is_scratch(self) -> Mask:
        private = (Addressing.PRIVATE, Addressing.BUFFER)  # before RDNA, scratch is reached as a buffer
        flags = [any(op.addressing in private for op in each.micro_ops) for each in self.instructions]
        has_scratch = self.program.resources.scratch_bytes > 0
        has_scratch &= not self.program.listing.target.is_r600  # there it is the atomics' return buffer
        return self.mask(np.flatnonzero(flags) if has_scratch else ()) & self.is_kind(Kind.LOAD, Kind.STORE)

    @cached_property
    def is_load(self) -> Mask:
        """Loads from a buffer, not from scratch memory."""
        return self.is_kind(Kind.LOAD) & ~self.is_scratch

    @cached_property
    def inner_loops(self) -> list[range]:
        ends = {
            each.target: pc
            for pc, each in enumerate(self.instructions)
            if each.action.is_jump and each.action != Action.JUMP_TO_ADDRESS and each.target <= pc
        }
        loops = [range(start, end + 1) for start, end in ends.items()]
        return [
            loop
            for loop in loops
            if not any(loop.start < other.start and other.stop <= loop.stop for other in loops)
        ]

    @cached_property
    def retries(self) -> Mask:
        """The loops round a compare-and-swap."""
        return self.mask(pc for loop in self.inner_loops if self.is_swap[loop].any() for pc in loop)

    @cached_property
    def streaming_loops(self) -> list[range]:
        """Those whose loads could be issued some iterations early."""
        return [loop for loop in self.inner_loops if self.is_load[loop].any() and self._can_run_ahead(loop)]

    @cached_property
    def uses_loaded_values(self) -> Mask:
        return self.mask(self._fed_by(self.is_load, range(len(self.instructions))))

    @cached_property
    def producers(self) -> list[list[int]]:
        """For each instruction, those that last wrote the registers that it reads: one for each register."""
        writers: dict[Place, int] = {}
        found = []
        for pc, each in enumerate(self.instructions):
            found.append([writers[place] for place in each.reads if place in writers])
            writers |= dict.fromkeys(each.writes, pc)
        return found

    def _can_run_ahead(self, loop: range) -> bool:
        """False if a load needs its own last value, as in a linked list, or decides a branch."""
        if self.is_atomic[loop].any() or any(self.instructions[pc].action == Action.BARRIER for pc in loop):
            return False
        for load in (pc for pc in loop if self.is_load[pc]):
            for pc in self._fed_by(self.mask([load]), [*range(load, loop.stop), *loop]):
                if pc == load or self.instructions[pc].action.is_jump or EXEC in self.instructions[pc].writes:
                    return False
        return True

    def _fed_by(self, sources: Mask, order: Iterable[int]) -> Iterator[int]:
        marked: set[Place] = set()
        for pc in order:
            each = self.instructions[pc]
            is_fed = not marked.isdisjoint(each.reads) or each.condition in marked
            if is_fed:
                yield pc
            if is_fed and each.mnemonic.startswith("v_dual"):
                # The halves of a pair have nothing to do with each other. Each step has one result.
                for result, *operands in (op.operands for op in each.micro_ops):
                    (marked.discard if marked.isdisjoint(operands) else marked.add)(result)
            elif is_fed or sources[pc]:
                marked |= {place for place in each.writes if place.space != Space.TEMPORARY and place != NULL}
            else:
                marked -= each.writes
