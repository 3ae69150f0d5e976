"""Times an access as if its fault had been mended. Its data has moved, so addresses may be made up."""

from explorer.engine.core.coalescing import touch_atomics, touch_lanes
from explorer.engine.core.requests import scramble
from explorer.engine.native.bindings import apart, routine
from explorer.engine.native.primitives import count_bits, lowest_bit, quotient
from explorer.engine.relief import KEPT_PER_LANE, WIDENING, Relief
from explorer.engine.state.code import MicroCode
from explorer.engine.state.memory import Region
from explorer.engine.state.system import Chip
from explorer.engine.state.waves import Wave

_LOCAL_ID_X = 0x3FF
_LEAST_TILE_ROW = 32  # bytes
_COPIES = 64  # of an atomic's target
_COPY_BYTES = 4096 + 256  # so that the copies go round the channels


@routine
@apart
def touch_relieved(chip: Chip, wave: Wave, code: MicroCode, lanes: int, region: Region) -> None:
    relief, size, addresses = wave.step.relief, code.size, chip.scratch.addresses
    if relief == Relief.COALESCED:
        if not _turn_tile(chip, wave, lanes, size):
            _coalesce(chip, lanes, size, region)
    elif relief == Relief.UNCONTENDED:
        lanes = _spread(chip, wave, lanes)
    elif relief == Relief.REUSED:
        lanes = _not_yet_loaded(chip, wave, lanes, size)
    elif relief == Relief.WIDENED or relief == Relief.MERGED:
        launch = wave.launch
        columns = launch.local_ids + wave.number_in_group * launch.local_id_rows * launch.wave_size
        for lane in range(launch.wave_size):
            place = columns[lane] & _LOCAL_ID_X
            if relief == Relief.MERGED:
                place = wave.ordinal * launch.wave_size + lane
            addresses[lane] += place * size * (WIDENING - 1)
        chip.scratch.moved_bytes += launch.wave_size * (size * WIDENING - max(size, 4))
        size *= WIDENING
    if relief == Relief.FREE or not lanes:
        return
    if code.is_atomic:
        touch_atomics(chip, lanes, size, chip.line_shift)
    else:
        touch_lanes(chip, lanes, size, chip.line_shift)


@routine
def line_up(chip: Chip, lanes: int, size: int, start: int) -> None:
    while lanes:
        lane = lowest_bit(lanes)
        lanes &= lanes - 1
        chip.scratch.addresses[lane] = start + lane * size


@routine
def _turn_tile(chip: Chip, wave: Wave, lanes: int, size: int) -> bool:
    """A group that goes down a tile's columns goes along its rows instead, as it would through the LDS."""
    launch, addresses = wave.launch, chip.scratch.addresses
    columns = launch.local_ids + wave.number_in_group * launch.local_id_rows * launch.wave_size
    width = (columns[launch.wave_size - 1] & _LOCAL_ID_X) + 1
    if lanes != launch.all_lanes or columns[0] & _LOCAL_ID_X or not 1 < width < launch.wave_size:
        return False
    height, pitch = quotient(launch.group_size, width), addresses[1] - addresses[0]
    if addresses[width] - addresses[0] != size or not _LEAST_TILE_ROW <= height * size <= pitch:
        return False
    first = wave.number_in_group * launch.wave_size
    corner = addresses[0] - quotient(first, width) * size
    for lane in range(launch.wave_size):
        row = quotient(first + lane, height)
        addresses[lane] = corner + row * pitch + (first + lane - row * height) * size
    return True


@routine
def _coalesce(chip: Chip, lanes: int, size: int, region: Region) -> None:
    """Lanes a stride apart get the buffer transposed, which keeps all reuse. Others follow the first."""
    addresses, start = chip.scratch.addresses, region.start + region.to_physical
    first = previous = addresses[lowest_bit(lanes)]
    stride, strays, left = 0, 0, lanes
    while left:
        address = addresses[lowest_bit(left)]
        left &= left - 1
        gap, previous = abs(address - previous), address
        if gap > size:
            stride = stride or gap
            strays += gap != stride
    if not stride:
        return
    if 2 * strays >= count_bits(lanes) - 1:
        line_up(chip, lanes, size, max(first & -256, start))
        return
    rows = quotient(region.end - region.start + stride - 1, stride)
    while lanes:
        lane = lowest_bit(lanes)
        lanes &= lanes - 1
        row = quotient(max(addresses[lane] - start, 0), stride)
        addresses[lane] = start + max(addresses[lane] - start - row * stride, 0) * rows + row * size


@routine
def _spread(chip: Chip, wave: Wave, lanes: int) -> int:
    """The first lane with each address, moved to the wave's copy."""
    addresses, kept = chip.scratch.addresses, 0
    while lanes:
        lane = lowest_bit(lanes)
        lanes &= lanes - 1
        addresses[lane] += (wave.ordinal & _COPIES - 1) * _COPY_BYTES
        earlier = kept
        while earlier and addresses[lowest_bit(earlier)] != addresses[lane]:
            earlier &= earlier - 1
        if not earlier:
            kept |= 1 << lane
    return kept


@routine
def _not_yet_loaded(chip: Chip, wave: Wave, lanes: int, size: int) -> int:
    """The other lanes take the LDS's time. A group forgets an element when another takes its slot."""
    launch, new, left = wave.launch, 0, lanes
    slots = launch.waves_per_group * launch.wave_size * KEPT_PER_LANE
    loaded = launch.loaded + wave.group.waves[0].number * launch.wave_size * KEPT_PER_LANE
    while left:
        lane = lowest_bit(left)
        left &= left - 1
        element = quotient(chip.scratch.addresses[lane], size)
        stretch = quotient(element, slots)
        element += scramble(stretch)
        slot = element - quotient(element, slots) * slots
        mark = scramble((stretch << 24) + wave.group.first_epoch) & 0x7FFF
        if loaded[slot] != mark:
            loaded[slot] = mark
            new |= 1 << lane
    if new != lanes:
        chip.scratch.lds_cycles += quotient(wave.launch.wave_size * max(size, 4), 4 * chip.lds_lanes_per_pass)
    return new
