"""The texture unit: address modes, filters and mip levels. Weights have eight fractional bits."""

import math

from explorer.engine.core.notices import give_notice
from explorer.engine.core.operands import enabled_lanes, raise_fault, row
from explorer.engine.core.surface import nearest_even, open_surface, reach_texel, read_channel, write_channel
from explorer.engine.native.bindings import apart, routine
from explorer.engine.native.primitives import f32_bits, f32_value, f64_bits, f64_value, is_below, lowest_bit
from explorer.engine.native.records import U32, Span
from explorer.engine.state.code import MicroCode, Notice
from explorer.engine.state.surface import ImageType, Level, Number, Surface, Wrap
from explorer.engine.state.system import Chip, Fault
from explorer.engine.state.waves import Wave
from explorer.isa.microcode import ImageMode

_ONE = 0x3F80_0000
_MINUS_ZERO = -(1 << 63)  # adding to it changes no value, not even a zero's sign
_FAR = 2.0**30


@routine
@apart
def execute_image(chip: Chip, wave: Wave, code: MicroCode) -> None:
    lanes, surface, mode = enabled_lanes(chip, wave, code), chip.scratch.surface, code.limit
    if not lanes:
        return
    if not open_surface(chip, row(chip, code, 3), code.generation):
        raise_fault(chip, wave, Fault.BAD_IMAGE, -1, 0, code.access)
        return
    needed = surface.type - ImageType.LINE.value + 1 if surface.type < ImageType.LINES else surface.type - 10
    if code.offset < needed:
        give_notice(chip, wave, code, Notice.TOO_FEW_COORDINATES, code.offset, needed)
    surface.filterings = 0
    while lanes and not chip.system.fault:
        surface.lane, surface.taps = lowest_bit(lanes), 0
        lanes &= lanes - 1
        for channel in range(4):
            surface.sums[channel] = _MINUS_ZERO
        if mode == ImageMode.SIZE:
            _give_size(chip, wave, code)
        elif mode == ImageMode.LOAD or mode == ImageMode.STORE:
            _transfer(chip, wave, code)
        else:
            _sample(chip, wave, code)
    if chip.system.is_timed:
        _book(chip, wave, code)


@routine
def _book(chip: Chip, wave: Wave, code: MicroCode) -> None:
    """A load or a store passes the filters by. The filters take longer over wide texels."""
    scratch, surface, counters = chip.scratch, chip.scratch.surface, wave.cu.counters
    scratch.moved_bytes += wave.launch.wave_size * code.size
    scratch.is_coalesced, scratch.unit_latency = 0, chip.format_latency
    scratch.gather_shift = chip.texel_gather_shift
    if surface.filterings:
        turns = surface.filterings * max(surface.texel_bytes >> chip.full_rate_shift, 1)
        scratch.unit_ticks, scratch.unit_latency = turns * chip.filter_ticks, chip.filter_latency
        counters.filterings += surface.filterings
        counters.filter_ticks += scratch.unit_ticks


@routine
def _coordinate(chip: Chip, wave: Wave, code: MicroCode, axis: int, lane: int) -> int:
    """Axis 2 is the slice, wherever the instruction has it, and axis 3 the level."""
    kind = chip.scratch.surface.type
    if kind == ImageType.LINES and 0 < axis < 3:
        axis = 1 if axis == 2 else -1
    elif (axis == 1 and kind == ImageType.LINE) or (axis == 2 and kind < ImageType.VOLUME):
        axis = -1
    return row(chip, code, 2)[axis * wave.launch.wave_size + lane] if axis >= 0 else 0


@routine
def _give_size(chip: Chip, wave: Wave, code: MicroCode) -> None:
    surface, size = chip.scratch.surface, wave.launch.wave_size
    number = surface.first_level + _coordinate(chip, wave, code, 3, surface.lane)
    level, result = surface.levels[min(number, surface.last_level)], row(chip, code, 0) + surface.lane
    result[0], result[size] = level.width, level.slices if surface.type == ImageType.LINES else level.height
    result[2 * size], result[3 * size] = level.slices, surface.last_level - surface.first_level + 1


@routine
def _transfer(chip: Chip, wave: Wave, code: MicroCode) -> None:
    """Outside the image a load gives zeros and a store is dropped."""
    surface, lane = chip.scratch.surface, chip.scratch.surface.lane
    x, y = _coordinate(chip, wave, code, 0, lane), _coordinate(chip, wave, code, 1, lane)
    z, number = _coordinate(chip, wave, code, 2, lane), _coordinate(chip, wave, code, 3, lane)
    level = surface.levels[min(surface.first_level + number, surface.last_level)]
    is_inside = x < level.width and y < level.height and z < level.slices
    is_inside = is_inside and surface.first_level + number <= surface.last_level
    if code.limit == ImageMode.LOAD:
        _add_texel(chip, wave, code, level, x if is_inside else -1, y, z, 1.0)
        _give_sums(chip, wave, code)
    elif not is_inside:
        give_notice(chip, wave, code, Notice.OUTSIDE_IMAGE, x << 32 >> 32, y << 32 >> 32)
    else:
        address = reach_texel(chip, wave, code, level, x, y, z)
        for part in range(3 if address >= 0 else -1, -1, -1):
            channel = (surface.selects >> 3 * part & 7) - 4
            if is_below(channel, surface.channels):
                register = row(chip, code, 1)[part * wave.launch.wave_size + lane]
                write_channel(surface, chip.system.memory + address, channel, register)


@routine
def _add_texel(
    chip: Chip, wave: Wave, code: MicroCode, level: Level, x: int, y: int, z: int, weight: float
) -> None:
    """A negative coordinate stands for the border, which is transparent black."""
    surface = chip.scratch.surface
    address = reach_texel(chip, wave, code, level, x, y, z) if x | y | z >= 0 else -1
    for channel in range(surface.channels if weight else 0):
        value = read_channel(surface, chip.system.memory + address, channel) if address >= 0 else 0.0
        surface.sums[channel] = f64_bits(f64_value(surface.sums[channel]) + weight * value)


@routine
def _is_integer(surface: Surface) -> bool:
    return surface.number == Number.UINT or surface.number == Number.SINT


@routine
def _give_sums(chip: Chip, wave: Wave, code: MicroCode) -> None:
    surface = chip.scratch.surface
    for part in range(4):
        select = surface.selects >> 3 * part & 7
        if select >= 4:
            value = f64_value(surface.sums[select - 4])
            bits = int(value) if _is_integer(surface) else f32_bits(value)
        else:
            bits = select if _is_integer(surface) else select * _ONE
        row(chip, code, 0)[part * wave.launch.wave_size + surface.lane] = bits


@routine
def _sample(chip: Chip, wave: Wave, code: MicroCode) -> None:
    surface, sampler = chip.scratch.surface, row(chip, code, 4)
    if code.limit == ImageMode.SAMPLE_BY_QUAD:
        detail = _detail_in_quad(chip, wave, code)
    else:
        detail = f32_value(_coordinate(chip, wave, code, 3, surface.lane))
    detail = min(
        max(detail if detail == detail else 0.0, (sampler[1] & 0xFFF) / 256), (sampler[1] >> 12 & 0xFFF) / 256
    )
    is_linear = sampler[2] >> (22 if detail > 0 else 20) & 1 != 0 and not _is_integer(surface)
    mip_filter = sampler[2] >> 26 & 3
    steps = int(min(detail, float(surface.last_level - surface.first_level)) * 256 + 0.5) if mip_filter else 0
    if mip_filter < 2 or _is_integer(surface):
        steps = steps + 127 & ~255
    level, share = surface.levels[surface.first_level + (steps >> 8)], (steps & 255) / 256
    _filter(chip, wave, code, level, is_linear, 1 - share)
    if share:
        _filter(chip, wave, code, level + 1, is_linear, share)
    _give_sums(chip, wave, code)


@routine
def _detail_in_quad(chip: Chip, wave: Wave, code: MicroCode) -> float:
    """The level at which the step to the next pixel, across or down, is one texel."""
    surface = chip.scratch.surface
    level, corner, longest = surface.levels[surface.first_level], surface.lane & ~3, 1e-30
    for neighbour in range(1, 3):
        square = 0.0
        for axis in range(3 if surface.type == ImageType.VOLUME else 2):
            size = level.width if axis == 0 else level.height if axis == 1 else level.slices
            step = f32_value(_coordinate(chip, wave, code, axis, corner + neighbour))
            step = (step - f32_value(_coordinate(chip, wave, code, axis, corner))) * size
            square += step * step
        longest = max(longest, square)
    bits = f64_bits(longest)
    fraction = (bits & (1 << 52) - 1) / (1 << 52)
    # log2(1 + f), to within 0.001. The host's own log2 could differ from one machine to the next.
    return ((bits >> 52) - 1023 + fraction + fraction * (1 - fraction) * (0.4229 - 0.1562 * fraction)) / 2


@routine
def _position(chip: Chip, wave: Wave, code: MicroCode, axis: int, size: int, is_linear: bool) -> int:
    """In 256ths of a texel: of the first of two texels if they are blended, and otherwise whole."""
    sampler = row(chip, code, 4)
    value, wrap = (
        f32_value(_coordinate(chip, wave, code, axis, chip.scratch.surface.lane)),
        _wrap(sampler, axis),
    )
    value = min(max(value, -_FAR), _FAR) if value == value else 0.0
    if not (sampler[0] >> 15 & 1 or code.has_index):
        if wrap == Wrap.REPEAT:
            value = f32_value(f32_bits(value - math.floor(value)))
        elif wrap == Wrap.MIRROR:
            value = abs(value - 2 * nearest_even(value / 2))
        value = f32_value(f32_bits(value * size))
    return math.floor((value - 0.5) * 256 + 0.5) if is_linear else math.floor(value) << 8


@routine
def _wrap(sampler: Span[U32], axis: int) -> int:
    return sampler[0] >> 3 * axis & 7


@routine
def _wrapped(index: int, size: int, wrap: int) -> int:
    if is_below(index, size):
        return index
    if wrap == Wrap.REPEAT:
        return index % size
    if wrap == Wrap.MIRROR:
        return min(index % (2 * size), 2 * size - 1 - index % (2 * size))
    return -1 if wrap == Wrap.BORDER else min(max(index, 0), size - 1)


@routine
def _share(position: int, tap: int) -> float:
    return (position & 255) / 256 if tap else 1 - (position & 255) / 256


@routine
def _filter(chip: Chip, wave: Wave, code: MicroCode, level: Level, is_linear: bool, weight: float) -> None:
    surface, sampler = chip.scratch.surface, row(chip, code, 4)
    has_rows, is_volume = (
        surface.type != ImageType.LINE and surface.type != ImageType.LINES,
        surface.type == ImageType.VOLUME,
    )
    u = _position(chip, wave, code, 0, level.width, is_linear)
    v = _position(chip, wave, code, 1, level.height, is_linear) if has_rows else 0
    if is_volume:
        w = _position(chip, wave, code, 2, level.slices, is_linear)
    else:
        layer = f32_value(_coordinate(chip, wave, code, 2, surface.lane))
        w = nearest_even(min(layer, level.slices - 1.0) if layer > 0 else 0.0) << 8
    for deep in range(1 + (is_linear and is_volume)):
        surface.filterings += 1
        z = _wrapped((w >> 8) + deep, level.slices, _wrap(sampler, 2))
        for down in range(1 + (is_linear and has_rows)):
            y = _wrapped((v >> 8) + down, level.height, _wrap(sampler, 1))
            for across in range(1 + is_linear):
                x = _wrapped((u >> 8) + across, level.width, _wrap(sampler, 0))
                share = weight * _share(u, across) * _share(v, down) * _share(w, deep)
                _add_texel(chip, wave, code, level, x, y, z, share)
