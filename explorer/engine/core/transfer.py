"""Moves data between registers and a memory, at addresses that are already checked."""

from explorer.engine.core.operands import row
from explorer.engine.core.probe import note_part
from explorer.engine.native.bindings import apart, routine
from explorer.engine.native.primitives import (
    as_dwords,
    as_longs,
    as_shorts,
    as_signed_bytes,
    as_signed_shorts,
    f32_bits,
    f32_value,
    f64_bits,
    f64_value,
    is_below,
    lowest_bit,
)
from explorer.engine.native.records import U8, Span
from explorer.engine.relief import Relief
from explorer.engine.state.code import MicroCode
from explorer.engine.state.system import Chip
from explorer.engine.state.waves import Wave
from explorer.isa.microcode import Access

_UNROLLED = 16  # lanes


@routine
@apart
def transfer(chip: Chip, wave: Wave, code: MicroCode, memory: Span[U8], lanes: int) -> None:
    """The offsets in `memory` are in `chip.scratch.addresses`."""
    if chip.scratch.probe:
        note_part(chip, code, memory, lanes)
    if code.access == Access.ADD and code.size == 4:
        _add_dwords(chip, code, memory, lanes)
    elif code.is_atomic:
        _apply_atomics(chip, wave, code, memory, lanes)
    elif code.size == 1 and code.access == Access.LOAD and lanes == wave.launch.all_lanes:
        _load_bytes(chip, wave, code, memory)
    elif code.size < 4:
        _transfer_narrow(chip, code, memory, lanes)
    elif code.access == Access.STORE:
        _store(chip, wave, code, memory, lanes)
    else:
        _load(chip, wave, code, memory, lanes)


@routine
def clear_results(chip: Chip, wave: Wave, code: MicroCode, lanes: int, first_dword: int) -> None:
    """What an access reads where the hardware drops it."""
    while lanes and 4 * first_dword < code.size:
        lane = lowest_bit(lanes)
        lanes &= lanes - 1
        for dword in range(first_dword, code.size + 3 >> 2):
            row(chip, code, 0)[dword * wave.launch.wave_size + lane] = 0


@routine
def _load(chip: Chip, wave: Wave, code: MicroCode, memory: Span[U8], lanes: int) -> None:
    size, addresses = wave.launch.wave_size, chip.scratch.addresses
    for dword in range(code.size >> 2):
        result, part = row(chip, code, 0) + dword * size, memory + 4 * dword
        if lanes == wave.launch.all_lanes:
            for first in range(0, size, _UNROLLED):
                for lane in range(first, first + _UNROLLED):
                    result[lane] = as_dwords(part + addresses[lane])[0]
        else:
            left = lanes
            while left:
                lane = lowest_bit(left)
                left &= left - 1
                result[lane] = as_dwords(part + addresses[lane])[0]


@routine
def _load_bytes(chip: Chip, wave: Wave, code: MicroCode, memory: Span[U8]) -> None:
    result = row(chip, code, 0)
    for first in range(0, wave.launch.wave_size, _UNROLLED):
        for lane in range(first, first + _UNROLLED):
            result[lane] = memory[chip.scratch.addresses[lane]]


@routine
def _store(chip: Chip, wave: Wave, code: MicroCode, memory: Span[U8], lanes: int) -> None:
    for dword in range(code.size >> 2):
        data, part = row(chip, code, 1) + dword * wave.launch.wave_size, memory + 4 * dword
        left = lanes
        while left:
            lane = lowest_bit(left)
            left &= left - 1
            as_dwords(part + chip.scratch.addresses[lane])[0] = data[lane]


@routine
def _transfer_narrow(chip: Chip, code: MicroCode, memory: Span[U8], lanes: int) -> None:
    result, data = row(chip, code, 0), row(chip, code, 1)
    access, is_byte = code.access, code.size == 1
    while lanes:
        lane = lowest_bit(lanes)
        lanes &= lanes - 1
        place = memory + chip.scratch.addresses[lane]
        if access == Access.LOAD:
            result[lane] = place[0] if is_byte else as_shorts(place)[0]
        elif access == Access.LOAD_SIGNED:
            result[lane] = as_signed_bytes(place)[0] if is_byte else as_signed_shorts(place)[0]
        elif is_byte:
            place[0] = data[lane]
        else:
            as_shorts(place)[0] = data[lane]


@routine
def _add_dwords(chip: Chip, code: MicroCode, memory: Span[U8], lanes: int) -> None:
    """The commonest atomic has a loop of its own."""
    result, data = row(chip, code, 0), row(chip, code, 1)
    while lanes:
        lane = lowest_bit(lanes)
        lanes &= lanes - 1
        place = as_dwords(memory + chip.scratch.addresses[lane])
        old = place[0]
        place[0], result[lane] = old + data[lane], old


@routine
def _apply_atomics(chip: Chip, wave: Wave, code: MicroCode, memory: Span[U8], lanes: int) -> None:
    """Lanes take their turns from the lowest up."""
    result, data, compared = row(chip, code, 0), row(chip, code, 1), row(chip, code, 2)
    high = wave.launch.wave_size
    never_fails = code.access == Access.COMPARE_SWAP and wave.step.relief == Relief.UNCONTENDED
    while lanes:
        lane = lowest_bit(lanes)
        lanes &= lanes - 1
        place = memory + chip.scratch.addresses[lane]
        if code.size == 8:
            value, other = data[lane] | data[high + lane] << 32, compared[lane] | compared[high + lane] << 32
            old = other if never_fails else as_longs(place)[0]
            as_longs(place)[0] = _combine(code.access, old, value, other, 0)
            result[high + lane] = old >> 32
        else:
            old = compared[lane] if never_fails else as_dwords(place)[0]
            as_dwords(place)[0] = _combine(code.access, old, data[lane], compared[lane], 32)
        result[lane] = old


@routine
def _combine(access: int, old: int, value: int, compared: int, spare_bits: int) -> int:
    if access == Access.ADD:
        return old + value
    if access == Access.SWAP:
        return value
    if access == Access.COMPARE_SWAP:
        return value if old == compared else old
    if access == Access.SUBTRACT:
        return old - value
    if access == Access.SUBTRACT_FROM:
        return value - old
    if access == Access.MIN_SIGNED or access == Access.MAX_SIGNED:
        return value if (value << spare_bits < old << spare_bits) == (access == Access.MIN_SIGNED) else old
    if access == Access.MIN_UNSIGNED or access == Access.MAX_UNSIGNED:
        return value if is_below(value, old) == (access == Access.MIN_UNSIGNED) else old
    if access == Access.AND:
        return old & value
    if access == Access.OR:
        return old | value
    if access == Access.XOR:
        return old ^ value
    if access == Access.INCREMENT:
        return old + 1 if is_below(old, value) else 0
    if access == Access.DECREMENT:
        return value if old == 0 or is_below(value, old) else old - 1
    if access == Access.MASKED_OR:
        return old & ~compared | value
    if access == Access.SUBTRACT_SATURATING:
        return 0 if is_below(old, value) else old - value
    if access == Access.WRAP:
        return old + value if is_below(old, compared) else old - compared
    if access == Access.ADD_HALVES:
        return _add_halves(old & 0xFFFF, value & 0xFFFF) | _add_halves(old >> 16, value >> 16) << 16
    a, b = (f32_value(old), f32_value(value)) if spare_bits else (f64_value(old), f64_value(value))
    if access == Access.COMPARE_SWAP_FLOAT:
        return value if a == (f32_value(compared) if spare_bits else f64_value(compared)) else old
    if access == Access.ADD_FLOAT:
        return f32_bits(a + b) if spare_bits else f64_bits(a + b)
    return value if a != a or (b < a if access == Access.MIN_FLOAT else b > a) else old


@routine
def _half_steps(bits: int) -> int:
    """A finite f16 in units of its smallest denormal."""
    exponent, fraction = bits >> 10 & 31, bits & 1023
    size = (fraction | 1024) << exponent - 1 if exponent else fraction
    return -size if bits >> 15 else size


@routine
def _add_halves(a: int, b: int) -> int:
    if a & 0x7C00 == 0x7C00 or b & 0x7C00 == 0x7C00:
        is_nan = a & 0x7FFF > 0x7C00 or b & 0x7FFF > 0x7C00 or a ^ b == 0x8000
        return 0x7E00 if is_nan else a if a & 0x7C00 == 0x7C00 else b
    total = _half_steps(a) + _half_steps(b)
    size, dropped = abs(total), 0
    while size >> dropped >= 2048:
        dropped += 1
    if dropped:
        size = size + (1 << dropped - 1) - 1 + (size >> dropped & 1) >> dropped
    return min((dropped << 10) + size, 0x7C00) | (0x8000 if total < 0 else a & b & 0x8000)
