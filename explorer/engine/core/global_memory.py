"""Scalar and vector accesses to buffers and scratch. Every address is checked here."""

from explorer.engine.core.coalescing import touch, touch_atomics, touch_lanes, touch_runs
from explorer.engine.core.descriptors import ADDS_LANE_NUMBER, address_buffer, stride_of
from explorer.engine.core.lds import access_lds
from explorer.engine.core.locking import lock, unlock
from explorer.engine.core.notices import give_notice
from explorer.engine.core.operands import enabled_lanes, exec_mask, long_scalar, raise_fault, row
from explorer.engine.core.patterns import is_same_in, know_runs, may_use_pattern, move, pattern_of
from explorer.engine.core.probe import note_part
from explorer.engine.core.relief import touch_relieved
from explorer.engine.core.sanitizer import watch_access
from explorer.engine.core.stale import apply_copies
from explorer.engine.core.surfaces import count_blocks, move_into_blocks
from explorer.engine.core.transfer import clear_results, transfer
from explorer.engine.native.bindings import apart, inline, routine
from explorer.engine.native.primitives import as_dwords, is_below, lowest_bit, move_records, quotient
from explorer.engine.relief import Relief
from explorer.engine.state.code import MicroCode, Notice, Pattern
from explorer.engine.state.memory import REGIONS, Region
from explorer.engine.state.sanitizer import Memory
from explorer.engine.state.system import Chip, Fault
from explorer.engine.state.waves import Wave
from explorer.isa.microcode import PRIVATE_APERTURE, SHARED_APERTURE, Access, Addressing

_DWORD = 0xFFFF_FFFF
_DESCRIPTOR_BASE = (1 << 48) - 1


@routine
def region_of(chip: Chip, address: int) -> Region:
    number = address >> chip.system.region_shift
    return chip.system.regions[number if is_below(number, REGIONS) else 0]


@routine
@apart
def execute_scalar_load(chip: Chip, wave: Wave, code: MicroCode) -> None:
    base, offset = long_scalar(chip, code, 1)[0], row(chip, code, 2)[0] + code.offset
    size = code.size
    if code.addressing == Addressing.BUFFER:
        descriptor = row(chip, code, 1)
        base, offset = base & _DESCRIPTOR_BASE & ~3, offset & ~3
        room = descriptor[2] * max(stride_of(descriptor), 1) - offset
        size = max(min(size, room + 3 & ~3), 0)  # the dwords that start within the range
    address = base + offset & ~3
    region = region_of(chip, address)
    # LLVM widens a scalar load within its alignment, which may take it a little past the end.
    end = region.end + 15 & ~15
    if size and not (region.start <= address < region.end and address + size <= end):
        raise_fault(
            chip, wave, Fault.OUTSIDE_BUFFER, -1, max(address, min(region.end, address + size)), Access.LOAD
        )
        return
    if chip.system.sanitizer and size:
        chip.scratch.addresses[0] = address
        watch_access(chip, wave, code, Memory.GLOBAL.value, 1)
    result, source = row(chip, code, 0), as_dwords(chip.system.memory + (address + region.to_physical))
    for dword in range(code.size >> 2):
        result[dword] = source[dword] if 4 * dword < size else 0
    if chip.scratch.probe and size:
        for lane in range(wave.launch.wave_size):
            chip.scratch.addresses[lane] = address + region.to_physical
        note_part(chip, code, chip.system.memory, exec_mask(wave))
    if chip.system.is_timed:
        touch(chip, address + region.to_physical, size, wave.cu.scalar_cache.line_shift)


@routine
@apart
def execute_memory(chip: Chip, wave: Wave, code: MicroCode) -> None:
    lanes, addressing = enabled_lanes(chip, wave, code), code.addressing
    if not lanes:
        return
    low, high, addresses = row(chip, code, 3), row(chip, code, 4), chip.scratch.addresses
    base, offset = long_scalar(chip, code, 5)[0], row(chip, code, 6)[0]
    size = wave.launch.wave_size
    chip.scratch.moved_bytes += size * max(code.size, 4)
    chip.scratch.is_coalesced = code.size <= 4 and not code.is_atomic
    if code.has_descriptor:
        base &= _DESCRIPTOR_BASE
    if addressing == Addressing.BUFFER:
        if not row(chip, code, 5)[3] & ADDS_LANE_NUMBER or base >> chip.system.region_shift:
            _access_buffer(chip, wave, code, lanes, base)
            return
        # The scratch descriptor starts at 0, and its scalar offsets count the bytes of a whole wave.
        addressing, base, offset = Addressing.PRIVATE.value, 0, quotient(base + offset & _DWORD, size)
    base += offset + code.offset
    if addressing == Addressing.PRIVATE:
        for lane in range(size):
            addresses[lane] = base + low[lane] & _DWORD
        _access_private(chip, wave, code, lanes)
        return
    # LLVM may put a negative offset in a descriptor's base, so that sum wraps at the base's width.
    wrap = _DESCRIPTOR_BASE if code.has_descriptor else -1
    if not code.is_atomic and may_use_pattern(chip, wave) and is_same_in(high, lanes, size):
        lane, pattern = lowest_bit(lanes), pattern_of(chip, wave, code, low, lanes)
        is_unwrapped = low[lane] + pattern.lowest >= 0 and low[lane] + pattern.highest <= _DWORD
        first = base + (low[lane] | high[lane] << 32) & wrap
        if is_unwrapped and _access_by_pattern(chip, wave, code, pattern, first):
            return
    for lane in range(size):
        addresses[lane] = base + (low[lane] | high[lane] << 32) & wrap
    if addressing == Addressing.FLAT:
        shared, private = (
            _in_aperture(chip, lanes, SHARED_APERTURE),
            _in_aperture(chip, lanes, PRIVATE_APERTURE),
        )
        lanes &= ~(shared | private)
        if shared:
            access_lds(chip, wave, code, shared)
        if private:
            _access_private(chip, wave, code, private)
    _access_global(chip, wave, code, lanes)


@routine
@inline
def _access_by_pattern(chip: Chip, wave: Wave, code: MicroCode, pattern: Pattern, first: int) -> bool:
    """False if it did nothing, because the access faults or may get a warning, or is of a rare kind."""
    region, others = region_of(chip, first), pattern.lanes & pattern.lanes - 1
    if not region.start - pattern.lowest <= first <= _last_address(region, code) - pattern.highest:
        return False
    may_overwrite = not code.is_load and others != 0 and not pattern.offsets[lowest_bit(others)]
    if may_overwrite or region.surface_width or chip.has_copies:
        return False
    first += region.to_physical
    move(chip, wave, code, pattern, chip.system.memory, first)
    if chip.system.is_timed:
        know_runs(chip, wave, pattern, code.size)
        touch_runs(chip, pattern, first, code.size, chip.line_shift)
    return True


@routine
def _in_aperture(chip: Chip, lanes: int, aperture: int) -> int:
    """The lanes whose addresses lie in it. Those addresses become offsets."""
    inside = 0
    while lanes:
        lane = lowest_bit(lanes)
        lanes &= lanes - 1
        if chip.scratch.addresses[lane] >> 32 == aperture:
            chip.scratch.addresses[lane] &= _DWORD
            inside |= 1 << lane
    return inside


@routine
@apart
def _access_buffer(chip: Chip, wave: Wave, code: MicroCode, lanes: int, base: int) -> None:
    """Dwords beyond the descriptor's range read 0 and write nothing."""
    address_buffer(chip, wave, code, lanes, base)
    narrowed = chip.scratch.narrowed
    move_records(narrowed, code, 1)
    for dwords in range((code.size + 3 >> 2) + 1):
        part = chip.scratch.lanes_by_dwords[dwords]
        if part and dwords:
            for lane in range(wave.launch.wave_size):
                chip.scratch.addresses[lane] = chip.scratch.buffer_addresses[lane]
            narrowed.size = min(code.size, 4 * dwords)
            _access_global(chip, wave, narrowed, part)
        clear_results(chip, wave, code, part, dwords)


@routine
@apart
def _access_global(chip: Chip, wave: Wave, code: MicroCode, lanes: int) -> None:
    if not lanes:
        return
    if chip.system.sanitizer:
        watch_access(chip, wave, code, Memory.GLOBAL.value, lanes)
    region = region_of(chip, chip.scratch.addresses[lowest_bit(lanes)])
    if not _translate(chip, wave, code, lanes, region):
        return
    if code.is_atomic:
        lock(chip.system.crew)
        transfer(chip, wave, code, chip.system.memory, lanes)
        unlock(chip.system.crew)
    else:
        transfer(chip, wave, code, chip.system.memory, lanes)
        if code.access == Access.STORE and chip.system.checks_lds:
            _check_overwrite(chip, wave, code, lanes)
    if chip.has_copies:
        apply_copies(chip, wave, code, lanes)
    if chip.system.is_timed:
        if region.surface_width and code.access == Access.STORE:
            count_blocks(chip, wave, region, lanes, code.size)
        if region.surface_width and chip.system.compressed_count:
            move_into_blocks(chip, region, lanes)
        if wave.step.relief:
            touch_relieved(chip, wave, code, lanes, region)
        elif code.is_atomic:
            touch_atomics(chip, lanes, code.size, chip.line_shift)
        else:
            touch_lanes(chip, lanes, code.size, chip.line_shift)


@routine
def _check_overwrite(chip: Chip, wave: Wave, code: MicroCode, lanes: int) -> None:
    """The first two lanes show a missing atomic at next to no cost. The sanitiser finds the other races."""
    others, data = lanes & lanes - 1, row(chip, code, 1)
    first, second = lowest_bit(lanes), lowest_bit(others or lanes)
    if chip.scratch.addresses[first] == chip.scratch.addresses[second]:
        stored_bits = (1 << 8 * min(code.size, 4)) - 1
        if (data[first] ^ data[second]) & stored_bits:
            give_notice(chip, wave, code, Notice.OVERWRITTEN, first, second)


@routine
def _last_address(region: Region, code: MicroCode) -> int:
    """Reads and masked writes take whole dwords, even where a buffer ends within one."""
    whole_dwords = code.size >= 4 and (code.is_load != 0 or code.access == Access.MASKED_OR)
    return (region.end + 3 & ~3 if whole_dwords else region.end) - code.size


@routine
def _translate(chip: Chip, wave: Wave, code: MicroCode, lanes: int, region: Region) -> bool:
    """Guest addresses to physical ones. Nearly always, all the lanes are in the first one's region."""
    addresses, size = chip.scratch.addresses, wave.launch.wave_size
    start, last, to_physical = region.start, _last_address(region, code), region.to_physical
    outside = last - start  # in a region too small for the access, the differences below could both wrap
    for lane in range(size):
        outside |= (addresses[lane] - start | last - addresses[lane]) & -(lanes >> lane & 1)
    if outside >= 0:
        for lane in range(size):
            addresses[lane] += to_physical
        return True
    while lanes:
        lane = lowest_bit(lanes)
        lanes &= lanes - 1
        address = addresses[lane]
        region = region_of(chip, address)
        if not region.start <= address <= _last_address(region, code):
            # Of a wide access that starts inside, name the first byte beyond the end.
            first_outside = region.end if region.start <= address < region.end else address
            raise_fault(chip, wave, Fault.OUTSIDE_BUFFER, lane, first_outside, code.access)
            return False
        addresses[lane] = address + region.to_physical
    return True


@routine
@apart
def _access_private(chip: Chip, wave: Wave, code: MicroCode, lanes: int) -> None:
    """A lane's scratch is kept in one piece, but timed as the hardware lays it out: dword by dword."""
    each, size, addresses = wave.launch.scratch_bytes, wave.launch.wave_size, chip.scratch.addresses
    left = lanes
    while left:
        lane = lowest_bit(left)
        left &= left - 1
        offset = addresses[lane]
        if offset + code.size > each:
            raise_fault(chip, wave, Fault.OUTSIDE_SCRATCH, lane, offset, code.access)
            return
        addresses[lane] = lane * each + offset
        if chip.system.is_timed and wave.step.relief != Relief.FREE:
            for dword in range(offset >> 2, offset + code.size + 3 >> 2):
                address = wave.physical_scratch + 4 * (dword * size + lane)
                touch(chip, address, min(code.size, 4), chip.line_shift)
    transfer(chip, wave, code, wave.scratch, lanes)
