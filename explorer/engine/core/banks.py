"""The passes that an access needs over the banks of the local data share."""

from explorer.engine.core.probe import note_pass
from explorer.engine.native.bindings import apart, routine
from explorer.engine.native.primitives import count_bits, lowest_bit
from explorer.engine.native.vectors import LANES, put_vector, set_lanes, vector_at
from explorer.engine.state.code import MicroCode, Pattern
from explorer.engine.state.counters import TICK_BITS
from explorer.engine.state.system import Chip
from explorer.engine.state.waves import Wave


@routine
def alignment_of(code: MicroCode, address: int) -> int:
    return address & (1 << _width_shift(code)) - 1


@routine
@apart
def count_conflicts(chip: Chip, wave: Wave, code: MicroCode, pattern: Pattern, lanes: int) -> None:
    """Of the offsets in `chip.scratch.addresses`."""
    width_shift, is_atomic = _width_shift(code), code.is_atomic != 0
    first = chip.scratch.addresses[lowest_bit(lanes) & 63]
    pattern.alignment, pattern.conflicts, pattern.crowded_banks = alignment_of(code, first), 0, 0
    per_pass = min(chip.lds_lanes_per_pass >> width_shift - 2, wave.launch.wave_size)
    is_crossed = chip.lds_crosses_wide_reads != 0 and code.size == 16 and code.is_load != 0
    for lane in range(0, wave.launch.wave_size, per_pass):
        together = (2 << per_pass - 1) - 1 << lane
        together = lanes & (_crossed(lane, per_pass) if is_crossed else together)
        if chip.scratch.probe:
            note_pass(chip, together, width_shift)
        if is_atomic or _may_conflict(chip, together, width_shift):
            _count_words(chip, together, width_shift, is_atomic)
            _add_conflicts(chip, pattern, width_shift, first >> width_shift)


@routine
def _width_shift(code: MicroCode) -> int:
    """A wide access covers several banks, so fewer lanes share a pass."""
    return 2 if code.size <= 4 else 3 if code.size == 8 else 4


@routine
def _bank_mask(chip: Chip, width_shift: int) -> int:
    return max(chip.lds_banks >> width_shift - 2, 1) - 1


@routine
def _crossed(first: int, count: int) -> int:
    """A pass's lanes, if each four of the first 16 in 32 go with their neighbours' four in the second 16."""
    lanes = 0
    for place in range(first, first + count, 4):
        quad = (place >> 3 & 3) ^ (5 if place & 4 else 0)
        lanes |= 15 << (place & 32) + 4 * quad
    return lanes


@routine
def time_passes(chip: Chip, wave: Wave, code: MicroCode, pattern: Pattern, lanes: int, first: int) -> None:
    """Of an access whose conflicts are counted, with the first lane at that address."""
    width_shift = _width_shift(code)
    crowded, bank_conflicts = pattern.crowded_banks, wave.cu.bank_conflicts
    while crowded:
        place = lowest_bit(crowded)
        crowded &= crowded - 1
        bank = (first >> width_shift) + place & _bank_mask(chip, width_shift)
        bank_conflicts[bank << width_shift - 2] += pattern.extra_words[place]
    passes = max(wave.launch.wave_size << width_shift - 2 >> lowest_bit(chip.lds_lanes_per_pass), 1)
    # A write sends its address and then its data over the same bus.
    bus_cycles = passes + (passes >> width_shift - 2) if not code.is_load else 0
    unconflicted = passes if chip.lds_stalls_alu else max(passes, bus_cycles)
    cycles = max(passes + pattern.conflicts, unconflicted)
    chip.scratch.lds_cycles += cycles
    chip.scratch.lds_conflict_cycles += cycles - unconflicted
    counters = wave.cu.lds_counters
    counters.busy_ticks += cycles << TICK_BITS
    counters.conflict_cycles += cycles - unconflicted
    if code.is_load:
        counters.read_bytes += count_bits(lanes) * code.size
    else:
        counters.write_bytes += count_bits(lanes) * code.size


@routine
def _may_conflict(chip: Chip, lanes: int, width_shift: int) -> bool:
    """Whether two of these lanes want different words of one bank."""
    bank_mask, owners, addresses = (
        _bank_mask(chip, width_shift),
        chip.scratch.bank_owners,
        chip.scratch.addresses,
    )
    differences, left = 0, lanes
    while left:
        word = addresses[lowest_bit(left)] >> width_shift
        left &= left - 1
        owners[word & bank_mask] = word
    while lanes:
        word = addresses[lowest_bit(lanes)] >> width_shift
        lanes &= lanes - 1
        differences |= owners[word & bank_mask] ^ word
    return differences != 0


@routine
def _count_words(chip: Chip, lanes: int, width_shift: int, is_atomic: bool) -> None:
    """Into `chip.scratch.bank_depths`. Lanes on one word count once, unless they are atomic."""
    bank_mask, depths, words = (
        _bank_mask(chip, width_shift),
        chip.scratch.bank_depths,
        chip.scratch.bank_owners,
    )
    for bank in range(0, bank_mask + 1, LANES):
        put_vector(depths + bank, 0)
    distinct = 0
    while lanes:
        word = chip.scratch.addresses[lowest_bit(lanes)] >> width_shift
        lanes &= lanes - 1
        repeats = False
        if not is_atomic and depths[word & bank_mask]:
            for earlier in range(distinct):
                repeats |= words[earlier] == word
        if not repeats:
            words[distinct] = word
            distinct += 1
            depths[word & bank_mask] += 1


@routine
def _add_conflicts(chip: Chip, pattern: Pattern, width_shift: int, first_word: int) -> None:
    """A pass is repeated until its deepest bank is done."""
    bank_mask, depths, crowded, deepest = _bank_mask(chip, width_shift), chip.scratch.bank_depths, 0, 1
    for bank in range(0, bank_mask + 1, LANES):
        crowded |= set_lanes(vector_at(depths + bank) > 1) << bank
    while crowded:
        bank = lowest_bit(crowded)
        crowded &= crowded - 1
        place, deepest = bank - first_word & bank_mask, max(deepest, depths[bank])
        before = pattern.extra_words[place] * (pattern.crowded_banks >> place & 1)
        pattern.extra_words[place] = before + depths[bank] - 1
        pattern.crowded_banks |= 1 << place
    pattern.conflicts += deepest - 1
