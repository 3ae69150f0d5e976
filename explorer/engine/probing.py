"""Sets the core's probe on an instruction, and reads what it noted into a `MemoryAccess`."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.engine.access import (
    CacheLines,
    Hop,
    LineRequest,
    MemoryAccess,
    MemoryMap,
    Outcome,
    Part,
    Space,
    Watch,
)
from explorer.engine.device import SimulatedDevice
from explorer.engine.setup.batch import Batch
from explorer.engine.setup.storage import Storage, address, assign, index_of
from explorer.engine.state.counters import TICK_BITS
from explorer.engine.state.memory import PAGE_SHIFT, TAG_PARTIAL, Home
from explorer.engine.state.probe import MAX_HOPS, Journey, Probe
from explorer.engine.state.system import MAX_LINES

_SCRATCH = "private memory"
_MOST_PLACES = 4096  # of a cache, that are copied for one hop


class Prober:
    def __init__(self, device: SimulatedDevice, batch: Batch) -> None:
        self._device, self._batch, self._gpu = device, batch, device.gpu
        self._storage = storage = Storage()
        self._table, self._journeys = storage.allocate(Probe, 1), storage.allocate(Journey, MAX_LINES)
        self._probe = self._table[0]
        ways = max(cache.ways for cache in self._gpu.caches.values())
        self._sets = storage.allocate(np.int64, MAX_LINES * MAX_HOPS * ways).reshape(-1, ways)
        self._levels = [(level, n) for level in self._gpu.caches for n in range(self._gpu.instances(level))]
        self._copies: dict[int, CacheLines] = {}  # by a hop's `tags_before`

    @contextmanager
    def armed(self, watch: Watch) -> Iterator[Any]:
        self._table.view(np.uint8)[:] = self._journeys.view(np.uint8)[:] = 0
        self._copies.clear()
        self._chip = self._device.chips[self._batch.workload.dispatches[watch.dispatch].gpu]
        self._journeys["hops"]["tags_before"] = address(self._sets, np.arange(len(self._sets))).reshape(
            MAX_LINES, -1
        )
        assign(self._probe, wave=watch.wave, is_ordinal=watch.is_ordinal, skip=watch.skip, cycle=watch.cycle)
        self._probe["journeys"], self._device.system["probe"] = address(self._journeys), address(self._table)
        marks = self._batch.steps[watch.dispatch]["is_watched"]
        marks[list(watch.pcs)] = 1
        try:
            yield self._probe
        finally:
            marks[:] = 0

    @property
    def is_under_way(self) -> bool:
        return not self._journeys["done"][: self._probe["journey_count"]].all()

    def copy_sets(self) -> None:
        """Of each cache that a request has just looked in. The core stops after such a cycle."""
        hops = self._journeys["hops"][: self._probe["journey_count"]]
        for record in hops[(hops["tags"] != 0) & ~np.isin(hops["tags_before"], list(self._copies))]:
            level, instance = self._levels[record["cache"] - 1]
            cache, tags = self._gpu.caches[level], self._chip.tags[level][instance]
            count = min(cache.sets, _MOST_PLACES // cache.ways)
            first = min(index_of(tags, record["tags"]) // count * count, cache.sets - count)
            copy = CacheLines(tags[first : first + count].copy(), cache.line, self._memory, first)
            self._copies[int(record["tags_before"])] = copy

    @cached_property
    def _memory(self) -> MemoryMap:
        names = {place: name for name, place in self._batch.buffers.items()}
        places = sorted(self._batch.space.allocations, key=lambda place: place.physical)
        starts = [*(place.physical for place in places), self._batch.space.size]
        return MemoryMap((*(names.get(place, place.title) for place in places), _SCRATCH), np.array(starts))

    def read(self, dispatch: int) -> MemoryAccess:
        probe, gpu, program = self._probe, self._gpu, self._batch.workload.dispatches[dispatch].program
        cu, simd = divmod(int(probe["actor"] - self._chip.record[0]["first_simd_actor"]), gpu.cu.simds)
        lanes, parts, touched, passes = program.resources.wave_size, [], [], 0
        records = probe["parts"][: probe["part_count"]]
        for record in records:
            part, physical = self._part(record, dispatch)
            if part.space == "lds":
                part, passes = self._with_turns(part, record, passes)
            parts.append(part)
            touched.append(physical)
        requests = tuple(
            self._request(each, touched) for each in self._journeys[: probe["journey_count"]] if each["done"]
        )
        ways = [each.hops for each in requests] + [(hop,) for hop in self._shared_memory_hops(parts, cu)]
        return MemoryAccess(
            instruction=program.instructions[probe["pc"]],
            dispatch=dispatch,
            pc=int(probe["pc"]),
            wave=int(probe["ordinal"]),
            serial=int(probe["serial"]),
            cu=cu,
            simd=simd,
            slot=int(probe["slot"]),
            issued=int(probe["cycle"]),
            lanes=lanes,
            parts=tuple(part for part in parts if (part.addresses >= 0).any()),
            requests=requests,
            passes=passes,
            least_passes=int(records["pass_count"].sum()),
            waterfall=max(ways, key=lambda hops: hops[-1].left, default=()),
            workload=self._batch.workload,
        )

    def _part(self, record: Any, dispatch: int) -> tuple[Part, NDArray[np.int64]]:
        """Also the physical address of each byte, by lane, or -1 where it does not go through the caches."""
        probe, launch, size = self._probe, self._batch.table[dispatch], int(record["size"])
        lanes = np.arange(launch["wave_size"])
        is_active, offsets = _bits(record["lanes"], len(lanes)), record["addresses"][: len(lanes)]
        spaces: dict[int, Space] = {
            self._chip.record[0]["gds"]: "gds",
            probe["scratch"]: "private",
            probe["lds"]: "lds",
            self._device.system["memory"]: "global",
        }
        space, buffer, physical = spaces[record["memory"]], None, np.full((len(lanes), size), -1)
        if space == "global":
            physical = offsets[:, None] + np.arange(size)
            owners = self._memory.owners(offsets)
            buffer, offsets = (
                self._memory.names[owners[is_active.argmax()]],
                offsets - self._memory.starts[owners],
            )
        elif space == "private":  # the hardware interleaves the lanes' memories dword by dword
            offsets = offsets - lanes * launch["scratch_bytes"]
            dwords, within = np.divmod(offsets[:, None] + np.arange(size), 4)
            physical = probe["physical_scratch"] + 4 * (dwords * len(lanes) + lanes[:, None]) + within
        return Part(space, buffer, size, np.where(is_active, offsets, -1)), np.where(
            is_active[:, None], physical, -1
        )

    def _with_turns(self, part: Part, record: Any, turn: int) -> tuple[Part, int]:
        """In each pass a bank serves one word. Lanes that want that word share it, unless they are atomic."""
        shift, turns = int(record["width_shift"]), np.full(len(part.addresses), -1)
        banks = (part.addresses >> shift) % max(self._gpu.lds.banks >> shift - 2, 1) << shift - 2
        delays = turns.copy()
        for together in record["passes"][: record["pass_count"]]:
            stacks: dict[int, dict[int, int]] = {}
            for lane in np.flatnonzero(_bits(together, len(turns))).tolist():
                stack = stacks.setdefault(banks[lane], {})
                word = lane if record["is_atomic"] else part.addresses[lane] >> shift
                delays[lane] = stack.setdefault(word, len(stack))
                turns[lane] = turn + delays[lane]
            turn += max(map(len, stacks.values()), default=1)
        return replace(part, banks=np.where(turns < 0, -1, banks), turns=turns, delays=delays), turn

    def _shared_memory_hops(self, parts: list[Part], cu: int) -> Iterator[Hop]:
        probe, lds, spaces = self._probe, self._gpu.lds, {part.space for part in parts}
        issued, busy = int(probe["cycle"]), int(probe["lds_ticks"]) >> TICK_BITS
        if "gds" in spaces:
            yield Hop("gds", 0, Outcome.SERVED, issued, int(probe["gds_free_at"]) - issued, lds.gds_latency)
        elif "lds" in spaces and self._gpu.is_vliw:  # the SIMD itself waits out the passes
            yield Hop("lds", cu, Outcome.SERVED, issued, 0, busy)
        elif "lds" in spaces:
            queued = int(probe["lds_free_at"]) - busy - issued
            yield Hop("lds", cu, Outcome.SERVED, issued, queued, busy + lds.latency)

    def _request(self, journey: Any, touched: list[NDArray[np.int64]]) -> LineRequest:
        start = int(journey["address"])
        hops = [self._hop(record, start) for record in journey["hops"][: journey["hop_count"]]]
        users, lanes = np.full(self._gpu.caches[hops[0].level].line, -1), set()
        for physical in reversed(touched):
            is_inside = (physical >= start) & (physical < start + len(users))
            places, firsts = np.unique(physical[is_inside] - start, return_index=True)
            users[places] = np.nonzero(is_inside)[0][firsts]
            lanes.update(np.flatnonzero(is_inside.any(axis=1)).tolist())
        return LineRequest(
            *self._memory.locate(start), start, users, tuple(sorted(lanes)), self._in_turn(hops, journey)
        )

    def _in_turn(self, hops: list[Hop], journey: Any) -> tuple[Hop, ...]:
        """The core adds each level's latency on the way back. Here a level's time lies in one piece.

        Time that no port or latency explains was spent waiting for a dirty line to leave, or at the last hop.
        """
        arrived = int(self._probe["cycle"])
        rest = int(journey["done"]) - arrived - sum(hop.queued + hop.served for hop in hops)
        evicting = (
            hop for hop in hops if hop.ways and hop.evicted is not None and hop.ways.is_dirty[hop.evicted]
        )
        waiter = hops[-1] if hops[-1].outcome == Outcome.MERGE else next(evicting, hops[-1])
        laid = []
        for hop in hops:
            laid.append(replace(hop, arrived=arrived, queued=hop.queued + (rest if hop is waiter else 0)))
            arrived = laid[-1].left
        return tuple(laid)

    def _hop(self, record: Any, line_address: int) -> Hop:
        gpu, queued, is_write = (
            self._gpu,
            int(record["started"] - record["arrived"]),
            bool(record["is_write"]),
        )
        if record["cache"]:
            return self._cache_hop(record, line_address, queued)
        if record["link"]:
            name, link = list(gpu.links.items())[record["link"] - 1]
            if record["transfer_cycles"]:  # there and back, with the time that the owner took
                owner = int(self._device.space.page_homes[line_address >> PAGE_SHIFT]) - Home.GPU
                port = owner - (owner > self._chip.record[0]["number"]) if name == "peer_link" else 0
                return Hop(name, int(port), Outcome.SERVED, 0, queued, int(record["transfer_cycles"]))
            served = 0 if is_write else round(self._chip.cycles(link.latency_ns))
            return Hop(name, 0, Outcome.POSTED if is_write else Outcome.SERVED, 0, queued, served)
        outcome = (
            Outcome.POSTED if is_write else Outcome.ROW_OPEN if record["found_row_open"] else Outcome.ROW_MISS
        )
        served = (
            0
            if is_write
            else int(record["transfer_cycles"]) + round(self._chip.cycles(gpu.memory.latency_ns))
        )
        return Hop(
            "memory",
            int(record["channel"]) - 1,
            outcome,
            0,
            queued,
            served,
            bank=int(record["bank"]),
            row=int(record["row"]),
        )

    def _cache_hop(self, record: Any, line_address: int, queued: int) -> Hop:
        level, instance = self._levels[record["cache"] - 1]
        cache = self._gpu.caches[level]
        if not record["tags"]:
            return Hop(level, instance, Outcome.BYPASS, 0, queued, cache.latency)
        ways = CacheLines(
            self._sets[index_of(self._sets, record["tags_before"]), : cache.ways].copy(),
            cache.line,
            self._memory,
        )
        way = next(
            iter(np.flatnonzero(ways.addresses == line_address // cache.line * cache.line).tolist()), None
        )
        if record["is_write"]:
            outcome = (
                Outcome.WRITE_THROUGH
                if cache.writes != "back"
                else Outcome.MISS
                if way is None
                else Outcome.HIT
            )
        elif way is None or ways.tags[way] & TAG_PARTIAL:
            outcome = Outcome.MISS
        else:
            outcome = Outcome.MERGE if ways.is_filling[way] else Outcome.HIT
        served = cache.latency + (cache.write_latency if record["is_write"] else 0)
        tags = self._chip.tags[level][instance]
        evicted = cache.ways - 1 if record["evicted"] else None
        number, is_placed = index_of(tags, record["tags"]), bool(record["is_placed"])
        sets = self._copies[int(record["tags_before"])]
        return Hop(level, instance, outcome, 0, queued, served, number, ways, way, evicted, is_placed, sets)


def _bits(mask: Any, count: int) -> NDArray[np.bool_]:
    return np.array(np.int64(mask) >> np.arange(count) & 1, bool)
