"""The local data share: its bounds and its data. `banks.py` times it."""

from explorer.engine.core.banks import alignment_of, count_conflicts, time_passes
from explorer.engine.core.gds import access_gds
from explorer.engine.core.lds_check import check_lds, check_pattern
from explorer.engine.core.notices import give_notice
from explorer.engine.core.operands import enabled_lanes, raise_fault, row
from explorer.engine.core.patterns import may_use_pattern, move, pattern_of, spell_out
from explorer.engine.core.relief import line_up
from explorer.engine.core.sanitizer import watch_access
from explorer.engine.core.transfer import clear_results, transfer
from explorer.engine.native.bindings import apart, inline, routine
from explorer.engine.native.primitives import as_dwords, lowest_bit
from explorer.engine.relief import Relief
from explorer.engine.state.code import MicroCode, Notice, Pattern
from explorer.engine.state.sanitizer import Memory
from explorer.engine.state.system import Chip, Fault
from explorer.engine.state.waves import Wave
from explorer.isa.microcode import M0, Addressing

_M0 = M0.index
_DWORD = 0xFFFF_FFFF


@routine
@apart
def execute_lds(chip: Chip, wave: Wave, code: MicroCode) -> None:
    bases, lanes = row(chip, code, 3), enabled_lanes(chip, wave, code)
    if code.addressing != Addressing.GDS and may_use_pattern(chip, wave):
        if not lanes:
            _pass_emptily(chip, wave, code)
            return
        pattern = pattern_of(chip, wave, code, bases, lanes)
        first = bases[lowest_bit(lanes)] + code.offset & _DWORD
        is_inside = (
            first + pattern.lowest >= 0 and first + pattern.highest + code.size <= wave.launch.lds_bytes
        )
        if is_inside and not _is_limited_by_m0(wave, code):
            _access_by_pattern(chip, wave, code, pattern, first)
            return
    addresses, offset = chip.scratch.addresses, code.offset
    for lane in range(wave.launch.wave_size):
        addresses[lane] = bases[lane] + offset & _DWORD
    if code.addressing == Addressing.GDS:
        access_gds(chip, wave, code)
    else:
        access_lds(chip, wave, code, lanes)


@routine
def _pass_emptily(chip: Chip, wave: Wave, code: MicroCode) -> None:
    if chip.system.is_timed:
        chip.scratch.pattern.conflicts = chip.scratch.pattern.crowded_banks = 0
        time_passes(chip, wave, code, chip.scratch.pattern, 0, 0)


@routine
@inline
def _access_by_pattern(chip: Chip, wave: Wave, code: MicroCode, pattern: Pattern, first: int) -> None:
    if chip.system.checks_lds and not check_pattern(chip, wave, code, pattern, first):
        spell_out(chip, wave, pattern, first)
        check_lds(chip, wave, code, pattern.lanes)
    if chip.system.is_timed:
        if pattern.alignment != alignment_of(code, first):
            spell_out(chip, wave, pattern, first)
            count_conflicts(chip, wave, code, pattern, pattern.lanes)
        time_passes(chip, wave, code, pattern, pattern.lanes, first)
    move(chip, wave, code, pattern, wave.group.lds, first)


@routine
def _is_limited_by_m0(wave: Wave, code: MicroCode) -> bool:
    return code.stops_at_m0 != 0 and as_dwords(wave.scalars)[_M0] < wave.launch.lds_bytes


@routine
@apart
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
    transfer(chip, wave, code, wave.group.lds, lanes)
    if chip.system.is_timed and wave.step.relief != Relief.FREE:
        if wave.step.relief:
            line_up(chip, lanes, code.size, 0)
        count_conflicts(chip, wave, code, chip.scratch.pattern, lanes)
        time_passes(chip, wave, code, chip.scratch.pattern, lanes, addresses[lowest_bit(lanes) & 63])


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
