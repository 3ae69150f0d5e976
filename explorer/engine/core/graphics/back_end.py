"""The render back ends take shaded packets in the rasteriser's order: late depth, blending, and writing."""

from explorer.engine.core.graphics.pacing import after, has_room, is_free, note_fate, tiled, use
from explorer.engine.core.surface import nearest_even
from explorer.engine.native.bindings import routine
from explorer.engine.native.primitives import as_dwords, f32_bits, f32_value
from explorer.engine.native.records import U32, Span
from explorer.engine.state.graphics import (
    COLOUR_ROW,
    LANES,
    Blend,
    DrawRecord,
    Outcome,
    Packet,
    Pipeline,
    Rasteriser,
)
from explorer.engine.state.system import Chip


@routine
def passes(draw: DrawRecord, depth: int, stored: int) -> bool:
    new, old = f32_value(depth), f32_value(stored)
    return draw.depth_test & (1 if new < old else 2 if new == old else 4) != 0


@routine
def retire_packets(chip: Chip, pipeline: Pipeline, own: Rasteriser) -> None:
    while own.retired < own.launched and is_free(chip, own.back_end_free_at):
        packet = own.packets[own.retired % pipeline.packet_count]
        if not (packet.is_shaded[0] and has_room(own.colours) and has_room(own.depths)):
            return
        draw, written = packet.draw, 0
        for quad in range(packet.quad_count):
            written += _write_quad(chip, own, packet, quad)
        use(chip, own.colours, -1, 0, 0, draw.reads_partial_lines)
        use(chip, own.depths, -1, 0, 0, 0)
        colour_ticks = written * pipeline.quad_ticks * (draw.pixel_bytes >> 2)
        depth_ticks = draw.is_late * packet.quad_count * pipeline.depth_ticks
        own.back_end_free_at = after(chip, own.back_end_free_at, max(colour_ticks, depth_ticks))
        own.back_end.busy_ticks += colour_ticks
        own.back_end.depth_ticks += depth_ticks
        own.late_packets -= draw.is_late
        draw.packets -= 1
        packet.quad_count = 0
        own.retired += 1


@routine
def _write_quad(chip: Chip, own: Rasteriser, packet: Packet, number: int) -> bool:
    """Whether any of its pixels got a colour."""
    draw, quad, counters, count = packet.draw, packet.quads[number], own.back_end, 0
    live, place = packet.exported & ~packet.killed, tiled(draw, quad.x, quad.y)
    for lane in range(4 * number, 4 * number + 4):
        if not packet.covered >> lane & 1:
            continue
        pixel, depth = (
            (quad.y + (lane >> 1 & 1)) * draw.width + quad.x + (lane & 1),
            packet.values[2 * LANES + lane],
        )
        colour, outcome = packet.values + COLOUR_ROW * LANES + 4 * lane, Outcome.WRITTEN
        if not live >> lane & 1:
            outcome = Outcome.DISCARDED
        elif draw.is_late and not _test_late(chip, own, draw, pixel, place, depth):
            outcome = Outcome.FAILED_LATE
        counters.discarded += outcome == Outcome.DISCARDED
        counters.failed_late += outcome == Outcome.FAILED_LATE
        if outcome == Outcome.WRITTEN and draw.colour >= 0:
            _write_pixel(chip, draw, pixel, colour, draw.blend)
            count += 1
        if outcome == Outcome.WRITTEN and draw.log:
            record = draw.log[pixel]
            record.written, record.cycle, record.dispatch = (
                record.written + 1,
                chip.system.cycle,
                draw.vertex.number,
            )
            record.triangle, record.wave, record.cu = quad.triangle, packet.wave, packet.cu
        if pixel == draw.followed:
            fate = note_fate(chip, draw, quad.triangle, outcome, depth)
            fate.wave, fate.lane, fate.cu = packet.wave, lane, packet.cu
            for channel in range(4):
                fate.colour[channel] = colour[channel]
    if count:
        size = count * draw.pixel_bytes
        address = draw.colour + place * draw.pixel_bytes
        use(chip, own.colours, address, size if draw.blend else 0, size, draw.reads_partial_lines)
        counters.written += count
        counters.blended += count if draw.blend else 0
    return count != 0


@routine
def _test_late(chip: Chip, own: Rasteriser, draw: DrawRecord, pixel: int, place: int, depth: int) -> bool:
    stored = as_dwords(chip.system.memory + draw.depth) + pixel
    has_passed = passes(draw, depth, stored[0])
    stored[0] = depth if has_passed and draw.writes_depth else stored[0]
    own.back_end.depth_tests += 1
    use(chip, own.depths, draw.depth + 4 * place, 4, 4 * has_passed * draw.writes_depth, 0)
    return has_passed


@routine
def _channel(draw: DrawRecord, bits: int) -> float:
    value = f32_value(bits)
    return value if draw.pixel_bytes > 4 else min(value, 1.0) if value > 0 else 0.0


@routine
def _write_pixel(chip: Chip, draw: DrawRecord, pixel: int, colour: Span[U32], blend: int) -> None:
    stored, alpha = chip.system.memory + draw.colour + pixel * draw.pixel_bytes, _channel(draw, colour[3])
    for channel in range(4):
        new = _channel(draw, colour[channel])
        if blend:
            old = stored[channel] / 255 if draw.pixel_bytes == 4 else f32_value(as_dwords(stored)[channel])
            if blend == Blend.ALPHA:
                new = new * (alpha if channel < 3 else 1.0) + old * (1 - alpha)
            else:
                new = new + old if blend == Blend.ADD else new * old
        if draw.pixel_bytes == 4:
            stored[channel] = nearest_even(255 * min(new, 1.0))
        else:
            as_dwords(stored)[channel] = f32_bits(new)


@routine
def clear_tile(chip: Chip, pipeline: Pipeline, own: Rasteriser, draw: DrawRecord, x: int, y: int) -> int:
    """Gives the ticks that it takes. Depth, and compressed colour, only note that the tile is clear."""
    for row in range(y, min(y + 8, draw.height)):
        for pixel in range(row * draw.width + x, row * draw.width + min(x + 8, draw.width)):
            if draw.clears_colour:
                _write_pixel(chip, draw, pixel, draw.clear_values + 0, Blend.NONE)
            if draw.clears_depth:
                as_dwords(chip.system.memory + draw.depth)[pixel] = draw.clear_values[4]
    if draw.clears_colour and draw.keys:
        draw.keys[tiled(draw, x, y) >> 6] = 0
    if not draw.clears_colour or draw.keys:
        return 0
    for quad in range(16):
        address = draw.colour + (tiled(draw, x, y) + 4 * quad) * draw.pixel_bytes
        use(chip, own.colours, address, 0, 4 * draw.pixel_bytes, 0)
    use(chip, own.colours, -1, 0, 0, 0)
    ticks = 16 * pipeline.quad_ticks * (draw.pixel_bytes >> 2)
    own.back_end.busy_ticks += ticks
    return ticks
