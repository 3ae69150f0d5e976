"""A GPU's description as the core's records: CUs, SIMDs, caches and channels."""

from itertools import accumulate, pairwise, zip_longest
from typing import Any

import numpy as np

from explorer.engine.activity import CounterLayout
from explorer.engine.setup.descriptors import format_table
from explorer.engine.setup.storage import Storage, Table, address, addresses, assign
from explorer.engine.state.code import PATTERNS, Path, Pattern
from explorer.engine.state.commands import CHUNK, Engine
from explorer.engine.state.counters import TICKS_PER_CYCLE
from explorer.engine.state.memory import (
    Bank,
    Cache,
    Channel,
    ChannelMap,
    Copies,
    Dram,
    Queued,
    Request,
    WritePolicy,
)
from explorer.engine.state.system import (
    MAX_LINES,
    PARCEL_REQUESTS,
    TEMPORARY_BYTES,
    WHEEL,
    Parcel,
    Tick,
)
from explorer.engine.state.waves import BLOCKED, Cu, Host, Simd
from explorer.hardware.processors import Target
from explorer.isa.microcode import Space

_MAX_REQUESTS = (1 << 25) - 1  # a tag has 25 bits for one


def ticks(cycles: float) -> int:
    return max(round(cycles * TICKS_PER_CYCLE), 1)


class ChipTables:
    def __init__(self, layout: CounterLayout, system: Table, record: Table) -> None:
        self.layout, self.system, self.record = layout, system, record
        self.gpu = gpu = layout.gpu
        self.clock_mhz = gpu.chip.clock_mhz
        self.storage = storage = Storage()
        self.counters = storage.allocate(np.int64, self.layout.size)
        cu_count = gpu.chip.compute_units
        self.cus, self.simds = storage.allocate(Cu, cu_count), storage.allocate(Simd, cu_count * gpu.cu.simds)
        self._number_actors()
        self._build_compute_units()
        self._build_caches()
        self._build_dram()
        self._build_engines()
        self._set_parameters()
        self._describe_texture_unit()
        if gpu.vector_memory.stale_reads:
            self._build_copies()
        self.hosts = {wgp_mode: self._build_hosts(wgp_mode) for wgp_mode in (False, True)}

    def wake_dispatcher(self, cycle: int) -> None:
        word, bit = divmod(int(self.record["dispatcher_actor"][0]), 64)
        self._has_actors[cycle % WHEEL] = 1
        self._actor_bits[cycle % WHEEL, word] |= np.uint64(1 << bit)

    def cycles(self, nanoseconds: float) -> float:
        return nanoseconds * self.clock_mhz / 1000

    def set_clock(self, mhz: float) -> None:
        """Memory and the host keep their pace, so their times in core cycles change with it."""
        self.clock_mhz = mhz
        gpu, memory, hertz = self.gpu, self.gpu.memory, mhz * 1e6
        sector_cycles = 32 * memory.channels / (memory.bytes_per_second / hertz) * memory.stored_per_byte
        self._channels["scanned"] = 0
        assign(
            self._dram,
            latency=round(self.cycles(memory.latency_ns)),
            sector_ticks=ticks(sector_cycles),
            read_ticks=ticks(sector_cycles / (1 - memory.refresh_share)),
            write_ticks=ticks(sector_cycles / (1 - memory.refresh_share) / (1 - memory.write_gap_share)),
            row_miss=ticks(self.cycles(memory.row_miss_ns)),
            row_cycle=ticks(self.cycles(memory.row_cycle_ns)),
            activate=ticks(self.cycles(memory.activate_ns)),
            turnaround=ticks(self.cycles(memory.turnaround_ns)),
            tlb_miss=round(self.cycles(memory.tlb_miss_ns)),
        )
        assign(
            self.record,
            launch_cycles=round(self.cycles(gpu.dispatch.launch_ns)),
            packet_cycles=round(self.cycles(gpu.dispatch.packet_ns)),
            copy_cycles=round(self.cycles(gpu.dma.start_ns)),
        )

    def counters_of(self, block: str) -> Any:
        start, instances, names = self.layout.blocks[block]
        return address(self.counters, start + np.arange(instances) * len(names))

    def _number_actors(self) -> None:
        first_cu = self.gpu.memory.channels
        first_simd = first_cu + len(self.cus)
        dispatcher = first_simd + len(self.simds)
        self.cus["actor"], self.simds["actor"] = (
            np.arange(first_cu, first_simd),
            np.arange(first_simd, dispatcher),
        )
        words, slots = dispatcher // 64 + 1, len(self.simds) * self.gpu.usable_wave_slots + 16
        self.record["chosen"]["waves"] = addresses(self.storage.allocate(np.int64, len(Path) * slots))[
            ::slots
        ]
        self._has_actors = self.storage.allocate(np.uint8, WHEEL)
        self._actor_bits = self.storage.allocate(np.uint64, WHEEL * words).reshape(WHEEL, words)
        assign(
            self.record,
            wheel=address(self.storage.allocate(Tick, WHEEL)),
            has_actors=address(self._has_actors),
            actor_bits=address(self._actor_bits),
            actor_words=words,
            due_actors=address(self.storage.allocate(np.int32, 64 * words + 16)),
            first_cu_actor=first_cu,
            first_simd_actor=first_simd,
            dispatcher_actor=dispatcher,
        )

    def _build_compute_units(self) -> None:
        gpu = self.gpu
        cu_numbers, numbers = np.divmod(np.arange(len(self.simds)), gpu.cu.simds)
        assign(
            self.simds,
            cu=address(self.cus, cu_numbers),
            counters=self.counters_of("simd"),
            number=numbers,
            phase=numbers % gpu.issue.interval,
            free_vgprs=gpu.registers.vgprs - gpu.registers.reserved_vgprs,
            free_sgprs=gpu.registers.sgprs,
        )
        assign(self.simds["benches"], ranks=BLOCKED, ready_at=BLOCKED)
        assign(
            self.cus,
            counters=self.counters_of("cu"),
            lds_counters=self.counters_of("lds"),
            bank_conflicts=self.counters_of("lds_bank")[:: gpu.lds.banks],
        )
        for pair in gpu.topology.wgps if gpu.lds.halves_take_turns else ():
            if len(pair) == 2:
                self.cus["other_half"][list(pair)] = address(self.cus, np.array(pair)[::-1])

    def _build_hosts(self, wgp_mode: bool) -> Table:
        """In the order that the dispatcher tries them: round the engines, and in each round its arrays."""
        gpu = self.gpu
        topology = gpu.topology
        units = topology.wgps if wgp_mode else topology.sharers(1)
        arrays = sorted(
            topology.arrays,
            key=lambda array: array.start - topology.engines[topology.engine_of(array.start)].start,
        )
        by_array = [[unit for unit in units if unit.start in array] for array in arrays]
        order = [unit for units_in_round in zip_longest(*by_array) for unit in units_in_round if unit]
        sizes = np.array([len(unit) for unit in order])
        hosts = self.storage.allocate(Host, len(order))
        assign(
            hosts,
            simds=address(self.simds, np.array([unit.start for unit in order]) * gpu.cu.simds),
            simd_count=sizes * gpu.cu.simds,
            free_lds=sizes * gpu.lds.size,
            free_groups=sizes * gpu.cu.max_groups,
            engine=[topology.engine_of(unit.start) for unit in order],
        )
        return hosts

    def _build_caches(self) -> None:
        gpu, levels = self.gpu, self.gpu.data_levels
        ends = list(accumulate(gpu.instances(level) for level in gpu.caches))
        caches = self.storage.allocate(Cache, ends[-1])
        caches["number"] = np.arange(len(caches))
        self.tags: dict[str, Table] = {}  # by level; then by instance, set and way
        assign(self.record, caches=address(caches), cache_count=len(caches))
        tables = dict(zip(gpu.caches, np.split(caches, ends[:-1]), strict=True))
        for level, table in tables.items():
            self._describe_cache(level, table)
        below = dict.fromkeys(tables.keys() - set(levels), levels[1]) | dict(pairwise(levels))
        for level, lower in below.items():
            first_cus = [cus.start for cus in gpu.topology.sharers(gpu.caches[level].shared_by)]
            assign(
                tables[level],
                below=address(tables[lower], self._owners(lower)[first_cus]),
                below_slices=gpu.caches[lower].slices,
            )
        fronts = {
            "vector_cache": levels[0],
            "scalar_cache": "scalar_cache",
            "instruction_cache": "instruction_cache",
        }
        for field, level in fronts.items():
            if level in tables:
                tables[level]["is_first"] = 1
                self.cus[field] = address(tables[level], self._owners(level))
        tables[levels[0]]["cu"] = np.arange(len(self.cus))
        tables["l2"]["does_atomics"], self.record["l2"] = 1, address(tables["l2"])
        for level in tables.keys() & {"l0", "l1", "scalar_cache"}:
            tables[level]["may_go_stale"] = 1
        if gpu.infinity_cache:
            tables["infinity_cache"]["is_memory_side"] = 1

    def _owners(self, level: str) -> Table:
        """The copy of a cache that each CU uses."""
        sharers = self.gpu.topology.sharers(self.gpu.caches[level].shared_by)
        return np.repeat(np.arange(len(sharers)), [len(cus) for cus in sharers])

    def _describe_cache(self, level: str, table: Table) -> None:
        cache, count = self.gpu.caches[level], len(table)
        tags = self.storage.allocate(np.int64, count * cache.sets * cache.ways)
        self.tags[level] = tags.reshape(count, cache.sets, cache.ways)
        assign(
            table,
            tags=address(tags, np.arange(count) * cache.sets * cache.ways),
            sets=cache.sets,
            ways=cache.ways,
            hashes_sets=cache.hashed_sets,
            line_shift=cache.line.bit_length() - 1,
            latency=cache.latency,
            write_latency=cache.write_latency,
            line_ticks=ticks(cache.line / (cache.bytes_per_cycle * cache.sustained_share)),
            writes=WritePolicy[cache.writes.upper()],
            cu=-1,
            slices=cache.slices,
            counters=self.counters_of(level),
        )

    def _build_copies(self) -> None:
        storage, below = self.storage, np.zeros(len(self.cus), np.int64)
        for level in (each for each in ("l1", "l0") if each in self.gpu.caches):
            cache, count = self.gpu.caches[level], self.gpu.instances(level)
            copies, places = storage.allocate(Copies, count), cache.sets * cache.ways
            firsts = np.arange(count) * places
            assign(
                copies,
                lines=address(storage.allocate(np.int64, count * places), firsts),
                used_at=address(storage.allocate(np.int64, count * places), firsts),
                data=address(storage.allocate(np.uint8, count * places * cache.line), firsts * cache.line),
                sets=cache.sets,
                ways=cache.ways,
                line_shift=cache.line.bit_length() - 1,
            )
            copies["below"][self._owners(level)] = below
            below = address(copies, self._owners(level))
        self.cus["copies"] = below

    def _describe_texture_unit(self) -> None:
        texture, rays = self.gpu.texture, self.gpu.rays
        formats = format_table(Target(self.gpu.chip.processor).generation)
        assign(
            self.record,
            texel_formats=address(self.storage.keep(formats)),
            filter_ticks=ticks(1 / texture.samples_per_cycle),
            full_rate_shift=texture.full_rate_bytes.bit_length() - 1,
            texel_gather_shift=texture.lines_per_cycle.bit_length() - 1,
            filter_latency=texture.filter_latency,
            format_latency=texture.format_latency,
        )
        if rays:
            assign(
                self.record,
                box_ticks=ticks(1 / rays.boxes_per_cycle),
                triangle_ticks=ticks(1 / rays.triangles_per_cycle),
                ray_latency=rays.latency,
            )

    def _build_dram(self) -> None:
        memory, storage = self.gpu.memory, self.storage
        channels, dram = storage.allocate(Channel, memory.channels), storage.allocate(Dram, 1)
        assign(
            channels,
            window=addresses(storage.allocate(Queued, memory.channels * memory.queue))[:: memory.queue],
            banks=addresses(storage.allocate(Bank, memory.channels * memory.banks))[:: memory.banks],
            actor=np.arange(memory.channels),
            counters=self.counters_of("memory"),
        )
        assign(
            dram,
            channels=address(channels),
            channel_count=memory.channels,
            interleave_shift=memory.interleave.bit_length() - 1,
            channel_map=ChannelMap[memory.channel_map.upper()],
            banks=memory.banks,
            bank_shift=memory.bank_interleave.bit_length() - 1,
            row_bytes=memory.row_size * memory.banks,
            window=memory.queue,
            tlb=address(storage.allocate(np.int64, max(memory.tlb_entries, 1))),
            tlb_entries=memory.tlb_entries,
            tlb_page_shift=memory.tlb_page.bit_length() - 1,
            tlb_counters=self.counters_of("tlb")[0],
        )
        self.record["dram"], self._dram, self._channels = address(dram), dram, channels

    def _build_engines(self) -> None:
        tables = [self.storage.allocate(Engine, self.layout.blocks[block][1]) for block in ("ace", "dma")]
        self.queue_engines, copiers = tables
        self.queue_engines["counters"], copiers["counters"] = self.counters_of("ace"), self.counters_of("dma")
        assign(
            self.record,
            queue_engines=address(self.queue_engines),
            queue_engine_count=len(self.queue_engines),
            dma_engines=address(copiers),
            dma_count=len(copiers),
            dma_window=max(self.gpu.dma.bytes_in_flight // CHUNK, 1),
            dma_sector_ticks=ticks(32 / self.gpu.dma.bytes_per_cycle),
        )

    def _set_parameters(self) -> None:
        gpu, port, storage = self.gpu, self.gpu.vector_memory, self.storage
        # Each line in flight may need a fill and a write-back at every level, and more lines may wait for it.
        each_cu = (
            gpu.cu.simds * (port.queue * MAX_LINES + gpu.usable_wave_slots * 64)
            + 16 * port.lines_in_flight
            + port.return_queue
        )
        each_cu += 4 * port.lines_in_flight * (self.layout.hive - 1)  # for the other GPUs
        chunks = self.layout.hive * self.layout.blocks["dma"][1] * gpu.dma.bytes_in_flight // CHUNK
        capacity = min(len(self.cus) * each_cu + chunks + (1 << 16), _MAX_REQUESTS)
        self.record["scratch"]["frame"][0, Space.TEMPORARY] = address(
            storage.allocate(np.uint8, TEMPORARY_BYTES)
        )
        assign(
            self.record,
            system=address(self.system),
            gds_latency=gpu.lds.gds_latency,
            gds_ordered_cycles=max(gpu.lds.gds_ordered_cycles, 1),
            gds_counters=self.counters_of("gds")[0],
            compression=self.counters_of("compression")[0],
            cause_cycles=self.counters_of("cause")[0],
            kind_counts=self.counters_of("kind")[0],
            cus=address(self.cus),
            simds=address(self.simds),
            simd_count=len(self.simds),
            simds_per_cu=gpu.cu.simds,
            wave_slots=gpu.usable_wave_slots,
            bench_count=-(-gpu.usable_wave_slots // 16),
            patterns=address(storage.allocate(Pattern, PATTERNS)),
            turn_mask=gpu.issue.interval - 1,
            branch_cycles=gpu.issue.taken_branch_cycles,
            alu_clauses=gpu.issue.waves_in_alu_clauses,
            barrier_cycles=max(gpu.issue.barrier_cycles, 1),
            lds_banks=gpu.lds.banks,
            lds_lanes_per_pass=gpu.lds.lanes_per_pass,
            lds_crosses_wide_reads=gpu.lds.crossed_wide_reads,
            lds_latency=gpu.lds.latency,
            lds_stalls_alu=gpu.is_vliw,
            lane_ticks=[ticks(1 / rate) for rate in port.lane_rates],
            line_shift=gpu.caches[gpu.data_levels[0]].line.bit_length() - 1,
            has_copies=port.stale_reads,
            access_queue=port.queue,
            lines_in_flight=port.lines_in_flight,
            return_queue=port.return_queue,
            atomic_lane_ticks=ticks(1 / port.atomic_lanes_per_cycle),
            prefetch_lines=gpu.instruction_cache.prefetch_lines if gpu.instruction_cache else 0,
            group_ticks=ticks(gpu.dispatch.cycles_per_group),
            wave_ticks=ticks(gpu.dispatch.cycles_per_wave),
            wave_start_cycles=gpu.dispatch.wave_start_cycles,
            engines_free_at=address(storage.allocate(np.int64, gpu.chip.engines)),
            requests=address(storage.allocate(Request, capacity + 1)),
            parcels=address(storage.allocate(Parcel, capacity // PARCEL_REQUESTS + WHEEL + 2)),
            arrivals=address(storage.allocate(np.int64, capacity + 16)),
            request_capacity=capacity,
        )
