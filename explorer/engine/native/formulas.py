"""Compiles each operation to a function over a wave's lanes, as explicit vector code.

Operand fetch, the lane mask and write-back are written once, here. A function takes its operands (see
`MicroCode`), the start of each space, and the number of lanes.
"""

from typing import Any

from llvmlite import ir

from explorer.engine.native.host import TABLE_SYMBOL
from explorer.engine.native.lanes import I8, I32, I64, Lanes
from explorer.isa.formula import BOOL, U32
from explorer.isa.operations import OPERATIONS, Operation

_FUNCTION = ir.FunctionType(ir.VoidType(), [I32.as_pointer(), I8.as_pointer().as_pointer(), I64])
_CHUNK, _WIDE_CHUNK = 16, 32  # lanes at a time: with some switched off, and with all on
_LONGEST_WIDE = 120  # IR instructions. In a longer formula the mask is a small part of the cost


def formula_module() -> ir.Module:
    module = ir.Module("formulas")
    functions = []
    for operation in OPERATIONS.values():
        plain = _Function(module, operation, operation.denormals == "flushed").emit()
        follows_mode = operation.denormals == "by mode" and operation.float_type
        functions += [plain, _Function(module, operation, True).emit() if follows_mode else plain]
    table_type = ir.ArrayType(_FUNCTION.as_pointer(), len(functions))
    table = ir.GlobalVariable(module, table_type, TABLE_SYMBOL)
    table.initializer = table_type(functions)
    return module


class _Function:
    def __init__(self, module: ir.Module, operation: Operation, flushes: bool) -> None:
        self._operation, self._flushes = operation, [flushes] * (len(operation.sources) + 1)
        self._function = ir.Function(module, _FUNCTION, operation.name + ".flushing" * flushes)
        self._function.linkage = "internal"
        self._function.attributes.add("nounwind")
        self._builder: Any = ir.IRBuilder(self._function.append_basic_block())
        self._size = self._function.args[2]
        self._mask = self._address(0)
        self._results = [(self._address(1 + n), each.type) for n, each in enumerate(operation.results)]
        first = 1 + len(operation.results)
        self._sources = [(self._address(first + n), each.type) for n, each in enumerate(operation.sources)]

    def emit(self) -> ir.Function:
        (self._emit_scalar if self._operation.is_scalar else self._emit_vector)()
        return self._function

    def _address(self, position: int) -> Any:
        builder, (operands, frame, _) = self._builder, self._function.args
        operand = builder.zext(builder.load(builder.gep(operands, [I64(position)])), I64)
        space = builder.load(builder.gep(frame, [builder.and_(operand, I64(3))]))
        return builder.gep(space, [builder.and_(operand, I64(~3))])

    def _at(self, place: Any, type_: Any, offset: Any = I64(0)) -> Any:  # noqa: B008
        return self._builder.bitcast(self._builder.gep(place, [offset]), type_.as_pointer())

    def _emit_scalar(self) -> None:
        builder, lanes = self._builder, Lanes(self._builder, 1)
        sources = [
            builder.load(self._at(place, lanes.ir_type(lanes.stored(type_))), align=1)
            for place, type_ in self._sources
        ]
        values = lanes.apply(self._operation, self._flushes, sources)
        for (place, _), value in zip(self._results, values, strict=False):
            builder.store(value, self._at(place, value.type), align=1)
        builder.ret_void()

    def _emit_vector(self) -> None:
        builder, entry = self._builder, self._builder.block
        enabled = self._read_mask(self._mask)
        masks = [self._read_mask(place) if type_ == BOOL else None for place, type_ in self._sources]
        masked = wide = self._emit_loop(_CHUNK, masks, enabled)
        if len(masked.instructions) <= _LONGEST_WIDE:
            wide = self._emit_loop(_WIDE_CHUNK, masks, None)
        builder.position_at_end(entry)
        if wide is masked:
            builder.branch(masked)
        else:
            builder.cbranch(builder.icmp_unsigned("==", enabled, I64(-1)), wide, masked)

    def _read_mask(self, place: Any) -> Any:
        """A wave of 32 has its dword twice. Reading a long would wait for the dword's store to finish."""
        builder = self._builder
        second = builder.and_(builder.lshr(self._size, I64(4)), I64(4))
        low, high = (builder.load(self._at(place, I32, offset), align=1) for offset in (I64(0), second))
        return builder.or_(builder.zext(low, I64), builder.shl(builder.zext(high, I64), I64(32)))

    def _emit_loop(self, count: int, masks: list[Any], enabled: Any) -> Any:
        builder, lanes = self._builder, Lanes(self._builder, count)
        entry, loop = self._function.entry_basic_block, self._function.append_basic_block()
        builder.position_at_end(loop)
        first = builder.phi(I64)
        gathered = {place: builder.phi(I64) for place, type_ in self._results if type_ == BOOL}
        offsets = [builder.shl(first, I64(2)), builder.shl(builder.add(first, self._size), I64(2))]
        row = lanes.ir_type(U32)
        sources = []
        for (place, type_), bits in zip(self._sources, masks, strict=True):
            if bits is not None:
                sources.append(lanes.mask(builder.lshr(bits, first)))
            else:
                rows = [builder.load(self._at(place, row, each), align=4) for each in offsets[: type_.dwords]]
                sources.append(lanes.join(*rows) if rows[1:] else rows[0])
        mask = enabled and lanes.mask(builder.lshr(enabled, first))
        values, following = lanes.apply(self._operation, self._flushes, sources), {}
        for (place, type_), value in zip(self._results, values, strict=False):
            if type_ == BOOL:
                following[place] = builder.or_(gathered[place], builder.shl(lanes.mask_bits(value), first))
                continue
            for part, offset in zip(lanes.rows(value), offsets, strict=False):
                address = self._at(place, row, offset)
                kept = builder.select(mask, part, lanes.kept_lanes(address)) if mask else part
                builder.store(kept, address, align=4)
        following_lane, done = builder.add(first, I64(count)), self._function.append_basic_block()
        for phi, value in (
            (first, following_lane),
            *((gathered[each], following[each]) for each in gathered),
        ):
            phi.add_incoming(I64(0), entry)
            phi.add_incoming(value, loop)
        builder.cbranch(builder.icmp_unsigned("<", following_lane, self._size), loop, done)
        builder.position_at_end(done)
        for place, bits in following.items():
            self._write_mask(place, builder.and_(bits, enabled) if enabled else bits)
        builder.ret_void()
        return loop

    def _write_mask(self, place: Any, bits: Any) -> None:
        builder = self._builder
        with builder.if_else(builder.icmp_unsigned("==", self._size, I64(64))) as (long, short):
            with long:
                builder.store(bits, self._at(place, I64), align=1)
            with short:
                builder.store(builder.trunc(bits, I32), self._at(place, I32), align=1)
