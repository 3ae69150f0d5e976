"""What follows from the shape of an access's addresses is worked out once, and kept while the shape repeats.

Most instructions give every wave the same shape, shifted. A repeat needs no loop over lanes for its bounds,
its lines or its banks, and often none for its data.
"""

from explorer.engine.core.coalescing import find_runs
from explorer.engine.core.operands import row
from explorer.engine.core.transfer import transfer
from explorer.engine.native.bindings import apart, inline, routine
from explorer.engine.native.primitives import as_dwords, as_signed_dwords, lowest_bit, prefetch
from explorer.engine.native.records import U8, U32, Span
from explorer.engine.native.vectors import (
    LANES,
    lane_bits,
    lane_numbers,
    put_vector,
    set_lanes,
    smallest,
    vector_at,
)
from explorer.engine.state.code import UNKNOWN, MicroCode, Pattern, Spacing
from explorer.engine.state.system import Chip
from explorer.engine.state.waves import Wave
from explorer.isa.microcode import Access

_LATER_GROUP = 2048  # bytes further on, where the host is asked to fetch what a later group may want
_WHOLE = (1 << LANES) - 1
_SIGN, _NO_OFFSET = 1 << 31, (1 << 32) - 1


@routine
@inline
def may_use_pattern(chip: Chip, wave: Wave) -> bool:
    """Whatever watches or changes an access works on each lane's address."""
    return not chip.scratch.probe and not chip.system.sanitizer and not wave.step.relief


@routine
@inline
def pattern_of(chip: Chip, wave: Wave, code: MicroCode, bases: Span[U32], lanes: int) -> Pattern:
    """`bases` differ as the lanes' addresses do."""
    pattern, first, size = chip.patterns[code.pattern], bases[lowest_bit(lanes)], wave.launch.wave_size
    same = _equal_lanes(bases, pattern.offsets, first)
    if size > 2 * LANES:
        same |= _equal_lanes(bases + 2 * LANES, pattern.offsets + 2 * LANES, first) << 2 * LANES
    if lanes & ~same | pattern.lanes ^ lanes | pattern.form ^ _form(code, size):
        _learn(pattern, code, bases, lanes, size)
    return pattern


@routine
def _form(code: MicroCode, wave_size: int) -> int:
    return (code.size << 8 | code.access) << 8 | wave_size


@routine
@inline
def _equal_lanes(bases: Span[U32], offsets: Span[U32], first: int) -> int:
    low = set_lanes(vector_at(bases) - first == vector_at(offsets))
    return low | set_lanes(vector_at(bases + LANES) - first == vector_at(offsets + LANES)) << LANES


@routine
@apart
def _learn(pattern: Pattern, code: MicroCode, bases: Span[U32], lanes: int, size: int) -> None:
    pattern.lanes, pattern.form = lanes, _form(code, size)
    pattern.run_count = pattern.alignment = UNKNOWN
    first, below, above = bases[lowest_bit(lanes)], _NO_OFFSET, _NO_OFFSET
    in_rows = in_splats = whole = 0
    for lane in range(0, size, LANES):
        offsets, own = vector_at(bases + lane) - first, lanes >> lane & _WHOLE
        put_vector(pattern.offsets + lane, offsets)
        unused = lane_bits(offsets) & own == 0
        # Flipping the sign puts signed numbers in the order of unsigned ones, and the rest reverses it.
        below = min(below, smallest(offsets ^ _SIGN | unused))
        above = min(above, smallest(offsets ^ _SIGN - 1 | unused))
        start = bases[lane] - first
        in_rows |= set_lanes(offsets == lane_numbers(offsets) * 4 + start) << lane
        in_splats |= set_lanes(offsets == start) << lane
        whole |= (_WHOLE if own else 0) << lane
    pattern.lowest, pattern.highest = below - _SIGN, _SIGN - 1 - above
    pattern.spacing = Spacing.OTHER
    if whole == lanes and code.size >= 4:
        if not lanes & ~in_rows and code.size == 4 and (code.is_load or code.access == Access.STORE):
            pattern.spacing = Spacing.ROWS
        elif not lanes & ~in_splats and code.is_load:
            pattern.spacing = Spacing.SPLATS


@routine
def spell_out(chip: Chip, wave: Wave, pattern: Pattern, first: int) -> None:
    """Into `chip.scratch.addresses`."""
    for lane in range(0, wave.launch.wave_size, LANES):
        for each in range(LANES):
            chip.scratch.addresses[lane + each] = first + as_signed_dwords(pattern.offsets)[lane + each]


@routine
@inline
def move(chip: Chip, wave: Wave, code: MicroCode, pattern: Pattern, memory: Span[U8], first: int) -> None:
    """The first lane is at that offset in `memory`."""
    if pattern.spacing == Spacing.OTHER:
        spell_out(chip, wave, pattern, first)
        transfer(chip, wave, code, memory, pattern.lanes)
        return
    registers, offsets = row(chip, code, 0 if code.is_load else 1), as_signed_dwords(pattern.offsets)
    lanes, size, memory = pattern.lanes, wave.launch.wave_size, memory + first
    if pattern.spacing == Spacing.SPLATS:
        for dword in range(code.size >> 2):
            for lane in range(0, 4 * LANES, LANES):
                if lanes >> lane & 1:
                    put_vector(registers + (dword * size + lane), as_dwords(memory + offsets[lane])[dword])
    elif code.is_load:
        for lane in range(0, 4 * LANES, LANES):
            if lanes >> lane & 1:
                prefetch(memory, offsets[lane] + _LATER_GROUP)
                put_vector(registers + lane, vector_at(as_dwords(memory + offsets[lane])))
    else:
        for lane in range(0, 4 * LANES, LANES):
            if lanes >> lane & 1:
                prefetch(memory, offsets[lane] + _LATER_GROUP)
                put_vector(as_dwords(memory + offsets[lane]), vector_at(registers + lane))


@routine
@inline
def know_runs(chip: Chip, wave: Wave, pattern: Pattern, size: int) -> None:
    if pattern.run_count == UNKNOWN:
        spell_out(chip, wave, pattern, 0)
        together = 1 if pattern.spacing == Spacing.OTHER else LANES
        find_runs(
            chip, pattern, pattern.lanes, size * (LANES if pattern.spacing == Spacing.ROWS else 1), together
        )


@routine
@inline
def is_same_in(values: Span[U32], lanes: int, size: int) -> bool:
    value = values[lowest_bit(lanes)]
    same = set_lanes(vector_at(values) == value) | set_lanes(vector_at(values + LANES) == value) << LANES
    if size > 2 * LANES:
        for lane in range(2 * LANES, 4 * LANES, LANES):
            same |= set_lanes(vector_at(values + lane) == value) << lane
    return not lanes & ~same
