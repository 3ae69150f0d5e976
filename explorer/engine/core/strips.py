"""A quick way for the usual access, in which neighbouring lanes' addresses are evenly spaced.

Its lanes are taken in strips of up to sixteen, so that bounds, lines and the data need no loop over lanes.
"""

from explorer.engine.core.coalescing import touch
from explorer.engine.core.operands import row
from explorer.engine.native.bindings import routine
from explorer.engine.native.primitives import as_dwords, as_shorts, count_bits, is_below
from explorer.engine.native.records import U8, U32, Span
from explorer.engine.native.vectors import LANES, lane_numbers, put_vector, set_lanes, vector_at
from explorer.engine.state.code import MicroCode
from explorer.engine.state.system import Chip, Scratch, Strip
from explorer.engine.state.waves import Wave
from explorer.isa.microcode import Access

_DWORD = 0xFFFF_FFFF
_WHOLE, _HALF = 0xFFFF, 0xFF


@routine
def may_use_strips(chip: Chip, wave: Wave, code: MicroCode) -> bool:
    """Whatever watches or changes an access works on each lane's address."""
    if chip.scratch.probe or chip.system.sanitizer or wave.step.relief:
        return False
    return code.access == Access.LOAD or code.access == Access.STORE


@routine
def find_strips(scratch: Scratch, offsets: Span[U32], added: int, lanes: int) -> bool:
    """False if the lanes form none. A lane's address is its offset and `added`, in 32 bits."""
    scratch.strip_count, scratch.lowest, scratch.highest = 0, _DWORD, 0
    for first in range(0, 64, LANES):
        enabled = lanes >> first & _WHOLE
        if enabled and not _add_strip(scratch, offsets, added, first, enabled):
            if not _add_halves(scratch, offsets, added, first, enabled):
                return False
    return scratch.lowest >= 0 and scratch.highest <= _DWORD


@routine
def _add_halves(scratch: Scratch, offsets: Span[U32], added: int, first: int, enabled: int) -> bool:
    """For groups that are eight wide."""
    for half in range(0, LANES, 8):
        own = enabled >> half & _HALF
        if own and not _add_strip(scratch, offsets, added, first + half, own):
            return False
    return True


@routine
def _add_strip(scratch: Scratch, offsets: Span[U32], added: int, lane: int, enabled: int) -> bool:
    start, values = offsets[lane], vector_at(offsets + lane)
    stride = offsets[lane + 1] - start if enabled > 1 else 0
    if enabled & (enabled + 1 | ~set_lanes(values == lane_numbers(values) * stride + start)):
        return False
    strip = scratch.strips[scratch.strip_count]
    scratch.strip_count += 1
    start, count = start + added & _DWORD, count_bits(enabled)
    strip.lane, strip.count, strip.start, strip.stride = lane, count, start, stride
    end = start + stride * (count - 1)
    scratch.lowest = min(scratch.lowest, min(start, end))
    scratch.highest = max(scratch.highest, max(start, end))
    return True


@routine
def is_same_in(values: Span[U32], lanes: int, value: int) -> bool:
    for first in range(0, 64, LANES):
        enabled = lanes >> first & _WHOLE
        if enabled and enabled & ~set_lanes(vector_at(values + first) == value):
            return False
    return True


@routine
def move_strips(scratch: Scratch, code: MicroCode, registers: Span[U32], size: int, memory: Span[U8]) -> None:
    """`registers` are rows of `size` lanes."""
    if code.size < 4:
        for number in range(scratch.strip_count):
            strip = scratch.strips[number]
            _move_narrow(strip, code, registers + strip.lane, memory + strip.start)
    for _ in range(code.size >> 2):
        for number in range(scratch.strip_count):
            strip = scratch.strips[number]
            if code.is_load:
                _load(strip, registers + strip.lane, memory + strip.start)
            else:
                _store(strip, registers + strip.lane, memory + strip.start)
        registers, memory = registers + size, memory + 4


@routine
def registers_of(chip: Chip, code: MicroCode) -> Span[U32]:
    return row(chip, code, 0 if code.is_load else 1)


@routine
def _load(strip: Strip, result: Span[U32], memory: Span[U8]) -> None:
    if strip.count == LANES and strip.stride == 4:
        put_vector(result, vector_at(as_dwords(memory)))
    elif strip.count == LANES and strip.stride == 0:
        put_vector(result, as_dwords(memory)[0])
    else:
        for lane in range(strip.count):
            result[lane] = as_dwords(memory + lane * strip.stride)[0]


@routine
def _store(strip: Strip, data: Span[U32], memory: Span[U8]) -> None:
    if strip.count == LANES and strip.stride == 4:
        put_vector(as_dwords(memory), vector_at(data))
    else:
        for lane in range(strip.count):
            as_dwords(memory + lane * strip.stride)[0] = data[lane]


@routine
def _move_narrow(strip: Strip, code: MicroCode, values: Span[U32], memory: Span[U8]) -> None:
    stride, is_load, is_byte = strip.stride, code.is_load, code.size == 1
    for lane in range(strip.count):
        place = memory + lane * stride
        if is_load:
            values[lane] = place[0] if is_byte else as_shorts(place)[0]
        elif is_byte:
            place[0] = values[lane]
        else:
            as_shorts(place)[0] = values[lane]


@routine
def touch_strips(chip: Chip, origin: int, size: int, line_shift: int) -> None:
    """As `touch_lanes` does."""
    scratch = chip.scratch
    start = end = origin + scratch.strips[0].start
    has_strays = False
    for number in range(scratch.strip_count):
        strip = scratch.strips[number]
        address, stride = origin + strip.start, strip.stride
        has_strays |= not is_below(stride * min(strip.count - 1, 3) + 12, 28)
        is_unbroken = is_below(stride, size + 1)
        length = stride * (strip.count - 1) + size if is_unbroken else size
        for _ in range(1 if is_unbroken else strip.count):
            if start <= address <= end:
                end = max(end, address + length)
            else:
                touch(chip, start, end - start, line_shift)
                start, end = address, address + length
            address += stride
    touch(chip, start, end - start, line_shift)
    scratch.is_coalesced = size <= 4 and not has_strays
