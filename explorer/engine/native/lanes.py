"""Turns an operation's formula into LLVM's IR, for one lane or for a vector of them.

Denormal flushing, and the passage between registers' bits and a formula's types, are written once, here.
"""

import struct
from collections.abc import Sequence
from typing import Any

from llvmlite import ir

from explorer.engine.native.host import has_wide_vectors
from explorer.isa.formula import BOOL, F16, F64, U16, U32, Expr, Type
from explorer.isa.operations import Operation
from explorer.isa.operations.float_parts import flushed, from_half, to_half

I8, I32, I64 = (ir.IntType(bits) for bits in (8, 32, 64))
_ARITHMETIC = {"+": "add", "-": "sub", "*": "mul", "&": "and_", "|": "or_", "^": "xor", "<<": "shl"}
_COUNTS_ZEROS = ("ctlz", "cttz")


class _VolatileLoad(ir.LoadInstr):  # type: ignore[misc]
    def descr(self, text: list[str]) -> None:
        super().descr(text)
        text[-1] = text[-1].replace("load", "load volatile", 1)


class Lanes:
    """What goes in and comes out is as registers hold it: dwords, longs, or for a lane mask single bits."""

    def __init__(self, builder: Any, count: int) -> None:
        self.builder, self.count = builder, count
        self._values: dict[int, tuple[Expr, Any]] = {}  # holding the node keeps its id from being reused

    def apply(self, operation: Operation, flushes: Sequence[bool], sources: Sequence[Any]) -> list[Any]:
        """`flushes` has a flag for each source, and then one for the results."""
        types = (each.type for each in operation.sources)
        outcome = operation.formula(*map(self._source, sources, types, flushes))
        values = outcome if isinstance(outcome, tuple) else (outcome,)
        return [
            self._result(value, result.type, flushes[-1])
            for value, result in zip(values, operation.results, strict=False)
        ]

    def stored(self, type_: Type) -> Type:
        return type_ if type_ == BOOL and self.count > 1 else Type("u", max(type_.bits, 32))

    def ir_type(self, type_: Type) -> Any:
        floats = {32: ir.FloatType(), 64: ir.DoubleType()}
        scalar = floats[type_.bits] if type_.is_float else ir.IntType(type_.bits)
        return scalar if self.count == 1 else ir.VectorType(scalar, self.count)

    def spread(self, dword: Any) -> Any:
        first = self.builder.insert_element(self.ir_type(U32)(ir.Undefined), dword, I32(0))
        return self.builder.shuffle_vector(first, first, _dwords([0] * self.count))

    def mask(self, bits: Any) -> Any:
        """From the low bits of a long."""
        own = self.builder.and_(
            self.spread(self.builder.trunc(bits, I32)), _dwords([1 << lane for lane in range(self.count)])
        )
        return self.builder.icmp_unsigned("!=", own, self.ir_type(U32)(None))

    def mask_bits(self, mask: Any) -> Any:
        return self.builder.zext(self.builder.bitcast(mask, ir.IntType(self.count)), I64)

    def kept_lanes(self, address: Any) -> Any:
        """Loads a row, for the lanes that a store to it must not change.

        LLVM would make a masked store of the two, which on AMD's processors is slow without AVX-512.
        """
        load = (ir.LoadInstr if has_wide_vectors() else _VolatileLoad)(self.builder.block, address)
        load.align = 4
        self.builder._insert(load)
        return load

    def join(self, low: Any, high: Any) -> Any:
        order = _dwords([lane + half * self.count for lane in range(self.count) for half in (0, 1)])
        pairs = self.builder.shuffle_vector(low, high, order)
        return self.builder.bitcast(pairs, ir.VectorType(I64, self.count))

    def rows(self, values: Any) -> list[Any]:
        """Dwords as they are, and longs as their low and their high dwords."""
        if values.type.element == I32:
            return [values]
        pairs = self.builder.bitcast(values, ir.VectorType(I32, 2 * self.count))
        halves = (_dwords(range(half, 2 * self.count, 2)) for half in (0, 1))
        return [self.builder.shuffle_vector(pairs, pairs, order) for order in halves]

    def _source(self, loaded: Any, type_: Type, flushes: bool) -> Expr:
        node = Expr("input", self.stored(type_))
        self._values[id(node)] = (node, loaded)
        if type_ == BOOL:
            return node if node.type == BOOL else node != 0
        value = from_half(node.to(U16)) if type_ == F16 else node.to(type_.unsigned).view(type_)
        return flushed(value, type_.smallest_normal) if type_.is_float and flushes else value

    def _result(self, value: Expr, type_: Type, flushes: bool) -> Any:
        if type_.is_float and flushes:
            value = flushed(value, type_.smallest_normal)
        value = to_half(value.to(F64)) if type_ == F16 else value.to(type_)
        return self._value((value if type_ == BOOL else value.bits).to(self.stored(type_)))

    def _value(self, node: Expr) -> Any:
        if id(node) not in self._values:
            self._values[id(node)] = (node, self._build(node, [self._value(each) for each in node.operands]))
        return self._values[id(node)][1]

    def _build(self, node: Expr, operands: list[Any]) -> Any:
        builder, type_, operator = self.builder, node.type, node.operator
        if operator == "constant":
            return self._constant(node)
        if operator == "view":
            return builder.bitcast(operands[0], self.ir_type(type_))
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
        whole = element if self.count == 1 else self.ir_type(type_.unsigned)([element] * self.count)
        return self.builder.bitcast(whole, self.ir_type(type_))

    def _convert(self, value: Any, source: Type, target: Type) -> Any:
        if source.is_float and target.is_float:
            name = "fpext" if target.bits > source.bits else "fptrunc"
        elif source.is_float:
            name = "fptosi" if target.kind == "i" else "fptoui"
        elif target.is_float:
            name = "sitofp" if source.kind == "i" else "uitofp"
        else:
            name = "trunc" if target.bits <= source.bits else "sext" if source.kind == "i" else "zext"
        return getattr(self.builder, name)(value, self.ir_type(target))

    def _call(self, name: str, type_: Type, operands: list[Any]) -> Any:
        if name in _COUNTS_ZEROS:
            operands = [*operands, ir.IntType(1)(0)]
        suffix = f"v{self.count}" * (self.count > 1) + f"{'f' if type_.is_float else 'i'}{type_.bits}"
        module, symbol = self.builder.module, f"llvm.{name}.{suffix}"
        signature = ir.FunctionType(self.ir_type(type_), [operand.type for operand in operands])
        return self.builder.call(
            module.globals.get(symbol) or ir.Function(module, signature, symbol), operands
        )


def _dwords(values: Sequence[int]) -> Any:
    return ir.VectorType(I32, len(values))([I32(value) for value in values])
