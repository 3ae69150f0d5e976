"""Loads, stores and atomics: scalar, buffer, flat, global, scratch and LDS."""

import re
from dataclasses import dataclass
from re import Match
from typing import Any

from explorer.isa.amdgcn.modifiers import HIGH_HALF, LOW_HALF, Field, extract, insert
from explorer.isa.amdgcn.operands import Context
from explorer.isa.amdgcn.syntax import Line
from explorer.isa.formula import U64
from explorer.isa.kinds import Kind
from explorer.isa.lowering import UnreadableError
from explorer.isa.microcode import EXEC, Access, Addressing, Place, Special
from explorer.isa.program import Tally
from explorer.isa.symbols import integer

SCALAR_LOAD = r"s_(buffer_)?load_(\w+)"
VECTOR_MEMORY = r"(buffer|global|flat|scratch)_(load|store|atomic)_(\w+)"
LDS_TRANSFER = r"ds_(read|load|write|store)(2|_2addr)?(st64|_stride64)?_(\w+)"
LDS_ATOMIC = r"ds_([a-z]+)(_rtn)?_([biuf](?:32|64))"

_OLD_WIDTHS = {"ubyte": "u8", "sbyte": "i8", "byte": "b8", "ushort": "u16", "sshort": "i16", "short": "b16"}
_OLD_WIDTHS |= {"dword": "b32"} | {f"dwordx{count}": f"b{32 * count}" for count in (2, 3, 4, 8, 16)}
_ATOMICS = {
    **dict.fromkeys(("swap", "wrxchg", "storexchg"), Access.SWAP),
    **dict.fromkeys(("cmpswap", "cmpst", "cmpstore"), Access.COMPARE_SWAP),
    **dict.fromkeys(("smin", "min_i"), Access.MIN_SIGNED),
    **dict.fromkeys(("umin", "min_u"), Access.MIN_UNSIGNED),
    **dict.fromkeys(("smax", "max_i"), Access.MAX_SIGNED),
    **dict.fromkeys(("umax", "max_u"), Access.MAX_UNSIGNED),
    **dict.fromkeys(("fmin", "min_f"), Access.MIN_FLOAT),
    **dict.fromkeys(("fmax", "max_f"), Access.MAX_FLOAT),
    "add": Access.ADD,
    "add_f": Access.ADD_FLOAT,
    "sub": Access.SUBTRACT,
    "rsub": Access.SUBTRACT_FROM,
    "and": Access.AND,
    "or": Access.OR,
    "xor": Access.XOR,
    "inc": Access.INCREMENT,
    "dec": Access.DECREMENT,
    "mskor": Access.MASKED_OR,
}


@dataclass(frozen=True)
class Transfer:
    access: Access
    size: int
    half: Field | None = None  # of the register, for the d16 forms

    @property
    def dwords(self) -> int:
        return max(self.size // 4, 1)

    @property
    def is_load(self) -> bool:
        return self.access < Access.STORE


def _plain_transfer(line: Line, loads: bool, suffix: str) -> Transfer:
    half = HIGH_HALF if "d16_hi" in suffix else LOW_HALF if "d16" in suffix else None
    width = re.sub(r"_?d16(_hi)?_?", "", suffix)
    match = re.fullmatch(r"([biu])(8|16|32|64|96|128|256|512)", _OLD_WIDTHS.get(width, width))
    if not match:
        raise UnreadableError(f"{line.name} is not supported")
    load = Access.LOAD_SIGNED if match[1] == "i" else Access.LOAD
    return Transfer(load if loads else Access.STORE, int(match[2]) // 8, half)


def _atomic_transfer(line: Line, suffix: str) -> Transfer:
    match = re.fullmatch(r"([a-z]+)(?:_([biuf])(?:32|64)|_x2)?", suffix)
    # Comparing floats as bits would get zeros and NaNs wrong, so a float form needs its own entry.
    names = [f"{match[1]}_{match[2]}", match[1] * (match[2] != "f")] if match else []
    for name in names:
        if name in _ATOMICS:
            return Transfer(_ATOMICS[name], 8 if suffix.endswith(("64", "x2")) else 4)
    raise UnreadableError(f"{line.name} is not supported")


def _emit(
    context: Context,
    special: Special,
    transfer: Transfer,
    registers: tuple[Place | None, Place | None, Place | None],
    address: tuple[Place, ...],
    **details: Any,
) -> None:
    """`registers` are the result, the data and the data to compare, where the instruction has them."""
    result, data, compared = registers
    unused = context.temporary(transfer.dwords)
    if data and transfer.half:
        data = extract(context, data, transfer.half)
    loaded = unused if transfer.half else result
    places = (place or unused for place in (loaded, data, compared))
    context.special(special, *places, *address, access=transfer.access, size=transfer.size, **details)
    if result and transfer.half:
        insert(context, result, unused, transfer.half, "UNUSED_PRESERVE", EXEC)
    context.reads(EXEC, context.mask_type.dwords)


def lower_scalar_load(context: Context, line: Line, match: Match[str]) -> None:
    context.instruction.kind, context.instruction.tally = Kind.SCALAR_MEMORY, Tally.SCALAR_MEMORY
    context.instruction.skips_first_cache = line.has("glc", "dlc")
    transfer = _plain_transfer(line, True, match[2])
    result, base, offset = line.take(3)
    immediate = line.number("offset")
    if re.match(r"-?\d", offset):
        immediate, offset = integer(offset) * (4 if context.generation < 8 else 1), "0"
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
    transfer = _atomic_transfer(line, suffix) if atomic else _plain_transfer(line, verb == "load", suffix)
    if transfer.size > 16:
        raise UnreadableError(f"{line.name} is not supported")
    coherent = line.has("glc")
    line.has("slc", "dlc")  # replacement hints
    returns, stores = transfer.is_load or (atomic and coherent), not transfer.is_load
    data_dwords = transfer.dwords * (2 if transfer.access == Access.COMPARE_SWAP else 1)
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
    details = {"addressing": addressing, "offset": line.number("offset")}
    _emit(context, Special.MEMORY, transfer, (result, data, compared), address, **details)
    instruction = context.instruction
    instruction.kind = Kind.ATOMIC if atomic else Kind.STORE if stores else Kind.LOAD
    instruction.tally = Tally.VECTOR_MEMORY if returns or context.generation < 10 else Tally.STORES
    instruction.skips_first_cache = coherent and transfer.is_load
    instruction.is_flat = family != "buffer"


def lower_lds_transfer(context: Context, line: Line, match: Match[str]) -> None:
    context.instruction.kind, context.instruction.tally = Kind.LDS, Tally.LDS
    transfer = _plain_transfer(line, match[1] in ("read", "load"), match[4])
    if transfer.size > 16:
        raise UnreadableError(f"{line.name} is not supported")
    unit = transfer.size * (64 if match[3] else 1)
    offsets = (
        [line.number(f"offset{part}") * unit for part in (0, 1)] if match[2] else [line.number("offset")]
    )
    if not transfer.is_load:
        address_text, *data = line.take(1 + len(offsets))
        address = context.vgpr(address_text)
        for text, offset in zip(data, offsets, strict=True):
            registers = (None, context.vgpr(text, transfer.dwords), None)
            _emit(context, Special.LDS, transfer, registers, (address,), offset=offset)
        return
    result_text, address_text = line.take(2)
    result, address = (
        context.vector_result(result_text, transfer.dwords * len(offsets)),
        context.vgpr(address_text),
    )
    parts = [(result + part * transfer.dwords, offset) for part, offset in enumerate(offsets)]
    # The part that overwrites the address goes last.
    for target, offset in sorted(
        parts, key=lambda part: 0 <= address.index - part[0].index < transfer.dwords
    ):
        _emit(context, Special.LDS, transfer, (target, None, None), (address,), offset=offset)


def lower_lds_atomic(context: Context, line: Line, match: Match[str]) -> None:
    context.instruction.kind, context.instruction.tally = Kind.LDS, Tally.LDS
    transfer = _atomic_transfer(line, f"{match[1]}_{match[3]}")
    returns = bool(match[2])
    texts = line.take(returns + (3 if transfer.access in (Access.COMPARE_SWAP, Access.MASKED_OR) else 2))
    data = [context.vgpr(text, transfer.dwords) for text in texts[returns + 1 :]]
    if match[1] != "cmpstore":  # gfx11 put the new value first
        data.reverse()
    result = context.vector_result(texts[0], transfer.dwords) if returns else None
    address = (context.vgpr(texts[returns]),)
    _emit(context, Special.LDS, transfer, (result, data[0], data[-1]), address, offset=line.number("offset"))
