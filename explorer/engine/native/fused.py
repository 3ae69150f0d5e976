"""Compiles a stretch of micro-ops into one function, in which values stay in the host's registers.

Vector micro-ops share a loop over the wave's lanes. Scalar ones go before that loop, or after it if they need
a lane mask that it makes. A vector micro-op that needs such a scalar starts another loop.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import llvmlite.binding as llvm
from llvmlite import ir

from explorer.engine.native import host
from explorer.engine.native.lanes import I8, I32, I64, Lanes
from explorer.engine.native.stretch import MODE_OPERAND, Op, Stretch
from explorer.isa.formula import BOOL, F32, U32
from explorer.isa.microcode import KEEP_F16_F64_DENORMALS, KEEP_F32_DENORMALS, Space, denormal_bits
from explorer.isa.operations import OPERATIONS, Operation

# It takes the start of each space. It returns 0, having done nothing, if MODE is not as it was compiled for.
_FUNCTION = ir.FunctionType(I64, [I8.as_pointer().as_pointer()])
_OPERATIONS = {each.number: each for each in OPERATIONS.values()}
_linkers: list[Any] = []  # which own the machine code


def compile_stretches(stretches: Sequence[Stretch]) -> list[int]:
    """The functions' addresses, which hold for as long as this process lives."""
    machine, module = host.target_machine(), ir.Module("stretches")
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    for number, stretch in enumerate(stretches):
        _Function(ir.Function(module, _FUNCTION, f"stretch{number}"), stretch).emit()
    linker = llvm.create_mcjit_compiler(llvm.parse_assembly(str(module)), machine)
    linker.finalize_object()
    _linkers.append(linker)
    return [linker.get_function_address(f"stretch{number}") for number in range(len(stretches))]


class _Loop:
    def __init__(self, before: Any, wave_size: int) -> None:
        self.before, self._wave_size = before, wave_size
        self.body, self.after = (ir.IRBuilder(before.append_basic_block()) for _ in range(2))
        self.lanes = Lanes(self.body, 16 if host.has_wide_vectors() else 8)
        self.first = self.body.phi(I64)
        self.offset = self.body.shl(self.first, I64(2))
        self.masks: dict[tuple[_Dword, ...], Any] = {}
        self.rows: dict[int, _Row] = {}

    def gather(self, mask: Any) -> Any:
        """The whole wave's bits, once the loop has run."""
        self.body.position_at_start(self.body.block)
        so_far = self.body.phi(I64)
        self.body.position_at_end(self.body.block)
        bits = self.body.or_(so_far, self.body.shl(self.lanes.mask_bits(mask), self.first))
        self._carry(so_far, bits)
        return bits

    def end(self) -> None:
        following = self.body.add(self.first, I64(self.lanes.count))
        self._carry(self.first, following)
        self.before.branch(self.body.block)
        goes_on = self.body.icmp_unsigned("<", following, I64(self._wave_size))
        self.body.cbranch(goes_on, self.body.block, self.after.block)

    def _carry(self, phi: Any, value: Any) -> None:
        phi.add_incoming(I64(0), self.before.block)
        phi.add_incoming(value, self.body.block)


@dataclass(frozen=True, eq=False)
class _Dword:
    """A scalar. It is built only if it is used, since most lane masks never leave their loop."""

    build: Callable[[], Any]
    follows: _Loop | None = None
    half_of: tuple[Callable[[], Any], int] | None = None  # a long, and which half


@dataclass(frozen=True)
class _Row:
    """A register's new value in the lanes of `mask`. The others keep `under`, or what memory holds."""

    value: Any
    mask: Any = None
    under: "_Row | None" = None


class _Function:
    def __init__(self, function: Any, stretch: Stretch) -> None:
        self._function, self._stretch, self._row_bytes = function, stretch, 4 * stretch.wave_size
        function.attributes.add("nounwind")
        self._entry: Any = ir.IRBuilder(function.append_basic_block())
        self._spaces = [self._entry.load(self._entry.gep(function.args[0], [I64(each)])) for each in Space]
        self._start = self._straight = ir.IRBuilder(function.append_basic_block())
        self._loops: list[_Loop] = []
        self._loop: _Loop | None = None
        self._scalars: dict[int, _Dword] = {}
        self._written: dict[int, _Dword] = {}
        self._flushed: set[Any] = set()
        self._keeps_temporaries = stretch.starts_within  # in memory, from earlier in the instruction

    def emit(self) -> None:
        for op in self._stretch.ops:
            if op.starts_instruction:
                self._drop_temporaries()
            if op.operation not in _OPERATIONS:
                self._splat(op)
            else:
                operation = _OPERATIONS[op.operation]
                (self._scalar_op if operation.is_scalar else self._vector_op)(operation, op)
        if not self._stretch.ends_within:
            self._drop_temporaries()
        self._close_loop()
        self._store_scalars()
        self._straight.ret(I64(len(self._stretch.ops)))
        for loop in self._loops:
            loop.end()
        self._check_mode()

    def _store_scalars(self) -> None:
        """Pairs go as one, because reading a long would wait for two dwords' stores to finish."""
        for operand in sorted(self._written):
            if dword := self._written.pop(operand, None):
                high = None if operand & 4 else self._written.pop(operand + 4, None)
                value = self._long(self._straight, (dword, high)) if high else dword.build()
                self._straight.store(value, self._address(self._straight, operand, value.type), align=4)

    def _check_mode(self) -> None:
        entry, refusal = self._entry, ir.IRBuilder(self._function.append_basic_block())
        mode = entry.load(self._address(entry, MODE_OPERAND, I32))
        changed = entry.and_(
            entry.xor(mode, I32(self._stretch.mode)), I32(KEEP_F32_DENORMALS | KEEP_F16_F64_DENORMALS)
        )
        entry.cbranch(entry.icmp_unsigned("==", changed, I32(0)), self._start.block, refusal.block)
        refusal.ret(I64(0))

    def _drop_temporaries(self) -> None:
        self._keeps_temporaries = False
        for known in (self._scalars, self._written, self._loop.rows if self._loop else {}):
            for operand in [each for each in known if each & 3 == Space.TEMPORARY]:
                del known[operand]

    def _address(self, builder: Any, operand: int, type_: Any, offset: Any = None) -> Any:
        place = builder.gep(self._spaces[operand & 3], [I64(operand & ~3)])
        return builder.bitcast(builder.gep(place, [offset]) if offset else place, type_.as_pointer())

    def _flushes(self, operation: Operation) -> bool:
        by_mode = operation.denormals == "by mode" and not self._stretch.mode & denormal_bits(operation)
        return by_mode or operation.denormals == "flushed"

    def _dwords(self, operand: int, count: int) -> tuple[_Dword, ...]:
        for each in range(operand, operand + 4 * count, 4):
            if each not in self._scalars:
                value = self._straight.load(self._address(self._straight, each, I32), align=4)
                self._scalars[each] = _Dword(lambda value=value: value)  # type: ignore[misc]
        return tuple(self._scalars[operand + 4 * part] for part in range(count))

    def _set_dwords(
        self, operand: int, count: int, builder: Any, whole: Callable[[], Any], follows: _Loop | None
    ) -> tuple[_Dword, ...]:
        def part(number: int) -> Any:
            return builder.trunc(builder.lshr(whole(), I64(32)) if number else whole(), I32)

        dwords = tuple(_Dword(cache(lambda n=n: part(n)), follows, (whole, n)) for n in range(count))
        for number, dword in enumerate(dwords):
            self._scalars[operand + 4 * number] = self._written[operand + 4 * number] = dword
        return dwords

    @staticmethod
    def _long(builder: Any, dwords: Sequence[_Dword]) -> Any:
        whole = dwords[0].half_of and dwords[0].half_of[0]
        if whole and [each.half_of for each in dwords] == [(whole, 0), (whole, 1)]:
            return whole()
        low, *high = (builder.zext(each.build(), I64) for each in dwords)
        return builder.or_(low, builder.shl(high[0], I64(32))) if high else low

    def _is_late(self, dwords: Sequence[_Dword]) -> bool:
        return self._loop is not None and any(each.follows is self._loop for each in dwords)

    def _scalar_op(self, operation: Operation, op: Op) -> None:
        results, sources = (
            op.operands[1:][: len(operation.results)],
            op.operands[1 + len(operation.results) :],
        )
        read = [
            self._dwords(place, each.type.dwords)
            for place, each in zip(sources, operation.sources, strict=False)
        ]
        follows = self._loop if any(map(self._is_late, read)) else None
        builder = follows.after if follows else self._straight
        values = [self._long(builder, each) if each[1:] else each[0].build() for each in read]
        made = Lanes(builder, 1).apply(operation, [self._flushes(operation)] * (len(read) + 1), values)
        for place, value in zip(results, made, strict=False):
            self._set_dwords(place, value.type.width // 32, builder, lambda value=value: value, follows)  # type: ignore[misc]

    def _open_loop(self, needed: Sequence[tuple[_Dword, ...]]) -> _Loop:
        if self._loop and any(self._is_late(each) and each not in self._loop.masks for each in needed):
            self._close_loop()
        if not self._loop:
            self._loop = _Loop(self._straight, self._stretch.wave_size)
            self._loops.append(self._loop)
        return self._loop

    def _close_loop(self) -> None:
        if loop := self._loop:
            values = {operand: self._whole(loop, operand, row) for operand, row in loop.rows.items()}
            for operand, value in values.items():
                loop.body.store(value, self._address(loop.body, operand, value.type, loop.offset), align=4)
            self._loop, self._straight, self._keeps_temporaries = None, loop.after, True

    def _whole(self, loop: _Loop, operand: int, row: _Row | None) -> Any:
        """In every lane."""
        if not row:
            return loop.body.load(
                self._address(loop.body, operand, loop.lanes.ir_type(U32), loop.offset), align=4
            )
        is_new = operand & 3 == Space.TEMPORARY and not row.under and not self._keeps_temporaries
        if not row.mask or is_new:
            return row.value
        address = self._address(loop.body, operand, row.value.type, loop.offset)
        others = self._whole(loop, operand, row.under) if row.under else loop.lanes.kept_lanes(address)
        return loop.body.select(row.mask, row.value, others)

    def _read_row(self, loop: _Loop, operand: int, mask: Any) -> Any:
        row = loop.rows.get(operand)
        return row.value if row and row.mask is mask else self._whole(loop, operand, row)

    def _mask(self, loop: _Loop, dwords: tuple[_Dword, ...]) -> Any:
        if dwords not in loop.masks:
            loop.masks[dwords] = loop.lanes.mask(loop.body.lshr(self._long(loop.before, dwords), loop.first))
        return loop.masks[dwords]

    def _splat(self, op: Op) -> None:
        scalar = self._dwords(op.operands[2], 1)
        if self._is_late(scalar):
            self._close_loop()
        loop = self._open_loop([])
        loop.rows[op.operands[1]] = _Row(Lanes(loop.before, loop.lanes.count).spread(scalar[0].build()))

    def _vector_op(self, operation: Operation, op: Op) -> None:
        mask_dwords, flushes = self._stretch.wave_size // 32, self._flushes(operation)
        results = list(zip(op.operands[1:], operation.results, strict=False))
        sources = list(zip(op.operands[1 + len(results) :], operation.sources, strict=False))
        bits = {
            place: self._dwords(place, mask_dwords)
            for place in (op.operands[0], *(place for place, each in sources if each.type == BOOL))
        }
        loop = self._open_loop(list(bits.values()))
        mask, values = self._mask(loop, bits[op.operands[0]]), []
        for place, source in sources:
            if source.type == BOOL:
                values.append(self._mask(loop, bits[place]))
            else:
                rows = [
                    self._read_row(loop, place + n * self._row_bytes, mask) for n in range(source.type.dwords)
                ]
                values.append(loop.lanes.join(*rows) if rows[1:] else rows[0])
        flags = [
            flushes and (each.type != F32 or value not in self._flushed)
            for value, (_, each) in zip(values, sources, strict=True)
        ]
        made = loop.lanes.apply(operation, [*flags, flushes], values)
        for (place, result), value in zip(results, made, strict=False):
            if result.type == BOOL:
                self._write_mask(loop, place, loop.body.and_(value, mask))
                continue
            if flushes and result.type == F32:
                self._flushed.add(value)
            for number, part in enumerate(loop.lanes.rows(value)):
                operand = place + number * self._row_bytes
                old = loop.rows.get(operand)
                loop.rows[operand] = _Row(part, mask, old.under if old and old.mask is mask else old)

    def _write_mask(self, loop: _Loop, operand: int, mask: Any) -> None:
        dwords = self._set_dwords(
            operand, self._stretch.wave_size // 32, loop.after, cache(lambda: loop.gather(mask)), loop
        )
        loop.masks[dwords] = mask
