"""Structured control flow. Its nesting is static, so each level of the stack is a fixed scalar register."""

from dataclasses import dataclass

from explorer.isa.kinds import Kind
from explorer.isa.lowering import Lowering, UnreadableError
from explorer.isa.microcode import EXEC, NULL, SCALAR_DWORDS, SCC, Place
from explorer.isa.program import Action
from explorer.isa.r600.registers import STACK

FLOW = ("JUMP", "ELSE", "PUSH", "POP", "LOOP_START_DX10", "LOOP_BREAK", "END_LOOP")


@dataclass(frozen=True)
class _Level:
    saved: Place  # the lanes that were active on entry
    looping: Place | None  # those that have not left the innermost loop
    is_loop: bool


class ControlStack:
    def __init__(self, lowering: Lowering) -> None:
        self._lowering = lowering
        self._levels: list[_Level] = []

    def push(self, is_loop: bool = False) -> None:
        saved = STACK + sum(4 if level.is_loop else 2 for level in self._levels)
        if saved.index + 4 > SCALAR_DWORDS:
            raise UnreadableError("control flow is nested too deeply")
        looping = saved + 2 if is_loop else self._levels[-1].looping if self._levels else None
        self._levels.append(_Level(saved, looping, is_loop))
        for copy in (saved, saved + 2)[: 1 + is_loop]:
            self._lowering.emit("s_mov_b64", copy, EXEC)

    def pop(self, count: int) -> None:
        if count:
            self._lowering.emit("s_mov_b64", EXEC, self._after_popping(count))
            del self._levels[-count:]

    def lower(self, name: str, pops: int) -> None:
        """One of `FLOW`. The caller sets a jump's target."""
        lowering = self._lowering
        lowering.instruction.kind = Kind.BRANCH
        if name == "PUSH":
            self.push()
        elif name == "POP":
            self.pop(pops)
        elif name in ("JUMP", "ELSE"):
            if name == "ELSE":
                lowering.emit("s_andn2_b64", EXEC, NULL, self._after_popping(1), EXEC)
            lowering.emit("s_cmp_lg_u64", SCC, EXEC, 0)
            if pops:
                lowering.emit("s_cselect_b64", EXEC, EXEC, self._after_popping(pops), SCC)
            self._jump(Action.JUMP_IF_ZERO, SCC, 1)
        elif name == "LOOP_START_DX10":
            self.push(is_loop=True)
            self._jump(Action.JUMP_IF_ZERO, EXEC, 2)
        else:
            self._leave_loop(name)

    def _leave_loop(self, name: str) -> None:
        lowering = self._lowering
        level = self._levels[-1] if self._levels else None
        if level is None or level.looping is None or (name == "END_LOOP" and not level.is_loop):
            raise UnreadableError("it matches no LOOP_START_DX10")
        if name == "LOOP_BREAK":
            lowering.emit("s_andn2_b64", level.looping, NULL, level.looping, EXEC)
            lowering.emit("s_mov_b64", EXEC, 0)
            self._jump(Action.JUMP_IF_ZERO, level.looping, 2)
        else:
            lowering.emit("s_cmp_lg_u64", SCC, level.looping, 0)
            lowering.emit("s_cselect_b64", EXEC, level.looping, level.saved, SCC)
            self._jump(Action.JUMP_IF_NOT_ZERO, SCC, 1)
            self._levels.pop()

    def _after_popping(self, count: int) -> Place:
        if count > len(self._levels):
            raise UnreadableError("it pops more than was pushed")
        level = self._levels[-count]
        return (
            self._lowering.compute("s_and_b64", level.saved, level.looping) if level.looping else level.saved
        )

    def _jump(self, action: Action, condition: Place, dwords: int) -> None:
        instruction = self._lowering.instruction
        instruction.action, instruction.condition, instruction.condition_dwords = action, condition, dwords
