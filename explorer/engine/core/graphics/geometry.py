"""The geometry engine: it reads indices, gathers triangles that share vertices, and starts their wave."""

from explorer.engine.core.dispatcher import start_shader
from explorer.engine.core.graphics.pacing import after, is_free, send
from explorer.engine.native.bindings import routine
from explorer.engine.native.primitives import as_dwords, as_longs, as_shorts, quotient
from explorer.engine.state.counters import TICK_BITS
from explorer.engine.state.graphics import (
    BATCH_DWORDS,
    BATCH_TRIANGLES,
    GENERATED_DWORDS,
    Batch,
    DrawRecord,
    Pipeline,
)
from explorer.engine.state.memory import RequestKind
from explorer.engine.state.system import Chip, Fault
from explorer.isa.microcode import EXEC, RING, VERTEX_BUFFER

_EXEC, _VERTEX_BUFFER, _RING = (4 * place.index for place in (EXEC, VERTEX_BUFFER, RING))
_DWORD = 0xFFFF_FFFF


@routine
def fetch(chip: Chip, pipeline: Pipeline) -> None:
    while (
        pipeline.fetching < pipeline.opened
        and pipeline.fetched - pipeline.freed < pipeline.batch_count
        and is_free(chip, pipeline.fetch_free_at)
        and not chip.system.fault
    ):
        draw = pipeline.draws[pipeline.fetching]
        if (draw.clears_colour or draw.clears_depth) and not draw.is_cleared:
            draw.is_cleared = 1
            _new_batch(pipeline, draw)
        elif draw.next_triangle < draw.triangles * draw.instances:
            _fill(chip, pipeline, draw, _new_batch(pipeline, draw))
        elif not _read_part(chip, pipeline, draw):
            draw.is_fetched, draw.batches_end = 1, pipeline.fetched
            pipeline.fetching += 1


@routine
def _new_batch(pipeline: Pipeline, draw: DrawRecord) -> Batch:
    batch = pipeline.batches[pipeline.fetched % pipeline.batch_count]
    pipeline.fetched += 1
    batch.draw, batch.vertex_buffer = draw, draw.vertex_buffer
    batch.first_number = draw.numbered + draw.next_triangle
    batch.vertex_count = batch.triangle_count = batch.is_shaded[0] = 0
    return batch


@routine
def _read_part(chip: Chip, pipeline: Pipeline, draw: DrawRecord) -> bool:
    """The next of an indirect draw's parts. The firmware takes longer over one than over a ready packet."""
    if draw.count >= 0 and not draw.next_part:
        draw.parts = min(draw.parts, as_dwords(chip.system.memory + draw.count)[0])
    if draw.next_part == draw.parts:
        return False
    words = as_dwords(chip.system.memory + draw.records) + draw.next_part * draw.record_dwords
    draw.next_part += 1
    draw.numbered += draw.next_triangle
    draw.triangles, draw.instances, draw.first = quotient(words[0], 3), min(words[1], 1 << 30), words[2]
    draw.base_vertex, draw.first_instance, draw.next_triangle = words[3], words[4], 0
    cycles = pipeline.indirect_cycles
    if draw.record_dwords == GENERATED_DWORDS:
        draw.vertex_buffer, cycles = words[6] | words[7] << 32, pipeline.draw_cycles
    pipeline.fetch_free_at = after(chip, pipeline.fetch_free_at, cycles << TICK_BITS)
    pipeline.counters.draws += 1
    return True


@routine
def _vertex(chip: Chip, draw: DrawRecord, triangle: int, corner: int) -> int:
    instance = quotient(triangle, draw.triangles)
    index = draw.first + 3 * (triangle - instance * draw.triangles) + corner
    if draw.indices >= 0:
        if index >= draw.index_count:
            chip.system.fault, chip.system.fault_address = Fault.OUTSIDE_INDICES, index
            chip.system.fault_pc = draw.vertex.number
            return 0
        memory = chip.system.memory + draw.indices
        index = as_dwords(memory)[index] if draw.index_bytes == 4 else as_shorts(memory)[index]
    return (instance + draw.first_instance & _DWORD) << 32 | index + draw.base_vertex & _DWORD


@routine
def _fill(chip: Chip, pipeline: Pipeline, draw: DrawRecord, batch: Batch) -> None:
    """A vertex is shaded again in each batch that uses it."""
    line, shift = -1, chip.l2[0].line_shift
    while draw.next_triangle < draw.triangles * draw.instances and batch.triangle_count < BATCH_TRIANGLES:
        count = batch.vertex_count
        for corner in range(3):
            vertex, slot = _vertex(chip, draw, draw.next_triangle, corner), count - 1
            while slot >= 0 and (batch.vertices[slot] != vertex or draw.indices < 0):
                slot -= 1
            if slot < 0 and count == draw.vertex.wave_size:
                count = -1
                break
            if slot < 0:
                slot, batch.vertices[count] = count, vertex
                count += 1
            batch.corners[3 * batch.triangle_count + corner] = slot
        if count < 0 or chip.system.fault:
            break
        address = draw.indices + (draw.first + 3 * (draw.next_triangle % draw.triangles)) * draw.index_bytes
        if draw.indices >= 0 and address >> shift != line:
            line = address >> shift
            send(chip, chip.l2, line << shift, 1 << shift, RequestKind.READ, batch.awaited_lines)
        batch.vertex_count = count
        batch.triangle_count += 1
        draw.next_triangle += 1
    ticks = max(batch.triangle_count, batch.vertex_count) * pipeline.fetch_ticks
    pipeline.fetch_free_at = after(chip, pipeline.fetch_free_at, ticks)
    pipeline.counters.vertices += batch.vertex_count
    pipeline.counters.triangles += batch.triangle_count
    chip.system.work -= 1


@routine
def launch_vertices(chip: Chip, pipeline: Pipeline) -> None:
    while pipeline.launched < pipeline.fetched:
        number = pipeline.launched % pipeline.batch_count
        batch = pipeline.batches[number]
        if not batch.triangle_count:
            batch.is_shaded[0] = 1
        elif batch.awaited_lines[0] or not _start_wave(chip, pipeline, batch, number):
            return
        pipeline.launched += 1


@routine
def _start_wave(chip: Chip, pipeline: Pipeline, batch: Batch, number: int) -> bool:
    group = start_shader(chip, batch.draw.vertex, -1)
    if not group:
        return False
    group.is_shaded, group.work = batch.is_shaded, number
    wave, size = group.waves[0], group.launch.wave_size
    wave.lanes = as_longs(wave.scalars + _EXEC)[0] = (2 << batch.vertex_count - 1) - 1
    if not pipeline.interpolates:
        as_longs(wave.scalars + _VERTEX_BUFFER)[0] = batch.vertex_buffer
        as_longs(wave.scalars + _RING)[0] = pipeline.ring_address + 4 * BATCH_DWORDS * number
    rows = as_dwords(wave.vectors)
    for lane in range(batch.vertex_count):
        rows[lane], rows[size + lane] = batch.vertices[lane], batch.vertices[lane] >> 32
        rows[2 * size + lane] = 16 * lane
    return True
