"""Operations that join slots of one bundle: dot products, doubles, and those that take another's result."""

from collections.abc import Callable, Mapping
from functools import partial, reduce

from explorer.isa.lowering import Lowering, UnreadableError
from explorer.isa.microcode import Place
from explorer.isa.operations import OPERATIONS
from explorer.isa.r600.registers import SLOTS
from explorer.isa.r600.syntax import Slot, SlotError
from explorer.isa.r600.table import ALU, DEPENDENT, DOTS, DOUBLES

_NO_VALUE = ("PRED_SET", "MOVA")


class JoinedSlots:
    """Works their results out into temporaries, before any slot of the bundle writes."""

    def __init__(self, lowering: Lowering, slots: Mapping[int, Slot], source: Callable[[str], Place]) -> None:
        """`slots` is by unit."""
        self._lowering, self._slots, self._source = lowering, slots, source
        self.results: dict[int, Place] = {}
        for unit, slot in slots.items():
            if slot.name in DOTS or slot.name in DOUBLES or slot.name in DEPENDENT:
                self._result(unit)

    def _result(self, unit: int) -> Place:
        slot = self._slots[unit]
        try:
            if unit in self.results:
                pass
            elif slot.name in DOTS:
                self._dot_product()
            elif slot.name in DOUBLES:
                self._double(unit)
            elif slot.name in DEPENDENT:
                self._dependent(unit)
            else:
                sources = plain_sources(self._lowering, slot.name, slot.operands[1:], self._source)
                self.results[unit] = self._lowering.compute(ALU[slot.name], *sources)
        except SlotError:
            raise
        except UnreadableError as error:
            raise SlotError(slot.statement, str(error)) from None
        return self.results[unit]

    def _dot_product(self) -> None:
        parts = {unit: slot for unit, slot in self._slots.items() if slot.name in DOTS}
        if list(parts) != [0, 1, 2, 3]:
            raise UnreadableError("a dot product takes the four slots x to w")
        compute = self._lowering.compute
        products = [
            compute(DOTS[slot.name], *map(self._source, _counted(slot.operands[1:], 2)))
            for slot in parts.values()
        ]
        self.results |= dict.fromkeys(range(4), reduce(partial(compute, "v_add_f32"), products))

    def _dependent(self, unit: int) -> None:
        slot = self._slots[unit]
        name, givers = DEPENDENT[slot.name]
        if unit not in givers:
            raise UnreadableError(f"it should be in slot {' or '.join(SLOTS[each] for each in givers)}")
        giver = self._slots.get(givers[unit])
        if (
            not giver
            or giver.name.startswith(_NO_VALUE)
            or not (giver.name in ALU or giver.name in DEPENDENT)
        ):
            raise UnreadableError(f"it needs a 32-bit result from slot {SLOTS[givers[unit]]} of its bundle")
        lanes = [self._lowering.lane_numbers for each in OPERATIONS[name].sources if each.implicit]
        texts = _counted(slot.operands[1:], len(OPERATIONS[name].sources) - 1 - len(lanes))
        sources = [*map(self._source, texts), self._result(givers[unit]), *lanes]
        self.results[unit] = self._lowering.compute(name, *sources)

    def _double(self, unit: int) -> None:
        """All slots but the last name the sources' high words. The result's low word comes first."""
        name = self._slots[unit].name
        operation, width = OPERATIONS[DOUBLES[name][0]], DOUBLES[name][1]
        units = range(unit - unit % width, unit - unit % width + width)
        parts = [slot for each in units if (slot := self._slots.get(each)) and slot.name == name]
        if len(parts) < width:
            raise UnreadableError(f"it takes the slots {'x to w' if width == 4 else 'x and y, or z and w'}")
        if any(slot.clamps or slot.scale != 1 for slot in parts):
            raise UnreadableError("a result modifier on a double is not supported")
        *highs, lows = (_counted(slot.operands[1:], len(operation.sources)) for slot in parts)
        if len(set(highs)) > 1:
            raise UnreadableError("slots x, y and z should name the same high words")
        sources = [
            self._pair(high, low) if source.type.bits == 64 else self._source(high)
            for source, high, low in zip(operation.sources, highs[0], lows, strict=True)
        ]
        dwords = operation.results[0].type.dwords
        if dwords == 1 and not parts[1].masked:
            raise UnreadableError("its result has one word, so its second slot should be (MASKED)")
        result = self._lowering.compute(operation.name, *sources)
        self.results |= {each: result + each % dwords for each in units}

    def _pair(self, high_text: str, low_text: str) -> Place:
        """The sign is in the high word, so the low one's modifiers do nothing."""
        bare = low_text if low_text == "-1" else low_text.removeprefix("-").strip("|")
        high, low = self._source(high_text), self._source(bare)
        if high == low + 1:
            return low
        pair = self._lowering.temporary(2)
        self._lowering.copy(pair, low)
        self._lowering.copy(pair + 1, high)
        return pair


def plain_sources(
    lowering: Lowering, name: str, texts: tuple[str, ...], source: Callable[[str], Place]
) -> list[Place]:
    """Of an operation in `ALU`."""
    if name == "MBCNT_32HI_INT":  # GCN's form also adds a number
        return [source(_counted(texts, 1)[0]), lowering.vector_constant(0), lowering.lane_numbers]
    return [*map(source, _counted(texts, len(OPERATIONS[ALU[name]].sources)))]


def _counted(texts: tuple[str, ...], count: int) -> tuple[str, ...]:
    if len(texts) != count:
        raise UnreadableError(f"it should have {count} source{'s' * (count > 1)}")
    return texts
