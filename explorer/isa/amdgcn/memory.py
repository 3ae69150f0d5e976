"""Loads, stores and atomics: scalar, buffer, flat, global and scratch."""

import re
from re import Match

from explorer.isa.amdgcn.operands import Context
from explorer.isa.amdgcn.syntax import Line
from explorer.isa.amdgcn.transfers import Registers, Transfer, atomic_transfer, emit_transfer, plain_transfer
from explorer.isa.formula import U64
from explorer.isa.kinds import Kind
from explorer.isa.lowering import UnreadableError
from explorer.isa.microcode import Access, Addressing, Place, Special
from explorer.isa.program import Tally
from explorer.isa.symbols import integer

SCALAR_LOAD = r"s_(buffer_)?load_(dword(?:x\d+)?|b(?:32|64|128|256|512))"
VECTOR_MEMORY = r"(buffer|global|flat|scratch)_(load|store|atomic)_(\w+)"
BY_LANE = r"global_(load|store)_(?:addtid_b32|dword_addtid)"


def lower_scalar_load(context: Context, line: Line, match: Match[str]) -> None:
    context.instruction.kind, context.instruction.tally = Kind.SCALAR_MEMORY, Tally.SCALAR_MEMORY
    context.instruction.skips_first_cache = line.has("glc", "dlc")
    transfer = plain_transfer(line, True, match[2])
    result, base, offset = line.take(3)
    immediate = line.number("offset")
    if re.match(r"-?\d", offset):
        immediate, offset = integer(offset) * (1 if context.target.has_long_scalar_loads else 4), "0"
    context.special(
        Special.SCALAR_LOAD,
        context.scalar_result(result, transfer.dwords),
        context.scalar(base, dwords=4 if match[1] else 2),
        context.scalar(offset),
        addressing=Addressing.BUFFER if match[1] else Addressing.GLOBAL,
        size=4 * transfer.dwords,
        offset=immediate,
    )


def _buffer_address(context: Context, line: Line, texts: list[str]) -> tuple[Addressing, tuple[Place, ...]]:
    address, descriptor, offset = texts
    scalars = (context.scalar(descriptor, dwords=4), context.scalar(offset))
    zero = context.vector_constant(0)
    if line.has("addr64"):
        rows = context.vgpr(address, 2)
        return Addressing.BUFFER_64, (rows, rows + 1, *scalars)
    has_index, has_offset = line.has("idxen"), line.has("offen")
    rows = context.vgpr(address, has_index + has_offset) if has_index or has_offset else zero
    return Addressing.BUFFER, (
        rows + has_index if has_offset else zero,
        rows if has_index else zero,
        *scalars,
    )


def _flat_address(
    context: Context, family: str, address: str, base: str
) -> tuple[Addressing, tuple[Place, ...]]:
    zero = context.vector_constant(0)
    if family == "scratch":
        return Addressing.PRIVATE, (context.vector(address), zero, zero, context.scalar(base))
    if base != "off":
        return Addressing.GLOBAL, (context.vgpr(address), zero, context.scalar(base, U64), zero)
    rows = context.vgpr(address, 2)
    return Addressing.FLAT if family == "flat" else Addressing.GLOBAL, (rows, rows + 1, zero, zero)


def lower_vector_memory(context: Context, line: Line, match: Match[str]) -> None:
    family, verb, suffix = match.groups()
    atomic = verb == "atomic"
    transfer = atomic_transfer(line, suffix) if atomic else plain_transfer(line, verb == "load", suffix)
    if transfer.size > 16:
        raise UnreadableError(f"{line.name} is not supported")
    returns, stores = transfer.is_load or (atomic and line.has("glc")), not transfer.is_load
    data_dwords = transfer.dwords * (1 + transfer.has_two_values)
    if family == "buffer":
        register, *texts = line.take(4)
        data = context.vgpr(register, data_dwords) if stores else None
        result = None
        if returns:
            result = (
                context.writes(data, transfer.dwords)
                if data
                else context.vector_result(register, data_dwords)
            )
        addressing, address = _buffer_address(context, line, texts)
    else:
        texts = [*line.take(1 + returns + stores + (family != "flat")), "off"]
        result = context.vector_result(texts[0], transfer.dwords) if returns else None
        data = context.vgpr(texts[returns + 1], data_dwords) if stores else None
        addressing, address = _flat_address(context, family, texts[returns], texts[returns + stores + 1])
    compared = data + (data_dwords - transfer.dwords) if data else None
    _emit(context, line, transfer, (result, data, compared), addressing, address)


def lower_access_by_lane(context: Context, line: Line, match: Match[str]) -> None:
    """Each lane takes the dword at its own number."""
    register, base = line.take(2)
    transfer = plain_transfer(line, match[1] == "load", "b32")
    zero, offsets = context.vector_constant(0), context.table(range(0, 4 * context.wave_size, 4))
    result, data = (
        (context.vector_result(register), None) if transfer.is_load else (None, context.vgpr(register))
    )
    address = (offsets, zero, context.scalar(base, U64), zero)
    _emit(context, line, transfer, (result, data, None), Addressing.GLOBAL, address)


def _emit(
    context: Context,
    line: Line,
    transfer: Transfer,
    registers: Registers,
    addressing: Addressing,
    address: tuple[Place, ...],
) -> None:
    emit_transfer(
        context,
        Special.MEMORY,
        transfer,
        registers,
        address,
        addressing=addressing,
        offset=line.number("offset"),
        generation=context.target.generation,
        has_index=addressing == Addressing.BUFFER and line.has("idxen"),
        stops_at_m0=context.target.m0_limits_lds,
        limit=line.has("glc") * (1 + (line.has("dlc") or not context.target.dlc_skips_l1)),
    )
    line.has("slc", "dlc")  # replacement hints
    instruction = context.instruction
    is_store = transfer.access == Access.STORE
    instruction.kind = Kind.LOAD if transfer.is_load else Kind.STORE if is_store else Kind.ATOMIC
    instruction.tally = (
        Tally.STORES if context.target.has_store_counter and not registers[0] else Tally.VECTOR_MEMORY
    )
    instruction.skips_first_cache = line.has("glc") and transfer.is_load
    instruction.is_flat = not line.name.startswith("buffer")
