"""Finds, reads and writes an image's texels. `engine/images.py` describes the layouts."""

from explorer.engine.core.coalescing import touch
from explorer.engine.core.global_memory import region_of
from explorer.engine.core.operands import raise_fault
from explorer.engine.native.bindings import routine
from explorer.engine.native.primitives import (
    as_dwords,
    as_shorts,
    as_signed_bytes,
    as_signed_shorts,
    f32_bits,
    f32_value,
    lowest_bit,
)
from explorer.engine.native.records import U8, U32, Span
from explorer.engine.state.code import MicroCode
from explorer.engine.state.probe import MAX_PARTS
from explorer.engine.state.surface import FORMATS, ImageType, Level, Number, Surface, Swizzle
from explorer.engine.state.system import Chip, Fault
from explorer.engine.state.waves import Wave

_HALF_STEP = 2.0**-24  # its smallest denormal
_HALF_BIAS = 112 << 23  # between the exponents of a half and a float


@routine
def open_surface(chip: Chip, words: Span[U32], generation: int) -> bool:
    """Fills `chip.scratch.surface`. False if the descriptor has a type or a format that is not simulated."""
    surface, packed = chip.scratch.surface, chip.texel_formats[words[1] >> 20 & FORMATS - 1]
    surface.number, surface.channel_bytes, surface.channels = packed >> 8, packed >> 4 & 15, packed & 15
    surface.texel_bytes = surface.channel_bytes * surface.channels
    surface.type, surface.selects = words[3] >> 28, words[3] & 0xFFF
    surface.first_level, surface.last_level = (
        words[3] >> 12 & 15,
        max(words[3] >> 16 & 15, words[3] >> 12 & 15),
    )
    has_slices = surface.type >= ImageType.VOLUME
    if not packed or not ImageType.LINE <= surface.type <= ImageType.PLANES or surface.type == 11:
        return False
    if generation >= 10:
        width = (words[1] >> 30 | (words[2] & 0xFFF) << 2) + 1
        pitch = 0 if has_slices else (words[4] & 0x3FFF) + 1
    else:
        width, pitch = (words[2] & 0x3FFF) + 1, (words[4] >> 13 & 0xFFFF) + 1
    swizzle, texel_bits = words[3] >> 20 & 31, 8 - lowest_bit(surface.texel_bytes)
    surface.across_shift = (
        3 if swizzle == Swizzle.MICRO else texel_bits + 1 >> 1 if swizzle == Swizzle.BLOCK else 0
    )
    surface.down_shift = texel_bits >> 1 if swizzle == Swizzle.BLOCK else surface.across_shift
    start, slices = (words[0] | (words[1] & 0xFF) << 32) << 8, (words[4] & 0x1FFF) + 1 if has_slices else 1
    for number in range(surface.last_level + 1):
        level = surface.levels[number]
        level.start, level.width = start, max(width >> number, 1)
        level.height = max((words[2] >> 14 & 0x3FFF) + 1 >> number, 1)
        level.slices = max(slices >> number, 1) if surface.type == ImageType.VOLUME else slices
        level.pitch = _rounded_up(max(level.width, 0 if number else pitch), surface.across_shift)
        level.rows = _rounded_up(level.height, surface.down_shift)
        start += _rounded_up(level.slices * level.rows * level.pitch * surface.texel_bytes, 8)
    return True


@routine
def _rounded_up(size: int, shift: int) -> int:
    return (size - 1 >> shift) + 1 << shift


@routine
def _spread(bits: int) -> int:
    return bits & 1 | (bits & 2) << 1 | (bits & 4) << 2 | (bits & 8) << 3


@routine
def reach_texel(chip: Chip, wave: Wave, code: MicroCode, level: Level, x: int, y: int, z: int) -> int:
    """Its physical address, which joins the instruction's lines; or -1 if the descriptor leads astray."""
    surface = chip.scratch.surface
    inner_x, inner_y = x & (1 << surface.across_shift) - 1, y & (1 << surface.down_shift) - 1
    place = (z * level.rows + y - inner_y) * level.pitch + (x - inner_x << surface.down_shift)
    address = level.start + (place + _spread(inner_x) + 2 * _spread(inner_y)) * surface.texel_bytes
    region = region_of(chip, address)
    if not region.start <= address <= region.end - surface.texel_bytes:
        raise_fault(chip, wave, Fault.OUTSIDE_BUFFER, surface.lane, address, code.access)
        return -1
    address += region.to_physical
    if chip.system.is_timed:
        touch(chip, address, surface.texel_bytes, chip.line_shift)
        wave.cu.counters.texels += 1
    probe = chip.scratch.probe
    if probe:
        part = probe.parts[min(surface.taps, MAX_PARTS - 1)]
        part.memory, part.size, part.addresses[surface.lane] = (
            chip.system.memory,
            surface.texel_bytes,
            address,
        )
        part.lanes |= 1 << surface.lane
        probe.part_count = min(max(probe.part_count, surface.taps + 1), MAX_PARTS)
    surface.taps += 1
    return address


@routine
def half_value(bits: int) -> float:
    size = bits & 0x7FFF
    if size < 0x400:
        value = size * _HALF_STEP
    else:
        value = f32_value((size << 13) + (2 * _HALF_BIAS if size >= 0x7C00 else _HALF_BIAS))
    return -value if bits >> 15 else value


@routine
def _half_bits(single: int) -> int:
    size, sign = single & 0x7FFF_FFFF, single >> 16 & 0x8000
    if size > 0x7F80_0000:
        return 0x7E00
    if size < _HALF_BIAS + (1 << 23):
        return sign | nearest_even(f32_value(size) / _HALF_STEP)
    size -= _HALF_BIAS
    return sign | min(size + 0xFFF + (size >> 13 & 1) >> 13, 0x7C00)


@routine
def nearest_even(value: float) -> int:
    return int(value + 6755399441055744.0 - 6755399441055744.0)  # 1.5 * 2^52 leaves no bits for a fraction


@routine
def read_channel(surface: Surface, texel: Span[U8], channel: int) -> float:
    size, number = surface.channel_bytes, surface.number
    is_signed = number == Number.SNORM or number == Number.SINT
    if size == 1:
        bits = as_signed_bytes(texel)[channel] if is_signed else texel[channel]
    elif size == 2:
        bits = as_signed_shorts(texel)[channel] if is_signed else as_shorts(texel)[channel]
    else:
        bits = as_dwords(texel)[channel] << 32 >> 32 if is_signed else as_dwords(texel)[channel]
    if number == Number.FLOAT:
        return half_value(bits) if size == 2 else f32_value(bits)
    return float(bits) if number >= Number.UINT else max(bits / ((1 << 8 * size - is_signed) - 1), -1.0)


@routine
def write_channel(surface: Surface, texel: Span[U8], channel: int, register: int) -> None:
    """What does not fit is saturated."""
    size, number = surface.channel_bytes, surface.number
    is_signed = number == Number.SNORM or number == Number.SINT
    highest = (1 << 8 * size - is_signed) - 1
    if number == Number.FLOAT:
        bits = _half_bits(register) if size == 2 else register
    elif number >= Number.UINT:
        bits = min(max(register << 32 >> 32, -highest - 1) if is_signed else register, highest)
    else:
        value = f32_value(register)
        value = min(max(value, -1.0 if is_signed else 0.0), 1.0) if value == value else 0.0
        bits = nearest_even(f32_value(f32_bits(value * highest)))
    if size == 1:
        texel[channel] = bits
    elif size == 2:
        as_shorts(texel)[channel] = bits
    else:
        as_dwords(texel)[channel] = bits
