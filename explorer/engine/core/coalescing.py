"""Merges an instruction's addresses into the cache lines that it touches."""

from explorer.engine.native.bindings import routine
from explorer.engine.native.primitives import is_below, lowest_bit
from explorer.engine.state.machine import LINE_TABLE, MAX_LINES, Line, Machine


@routine
def _line(m: Machine, number: int) -> Line:
    """The list's entry for a line, new if need be. Stale entries of the hash table are known by value."""
    slot = number * 0x9E3779B1 >> 20 & LINE_TABLE - 1
    while True:
        position = m.line_table[slot]
        if position >= m.line_count or m.lines[position].slot != slot:
            break
        if m.lines[position].number == number:
            return m.lines[position]
        slot = slot + 1 & LINE_TABLE - 1
    position = min(m.line_count, MAX_LINES - 1)
    m.line_table[slot], m.line_count = position, position + 1
    line = m.lines[position]
    line.number, line.slot, line.size, line.lanes = number, slot, 0, 0
    return line


@routine
def touch(m: Machine, address: int, size: int, line_shift: int) -> None:
    end = address + size
    while address < end:
        line = _line(m, address >> line_shift)
        part = min(end, line.number + 1 << line_shift) - address
        line.size += part
        address += part


@routine
def touch_lanes(m: Machine, lanes: int, size: int, line_shift: int) -> None:
    """At the physical addresses in `m.addresses`.

    The address unit has a quick path for accesses of up to a dword in which each four lanes are neighbours.
    """
    addresses = m.addresses
    start = end = addresses[lowest_bit(lanes)]
    quad, quad_start, strays = -1, 0, 0
    while lanes:
        lane = lowest_bit(lanes)
        lanes &= lanes - 1
        address = addresses[lane]
        if lane >> 2 != quad:
            quad, quad_start = lane >> 2, address
        strays |= not is_below(address - quad_start + 12, 28)
        if start <= address <= end:
            end = max(end, address + size)
        else:
            touch(m, start, end - start, line_shift)
            start, end = address, address + size
    touch(m, start, end - start, line_shift)
    m.is_coalesced = size <= 4 and not strays


@routine
def touch_atomics(m: Machine, lanes: int, size: int, line_shift: int) -> None:
    """Also counts each line's lanes, and the most that share one address."""
    addresses, earlier = m.addresses, m.rooms
    count = 0
    while lanes:
        address = addresses[lowest_bit(lanes)]
        lanes &= lanes - 1
        line = _line(m, address >> line_shift)
        sharers = 1
        if line.lanes:
            for other in range(count):
                sharers += earlier[other] == address
        earlier[count] = address
        count += 1
        line.size += size if sharers == 1 else 0
        line.lanes += 1
        line.sharers = max(line.sharers, sharers) if line.lanes > 1 else 1
