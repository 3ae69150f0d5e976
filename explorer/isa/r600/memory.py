"""Fetches, and the writes that control flow exports."""

import re

from explorer.compiler.r600.returning_clauses import RETURN_BUFFER
from explorer.isa.kinds import Kind
from explorer.isa.lowering import Lowering, UnreadableError
from explorer.isa.microcode import Access, Addressing, Place, Special
from explorer.isa.program import Tally
from explorer.isa.r600.registers import ARGUMENTS, gpr
from explorer.isa.r600.table import ATOMICS

_FETCH = re.compile(r"VTX_READ_(8|16|32|64|128)\s+(\S+),\s*(\S+),\s*(-?\d+),\s*#([1-4])")
_WRITE = re.compile(r"MEM_RAT(?:_CACHELESS)?\s+(\w+)\s+(\S+),\s*([^\s,]+)(?:,\s*\d)?")
_ARGUMENT_BUFFER = "3"


def _rows(lowering: Lowering, text: str) -> tuple[Place, int]:
    first, channels = gpr(text)
    lowering.instruction.reads.update(first + channel for channel in range(channels))
    return first, channels


def lower_fetch(lowering: Lowering, text: str, returned: Place | None) -> None:
    """`returned` has the old values of the last atomic that returns, once the wave has waited for it."""
    match = _FETCH.fullmatch(text)
    if not match:
        raise UnreadableError(f"{text.split()[0]} is not supported")
    size = int(match[1]) // 8
    result, zero = gpr(match[2])[0], lowering.vector_constant(0)
    if result.index % 4 + size // 4 > 4:
        raise UnreadableError(f"'{match[2]}' is too narrow")
    base = ARGUMENTS if match[5] == _ARGUMENT_BUFFER else zero
    # The sum wraps at 32 bits, as a pointer does here.
    address, offset = _rows(lowering, match[3])[0], int(match[4])
    if int(match[5]) == RETURN_BUFFER:
        if size != 4 or offset:
            raise UnreadableError("the return buffer has one dword for each lane")
        _fetch_returned(lowering, result, returned)
    else:
        if offset:
            address = lowering.compute("v_add_u32", address, offset)
        lowering.special(Special.MEMORY, result, zero, zero, address, zero, base, zero, size=size)
    lowering.instruction.kind, lowering.instruction.tally = Kind.LOAD, Tally.VECTOR_MEMORY
    lowering.instruction.writes.update(result + channel for channel in range(max(size // 4, 1)))


def _fetch_returned(lowering: Lowering, result: Place, returned: Place | None) -> None:
    """The return buffer is laid out as scratch memory is, so a read of that gives the fetch its time."""
    if not returned:
        raise UnreadableError("an atomic that ends in _RTN, and then WAIT_ACK, should come before it")
    zeros = [lowering.vector_constant(0)] * 6
    lowering.special(Special.MEMORY, lowering.temporary(), *zeros, addressing=Addressing.PRIVATE, size=4)
    lowering.copy(result, returned)
    lowering.instruction.skips_first_cache = True


def lower_write(lowering: Lowering, text: str, returned: Place) -> None:
    match = _WRITE.fullmatch(text)
    name = match[1] if match else ""
    access = {"STORE_RAW": Access.STORE, "STORE_DWORD": Access.STORE, "MSKOR": Access.MASKED_OR}.get(name)
    returns = name.endswith("_RTN")
    in_dwords = access is not None or returns  # LLVM's own atomics have an address in bytes
    access = access or ATOMICS.get(name.removeprefix("ATOMIC_").removesuffix("_RTN"))
    if not match or access is None:
        raise UnreadableError(f"{' '.join(text.split()[:2])} is not supported")
    if access == Access.STORE and "." not in match[2]:
        raise UnreadableError(
            f"it should say which channels it stores, as in {match[2]}.XY or {match[2]}.XYZW"
        )
    data, channels = _rows(lowering, match[2].removesuffix(".XW") if name == "MSKOR" else match[2])
    address = _rows(lowering, match[3])[0]
    if in_dwords:
        address = lowering.compute("v_lshl_b32", address, 2)
    zero = lowering.vector_constant(0)
    compared = data + (3 - data.index % 4)
    size = 4 * channels if access == Access.STORE else 4
    places = (returned if returns else lowering.temporary(), data, compared, address, zero, zero, zero)
    lowering.special(Special.MEMORY, *places, access=access, size=size)
    lowering.instruction.kind = Kind.STORE if access in (Access.STORE, Access.MASKED_OR) else Kind.ATOMIC
    lowering.instruction.tally = Tally.STORES
