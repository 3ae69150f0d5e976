"""A shader's own instructions for the pipeline: exports, and reads of a triangle's parameters."""

from explorer.engine.core.graphics.packing import plane_of
from explorer.engine.core.operands import enabled_lanes, raise_fault, row
from explorer.engine.native.bindings import apart, routine
from explorer.engine.native.primitives import lowest_bit
from explorer.engine.state.code import MicroCode
from explorer.engine.state.graphics import COLOUR_ROW, LANES, Packet
from explorer.engine.state.system import Chip, Fault
from explorer.engine.state.waves import Stage, Wave
from explorer.isa.microcode import BY_LANE, Export


@routine
def _packet_of(chip: Chip, wave: Wave) -> Packet:
    return chip.pipeline.rasterisers[0].packets[wave.group.work]


@routine
@apart
def execute_export(chip: Chip, wave: Wave, code: MicroCode) -> None:
    lanes, size, values = enabled_lanes(chip, wave, code), wave.launch.wave_size, row(chip, code, 0)
    is_for_pixels = code.limit >= Export.COLOUR
    if wave.launch.stage != (Stage.PIXEL if is_for_pixels else Stage.VERTEX):
        raise_fault(chip, wave, Fault.NOT_A_SHADER, -1, 0, 0)
        return
    if code.limit == Export.KILL:
        _packet_of(chip, wave).killed |= lanes
        return
    if is_for_pixels:
        _packet_of(chip, wave).exported |= lanes
        to = _packet_of(chip, wave).values + COLOUR_ROW * LANES
    else:
        to = chip.pipeline.batches[wave.group.work].values + code.limit * LANES * 4
    while lanes:
        lane = lowest_bit(lanes)
        lanes &= lanes - 1
        for channel in range(4):
            to[4 * lane + channel] = values[channel * size + lane]


@routine
@apart
def execute_parameter(chip: Chip, wave: Wave, code: MicroCode) -> None:
    if wave.launch.stage != Stage.PIXEL or code.offset >= 4 * _packet_of(chip, wave).draw.varyings:
        raise_fault(chip, wave, Fault.NOT_A_SHADER, -1, 0, 0)
        return
    packet, result = _packet_of(chip, wave), row(chip, code, 0)
    for lane in range(4 * packet.quad_count):
        which = min(lane & 3, 2) if code.limit == BY_LANE else code.limit
        result[lane] = plane_of(packet, packet.quads[lane >> 2].plane)[3 * code.offset + which]
