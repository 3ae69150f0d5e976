"""Notices races between waves, and reads of unwritten LDS, which a deterministic run would hide.

For each granule of LDS a group keeps a mark of the last write and one of the last read. A mark is the
group's epoch, whether the access was atomic, the wave, and the instruction.
"""

from explorer.engine.core.notices import note
from explorer.engine.core.operands import row
from explorer.engine.core.patterns import know_runs
from explorer.engine.native.bindings import apart, inline, routine
from explorer.engine.native.primitives import lowest_bit
from explorer.engine.native.vectors import LONG_LANES, choose, lane_numbers, put_vector, set_lanes, vector_at
from explorer.engine.state.code import MicroCode, Pattern
from explorer.engine.state.system import Chip
from explorer.engine.state.waves import Wave
from explorer.isa.microcode import Access

_WAVE_SHIFT, _EPOCH_SHIFT = 22, 29
_INSTRUCTION = (1 << _WAVE_SHIFT) - 1
_WAVE = 63 << _WAVE_SHIFT  # all ones: several waves
_ATOMIC = 1 << 28
_MOST_RUNS = 16  # beyond which it is quicker to take the lanes one by one


@routine
def _mark(wave: Wave, code: MicroCode) -> int:
    is_atomic = code.is_atomic | wave.step.starts_atomic_loop
    mark = wave.group.epoch << _EPOCH_SHIFT | wave.number_in_group << _WAVE_SHIFT | wave.step.index
    return mark | is_atomic * _ATOMIC


@routine
@inline
def check_pattern(chip: Chip, wave: Wave, code: MicroCode, pattern: Pattern, first: int) -> bool:
    """False if it needs `check_lds`, because it is atomic or scattered, or may have something to report."""
    if code.is_race_free:
        last = first + pattern.highest + code.size - 1 >> wave.launch.shadow_shift
        if last < wave.group.written_to or _is_written_to(wave, last):
            return True
    return not code.is_atomic and _check_runs(chip, wave, code, pattern, first)


@routine
@apart
def _is_written_to(wave: Wave, last: int) -> bool:
    group = wave.group
    granule, first_epoch = group.written_to, group.first_epoch << _EPOCH_SHIFT
    while granule <= last:
        written = min(lowest_bit(set_lanes(vector_at(group.shadow + granule) < first_epoch)), LONG_LANES)
        granule += written
        if written < LONG_LANES:
            break
    group.written_to = granule
    return last < granule


@routine
@apart
def _check_runs(chip: Chip, wave: Wave, code: MicroCode, pattern: Pattern, first: int) -> bool:
    know_runs(chip, wave, pattern, code.size)
    if code.is_race_free and pattern.run_count > _MOST_RUNS:
        return False
    group, shift, mark = wave.group, wave.launch.shadow_shift, _mark(wave, code)
    epoch, first_epoch = group.epoch << _EPOCH_SHIFT, group.first_epoch << _EPOCH_SHIFT
    writes, reads, is_load = group.shadow, group.shadow + wave.launch.shadow_reads, code.is_load
    for number in range(pattern.run_count):
        start = first + pattern.runs[number].start
        granule, end = start >> shift, (start + pattern.runs[number].length - 1 >> shift) + 1
        while granule < end:
            written, read = vector_at(writes + granule), vector_at(reads + granule)
            inside = lane_numbers(written) < end - granule
            others_write, others_read = (written ^ mark) & _WAVE > 0, (read ^ mark) & _WAVE > 0
            suspect = (written > epoch - 1) & others_write
            if is_load:
                if set_lanes(inside & (suspect | (written < first_epoch))):
                    return False
                latest = choose(read < epoch, mark, read | others_read & _WAVE)
                put_vector(reads + granule, choose(inside, latest, read))
            else:
                if set_lanes(inside & (suspect | (read > epoch - 1) & others_read)):
                    return False
                put_vector(writes + granule, choose(inside, mark, written))
            granule += LONG_LANES
    return True


@routine
def _are_written(chip: Chip, wave: Wave, size: int, lanes: int) -> bool:
    """Of an access that covers two granules at most."""
    writes, shift, oldest = wave.group.shadow, wave.launch.shadow_shift, 1 << 62
    while lanes:
        address = chip.scratch.addresses[lowest_bit(lanes)]
        lanes &= lanes - 1
        oldest = min(oldest, min(writes[address >> shift], writes[address + size - 1 >> shift]))
    return oldest >= wave.group.first_epoch << _EPOCH_SHIFT


@routine
@apart
def check_lds(chip: Chip, wave: Wave, code: MicroCode, lanes: int) -> None:
    """Before the data moves, at the offsets in `chip.scratch.addresses`."""
    group, shift, mark = wave.group, wave.launch.shadow_shift, _mark(wave, code)
    if code.is_race_free and code.size <= 1 << shift and _are_written(chip, wave, code.size, lanes):
        return
    epoch, first_epoch = group.epoch << _EPOCH_SHIFT, group.first_epoch << _EPOCH_SHIFT
    writes, reads = group.shadow, group.shadow + wave.launch.shadow_reads
    # A read is suspect from here on, and a write before here.
    reads_from = 1 << 62 if code.is_load else epoch
    unwritten_before = 0 if code.access == Access.STORE else first_epoch
    while lanes:
        lane = lowest_bit(lanes)
        lanes &= lanes - 1
        address = chip.scratch.addresses[lane]
        granule, last = address >> shift, address + code.size - 1 >> shift
        while True:
            written, read = writes[granule], reads[granule]
            others = _others(written, mark, epoch)
            races = others * (written & mark & _ATOMIC == 0)
            if races | (written < unwritten_before) | (read >= reads_from):
                _report(chip, wave, code, lane, written, read)
            if code.is_load:
                reads[granule] = (mark if read < epoch else read) | _others(read, mark, epoch)
            else:
                writes[granule] = mark | others * code.is_atomic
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
