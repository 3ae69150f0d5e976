"""The local data share: its bounds and its data. `banks.py` times it."""

from explorer.engine.core.banks import learn_pattern, repeats_pattern, time_passes
from explorer.engine.core.gds import access_gds
from explorer.engine.core.lds_check import check_lds, check_strips
from explorer.engine.core.notices import give_notice
from explorer.engine.core.operands import enabled_lanes, raise_fault, row
from explorer.engine.core.relief import line_up
from explorer.engine.core.sanitizer import watch_access
from explorer.engine.core.strips import find_strips, may_use_strips, move_strips, registers_of
from explorer.engine.core.transfer import clear_results, transfer
from explorer.engine.native.bindings import routine
from explorer.engine.native.primitives import as_dwords, lowest_bit
from explorer.engine.native.records import U32, Span
from explorer.engine.relief import Relief
from explorer.engine.state.code import MicroCode, Notice
from explorer.engine.state.sanitizer import Memory
from explorer.engine.state.system import Chip, Fault
from explorer.engine.state.waves import Wave
from explorer.isa.microcode import M0, Addressing

_M0 = M0.index


@routine
def execute_lds(chip: Chip, wave: Wave, code: MicroCode) -> None:
    bases, lanes = row(chip, code, 3), enabled_lanes(chip, wave, code)
    if code.addressing != Addressing.GDS and lanes and _access_strips(chip, wave, code, bases, lanes):
        return
    addresses, offset = chip.scratch.addresses, code.offset
    for lane in range(wave.launch.wave_size):
        addresses[lane] = bases[lane] + offset & 0xFFFF_FFFF
    if code.addressing == Addressing.GDS:
        access_gds(chip, wave, code)
    else:
        access_lds(chip, wave, code, lanes)


@routine
def _access_strips(chip: Chip, wave: Wave, code: MicroCode, bases: Span[U32], lanes: int) -> bool:
    """False if it needs a look at each lane, and has moved nothing."""
    scratch = chip.scratch
    if not may_use_strips(chip, wave, code) or not find_strips(scratch, bases, code.offset, lanes):
        return False
    if scratch.highest > wave.launch.lds_bytes - code.size or _is_limited_by_m0(wave, code):
        return False
    if chip.system.checks_lds and not check_strips(chip, wave, code):
        return False
    if chip.system.is_timed:
        if not repeats_pattern(wave, code, bases, lanes, scratch.strips[0].start):
            return False
        time_passes(chip, wave, code, lanes, scratch.strips[0].start)
    move_strips(scratch, code, registers_of(chip, code), wave.launch.wave_size, wave.group.lds)
    return True


@routine
def _is_limited_by_m0(wave: Wave, code: MicroCode) -> bool:
    return code.stops_at_m0 != 0 and as_dwords(wave.scalars)[_M0] < wave.launch.lds_bytes


@routine
def access_lds(chip: Chip, wave: Wave, code: MicroCode, lanes: int) -> None:
    """At the offsets in `chip.scratch.addresses`."""
    last, addresses = wave.launch.lds_bytes - code.size, chip.scratch.addresses
    outside = 0
    for lane in range(wave.launch.wave_size):
        outside |= last - addresses[lane] & -(lanes >> lane & 1)
    if outside < 0:
        while addresses[lowest_bit(lanes)] <= last:
            lanes &= lanes - 1
        raise_fault(
            chip, wave, Fault.OUTSIDE_LDS, lowest_bit(lanes), addresses[lowest_bit(lanes)], code.access
        )
        return
    if _is_limited_by_m0(wave, code):
        lanes = _lanes_below_m0(chip, wave, code, lanes)
    if chip.system.sanitizer:
        watch_access(chip, wave, code, Memory.LOCAL.value, lanes)
    if chip.system.checks_lds:
        check_lds(chip, wave, code, lanes)
    is_timed, bases, first = chip.system.is_timed, row(chip, code, 3), addresses[lowest_bit(lanes) & 63]
    if is_timed and not wave.step.relief and not chip.scratch.probe:
        if not repeats_pattern(wave, code, bases, lanes, first):
            learn_pattern(chip, wave, code, bases, lanes)
        time_passes(chip, wave, code, lanes, first)
        transfer(chip, wave, code, wave.group.lds, lanes)
        return
    transfer(chip, wave, code, wave.group.lds, lanes)
    if is_timed and wave.step.relief != Relief.FREE:
        if wave.step.relief:
            line_up(chip, lanes, code.size, 0)
        learn_pattern(chip, wave, code, bases, lanes)
        time_passes(chip, wave, code, lanes, addresses[lowest_bit(lanes) & 63])
        code.pattern.alignment = -1  # it is not that of `bases`, which a load may have overwritten


@routine
def _lanes_below_m0(chip: Chip, wave: Wave, code: MicroCode, lanes: int) -> int:
    """The others read 0 and write nothing. An access's last dword only has to start below M0."""
    limit, beyond = as_dwords(wave.scalars)[_M0], 0
    for lane in range(wave.launch.wave_size):
        if lanes >> lane & 1 and chip.scratch.addresses[lane] + max(code.size - 4, 0) >= limit:
            beyond |= 1 << lane
            give_notice(chip, wave, code, Notice.BEYOND_M0, max(chip.scratch.addresses[lane], limit), limit)
    clear_results(chip, wave, code, beyond, 0)
    return lanes & ~beyond
