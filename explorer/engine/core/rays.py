"""The ray accelerator: one ray against a node's four boxes, or against its triangle.

The node formats and the results are those of AMD's own software version (GPUOpen-Drivers/gpurt).
"""

import math

from explorer.engine.core.coalescing import touch
from explorer.engine.core.global_memory import region_of
from explorer.engine.core.operands import enabled_lanes, raise_fault, row
from explorer.engine.core.probe import note_part
from explorer.engine.core.surface import half_value
from explorer.engine.native.bindings import apart, routine
from explorer.engine.native.primitives import as_dwords, as_shorts, f32_bits, f32_value, lowest_bit
from explorer.engine.native.records import U8, U32, Span
from explorer.engine.state.code import MicroCode
from explorer.engine.state.rays import FLAGS_SHIFT, MAX_VISITS, NO_NODE, BoxFlag, Node, RayFlag, SortOrder
from explorer.engine.state.system import Chip, Fault
from explorer.engine.state.waves import Wave

_INFINITY, _ONE, _SIGN = 0x7F80_0000, 0x3F80_0000, 1 << 31
_EXTENT, _ORIGIN, _DIRECTION, _INVERSE, _RAY_DWORDS = 2, 3, 6, 9, 12  # in `Scratch.ray`
_ULP = 2.0**-24
_SWAPS = 0x12_23_01_13_02  # the sorting network's pairs, from the lowest byte up


@routine
@apart
def execute_ray(chip: Chip, wave: Wave, code: MicroCode) -> None:
    lanes, size, ray = enabled_lanes(chip, wave, code), wave.launch.wave_size, chip.scratch.ray
    words, answer, left, boxes, triangles = row(chip, code, 2), chip.scratch.ray_answer, lanes, 0, 0
    base, last_node = (words[0] | (words[1] & 0xFF) << 32) << 8, words[2] | (words[3] & 0x3FF) << 32
    wide_lanes = 0  # their nodes are twice the micro-op's size
    while left:
        lane = lowest_bit(left)
        left &= left - 1
        for dword in range(_RAY_DWORDS):
            ray[dword] = row(chip, code, 1)[dword * size + lane]
        pointer = (ray[0] | ray[1] << 32) & (1 << FLAGS_SHIFT) - 1
        flags = ray[1] >> FLAGS_SHIFT - 32 if words[3] >> 23 & 1 and code.generation >= 11 else 0
        kind, address = pointer & 7, base + (pointer >> 3 << 6)
        for part in range(4):
            answer[part] = NO_NODE
        if kind > Node.BOX32 or pointer >> 3 > last_node:  # instances and procedural nodes are the shader's
            lanes &= ~(1 << lane)
        else:
            region, node_bytes = region_of(chip, address), 128 if kind == Node.BOX32 else 64
            if not region.start <= address <= region.end - node_bytes:
                raise_fault(chip, wave, Fault.OUTSIDE_BUFFER, lane, address, code.access)
                return
            chip.scratch.addresses[lane] = physical = address + region.to_physical
            if kind >= Node.BOX16:
                _test_boxes(chip, code, chip.system.memory + physical, kind == Node.BOX16, flags)
            else:
                _test_triangle(chip, words, as_dwords(chip.system.memory + physical), kind, flags)
            boxes, triangles = boxes + (kind >= Node.BOX16), triangles + (kind < Node.BOX16)
            wide_lanes |= (kind == Node.BOX32) << lane
            _note_visit(chip, wave, lane, kind, physical)
            if chip.system.is_timed:
                touch(chip, physical, node_bytes, chip.line_shift)
        for part in range(4):
            row(chip, code, 0)[part * size + lane] = answer[part]
    if chip.scratch.probe:
        note_part(chip, code, chip.system.memory, lanes)
        for lane in range(size):
            chip.scratch.addresses[lane] += code.size
        note_part(chip, code, chip.system.memory, wide_lanes)
    if chip.system.is_timed and lanes:
        scratch, counters = chip.scratch, wave.cu.counters
        scratch.moved_bytes += 16 * size
        scratch.is_coalesced, scratch.unit_latency = 0, chip.ray_latency
        scratch.unit_ticks = 4 * boxes * chip.box_ticks + triangles * chip.triangle_ticks
        counters.ray_ticks += scratch.unit_ticks
        counters.box_tests += 4 * boxes
        counters.triangle_tests += triangles


@routine
def _note_visit(chip: Chip, wave: Wave, lane: int, kind: int, physical: int) -> None:
    launch = wave.launch
    item = wave.ordinal * launch.wave_size + lane
    if item < launch.counted_rays:
        tests = launch.ray_tests[item]
        tests.boxes += 4 * (kind >= Node.BOX16)
        tests.triangles += kind < Node.BOX16
    if launch.visits and item == launch.followed_item and launch.visit_count < MAX_VISITS:
        visit = launch.visits[launch.visit_count]
        launch.visit_count += 1
        visit.address, visit.kind = physical, kind
        for dword in range(_RAY_DWORDS - _EXTENT):
            visit.ray[dword] = chip.scratch.ray[_EXTENT + dword]
        for part in range(4):
            visit.answer[part] = chip.scratch.ray_answer[part]


@routine
def _single(value: float) -> float:
    return f32_value(f32_bits(value))


@routine
def _bound(node: Span[U8], number: int, is_narrow: bool) -> float:
    return half_value(as_shorts(node)[8 + number]) if is_narrow else f32_value(as_dwords(node)[4 + number])


@routine
def _test_boxes(chip: Chip, code: MicroCode, node: Span[U8], is_narrow: bool, flags: int) -> None:
    ray, answer, keys = chip.scratch.ray, chip.scratch.ray_answer, chip.scratch.ray_keys
    words = row(chip, code, 2)
    order = words[1] >> 21 & 3 if code.generation >= 11 else 0
    for child in range(4):
        enters, leaves, is_number = -math.inf, math.inf, False
        for axis in range(3):
            low = _bound(node, 6 * child + axis, is_narrow)
            high = _bound(node, 6 * child + axis + 3, is_narrow)
            origin, inverse = f32_value(ray[_ORIGIN + axis]), f32_value(ray[_INVERSE + axis])
            near = _single(_single((low if inverse >= 0 else high) - origin) * inverse)
            far = _single(_single((high if inverse >= 0 else low) - origin) * inverse)
            # A ray that runs within a face gives a NaN for that axis, which the others outvote.
            enters, leaves = near if near > enters else enters, far if far < leaves else leaves
            is_number |= near == near and far == far
        start, end = max(enters, 0.0), min(leaves, f32_value(ray[_EXTENT]))
        is_hit = is_number and start <= _single(end * _single(1 + (words[1] >> 23 & 0xFF) * _ULP))
        if is_hit and not _is_culled(0 if is_narrow else node[112 + child], flags):
            answer[child] = as_dwords(node)[child]
        key = enters + leaves if order == SortOrder.MIDPOINT else start
        keys[child] = f32_bits(start - end if order == SortOrder.LONGEST else key)
    for step in range(5 if words[1] >> 31 else 0):
        a, b = _SWAPS >> 8 * step + 4 & 15, _SWAPS >> 8 * step & 15
        if answer[a] == NO_NODE or (answer[b] != NO_NODE and f32_value(keys[b]) < f32_value(keys[a])):
            answer[a], answer[b], keys[a], keys[b] = answer[b], answer[a], keys[b], keys[a]


@routine
def _is_culled(contents: int, flags: int) -> bool:
    """Whether the ray's flags rule out everything below a box."""
    if flags & RayFlag.FORCE_OPAQUE.value:
        contents = contents & ~BoxFlag.NON_OPAQUE.value | BoxFlag.OPAQUE.value
    elif flags & RayFlag.FORCE_NON_OPAQUE.value:
        contents = contents & ~BoxFlag.OPAQUE.value | BoxFlag.NON_OPAQUE.value
    return contents & flags >> 6 & 15 != 0  # the last four ray flags are in the order of the box flags


@routine
def _triple(a: Span[U32], b: Span[U32], c: Span[U32]) -> float:
    """a . (b x c)"""
    total = 0.0
    for axis in range(3):
        second, third = (axis + 1) % 3, (axis + 2) % 3
        cross = f32_value(b[second]) * f32_value(c[third]) - f32_value(b[third]) * f32_value(c[second])
        total += f32_value(a[axis]) * cross
    return total


@routine
def _test_triangle(chip: Chip, words: Span[U32], node: Span[U32], kind: int, flags: int) -> None:
    """The edges' tests are on the corners as the ray's origin sees them, so that no ray slips between two."""
    ray, answer, corners = chip.scratch.ray, chip.scratch.ray_answer, chip.scratch.ray_keys
    a, b, c, direction = corners + 0, corners + 3, corners + 6, ray + _DIRECTION
    for corner in range(3):
        vertex = (0x231 if kind & 1 else 0x210) >> 4 * corner & 15
        for axis in range(3):
            offset = f32_value(node[3 * vertex + axis]) - f32_value(ray[_ORIGIN + axis])
            corners[3 * corner + axis] = f32_bits(offset)
    at_a, at_b, at_c = _triple(direction, c, b), _triple(direction, a, c), _triple(direction, b, a)
    total, distance, identity = at_a + at_b + at_c, _triple(a, c, b), node[15] >> 8 * kind
    sign = 1.0 if total > 0 else -1.0
    is_hit = (
        total != 0 and at_a * sign >= 0 and at_b * sign >= 0 and at_c * sign >= 0 and distance * sign >= 0
    )
    is_front = (total > 0) != (flags & RayFlag.FLIP_FACES.value != 0)
    faces = RayFlag.CULL_FRONT.value if is_front else RayFlag.CULL_BACK.value
    contents = BoxFlag.TRIANGLES.value | (
        BoxFlag.OPAQUE.value if identity & 0x80 else BoxFlag.NON_OPAQUE.value
    )
    is_hit = is_hit and not flags & faces and not _is_culled(contents, flags)
    flip = _SIGN if flags & RayFlag.FLIP_FACES.value else 0
    answer[0] = f32_bits(distance) ^ flip if is_hit else _INFINITY
    answer[1] = f32_bits(total) ^ flip if is_hit else _ONE
    answer[2], answer[3] = node[15], is_hit
    for part in range(2 if words[3] >> 24 & 1 else 0):
        corner = identity >> 2 * part & 3
        answer[2 + part] = (
            f32_bits(at_a if corner == 0 else at_b if corner == 1 else at_c) ^ flip if is_hit else 0
        )
