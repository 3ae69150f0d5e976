"""ALU clauses. A bundle's operations all read their sources before any of them writes."""

import re
import struct
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from explorer.isa.kinds import Kind
from explorer.isa.lowering import Lowering, UnreadableError
from explorer.isa.microcode import EXEC, MODE, Access, Place, Space, Special
from explorer.isa.program import Action, Links
from explorer.isa.r600.joined import JoinedSlots, plain_sources
from explorer.isa.r600.registers import (
    CHANNELS,
    GPR,
    LDS_QUEUE_DEPTH,
    NEXT_EXEC,
    PREDICATE,
    SLOTS,
    VectorFile,
    gpr_channel,
)
from explorer.isa.r600.syntax import Bundle, Slot, SlotError
from explorer.isa.r600.table import ALU, LDS, VECTOR_ONLY
from explorer.isa.symbols import Expression, integer

_INDEXED = re.compile(r"T\((\d+) \+ AR\.x\)\.([XYZW])\+")
_CONSTANT = re.compile(r"KC([01])\[(\d+)\]\.([XYZW])")
_FORWARDED = {f"PV.{channel}": unit for unit, channel in enumerate(CHANNELS)} | {"PS": 4}
_ACTIVE_MASK = {"MASK_LO": EXEC, "MASK_HI": EXEC + 1}


@dataclass(frozen=True)
class _Step:
    slot: Slot
    operation: str
    result: Place
    sources: list[Place]
    lanes: Place


class AluClause:
    def __init__(
        self, lowering: Lowering, file: VectorFile, windows: dict[int, int], has_t_unit: bool
    ) -> None:
        """`windows` gives the first constant that each of KC0 and KC1 shows."""
        self.sets_exec = False
        self.symbols: set[str] = set()
        self._lowering, self._file, self._windows, self._has_t_unit = lowering, file, windows, has_t_unit
        self._previous: dict[int, Place] = {}  # by unit: where the last bundle's result is
        self._lds_queue: list[Place] = []
        self._lds_reads = 0
        self._front_may_be_unread = False
        self._literals: list[str] = []

    def lower(self, bundle: Bundle, following: Bundle | None) -> None:
        instruction = self._lowering.instruction
        instruction.kind = Kind.VECTOR
        self._literals = bundle.literals
        units = bundle.units(self._has_t_unit)
        if len(set(units)) < len(units):
            raise UnreadableError("two operations of its bundle need the same slot")
        wanted_next = " ".join(slot.statement.text for slot in following.slots) if following else ""
        forwarded = {unit for name, unit in _FORWARDED.items() if name in wanted_next}
        joined = JoinedSlots(
            self._lowering, dict(zip(units, bundle.slots, strict=True)), self._source
        ).results
        modes: list[Place] = []
        steps: dict[int, _Step] = {}
        for slot, unit in zip(bundle.slots, units, strict=True):
            instruction.slots[SLOTS[unit]] = " ".join(
                slot.statement.text.replace("*", " ", 1).split()
            ).rstrip(",")
            try:
                if slot.name == "GROUP_BARRIER":
                    instruction.action = Action.BARRIER
                elif slot.name.startswith("LDS_"):
                    instruction.kind = Kind.LDS
                    self._lower_lds(slot)
                elif slot.name == "SET_MODE":
                    modes = self._rounding_modes(slot)
                elif slot.name not in ALU and unit not in joined:
                    raise UnreadableError(f"{slot.name} is not supported")
                elif slot.name in VECTOR_ONLY and SLOTS[unit] == "t":
                    raise UnreadableError("it falls in the t slot, which lacks it")
                elif step := self._plan(slot, unit, unit in forwarded, joined.get(unit)):
                    steps[unit] = step
            except UnreadableError as error:
                raise SlotError(slot.statement, str(error)) from None
        self._emit_in_parallel(list(steps.values()))
        for field, mode in enumerate(modes):
            self._lowering.emit("s_insert_b32", MODE, MODE, mode, 2 * field, 3 << 2 * field)
        self._previous = {
            unit: step.result for unit, step in steps.items() if step.result.space == Space.VECTOR
        }

    def _rounding_modes(self, slot: Slot) -> list[Place]:
        """For floats and for doubles, from the next bundle on."""
        if len(slot.operands) != 2 or not set(slot.operands) <= set("0123") or slot.predicate:
            raise UnreadableError("it should have two rounding modes from 0 to 3, and no predicate")
        self._lowering.instruction.sets_rounding = slot.operands != ("0", "0")
        return [self._lowering.scalar_constant(int(mode)) for mode in slot.operands]

    def _plan(self, slot: Slot, unit: int, forwarded: bool, joined: Place | None) -> _Step | None:
        """None if nothing uses the result. `joined` holds it, if it is already worked out."""
        target, *texts = slot.operands
        if slot.name.startswith("PRED_SET"):
            if target not in ("ExecMask", "Pred") or slot.clamps or slot.scale != 1:
                raise UnreadableError("it should set ExecMask or Pred, and take no result modifier")
            result = NEXT_EXEC if target == "ExecMask" else PREDICATE
            self.sets_exec |= target == "ExecMask"
            texts = [text for text in texts if text not in ("Pred", "PredicateBit")]
        elif slot.name == "MOVA_INT":
            result = self._file.address_register
        elif slot.masked and not forwarded:
            return None
        elif slot.masked or _INDEXED.fullmatch(target):
            result = self._file.unwritten_results + unit
        else:
            result = gpr_channel(target)
        self._lowering.instruction.writes.add(result)
        if joined:
            return _Step(slot, "v_mov_b32", result, [joined], self._lanes(slot))
        sources = plain_sources(self._lowering, slot.name, tuple(texts), self._source)
        return _Step(slot, ALU[slot.name], result, sources, self._lanes(slot))

    def _emit_in_parallel(self, steps: list[_Step]) -> None:
        lowering = self._lowering
        afterwards: list[Callable[[], None]] = []
        for position, step in enumerate(steps):
            slot, target, lanes = step.slot, step.result, step.lanes
            if any(step.result in later.sources for later in steps[position + 1 :]):
                target = lowering.temporary()
                afterwards.append(partial(lowering.copy, step.result, target, mask=lanes))
            lowering.emit(step.operation, target, *step.sources, mask=lanes)
            if slot.scale != 1:
                lowering.emit("v_mul_f32", target, target, _float_bits(slot.scale), mask=lanes)
            if slot.clamps:
                lowering.emit("v_clamp_f32", target, target, mask=lanes)
            if indexed := _INDEXED.fullmatch(slot.operands[0]):
                # At once: LLVM cannot tell which register this writes, and bundles its readers after it.
                self._move_indexed(Special.WRITE_INDEXED, indexed, target, lanes)
        for finish in afterwards:
            finish()

    def _lanes(self, slot: Slot) -> Place:
        if not slot.predicate:
            return EXEC
        return self._lowering.compute(
            "s_and_b64" if slot.predicate == "one" else "s_andn2_b64", EXEC, PREDICATE
        )

    def _move_indexed(self, special: Special, indexed: re.Match[str], value: Place, lanes: Place) -> None:
        first = gpr_channel(f"T{indexed[1]}.{indexed[2]}")
        size = self._lowering.wave_size
        self._lowering.special(
            special,
            *((value, first) if special == Special.READ_INDEXED else (first, value)),
            self._file.address_register,
            mask=lanes,
            size=size,
            offset=4 * size,
            limit=self._file.gprs - int(indexed[1]),
        )

    def _source(self, text: str) -> Place:
        negate = text.startswith("-") and text != "-1"
        bare = text[negate:].strip("|")
        return self._lowering.change_sign(self._fetch(bare), 32, "|" in text, negate)

    def _fetch(self, text: str) -> Place:
        lowering = self._lowering
        if GPR.fullmatch(text):
            lowering.instruction.reads.add(place := gpr_channel(text))
            return place
        if text in _FORWARDED:
            if _FORWARDED[text] not in self._previous:
                raise UnreadableError(f"the bundle before it leaves nothing in {text}")
            return self._previous[_FORWARDED[text]]
        if text in _ACTIVE_MASK:
            return lowering.splat(_ACTIVE_MASK[text])
        if text == "OQAP":
            if not self._lds_queue:
                raise UnreadableError("no LDS read comes before it in its clause")
            self._front_may_be_unread = False
            return self._lds_queue.pop(0)
        if indexed := _INDEXED.fullmatch(text):
            self._move_indexed(Special.READ_INDEXED, indexed, value := lowering.temporary(), EXEC)
            return value
        if constant := _CONSTANT.fullmatch(text):
            if int(constant[1]) not in self._windows:
                raise UnreadableError(f"its clause does not open KC{constant[1]}")
            dword = 4 * (self._windows[int(constant[1])] + int(constant[2])) + CHANNELS.index(constant[3])
            return lowering.vector_constant(_ArgumentDword(dword))
        if literal := re.fullmatch(r"literal\.([xyzw])", text):
            if SLOTS.index(literal[1]) >= len(self._literals):
                raise UnreadableError(f"no {text} follows its bundle")
            return self._literal(self._literals[SLOTS.index(literal[1])])
        if not re.fullmatch(r"-?\d+(\.\d+)?", text):
            raise UnreadableError(f"the operand '{text}' is not supported")
        return lowering.vector_constant(_float_bits(float(text)) if "." in text else integer(text))

    def _literal(self, text: str) -> Place:
        expression = Expression(text[1:] if text.startswith("@") else text.partition("(")[0])
        self.symbols.update(expression.symbols)
        return self._lowering.vector_constant(expression.value)

    def _lower_lds(self, slot: Slot) -> None:
        name = slot.name.removeprefix("LDS_").removesuffix("_RET")
        if name not in LDS:
            raise UnreadableError(f"{slot.name} is not supported")
        access, size = LDS[name]
        address, *data = (self._source(text) for text in slot.operands[slot.name.endswith("_RET") :])
        if len(data) != (not access.is_load) + (access == Access.COMPARE_SWAP):
            raise UnreadableError("it has the wrong number of operands")
        result = self._lowering.temporary()
        # LLVM prints the compare-and-swap that returns a value just like the one that does not.
        if slot.name.endswith("_RET") or access == Access.COMPARE_SWAP:
            if self._front_may_be_unread:
                self._lds_queue.clear()
            if len(self._lds_queue) == LDS_QUEUE_DEPTH:
                raise UnreadableError("too many LDS reads wait in the output queue")
            self._front_may_be_unread = access == Access.COMPARE_SWAP
            result = self._file.lds_queue + self._lds_reads % LDS_QUEUE_DEPTH
            self._lds_reads += 1
            self._lds_queue.append(result)
        data = data or [result]
        places = (result, data[-1], data[0], address)
        self._lowering.special(Special.LDS, *places, mask=self._lanes(slot), access=access, size=size)


@dataclass(frozen=True)
class _ArgumentDword:
    """Equal for equal dwords, so that a program keeps one constant row for each."""

    index: int

    def __call__(self, links: Links) -> int:
        return links.argument_dword(self.index)


def _float_bits(value: float) -> int:
    return int.from_bytes(struct.pack("<f", value), "little")
