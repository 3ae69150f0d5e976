"""A moment's counters and waves, arranged for the gauges and the inspector to look up."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from explorer.drawing.moment import Moment
from explorer.engine.activity import Activity
from explorer.engine.causes import Cause
from explorer.engine.inspection import WaveSnapshot
from explorer.isa.kinds import Kind
from explorer.isa.program import Instruction

LANE_KINDS = (Kind.VECTOR, Kind.MATRIX, Kind.LOAD, Kind.STORE, Kind.ATOMIC, Kind.LDS)
_ISSUES_KEPT = 8
_HOT_LEAD, _HOT_RATIO = 0.3, 1.8  # over the mean


class Meters:
    """Sums over a span of instances. Each column is computed once, as hundreds of blocks read it."""

    def __init__(self, activity: Activity) -> None:
        self.activity = activity
        self.gpu = activity.layout.gpu
        self.clock_hz = float(activity.clock_hz)
        self._columns: dict[tuple[str, str], list[float]] = {}

    def _sum(self, key: tuple[str, str], span: range, compute: Callable[..., Any], *of: str) -> float:
        column = self._columns.get(key)
        if column is None:
            column = self._columns[key] = compute(*of).tolist()
        return column[span.start] if len(span) == 1 else sum(column[span.start : span.stop])

    def has(self, block: str, span: range) -> bool:
        """A fabric link has no counters unless a GPU is at its other end."""
        return span.stop <= self.activity.layout.blocks[block][1]

    def rate(self, block: str, counter: str, span: range) -> float:
        """Counts per cycle."""
        return self._sum((block, counter), span, self.activity.per_cycle, block, counter)

    def busy(self, unit: str, span: range) -> float:
        return self._sum((unit, ""), span, self.activity.utilisation, unit) / len(span)

    def simds(self, cus: range) -> range:
        return range(cus.start * self.gpu.cu.simds, cus.stop * self.gpu.cu.simds)

    def hit_rate(self, level: str, span: range) -> float | None:
        hits = self.rate(level, "hits", span)
        lookups = hits + self.rate(level, "misses", span)
        return hits / lookups if lookups else None

    def traffic(self, level: str, span: range) -> tuple[float, float, float]:
        """Bytes per cycle read from these instances, written to them, and the most that they can carry."""
        peak = self._peaks[level] * len(span)
        return self.rate(level, "read_bytes", span), self.rate(level, "write_bytes", span), peak

    def traffic_below(self, level: str, span: range) -> tuple[float, float, float]:
        """Traffic between these caches and the next level. The peak is their share of that level's."""
        levels = self.gpu.data_levels
        share = self.gpu.peak_bytes_per_cycle(levels[levels.index(level) + 1]) / self.gpu.instances(level)
        fetched = self.rate(level, "fetches", span) * self.gpu.caches[level].line
        return fetched, self.rate(level, "bytes_written_below", span), share * len(span)

    def is_overloaded(self, level: str, span: range) -> bool:
        """Whether a channel or slice is far busier than the others."""
        mean = self.busy(level, range(self.gpu.instances(level)))
        return self.busy(level, span) > max(mean + _HOT_LEAD, mean * _HOT_RATIO)

    @cached_property
    def _peaks(self) -> dict[str, float]:
        gpu = self.gpu
        levels = ("lds", "memory", *gpu.caches)
        peaks = {level: gpu.peak_bytes_per_cycle(level) / gpu.instances(level) for level in levels}
        peaks["memory"] *= gpu.clock_hz / self.clock_hz  # it keeps its own clock, as the links do
        return peaks | {link: each.bytes_per_second / self.clock_hz for link, each in gpu.links.items()}


@dataclass(frozen=True)
class Issued:
    """An instruction that a SIMD is issuing or has issued."""

    instruction: Instruction
    cycles_ago: int  # 0 while it is being issued


class Waves:
    """The waves of the CUs in a moment's snapshots. SIMDs are numbered over the whole chip."""

    def __init__(self, moment: Moment, simds: int) -> None:
        self._moment = moment
        self._simds = simds
        self.selected = moment.wave
        self._issued: dict[int, list[Issued]] = {}
        self._slots: dict[int, dict[int, WaveSnapshot]] = {}
        for snapshot in moment.snapshots.values():
            self._slots |= {snapshot.cu * simds + simd: {} for simd in range(simds)}
            for wave in sorted(snapshot.waves, key=lambda wave: wave.slot):
                self._slots[snapshot.cu * simds + wave.simd][wave.slot] = wave

    def knows(self, simd: int) -> bool:
        return simd in self._slots

    def on(self, simd: int) -> dict[int, WaveSnapshot]:
        """By slot."""
        return self._slots.get(simd, {})

    def instruction(self, dispatch: int, pc: int) -> Instruction | None:
        programs = self._moment.programs
        instructions = programs[dispatch].instructions if dispatch < len(programs) else ()
        return instructions[pc] if pc < len(instructions) else None

    def issued(self, simd: int) -> Issued | None:
        """The latest instruction. If several waves issued at once, the one that uses lanes."""
        return next(iter(self._latest(simd)), None)

    def bundle(self, simd: int) -> Issued | None:
        """The last VLIW bundle, even if a fetch or a jump came after it."""
        return next((issued for issued in self._latest(simd) if issued.instruction.slots), None)

    def _latest(self, simd: int) -> list[Issued]:
        if simd not in self._issued:
            now = sorted(self._issuing(simd), key=lambda issued: issued.instruction.kind not in LANE_KINDS)
            self._issued[simd] = [*now, *self._traced(simd)]
        return self._issued[simd]

    def _issuing(self, simd: int) -> Iterator[Issued]:
        for wave in sorted(self.on(simd).values(), key=lambda wave: -wave.since):
            if wave.cause == Cause.ISSUED and (instruction := self.instruction(wave.dispatch, wave.pc)):
                yield Issued(instruction, 0)

    def _traced(self, simd: int) -> Iterator[Issued]:
        """Newest first. An empty SIMD has none."""
        if not self.on(simd):
            return
        snapshot = self._moment.snapshots[simd // self._simds]
        issues = snapshot.issues
        own = np.flatnonzero((issues["simd"] == simd % self._simds) & (issues["cycle"] <= snapshot.cycle))
        for issue in issues[own[::-1][:_ISSUES_KEPT]]:
            if instruction := self.instruction(int(issue["dispatch"]), int(issue["pc"])):
                yield Issued(instruction, max(snapshot.cycle - int(issue["cycle"]), 1))
