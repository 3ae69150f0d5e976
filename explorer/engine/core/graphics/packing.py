"""Quads gather into packets, and each packet becomes a wave of the pixel shader."""

from explorer.engine.core.dispatcher import start_shader
from explorer.engine.native.bindings import routine
from explorer.engine.native.primitives import (
    as_dwords,
    as_longs,
    count_bits,
    f32_bits,
    f32_value,
    f64_value,
    fused_multiply_add,
)
from explorer.engine.native.records import U32, Span
from explorer.engine.state.graphics import (
    LANES,
    PACKET_ROWS,
    SUBPIXEL_BITS,
    Corner,
    DrawRecord,
    Packet,
    Pipeline,
    Rasteriser,
    Triangle,
)
from explorer.engine.state.system import Chip
from explorer.isa.microcode import EXEC

_EXEC = 4 * EXEC.index
_MOST_WAITING = 2  # full packets that may wait for a CU before the rasteriser stops
_MOST_FROM_A_TILE = 3


@routine
def weight(a: Corner, b: Corner, x: int, y: int) -> int:
    """Of the corner opposite this edge at a pixel's centre, times the triangle's `area`."""
    across, down = (2 * x + 1 << SUBPIXEL_BITS - 1) - a.x, (2 * y + 1 << SUBPIXEL_BITS - 1) - a.y
    return (b.x - a.x) * down - (b.y - a.y) * across


@routine
def has_packets(pipeline: Pipeline, own: Rasteriser) -> bool:
    is_keeping_up = own.filled - own.launched <= _MOST_WAITING
    return is_keeping_up and own.filled - own.retired + _MOST_FROM_A_TILE < pipeline.packet_count


@routine
def close_packet(pipeline: Pipeline, own: Rasteriser, unless_for: DrawRecord) -> None:
    """A wave shades for one draw only."""
    packet = own.packets[own.filled % pipeline.packet_count]
    own.filled += packet.quad_count != 0 and packet.draw is not unless_for


@routine
def add_quad(
    pipeline: Pipeline, own: Rasteriser, triangle: Triangle, x: int, y: int, lanes: int, depths: Span[U32]
) -> None:
    packet, draw = own.packets[own.filled % pipeline.packet_count], triangle.batch.draw
    if not packet.quad_count:
        packet.draw, packet.last_triangle = draw, -1
        packet.plane_count = packet.covered = packet.exported = packet.killed = packet.is_shaded[0] = 0
        draw.packets += 1
        own.late_packets, own.late_context = own.late_packets + draw.is_late, draw.context
    if packet.last_triangle != own.triangle:
        packet.last_triangle = own.triangle
        _add_plane(packet, triangle)
    quad, first = packet.quads[packet.quad_count], 4 * packet.quad_count
    quad.x, quad.y, quad.is_front, quad.plane = x, y, triangle.is_front, packet.plane_count - 1
    quad.triangle = triangle.batch.first_number + triangle.position
    a, b, c = triangle.corners[0], triangle.corners[1], triangle.corners[2]
    for lane in range(4):
        at_x, at_y, values = x + (lane & 1), y + (lane >> 1), packet.values + first + lane
        to_b, to_c = weight(c, a, at_x, at_y) / triangle.area, weight(a, b, at_x, at_y) / triangle.area
        inverse = _mixed(a.w, b.w, c.w, to_b, to_c) or 1e-30
        values[0] = f32_bits(_mixed(a.i, b.i, c.i, to_b, to_c) / inverse)
        values[LANES] = f32_bits(_mixed(a.j, b.j, c.j, to_b, to_c) / inverse)
        values[2 * LANES] = depths[lane] if lanes >> lane & 1 else f32_bits(_mixed(a.z, b.z, c.z, to_b, to_c))
        values[3 * LANES] = f32_bits(inverse)
        if draw.log and at_x < draw.width and at_y < draw.height:
            record = draw.log[at_y * draw.width + at_x]
            record.shaded += lanes >> lane & 1
            record.helped += ~lanes >> lane & 1
    packet.covered |= lanes << first
    packet.quad_count += 1
    own.counters.quads += 1
    own.counters.shaded += count_bits(lanes)
    own.filled += first + 4 == draw.pixel.wave_size


@routine
def _mixed(a: int, b: int, c: int, to_b: float, to_c: float) -> float:
    return f64_value(a) + to_b * (f64_value(b) - f64_value(a)) + to_c * (f64_value(c) - f64_value(a))


@routine
def plane_of(packet: Packet, plane: int) -> Span[U32]:
    return packet.values + PACKET_ROWS * LANES + 12 * packet.draw.varyings * plane


@routine
def _add_plane(packet: Packet, triangle: Triangle) -> None:
    batch, plane = triangle.batch, plane_of(packet, packet.plane_count)
    packet.plane_count += 1
    corners = batch.corners + 3 * triangle.position
    for number in range(4 * batch.draw.varyings):
        values = batch.values + (number >> 2) * LANES * 4 + (number & 3)
        plane[3 * number] = first = values[4 * corners[0]]
        for corner in range(1, 3):
            plane[3 * number + corner] = f32_bits(f32_value(values[4 * corners[corner]]) - f32_value(first))


@routine
def launch_pixels(chip: Chip, pipeline: Pipeline, own: Rasteriser) -> None:
    while own.launched < own.filled:
        number = own.launched % pipeline.packet_count
        packet = own.packets[number]
        group = start_shader(chip, packet.draw.pixel, own.engine)
        if not group:
            return
        group.is_shaded, group.work = packet.is_shaded, own.number * pipeline.packet_count + number
        wave, whole_quads = group.waves[0], (2 << 4 * packet.quad_count - 1) - 1
        # GCN and RDNA start with the covered lanes, and the shader adds the helpers where it needs them.
        wave.lanes = whole_quads
        as_longs(wave.scalars + _EXEC)[0] = whole_quads if pipeline.interpolates else packet.covered
        _give_inputs(pipeline, packet, as_dwords(wave.vectors), group.launch.wave_size)
        packet.wave, packet.cu = wave.ordinal, wave.cu.actor - chip.first_cu_actor
        own.launched += 1
        own.counters.waves += 1


@routine
def _give_inputs(pipeline: Pipeline, packet: Packet, rows: Span[U32], size: int) -> None:
    position = rows + (0 if pipeline.interpolates else 2 * size)
    for lane in range(4 * packet.quad_count):
        quad, values = packet.quads[lane >> 2], packet.values + lane
        rows[lane], rows[size + lane] = values[0], values[LANES]
        position[lane] = f32_bits(quad.x + (lane & 1) + 0.5)
        position[size + lane] = f32_bits(quad.y + (lane >> 1 & 1) + 0.5)
        position[2 * size + lane], position[3 * size + lane] = values[2 * LANES], values[3 * LANES]
        position[4 * size + lane] = -quad.is_front
        plane = plane_of(packet, quad.plane)
        for number in range(4 * packet.draw.varyings if pipeline.interpolates else 0):
            start = fused_multiply_add(plane[3 * number + 1], values[0], plane[3 * number])
            rows[(8 + number) * size + lane] = fused_multiply_add(plane[3 * number + 2], values[LANES], start)
