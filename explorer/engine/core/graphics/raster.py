"""A rasteriser walks the 8 x 8 tiles of its share of the screen, and tests their depth before shading.

A tile's pixels are numbered in Z order, so that each four are a quad.
"""

from explorer.engine.core.graphics.back_end import clear_tile, passes
from explorer.engine.core.graphics.pacing import after, has_room, is_free, note_fate, tiled, use
from explorer.engine.core.graphics.packing import add_quad, close_packet, has_packets, weight
from explorer.engine.native.bindings import routine
from explorer.engine.native.primitives import (
    as_dwords,
    count_bits,
    f32_bits,
    f32_value,
    f64_value,
    lowest_bit,
    quotient,
)
from explorer.engine.state.counters import TICKS_PER_CYCLE
from explorer.engine.state.graphics import (
    SUBPIXEL_BITS,
    Corner,
    DepthTest,
    DrawRecord,
    Outcome,
    Pipeline,
    Rasteriser,
    Triangle,
)
from explorer.engine.state.system import Chip

_TILE = 7 << SUBPIXEL_BITS


@routine
def rasterise(chip: Chip, pipeline: Pipeline, own: Rasteriser) -> None:
    while own.triangle < pipeline.next_triangle and is_free(chip, own.free_at):
        triangle = pipeline.triangles[own.triangle % pipeline.triangle_count]
        draw = triangle.batch.draw
        close_packet(pipeline, own, draw)
        # Depths that are still to be written after shading would be missed by another kind of test.
        if own.late_packets and own.late_context != draw.context:
            return
        if not (has_packets(pipeline, own) and has_room(own.depths) and has_room(own.colours)):
            return
        if not _next_tile(chip, pipeline, own, triangle):
            own.triangle, own.tile, own.has_counted = own.triangle + 1, 0, 0


@routine
def _next_tile(chip: Chip, pipeline: Pipeline, own: Rasteriser, triangle: Triangle) -> bool:
    """False once it has passed the triangle's last one. Tiles that the triangle misses take no time."""
    columns = (triangle.right >> 3) - (triangle.left >> 3) + 1
    count, shift, ticks = (
        columns * ((triangle.bottom >> 3) - (triangle.top >> 3) + 1),
        pipeline.screen_tile_shift,
        0,
    )
    while own.tile < count and not ticks:
        row = quotient(own.tile, columns)
        x, y = (triangle.left >> 3) + own.tile - row * columns << 3, (triangle.top >> 3) + row << 3
        own.tile += 1
        if (
            (x >> shift) + (y >> shift) * pipeline.screen_tile_skew
        ) % pipeline.rasteriser_count != own.number:
            continue
        if not triangle.area:
            ticks = clear_tile(chip, pipeline, own, triangle.batch.draw, x, y)
            continue
        covered = _coverage(triangle, x, y)
        ticks = _test_tile(chip, pipeline, own, triangle, x, y, covered) if covered else 0
        if not own.has_counted:
            own.has_counted, ticks = 1, max(ticks, TICKS_PER_CYCLE)
            own.counters.triangles += 1
    if ticks:
        own.free_at = after(chip, own.free_at, ticks)
        own.counters.busy_ticks += ticks
        chip.system.work -= 1
    return own.tile < count


@routine
def _across(pixel: int) -> int:
    return pixel & 1 | pixel >> 1 & 2 | pixel >> 2 & 4


@routine
def _inside(a: Corner, b: Corner, x: int, y: int) -> int:
    """The tile's pixels on the inner side of an edge. One that lies on it belongs to a top or a left edge."""
    across, down = b.x - a.x, b.y - a.y
    first = weight(a, b, x, y) - (down > 0 or (down == 0 and across < 0))
    if first + min(across, 0) * _TILE - max(down, 0) * _TILE >= 0:
        return -1
    if first + max(across, 0) * _TILE - min(down, 0) * _TILE < 0:
        return 0
    found = 0
    for pixel in range(64):
        found |= (
            first + (across * _across(pixel >> 1) - down * _across(pixel) << SUBPIXEL_BITS) >= 0
        ) << pixel
    return found


@routine
def _coverage(triangle: Triangle, x: int, y: int) -> int:
    covered, draw = -1, triangle.batch.draw
    for edge in range(3):
        covered &= _inside(triangle.corners[edge], triangle.corners[(edge + 1) % 3], x, y) if covered else 0
    for pixel in range(64 if x + 8 > draw.width or y + 8 > draw.height else 0):
        covered &= ~((x + _across(pixel) >= draw.width or y + _across(pixel >> 1) >= draw.height) << pixel)
    return covered


@routine
def _test_tile(
    chip: Chip, pipeline: Pipeline, own: Rasteriser, triangle: Triangle, x: int, y: int, covered: int
) -> int:
    """Gives the ticks that it takes: the longest of the walk, the depth tests and the packing of quads."""
    draw, corners, left = triangle.batch.draw, triangle.corners, covered
    a, b, c = corners[0], corners[1], corners[2]
    while left:
        pixel = lowest_bit(left)
        left &= left - 1
        at_x, at_y = x + _across(pixel), y + _across(pixel >> 1)
        rise = weight(c, a, at_x, at_y) * (f64_value(b.z) - f64_value(a.z))
        rise += weight(a, b, at_x, at_y) * (f64_value(c.z) - f64_value(a.z))
        pipeline.depths[pixel] = f32_bits(min(max(f64_value(a.z) + rise / triangle.area, 0.0), 1.0))
        if draw.log:
            draw.log[at_y * draw.width + at_x].covered += 1
    own.counters.tiles += 1
    own.counters.covered += count_bits(covered)
    is_hidden = draw.may_hide_tiles != 0 and _is_hidden(chip, pipeline, draw, x, y, covered)
    own.counters.hidden += count_bits(covered) * is_hidden
    number, tested, shaded = triangle.batch.first_number + triangle.position, 0, 0
    for quad in range(16):
        lanes, at_x, at_y = covered >> 4 * quad & 15, x + _across(4 * quad), y + _across(2 * quad)
        kept = 0 if is_hidden else lanes
        if kept and draw.depth >= 0 and not draw.is_late:
            kept, tested = _test_quad(chip, pipeline, own, draw, at_x, at_y, quad, lanes), tested + 1
        for lane in range(4 if draw.followed >= 0 else 0):
            is_followed = (at_y + (lane >> 1)) * draw.width + at_x + (lane & 1) == draw.followed
            if is_followed and lanes >> lane & 1 and not (kept >> lane & 1 and draw.pixel):
                outcome = Outcome.FAILED_EARLY if not kept >> lane & 1 else Outcome.WRITTEN
                depth = pipeline.depths[4 * quad + lane]
                note_fate(chip, draw, number, Outcome.HIDDEN_TILE if is_hidden else outcome, depth)
        if kept and draw.pixel:
            add_quad(pipeline, own, triangle, at_x, at_y, kept, pipeline.depths + 4 * quad)
            shaded += 1
    use(chip, own.depths, -1, 0, 0, 0)
    own.back_end.depth_ticks += tested * pipeline.depth_ticks
    return max(max(tested * pipeline.depth_ticks, shaded * pipeline.quad_ticks), TICKS_PER_CYCLE)


@routine
def _is_hidden(chip: Chip, pipeline: Pipeline, draw: DrawRecord, x: int, y: int, covered: int) -> bool:
    """Hierarchical depth: whether the triangle's nearest pixel fails against the tile's farthest."""
    sign = 1.0 if draw.depth_test & DepthTest.LESS.value else -1.0
    stored, nearest, farthest = as_dwords(chip.system.memory + draw.depth), 2.0, -2.0
    for row in range(y, min(y + 8, draw.height)):
        for column in range(x, min(x + 8, draw.width)):
            farthest = max(farthest, sign * f32_value(stored[row * draw.width + column]))
    while covered:
        nearest = min(nearest, sign * f32_value(pipeline.depths[lowest_bit(covered)]))
        covered &= covered - 1
    return not passes(draw, f32_bits(sign * nearest), f32_bits(sign * farthest))


@routine
def _test_quad(
    chip: Chip, pipeline: Pipeline, own: Rasteriser, draw: DrawRecord, x: int, y: int, quad: int, lanes: int
) -> int:
    stored, kept = as_dwords(chip.system.memory + draw.depth) + y * draw.width + x, 0
    for lane in range(4):
        place, depth = (lane >> 1) * draw.width + (lane & 1), pipeline.depths[4 * quad + lane]
        if lanes >> lane & 1 and passes(draw, depth, stored[place]):
            kept |= 1 << lane
            stored[place] = depth if draw.writes_depth else stored[place]
    own.back_end.depth_tests += count_bits(lanes)
    own.counters.failed_early += count_bits(lanes & ~kept)
    use(chip, own.depths, draw.depth + 4 * tiled(draw, x, y), 16, 4 * count_bits(kept) * draw.writes_depth, 0)
    return kept
