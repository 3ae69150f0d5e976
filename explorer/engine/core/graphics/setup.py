"""Primitive assembly, in the order of submission: clipping, culling, and set-up for the rasterisers."""

import math

from explorer.engine.core.graphics.pacing import after, is_free
from explorer.engine.native.bindings import routine
from explorer.engine.native.primitives import f32_value, f64_bits, f64_value, move_records
from explorer.engine.native.records import Span
from explorer.engine.state.graphics import (
    LANES,
    MAX_CLIPPED,
    SUBPIXEL_BITS,
    Batch,
    Corner,
    Cull,
    DrawRecord,
    Pipeline,
    Triangle,
)
from explorer.engine.state.system import Chip
from explorer.isa.microcode import Export

_GUARD_BAND = (
    16.0  # in half screens. Within it a triangle is not cut, and the rasteriser skips what is outside
)
_POSITIONS = Export.POSITION.value * LANES * 4
_HALF_PIXEL = 1 << SUBPIXEL_BITS - 1


@routine
def set_up(chip: Chip, pipeline: Pipeline) -> None:
    while pipeline.set_up < pipeline.launched and is_free(chip, pipeline.setup_free_at):
        batch, slowest = pipeline.batches[pipeline.set_up % pipeline.batch_count], slowest_cursor(pipeline)
        if not batch.is_shaded[0] or pipeline.next_triangle - slowest + MAX_CLIPPED > pipeline.triangle_count:
            return
        if batch.triangle_count:
            before = pipeline.next_triangle
            _assemble(pipeline, batch, pipeline.next_in_batch)
            drawn = pipeline.next_triangle - before
            ticks = drawn * pipeline.setup_ticks or pipeline.fetch_ticks
            pipeline.setup_free_at = after(chip, pipeline.setup_free_at, ticks)
            pipeline.counters.busy_ticks += ticks
            pipeline.counters.culled += not drawn
            pipeline.counters.drawn += drawn
        else:
            _add_clear(pipeline, batch)
        pipeline.next_in_batch += 1
        if pipeline.next_in_batch >= batch.triangle_count:
            batch.triangles_end = batch.draw.triangles_end = pipeline.next_triangle
            pipeline.set_up, pipeline.next_in_batch = pipeline.set_up + 1, 0


@routine
def slowest_cursor(pipeline: Pipeline) -> int:
    slowest = pipeline.next_triangle
    for number in range(pipeline.rasteriser_count):
        slowest = min(slowest, pipeline.rasterisers[number].triangle)
    return slowest


@routine
def _add_clear(pipeline: Pipeline, batch: Batch) -> None:
    triangle = pipeline.triangles[pipeline.next_triangle % pipeline.triangle_count]
    pipeline.next_triangle += 1
    triangle.batch, triangle.area, triangle.left, triangle.top = batch, 0, 0, 0
    triangle.right, triangle.bottom = batch.draw.width - 1, batch.draw.height - 1


@routine
def _distance(corner: Corner, plane: int, band: float) -> float:
    """Not negative inside: the near and far planes, and then the four sides."""
    w = f64_value(corner.w)
    if plane < 2:
        return w - f64_value(corner.z) if plane else f64_value(corner.z)
    value = f64_value(corner.x if plane < 4 else corner.y)
    return band * w - value if plane & 1 else band * w + value


@routine
def _assemble(pipeline: Pipeline, batch: Batch, position: int) -> None:
    polygon, spare, count, total = pipeline.polygons + 0, pipeline.polygons + MAX_CLIPPED, 3, 0.0
    for number in range(3):
        values, corner = batch.values + _POSITIONS + 4 * batch.corners[3 * position + number], polygon[number]
        corner.x, corner.y = f64_bits(f32_value(values[0])), f64_bits(f32_value(values[1]))
        corner.z, corner.w = f64_bits(f32_value(values[2])), f64_bits(f32_value(values[3]))
        corner.i, corner.j = f64_bits(1.0 * (number == 1)), f64_bits(1.0 * (number == 2))
        for axis in range(4):
            total += abs(f32_value(values[axis]))
    if not total < math.inf:
        return
    for plane in range(6):
        if (
            max(
                max(_distance(polygon[0], plane, 1.0), _distance(polygon[1], plane, 1.0)),
                _distance(polygon[2], plane, 1.0),
            )
            < 0
        ):
            return
    was_cut = False
    for plane in range(6):
        nearest = 0.0
        for number in range(count):
            nearest = min(nearest, _distance(polygon[number], plane, _GUARD_BAND))
        if nearest < 0:
            count, was_cut = _cut(polygon, count, spare, plane), True
            polygon, spare = spare, polygon
    pipeline.counters.clipped += was_cut
    for last in range(2, count):
        triangle = pipeline.triangles[pipeline.next_triangle % pipeline.triangle_count]
        triangle.batch, triangle.position = batch, position
        move_records(triangle.corners[0], polygon[0], 1)
        move_records(triangle.corners[1], polygon[last - 1], 2)
        pipeline.next_triangle += _project(batch.draw, triangle, spare[0])


@routine
def _between(inside: int, outside: int, share: float) -> int:
    return f64_bits(f64_value(inside) + (f64_value(outside) - f64_value(inside)) * share)


@routine
def _cut(polygon: Span[Corner], count: int, kept: Span[Corner], plane: int) -> int:
    """An edge is always cut from its inner end, so two triangles that share it get the same new corner."""
    found = 0
    for number in range(count):
        a, b = polygon[number], polygon[number + 1 if number + 1 < count else 0]
        at_a, at_b = _distance(a, plane, _GUARD_BAND), _distance(b, plane, _GUARD_BAND)
        if at_a >= 0 and found < MAX_CLIPPED:
            move_records(kept[found], a, 1)
            found += 1
        if (at_a >= 0) != (at_b >= 0) and found < MAX_CLIPPED:
            if at_a < 0:
                a, b, at_a, at_b = b, a, at_b, at_a
            new, share = kept[found], at_a / (at_a - at_b)
            new.x, new.y, new.z = (
                _between(a.x, b.x, share),
                _between(a.y, b.y, share),
                _between(a.z, b.z, share),
            )
            new.w, new.i, new.j = (
                _between(a.w, b.w, share),
                _between(a.i, b.i, share),
                _between(a.j, b.j, share),
            )
            found += 1
    return found


@routine
def _project(draw: DrawRecord, triangle: Triangle, spare: Corner) -> bool:
    """False if it is culled: by its face, or because no pixel's centre lies in its box."""
    corners = triangle.corners
    for number in range(3):
        corner = corners[number]
        if not f64_value(corner.w) > 1e-30:
            return False
        scale = 1 / f64_value(corner.w)
        across = min(max(f64_value(corner.x) * scale, -_GUARD_BAND), _GUARD_BAND)
        up = min(max(f64_value(corner.y) * scale, -_GUARD_BAND), _GUARD_BAND)
        corner.x = math.floor((1 + across) * draw.width * _HALF_PIXEL + 0.5)
        corner.y = math.floor((1 - up) * draw.height * _HALF_PIXEL + 0.5)
        corner.z, corner.w = f64_bits(f64_value(corner.z) * scale), f64_bits(scale)
        corner.i, corner.j = f64_bits(f64_value(corner.i) * scale), f64_bits(f64_value(corner.j) * scale)
    a, b, c = corners[0], corners[1], corners[2]
    area = (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x)
    if not area or draw.cull == (Cull.FRONT if area < 0 else Cull.BACK):
        return False
    triangle.is_front, triangle.area = area < 0, abs(area)
    if area < 0:
        move_records(spare, b, 1)
        move_records(b, c, 1)
        move_records(c, spare, 1)
    triangle.left = max(min(min(a.x, b.x), c.x) + _HALF_PIXEL - 1 >> SUBPIXEL_BITS, 0)
    triangle.top = max(min(min(a.y, b.y), c.y) + _HALF_PIXEL - 1 >> SUBPIXEL_BITS, 0)
    triangle.right = min(max(max(a.x, b.x), c.x) - _HALF_PIXEL >> SUBPIXEL_BITS, draw.width - 1)
    triangle.bottom = min(max(max(a.y, b.y), c.y) - _HALF_PIXEL >> SUBPIXEL_BITS, draw.height - 1)
    return triangle.left <= triangle.right and triangle.top <= triangle.bottom
