"""Merges an instruction's addresses into the cache lines that it touches."""

from explorer.engine.native.bindings import apart, routine
from explorer.engine.native.primitives import is_below, lowest_bit
from explorer.engine.state.code import Pattern
from explorer.engine.state.system import LINE_TABLE, MAX_LINES, Chip, Line


@routine
def _line(chip: Chip, number: int) -> Line:
    """The list's entry for a line, new if need be. Stale entries of the hash table are known by value."""
    slot = number * 0x9E3779B1 >> 20 & LINE_TABLE - 1
    while True:
        position = chip.scratch.line_table[slot]
        if position >= chip.scratch.line_count or chip.scratch.lines[position].slot != slot:
            break
        if chip.scratch.lines[position].number == number:
            return chip.scratch.lines[position]
        slot = slot + 1 & LINE_TABLE - 1
    position = min(chip.scratch.line_count, MAX_LINES - 1)
    chip.scratch.line_table[slot], chip.scratch.line_count = position, position + 1
    line = chip.scratch.lines[position]
    line.number, line.slot, line.size, line.lanes = number, slot, 0, 0
    return line


@routine
def touch(chip: Chip, address: int, size: int, line_shift: int) -> None:
    end = address + size
    while address < end:
        line = _line(chip, address >> line_shift)
        part = min(end, line.number + 1 << line_shift) - address
        line.size += part
        address += part


@routine
@apart
def find_runs(chip: Chip, pattern: Pattern, lanes: int, size: int, together: int) -> None:
    """The unbroken stretches of bytes at `chip.scratch.addresses`, counted from the first lane's.

    Each so many lanes are known to cover `size` bytes together.
    """
    addresses = chip.scratch.addresses
    first, count, start, end = addresses[lowest_bit(lanes) & 63], 0, 0, 0
    quad, quad_start, strays = -1, 0, 0
    while lanes:
        lane = lowest_bit(lanes)
        lanes &= ~((1 << together) - 1 << lane)
        address = addresses[lane] - first
        if lane >> 2 != quad:
            quad, quad_start = lane >> 2, address
        strays |= not is_below(address - quad_start + 12, 28)
        if start <= address <= end:
            end = max(end, address + size)
        else:
            pattern.runs[count].start, pattern.runs[count].length = start, end - start
            count, start, end = count + 1, address, address + size
    pattern.runs[count].start, pattern.runs[count].length = start, end - start
    pattern.run_count, pattern.has_strays = count + 1, strays


@routine
def touch_runs(chip: Chip, pattern: Pattern, first: int, size: int, line_shift: int) -> None:
    """The address unit has a quick path for up to a dword a lane, if each four lanes are neighbours."""
    for number in range(pattern.run_count):
        touch(chip, first + pattern.runs[number].start, pattern.runs[number].length, line_shift)
    chip.scratch.is_coalesced = size <= 4 and not pattern.has_strays


@routine
def touch_lanes(chip: Chip, lanes: int, size: int, line_shift: int) -> None:
    """At the physical addresses in `chip.scratch.addresses`."""
    find_runs(chip, chip.scratch.pattern, lanes, size, 1)
    touch_runs(chip, chip.scratch.pattern, chip.scratch.addresses[lowest_bit(lanes) & 63], size, line_shift)


@routine
def touch_atomics(chip: Chip, lanes: int, size: int, line_shift: int) -> None:
    """Also counts each line's lanes, and the most that share one address."""
    addresses, earlier = chip.scratch.addresses, chip.scratch.rooms
    count = 0
    while lanes:
        address = addresses[lowest_bit(lanes)]
        lanes &= lanes - 1
        line = _line(chip, address >> line_shift)
        sharers = 1
        if line.lanes:
            for other in range(count):
                sharers += earlier[other] == address
        earlier[count] = address
        count += 1
        line.size += size if sharers == 1 else 0
        line.lanes += 1
        line.sharers = max(line.sharers, sharers) if line.lanes > 1 else 1
