"""Notices races between waves, and reads of unwritten LDS, which a deterministic run would hide.

For each granule of LDS a group keeps a mark of the last write and one of the last read: four granules'
writes, and then their reads. A mark is the group's epoch, whether the access was atomic, the wave, and the
instruction.
"""

from explorer.engine.core.notices import note
from explorer.engine.core.operands import row
from explorer.engine.native.bindings import apart, routine
from explorer.engine.native.primitives import is_below, lowest_bit
from explorer.engine.native.vectors import LONG_LANES, choose, lane_numbers, put_vector, set_lanes, vector_at
from explorer.engine.state.code import MicroCode
from explorer.engine.state.system import Chip
from explorer.engine.state.waves import Wave
from explorer.isa.microcode import Access

_WAVE_SHIFT, _EPOCH_SHIFT = 22, 29
_INSTRUCTION = (1 << _WAVE_SHIFT) - 1
_WAVE = 63 << _WAVE_SHIFT  # all ones: several waves
_ATOMIC = 1 << 28
_READ = LONG_LANES  # from a granule's first mark


@routine
def _mark(wave: Wave, code: MicroCode) -> int:
    is_atomic = code.is_atomic | wave.step.starts_atomic_loop
    mark = wave.group.epoch << _EPOCH_SHIFT | wave.number_in_group << _WAVE_SHIFT | wave.step.index
    return mark | is_atomic * _ATOMIC


@routine
def check_strips(chip: Chip, wave: Wave, code: MicroCode) -> bool:
    """Of a plain load or store. False if a strip has gaps, or if it may have something to report."""
    shift, mark, before = wave.launch.shadow_shift, _mark(wave, code), -1
    for number in range(chip.scratch.strip_count):
        strip = chip.scratch.strips[number]
        if not is_below(strip.stride, code.size + 1):
            return False
        first = strip.start >> shift
        last = strip.start + strip.stride * (strip.count - 1) + code.size - 1 >> shift
        if first << 32 | last != before and not _mark_granules(wave, code, mark, first, last):
            return False
        before = first << 32 | last
    return True


@routine
def _mark_granules(wave: Wave, code: MicroCode, mark: int, first: int, last: int) -> bool:
    group = wave.group
    epoch, first_epoch = group.epoch << _EPOCH_SHIFT, group.first_epoch << _EPOCH_SHIFT
    for block in range(first >> 2, (last >> 2) + 1):
        marks = group.shadow + 2 * LONG_LANES * block
        written, read = vector_at(marks), vector_at(marks + _READ)
        granules = lane_numbers(written) + LONG_LANES * block
        inside = (granules > first - 1) & (granules < last + 1)
        others_write, others_read = (written ^ mark) & _WAVE > 0, (read ^ mark) & _WAVE > 0
        suspect = (written > epoch - 1) & others_write
        if code.is_load:
            if set_lanes(inside & (suspect | (written < first_epoch))):
                return False
            latest = choose(read < epoch, mark, read | others_read & _WAVE)
            put_vector(marks + _READ, choose(inside, latest, read))
        else:
            if set_lanes(inside & (suspect | (read > epoch - 1) & others_read)):
                return False
            put_vector(marks, choose(inside, mark, written))
    return True


@routine
def check_lds(chip: Chip, wave: Wave, code: MicroCode, lanes: int) -> None:
    """Before the data moves, at the offsets in `chip.scratch.addresses`."""
    group, shift, mark = wave.group, wave.launch.shadow_shift, _mark(wave, code)
    epoch, first_epoch = group.epoch << _EPOCH_SHIFT, group.first_epoch << _EPOCH_SHIFT
    # A read is suspect from here on, and a write before here.
    reads_from = 1 << 62 if code.is_load else epoch
    unwritten_before = 0 if code.access == Access.STORE else first_epoch
    while lanes:
        lane = lowest_bit(lanes)
        lanes &= lanes - 1
        address = chip.scratch.addresses[lane]
        granule, last = address >> shift, address + code.size - 1 >> shift
        while True:
            marks = group.shadow + (2 * granule - (granule & LONG_LANES - 1))
            written, read = marks[0], marks[_READ]
            others = _others(written, mark, epoch)
            races = others * (written & mark & _ATOMIC == 0)
            if races | (written < unwritten_before) | (read >= reads_from):
                _report(chip, wave, code, lane, written, read)
            if code.is_load:
                marks[_READ] = (mark if read < epoch else read) | _others(read, mark, epoch)
            else:
                marks[0] = mark | others * code.is_atomic
            if granule == last:
                break
            granule += 1


@routine
def _others(earlier: int, mark: int, epoch: int) -> int:
    """`_WAVE` if another wave left the earlier mark since the last barrier; otherwise 0."""
    return _WAVE & -((earlier >= epoch) & ((earlier ^ mark) & _WAVE != 0))


@routine
@apart
def _report(chip: Chip, wave: Wave, code: MicroCode, lane: int, written: int, read: int) -> None:
    group, mark, address = wave.group, _mark(wave, code), chip.scratch.addresses[lane]
    if code.access != Access.STORE and written < group.first_epoch << _EPOCH_SHIFT:
        note(chip, wave, wave.step.unwritten, 1, address, 0)
    for other in (written, 0 if code.is_load else read):
        races = _others(other, mark, group.epoch << _EPOCH_SHIFT) and not other & mark & _ATOMIC
        if races and (code.access != Access.STORE or _changes_memory(chip, wave, code, lane)):
            note(chip, wave, wave.step.race, 1, address, other & _INSTRUCTION)


@routine
def _changes_memory(chip: Chip, wave: Wave, code: MicroCode, lane: int) -> bool:
    """Waves that store the same value, such as a flag, cannot disagree about it."""
    data, stored = row(chip, code, 1) + lane, wave.group.lds + chip.scratch.addresses[lane]
    for byte in range(code.size):
        if stored[byte] != data[(byte >> 2) * wave.launch.wave_size] >> 8 * (byte & 3) & 255:
            return True
    return False
