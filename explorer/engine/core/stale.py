"""The values that the caches in front of L2 keep, when the model has `stale_reads`.

They have the caches' geometry, but tags of their own, since an instruction has its effect when it issues.
"""

from explorer.engine.core.notices import give_notice
from explorer.engine.core.operands import row
from explorer.engine.native.bindings import apart, routine
from explorer.engine.native.primitives import lowest_bit
from explorer.engine.state.code import MicroCode, Notice
from explorer.engine.state.memory import Copies
from explorer.engine.state.system import Chip
from explorer.engine.state.waves import Wave
from explorer.isa.microcode import Access


@routine
def _place(copies: Copies, address: int) -> int:
    """Of the address's line, or else of the least recently used one in its set."""
    line = address >> copies.line_shift
    first = oldest = line % copies.sets * copies.ways
    for place in range(first, first + copies.ways):
        if copies.lines[place] == line + 1:
            return place
        oldest = place if copies.used_at[place] < copies.used_at[oldest] else oldest
    return oldest


@routine
def _holds(copies: Copies, place: int, address: int) -> bool:
    return copies.lines[place] == (address >> copies.line_shift) + 1


@routine
def _drop(copies: Copies, address: int) -> None:
    place = _place(copies, address)
    if _holds(copies, place, address):
        copies.lines[place] = copies.used_at[place] = 0


@routine
def _read_byte(chip: Chip, copies: Copies, address: int, skipped: int) -> int:
    """Through this cache and those below it. The first `skipped` are made to miss."""
    if skipped > 0:
        _drop(copies, address)
        return _read_below(chip, copies, address, skipped - 1)
    place, size = _place(copies, address), 1 << copies.line_shift
    if not _holds(copies, place, address):
        copies.lines[place] = (address >> copies.line_shift) + 1
        for byte in range(size):
            copies.data[place * size + byte] = _read_below(chip, copies, (address & -size) + byte, 0)
    copies.uses += 1
    copies.used_at[place] = copies.uses
    return copies.data[place * size + (address & size - 1)]


@routine
def _read_below(chip: Chip, copies: Copies, address: int, skipped: int) -> int:
    return _read_byte(chip, copies.below, address, skipped) if copies.below else chip.system.memory[address]


@routine
@apart
def apply_copies(chip: Chip, wave: Wave, code: MicroCode, lanes: int) -> None:
    """After an access to memory itself, at the physical addresses in `chip.scratch.addresses`."""
    copies = wave.cu.copies
    while lanes:
        lane = lowest_bit(lanes)
        lanes &= lanes - 1
        address = chip.scratch.addresses[lane]
        if code.is_load:
            _load(chip, wave, code, lane, address)
            continue
        for byte in range(address, address + code.size):
            place, size = _place(copies, byte), 1 << copies.line_shift
            if code.is_atomic:
                _drop(copies, byte)
            elif _holds(copies, place, byte):
                copies.data[place * size + (byte & size - 1)] = chip.system.memory[byte]
            if copies.below:
                _drop(copies.below, byte)


@routine
def _load(chip: Chip, wave: Wave, code: MicroCode, lane: int, address: int) -> None:
    size = min(code.size, 4)
    for dword in range(code.size + 3 >> 2):
        kept = newest = 0
        for byte in range(size):
            kept |= _read_byte(chip, wave.cu.copies, address + 4 * dword + byte, code.limit) << 8 * byte
            newest |= chip.system.memory[address + 4 * dword + byte] << 8 * byte
        if kept != newest:
            spare = 64 - 8 * size if code.access == Access.LOAD_SIGNED else 0
            row(chip, code, 0)[dword * wave.launch.wave_size + lane] = kept << spare >> spare
            wave.cu.counters.stale_reads += 1
            give_notice(chip, wave, code, Notice.STALE, kept, newest)


@routine
def empty(copies: Copies) -> None:
    for place in range(copies.sets * copies.ways if copies else 0):
        copies.lines[place] = copies.used_at[place] = 0
