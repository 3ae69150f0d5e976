"""A workload's draws, and the pipeline that they flow through, as the core's records."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from explorer.engine.setup.address_space import AddressSpace, Allocation
from explorer.engine.setup.chip import ChipTables, ticks
from explorer.engine.setup.storage import Storage, Table, address, addresses, assign
from explorer.engine.state.graphics import (
    BATCH_DWORDS,
    GENERATED_DWORDS,
    LANES,
    MAX_FATES,
    MAX_LOGGED_PIXELS,
    PACKET_ROWS,
    RECORD_DWORDS,
    Batch,
    DepthTest,
    DrawRecord,
    Fate,
    Packet,
    Pipeline,
    PixelRecord,
    Rasteriser,
    Triangle,
)
from explorer.engine.state.memory import BLOCK_BYTES, Cache, Compressed, WritePolicy
from explorer.engine.state.waves import NEVER, Stage
from explorer.engine.workload import Dispatch, Pointer, Workload
from explorer.hardware.processors import Target
from explorer.isa.kinds import Kind

_TRIANGLES_PER_RASTERISER = 256
_WAYS = 16
_ONE_WAY_TESTS = (DepthTest.LESS, DepthTest.LESS_EQUAL, DepthTest.GREATER, DepthTest.GREATER_EQUAL)


def writes_memory(shader: Dispatch) -> bool:
    return any(each.kind in (Kind.STORE, Kind.ATOMIC) for each in shader.program.instructions)


def compressed_surfaces(
    workload: Workload, buffers: Mapping[str, Allocation], storage: Storage
) -> tuple[Table, dict[str, Table]]:
    """Also each one's keys, by name. What the host wrote is not compressed."""
    table, keys = storage.allocate(Compressed, len(workload.compressed)), {}
    for record, name in zip(table, workload.compressed, strict=False):
        height, width = workload.buffers[name].shape[:2]
        keys[name] = storage.keep(np.full(height * width // 64, BLOCK_BYTES // 32, np.uint8))
        assign(record, start=buffers[name].physical, width=width, height=height, keys=address(keys[name]))
    return table, keys


class Graphics:
    """Of one GPU. Its memory is allocated at once, and its records are filled in by `describe`."""

    def __init__(self, workload: Workload, chip: ChipTables, space: AddressSpace, storage: Storage) -> None:
        self._workload, self._chip, self._space, self._storage = workload, chip, space, storage
        gpu, number = workload.gpu, int(chip.record["number"][0])
        self._numbers = [n for n, each in enumerate(workload.dispatches) if each.draw and each.gpu == number]
        self._batches = gpu.graphics.vertex_waves_per_cu * gpu.chip.compute_units
        self.ring = space.allocate_internal("the vertices' varyings", 4 * BATCH_DWORDS * self._batches)
        self.record, self.fates = storage.allocate(Pipeline, 1), storage.allocate(Fate, MAX_FATES)
        self.logs: dict[str, Table] = {}  # by target

    def describe(
        self, buffers: Mapping[str, Allocation], launches: Table, commands: Table, keys: Mapping[str, Table]
    ) -> None:
        gpu, storage, chip = self._workload.gpu, self._storage, self._chip
        draws = storage.allocate(DrawRecord, len(self._numbers))
        draws["context"] = [self._workload.contexts[number] for number in self._numbers]
        commands["draw"][self._numbers] = np.arange(len(draws)) + 1
        for record, number in zip(draws, self._numbers, strict=True):
            assign(record, command=address(commands, number), vertex=address(launches, number))
            assign(launches[number], stage=Stage.VERTEX, groups=NEVER, groups_x=NEVER)
            if self._workload.pixel_shader(number):
                record["pixel"] = address(launches, number + 1)
                assign(launches[number + 1], stage=Stage.PIXEL, groups=NEVER, groups_x=NEVER)
            self._describe_state(record, number, buffers, keys)
            self._describe_triangles(record, number, buffers)
        batches, count = storage.allocate(Batch, self._batches), gpu.product.rasterisers
        batches["values"] = address(
            self._space.contents(self.ring), 4 * BATCH_DWORDS * np.arange(len(batches))
        )
        rate, back_ends = gpu.product.primitives_per_cycle, gpu.product.render_back_ends / count
        assign(
            self.record,
            draws=address(draws),
            contexts=gpu.graphics.contexts,
            draw_cycles=round(chip.cycles(gpu.graphics.draw_ns)),
            indirect_cycles=round(chip.cycles(gpu.graphics.indirect_ns)),
            interpolates=Target(gpu.chip.processor).is_r600,
            batches=address(batches),
            batch_count=len(batches),
            ring_address=self.ring.address,
            fetch_ticks=_at_least(1 / rate / gpu.graphics.culled_per_drawn),
            setup_ticks=_at_least(1 / rate),
            triangles=address(storage.allocate(Triangle, _TRIANGLES_PER_RASTERISER * count)),
            triangle_count=_TRIANGLES_PER_RASTERISER * count,
            rasteriser_count=count,
            screen_tile_shift=gpu.graphics.screen_tile.bit_length() - 1,
            screen_tile_skew=max(count // 2 - 1, 1),
            quad_ticks=_at_least(4 / back_ends / gpu.product.rops_per_back_end),
            depth_ticks=_at_least(4 / back_ends / gpu.product.z_stencil_per_back_end),
            fates=address(self.fates),
            counters=chip.counters_of("geometry")[0],
        )
        self._build_rasterisers(count, int(draws["varyings"].max()))

    def _describe_state(
        self, record: Any, number: int, buffers: Mapping[str, Allocation], keys: Mapping[str, Table]
    ) -> None:
        workload = self._workload
        draw, shader = workload.dispatches[number].draw, workload.pixel_shader(number)
        assert draw
        state = draw.state
        target = state.colour or state.depth or ""
        height, width = workload.buffers[target].shape[:2]
        has_effects = shader is not None and writes_memory(shader)
        is_late = has_effects or (
            shader is not None and shader.program.signature.discards and state.writes_depth
        )
        if target not in self.logs and height * width <= MAX_LOGGED_PIXELS:
            self.logs[target] = self._storage.allocate(PixelRecord, height * width).reshape(height, width)
        clear = np.array([*(draw.clear_colour or (0,) * 4), draw.clear_depth or 0], np.float32)
        assign(
            record,
            width=width,
            height=height,
            colour=buffers[state.colour].physical if state.colour else -1,
            depth=buffers[state.depth].physical if state.depth else -1,
            pixel_bytes=workload.buffers[target].nbytes // (height * width),
            reads_partial_lines=state.colour in keys,
            keys=address(keys[target]) if target in keys else 0,
            log=address(self.logs[target]) if target in self.logs else 0,
            followed=draw.followed[1] * width + draw.followed[0] if draw.followed else -1,
            cull=state.cull,
            depth_test=state.depth_test,
            writes_depth=state.writes_depth,
            is_late=bool(state.depth and is_late),
            may_hide_tiles=bool(state.depth and not has_effects and state.depth_test in _ONE_WAY_TESTS),
            blend=state.blend,
            varyings=shader.program.signature.varyings if shader else 0,
            clears_colour=draw.clear_colour is not None,
            clears_depth=draw.clear_depth is not None,
            clear_values=clear.view(np.uint32),
        )

    def _describe_triangles(self, record: Any, number: int, buffers: Mapping[str, Allocation]) -> None:
        dispatch, arrays = self._workload.dispatches[number], self._workload.buffers
        draw, signature = dispatch.draw, dispatch.program.signature
        assert draw
        for field, name in (("indices", draw.indices), ("records", draw.records), ("count", draw.count)):
            record[field] = buffers[name].physical if name else -1
        if draw.indices:
            assign(record, index_bytes=arrays[draw.indices].itemsize, index_count=arrays[draw.indices].size)
        if draw.records:
            dwords = GENERATED_DWORDS if draw.is_generated else RECORD_DWORDS
            assign(record, record_dwords=dwords, parts=arrays[draw.records].nbytes // (4 * dwords))
        else:
            assign(record, triangles=draw.vertices // 3, instances=draw.instances)
            assign(record, first=draw.first, base_vertex=draw.base_vertex)
        if signature.vertex_buffer:
            pointer = dispatch.arguments[signature.arguments.index(signature.vertex_buffer)]
            assert isinstance(pointer, Pointer)
            record["vertex_buffer"] = (
                buffers[pointer.buffer].address if pointer.buffer else 0
            ) + pointer.offset

    def _build_rasterisers(self, count: int, varyings: int) -> None:
        gpu, storage, chip = self._workload.gpu, self._storage, self._chip
        table, engines = storage.allocate(Rasteriser, count), gpu.chip.engines
        each = len(chip.simds) * gpu.usable_wave_slots // count + 8
        packets, dwords = storage.allocate(Packet, count * each), LANES * (PACKET_ROWS + 3 * varyings)
        packets["values"] = addresses(storage.allocate(np.uint32, len(packets) * dwords))[::dwords]
        assign(
            table,
            number=np.arange(count),
            engine=np.arange(count) % engines if count % engines == 0 else -1,
            packets=addresses(packets)[::each],
            counters=chip.counters_of("raster"),
            back_end=chip.counters_of("back_end"),
        )
        for port, block, size in (
            ("colours", "colour_cache", gpu.product.colour_cache or gpu.graphics.colour_cache),
            ("depths", "depth_cache", gpu.product.depth_cache or gpu.graphics.depth_cache),
        ):
            lines = max(size * gpu.product.render_back_ends // count // gpu.l2.line, _WAYS)
            assign(
                table[port],
                cache=addresses(self._caches(block, count, lines)),
                most_pending=lines,
                address=-1,
            )
        assign(self.record, rasterisers=address(table), packet_count=each)

    def _caches(self, block: str, count: int, lines: int) -> Table:
        """One for each rasteriser's back ends together."""
        gpu, sets = self._workload.gpu, lines // _WAYS
        caches = self._storage.allocate(Cache, count)
        assign(
            caches,
            tags=addresses(self._storage.allocate(np.int64, count * sets * _WAYS))[:: sets * _WAYS],
            sets=sets,
            ways=_WAYS,
            hashes_sets=True,
            line_shift=gpu.l2.line.bit_length() - 1,
            line_ticks=1,  # the back ends' own rates are the limit
            writes=WritePolicy.BACK,
            cu=-1,
            slices=1,
            counters=self._chip.counters_of(block),
        )
        if gpu.graphics.back_ends_use_l2:
            assign(caches, below=self._chip.record["l2"][0], below_slices=gpu.l2.slices)
        return caches


def _at_least(cycles: float) -> int:
    """Rounded up, so that no rate is passed."""
    return ticks(cycles) + (ticks(cycles) < cycles * ticks(1))
