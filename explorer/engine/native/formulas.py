"""Compiles each operation's formula to a function over a wave's lanes, as explicit vector code.

Operand fetch, the lane mask, denormal flushing and write-back are written once, here. A function takes
its operands (see `MicroCode`), the start of each space, and the number of 16-lane chunks.
"""

import struct
from typing import Any

from llvmlite import ir

from explorer.engine.native.host import TABLE_SYMBOL
from explorer.isa.formula import BOOL, F16, F64, U16, U32, Expr, Type
from explorer.isa.operations import OPERATIONS, Operation
from explorer.isa.operations.float_parts import flushed, from_half, to_half

CHUNK = 16
_I8, _I16, _I32, _I64 = (ir.IntType(bits) for bits in (8, 16, 32, 64))
_FUNCTION = ir.FunctionType(ir.VoidType(), [_I32.as_pointer(), _I8.as_pointer().as_pointer(), _I64])
_ARITHMETIC = {"+": "add", "-": "sub", "*": "mul", "&": "and_", "|": "or_", "^": "xor", "<<": "shl"}
_COUNTS_ZEROS = ("ctlz", "cttz")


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
        self._operation, self._flushes = operation, flushes
        self._lanes = 1 if operation.is_scalar else CHUNK
        self._function = ir.Function(module, _FUNCTION, operation.name + ".flushing" * flushes)
        self._function.linkage = "internal"
        self._function.attributes.add("nounwind")
        self._builder: Any = ir.IRBuilder(self._function.append_basic_block())
        self._values: dict[int, tuple[Expr, Any]] = {}  # holding the node keeps its id from being reused

    def emit(self) -> ir.Function:
        operation, builder = self._operation, self._builder
        mask, *places = (self._address(n) for n in range(1 + len(operation.results) + len(operation.sources)))
        if operation.is_scalar:
            self._apply(places, None)
        else:
            chunks, entry = self._function.args[2], builder.block
            loop, done = self._function.append_basic_block(), self._function.append_basic_block()
            self._row_bytes = builder.mul(chunks, _I64(4 * CHUNK))
            builder.branch(loop)
            builder.position_at_end(loop)
            self._chunk = builder.phi(_I64)
            self._apply(places, self._load_lanes(mask, BOOL))
            following = builder.add(self._chunk, _I64(1))
            self._chunk.add_incoming(_I64(0), entry)
            self._chunk.add_incoming(following, loop)
            builder.cbranch(builder.icmp_unsigned("<", following, chunks), loop, done)
            builder.position_at_end(done)
        builder.ret_void()
        return self._function

    def _address(self, position: int) -> Any:
        builder, (operands, frame, _) = self._builder, self._function.args
        operand = builder.zext(builder.load(builder.gep(operands, [_I64(position)])), _I64)
        space = builder.load(builder.gep(frame, [builder.and_(operand, _I64(3))]))
        return builder.gep(space, [builder.and_(operand, _I64(~3))])

    def _apply(self, places: list[Any], mask: Any) -> None:
        results = self._operation.results
        sources = zip(places[len(results) :], self._operation.sources, strict=True)
        outcome = self._operation.formula(*(self._read(place, source.type) for place, source in sources))
        for place, result, value in zip(
            places, results, outcome if isinstance(outcome, tuple) else (outcome,), strict=False
        ):
            if result.type.is_float and self._flushes:
                value = flushed(value, result.type.smallest_normal)
            value = to_half(value.to(F64)) if result.type == F16 else value.to(result.type)
            if value.type != BOOL or mask is None:
                value = value.to(U32) if value.type == BOOL else value.bits
                value = value.to(U32) if value.type.bits < 32 else value
            if mask is None:
                self._builder.store(
                    self._value(value), self._typed(place, self._ir_type(value.type)), align=1
                )
            else:
                self._store_lanes(place, value, mask)

    def _read(self, place: Any, type_: Type) -> Expr:
        stored = type_ if type_ == BOOL and self._lanes > 1 else Type("u", max(type_.bits, 32))
        node = Expr("input", stored)
        if self._lanes == 1:
            loaded = self._builder.load(self._typed(place, self._ir_type(stored)), align=1)
        else:
            loaded = self._load_lanes(place, stored)
        self._values[id(node)] = (node, loaded)
        if type_ == BOOL:
            return node if stored == BOOL else node != 0
        value = from_half(node.to(U16)) if type_ == F16 else node.to(type_.unsigned).view(type_)
        return flushed(value, type_.smallest_normal) if type_.is_float and self._flushes else value

    def _typed(self, address: Any, type_: Any) -> Any:
        return self._builder.bitcast(address, type_.as_pointer())

    def _row(self, place: Any, high: bool = False) -> Any:
        start = self._builder.gep(place, [self._row_bytes]) if high else place
        return self._builder.gep(self._typed(start, self._ir_type(U32)), [self._chunk])

    def _mask_bits(self, place: Any) -> Any:
        return self._builder.gep(self._typed(place, _I16), [self._chunk])

    def _load_lanes(self, place: Any, type_: Type) -> Any:
        builder = self._builder
        if type_ == BOOL:
            return builder.bitcast(builder.load(self._mask_bits(place), align=1), self._ir_type(BOOL))
        low = builder.load(self._row(place), align=4)
        if type_.bits == 32:
            return low
        order = self._indices([lane + half * CHUNK for lane in range(CHUNK) for half in (0, 1)])
        pairs = builder.shuffle_vector(low, builder.load(self._row(place, True), align=4), order)
        return builder.bitcast(pairs, self._ir_type(type_))

    def _store_lanes(self, place: Any, node: Expr, mask: Any) -> None:
        builder, value = self._builder, self._value(node)
        if node.type == BOOL:
            builder.store(builder.bitcast(builder.and_(value, mask), _I16), self._mask_bits(place), align=1)
            return
        rows = [value]
        if node.type.bits == 64:
            pairs = builder.bitcast(value, ir.VectorType(_I32, 2 * CHUNK))
            rows = [
                builder.shuffle_vector(pairs, pairs, self._indices(range(h, 2 * CHUNK, 2))) for h in (0, 1)
            ]
        for half, row in enumerate(rows):
            address = self._row(place, bool(half))
            builder.store(builder.select(mask, row, builder.load(address, align=4)), address, align=4)

    @staticmethod
    def _indices(values: Any) -> Any:
        return ir.VectorType(_I32, len(values))([_I32(value) for value in values])

    def _ir_type(self, type_: Type) -> Any:
        scalar = (
            {32: ir.FloatType(), 64: ir.DoubleType()}[type_.bits]
            if type_.is_float
            else ir.IntType(type_.bits)
        )
        return scalar if self._lanes == 1 else ir.VectorType(scalar, self._lanes)

    def _value(self, node: Expr) -> Any:
        if id(node) not in self._values:
            self._values[id(node)] = (node, self._build(node, [self._value(each) for each in node.operands]))
        return self._values[id(node)][1]

    def _build(self, node: Expr, operands: list[Any]) -> Any:
        builder, type_, operator = self._builder, node.type, node.operator
        if operator == "constant":
            return self._constant(node)
        if operator == "view":
            return builder.bitcast(operands[0], self._ir_type(type_))
        if operator == "convert":
            return self._convert(operands[0], node.operands[0].type, type_)
        if operator == "select":
            return builder.select(*operands)
        if operator == "compare":
            kind = node.operands[0].type.kind
            compare = {"f": builder.fcmp_ordered, "i": builder.icmp_signed}.get(kind, builder.icmp_unsigned)
            return compare(node.value, *operands)
        if operator == "call":
            return self._call(str(node.value), type_, operands)
        if operator == ">>":
            return (builder.ashr if type_.kind == "i" else builder.lshr)(*operands)
        if operator == "/":
            return (builder.fdiv if type_.is_float else builder.udiv)(*operands)
        return getattr(builder, "f" * type_.is_float + _ARITHMETIC[operator])(*operands)

    def _constant(self, node: Expr) -> Any:
        type_ = node.type
        if type_.is_float:
            bits = int.from_bytes(struct.pack("<f" if type_.bits == 32 else "<d", node.value), "little")
        else:
            bits = int(node.value) % (1 << type_.bits)
        element = ir.IntType(type_.bits)(bits)
        whole = element if self._lanes == 1 else self._ir_type(type_.unsigned)([element] * self._lanes)
        return self._builder.bitcast(whole, self._ir_type(type_))

    def _convert(self, value: Any, source: Type, target: Type) -> Any:
        if source.is_float and target.is_float:
            name = "fpext" if target.bits > source.bits else "fptrunc"
        elif source.is_float:
            name = "fptosi" if target.kind == "i" else "fptoui"
        elif target.is_float:
            name = "sitofp" if source.kind == "i" else "uitofp"
        else:
            name = "trunc" if target.bits <= source.bits else "sext" if source.kind == "i" else "zext"
        return getattr(self._builder, name)(value, self._ir_type(target))

    def _call(self, name: str, type_: Type, operands: list[Any]) -> Any:
        if name in _COUNTS_ZEROS:
            operands = [*operands, ir.IntType(1)(0)]
        suffix = f"v{self._lanes}" * (self._lanes > 1) + f"{'f' if type_.is_float else 'i'}{type_.bits}"
        module, symbol = self._function.module, f"llvm.{name}.{suffix}"
        signature = ir.FunctionType(self._ir_type(type_), [operand.type for operand in operands])
        return self._builder.call(
            module.globals.get(symbol) or ir.Function(module, signature, symbol), operands
        )
