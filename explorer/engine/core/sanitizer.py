"""The sanitiser's ways in: the checks of an instrumented listing, and the accesses of any other."""

from explorer.engine.core.operands import enabled_lanes, row
from explorer.engine.core.ordering import fence, follow, follows_fence, release, tick
from explorer.engine.core.shadow import report, visit
from explorer.engine.native.bindings import apart, routine
from explorer.engine.native.primitives import is_below, lowest_bit
from explorer.engine.native.records import U32, Span
from explorer.engine.state.code import MicroCode
from explorer.engine.state.memory import REGIONS
from explorer.engine.state.sanitizer import ARRAY_SHIFT, ATOMIC, TIME_SHIFT, Event, Memory, Sanitizer, Site
from explorer.engine.state.system import Chip
from explorer.engine.state.waves import Wave
from explorer.isa.microcode import PRIVATE_APERTURE, SHARED_APERTURE

_SIGN = 1 << 31


@routine
@apart
def execute_check(chip: Chip, wave: Wave, code: MicroCode) -> None:
    sanitizer, lanes = chip.system.sanitizer, enabled_lanes(chip, wave, code)
    if not sanitizer or not lanes:
        return
    site = sanitizer.dispatches[wave.launch.number].sites[code.limit]
    follow(sanitizer, wave)
    if site.event == Event.FENCE:
        sanitizer.group.fenced |= site.memory
        fence(sanitizer, site.reach)
    elif site.event == Event.WAVE_BARRIER:
        sanitizer.wave.barrier = tick(sanitizer.group)
    elif site.event == Event.BARRIER:
        sanitizer.group.needs_fences = 1
    elif site.event == Event.FAILURE:
        sanitizer.item = sanitizer.wave_first + lowest_bit(lanes)
        report(sanitizer, site.overrun, (row(chip, code, 1)[lowest_bit(lanes)] ^ _SIGN) - _SIGN)
    else:
        _check_pointers(chip, code, site, lanes)


@routine
def _check_pointers(chip: Chip, code: MicroCode, site: Site, lanes: int) -> None:
    """The result is where the access really goes: a pointer into a local array becomes an offset in LDS."""
    sanitizer, addresses = chip.system.sanitizer, chip.scratch.addresses
    result, given, data = row(chip, code, 0), row(chip, code, 1), row(chip, code, 2)
    size = sanitizer.wave_size
    in_lds, in_buffers = (lanes, 0) if site.memory == Memory.LOCAL else (0, lanes)
    for lane in range(size):
        addresses[lane] = given[lane]
    if site.memory != Memory.LOCAL:
        for lane in range(size):
            high = given[size + lane]
            if high == SHARED_APERTURE:
                in_lds |= lanes & 1 << lane
            elif high == PRIVATE_APERTURE:
                in_buffers &= ~(1 << lane)
            else:
                addresses[lane] |= high << 32
        in_buffers &= ~in_lds
    if in_buffers:
        _begin(chip, code.limit, Memory.GLOBAL.value, in_buffers)
        _visit_buffers(chip, site.size, data)
    if in_lds:
        _begin(chip, code.limit, Memory.LOCAL.value, in_lds)
        _visit_arrays(sanitizer, data, result)


@routine
@apart
def watch_access(chip: Chip, wave: Wave, code: MicroCode, memory: int, lanes: int) -> None:
    """An instruction's own access, at `chip.scratch.addresses`."""
    sanitizer = chip.system.sanitizer
    step_sites = sanitizer.dispatches[wave.launch.number].step_sites
    if not step_sites:
        return
    follow(sanitizer, wave)
    _begin(chip, step_sites[wave.step.index], memory, lanes)
    data = row(chip, code, 1)
    if memory == Memory.GLOBAL:
        _visit_buffers(chip, code.size, data)
        return
    sanitizer.array = sanitizer.origin = 0
    while lanes:
        lane = lowest_bit(lanes)
        lanes &= lanes - 1
        sanitizer.item = sanitizer.wave_first + lane
        visit(sanitizer, sanitizer.group.lds, chip.scratch.addresses[lane], code.size, data + lane)


@routine
def _begin(chip: Chip, number: int, memory: int, lanes: int) -> None:
    sanitizer = chip.system.sanitizer
    site, group = sanitizer.watched.sites[number], sanitizer.group
    sanitizer.site, sanitizer.lanes, sanitizer.addresses = site, lanes, chip.scratch.addresses
    sanitizer.read_once = 0
    sanitizer.group_barrier = group.barriers[memory]
    sanitizer.rival_items = sanitizer.watched.items if memory == Memory.GLOBAL else 0
    writes = site.event != Event.READ
    is_atomic = site.is_atomic != 0 or (writes and site.is_volatile != 0 and follows_fence(sanitizer, memory))
    if site.reach:
        fence(sanitizer, site.reach)
    if is_atomic and writes:
        release(sanitizer)
    if site.acquires:
        sanitizer.wave.has_acquired = group.acquires_at_barrier = 1
    sanitizer.mark = group.now << TIME_SHIFT | (ATOMIC if is_atomic else 0) | number


@routine
def _visit_buffers(chip: Chip, fixed_size: int, data: Span[U32]) -> None:
    sanitizer = chip.system.sanitizer
    lanes, sanitizer.array = sanitizer.lanes, -1
    while lanes:
        lane = lowest_bit(lanes)
        lanes &= lanes - 1
        address, size = sanitizer.addresses[lane], fixed_size or data[lane]
        number = address >> chip.system.region_shift
        number = number if is_below(number, REGIONS) else 0
        region, shadow = chip.system.regions[number], sanitizer.shadows[number]
        sanitizer.item, sanitizer.origin = sanitizer.wave_first + lane, region.start
        if not region.start <= address <= region.end - size:
            if size and not sanitizer.watched.step_sites:
                report(sanitizer, sanitizer.site.overrun, _first_outside(address, region.start, region.end))
        elif shadow.writes and not sanitizer.site.is_idle:
            visit(sanitizer, shadow, address - region.start, size, data + lane)


@routine
def _visit_arrays(sanitizer: Sanitizer, data: Span[U32], result: Span[U32]) -> None:
    site, watched, lanes = sanitizer.site, sanitizer.watched, sanitizer.lanes
    addresses, fixed_size, is_read = (
        sanitizer.addresses,
        site.size,
        site.event == Event.READ and site.size > 0,
    )
    previous, repeats, moved = -1, 0, 0
    while lanes:
        lane = lowest_bit(lanes)
        lanes &= lanes - 1
        pointer, size = addresses[lane], fixed_size or data[lane]
        repeats, previous = repeats + 1 if pointer == previous else 0, pointer
        if repeats > 1 and is_read:
            result[lane] = moved
            continue
        number = site.array or pointer >> ARRAY_SHIFT
        number = number if number < watched.array_count else 0
        array = watched.arrays[number]
        offset = (pointer - (2 * number + 1 << ARRAY_SHIFT - 1) + _SIGN & 2 * _SIGN - 1) - _SIGN
        sanitizer.item, sanitizer.array, sanitizer.origin = sanitizer.wave_first + lane, number, -array.start
        if 0 <= offset <= array.size - size:
            visit(sanitizer, sanitizer.group.lds, array.start + offset, size, data + lane)
            moved = array.start + offset
        else:
            if size:
                report(sanitizer, site.overrun, _first_outside(offset, 0, array.size))
            moved = watched.spare_lds
        result[lane] = moved


@routine
def _first_outside(address: int, start: int, end: int) -> int:
    return end if start <= address < end else address
