"""A run as its queues saw it: when each command was at work, and why a queue stood idle in between."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from explorer.analysis.residency import Residency, layer_name, residency_by_kernel
from explorer.engine.totals import Finished
from explorer.engine.workload import Copy, Workload


class Reason(Enum):
    """Why a queue has nothing at work, or cannot open its next draw. The value is the legend's word."""

    OVERHEAD = "launch overhead"
    BARRIER = "barrier"
    WAIT = "waits for another queue"
    ENGINE = "no free DMA engine"
    ROOM = "no room on the CUs"
    PRIORITY = "a higher priority"
    CONTEXT = "waits for a context"
    EMPTY = "nothing left to run"


class Span(NamedTuple):
    """A command at work: from its first group or byte to its end. Times are in cycles."""

    command: int  # its number in `Workload.commands`
    name: str
    kernel: str  # empty for a copy
    start: int
    end: int
    lane: int = 0  # spans of one row that overlap lie in different lanes
    context: int | None = None  # of a draw: how often the state has changed before it


class Gap(NamedTuple):
    reason: Reason
    start: int
    end: int
    command: int | None = None  # the one that is held up
    blocker: int | None = None  # the one that holds it up, if there is one to name


@dataclass(frozen=True)
class Row:
    """A queue, whose spans and gaps together cover the run, or a DMA engine, which has only spans.

    Only the wait for a context lies beside spans: those of the draws that hold the contexts.
    """

    gpu: int
    name: str
    engine: str  # what runs the queue; empty in a DMA engine's own row
    spans: Sequence[Span]
    gaps: Sequence[Gap] = ()

    @cached_property
    def lanes(self) -> int:
        return max(span.lane for span in self.spans) + 1

    @cached_property
    def lanes_beside(self) -> dict[int, int]:
        """Each command's count of lanes. Hundreds of draws may overlap, so each pile is counted apart."""
        piles: list[list[Span]] = []
        reached, has_draws = 0, any(span.context is not None for span in self.spans)
        for span in self.spans:
            if not piles or (has_draws and span.start > reached):
                piles.append([])
            piles[-1].append(span)
            reached = max(reached, span.end)
        lanes = [max(span.lane for span in pile) + 1 for pile in piles]
        return {span.command: count for pile, count in zip(piles, lanes, strict=True) for span in pile}

    @cached_property
    def context_waits(self) -> list[Gap]:
        return [gap for gap in self.gaps if gap.reason is Reason.CONTEXT]


class Timeline:
    """Of a timed run."""

    def __init__(self, run: Finished) -> None:
        self.run, self.workload, self.clock = run, run.workload, run.recording.clock
        self.commands, self._log = run.workload.commands, run.command_log
        self.end = max(run.cycle, int(self._log["end"].max()))
        self.seconds = self.clock.seconds_at(self.end)
        contexts = self.workload.contexts
        self.spans = [
            Span(number, *_names(self.workload, number), start, end, context=contexts.get(number))
            for number, (start, end) in enumerate(self._log[["began", "end"]].tolist())
        ]
        self._gpus = np.array([each.gpu for each in self.commands])
        self._priorities = np.array([each.priority for each in self.workload.dispatches])
        self._engine_taken_by: dict[int, Span] = {}  # for a copy, the one before it on its engine
        engines = list(self._engine_rows())
        queues = [self._queue_row(*key, numbers) for key, numbers in sorted(self.workload.queues.items())]
        self.rows = sorted([*queues, *engines], key=lambda row: row.gpu)

    @cached_property
    def residency(self) -> dict[int, dict[str, Residency]]:
        """The waves on each GPU, by kernel."""
        return residency_by_kernel(self.run)

    @cached_property
    def kernels(self) -> list[str]:
        """The layers of `residency`."""
        return list(dict.fromkeys(map(layer_name, self.workload.dispatches)))

    def duration(self, part: Span | Gap) -> float:
        """In seconds."""
        return self.clock.seconds_at(part.end) - self.clock.seconds_at(part.start)

    def covered(self, spans: Iterable[Span]) -> float:
        """The seconds in which at least one of these is at work."""
        seconds, reached = 0.0, 0
        for span in sorted(spans, key=lambda span: span.start):
            if span.end > reached:
                seconds += self.duration(span._replace(start=max(span.start, reached)))
                reached = span.end
        return seconds

    @cached_property
    def kernel_share(self) -> float:
        """Of the run's time, that in which a GPU runs a kernel: the mean over a hive."""
        kernels = sum(self.covered(each for each in own if each.kernel) for own in self._spans_by_gpu())
        return kernels / self.workload.hive / self.seconds

    @cached_property
    def hidden_share(self) -> float:
        """Of the time in which a GPU copies, that in which it runs a kernel too. 0 with no copies."""
        copying = bare = 0.0
        for own in self._spans_by_gpu():
            copying += self.covered(each for each in own if not each.kernel)
            bare += self.covered(own) - self.covered(each for each in own if each.kernel)
        return max(1 - bare / copying, 0.0) if copying else 0.0

    def why(self, gap: Gap) -> str:
        """A few words, which name the command that is to blame."""
        if gap.blocker is None or gap.reason not in (Reason.WAIT, Reason.PRIORITY):
            return gap.reason.value
        return (
            f"{'waits for' if gap.reason is Reason.WAIT else 'outranked by'} {self.spans[gap.blocker].name}"
        )

    def _spans_by_gpu(self) -> Iterator[list[Span]]:
        for gpu in range(self.workload.hive):
            yield [self.spans[number] for number in np.flatnonzero(self._gpus == gpu)]

    def _engine_rows(self) -> Iterator[Row]:
        engines: dict[tuple[int, int], list[Span]] = {}
        for span in sorted(self.spans[len(self.workload.dispatches) :], key=lambda span: span.start):
            own = engines.setdefault((self.commands[span.command].gpu, self.dma_engine(span.command)), [])
            if own:
                # An engine can take its next copy in the last cycle of the one before.
                own[-1] = self._engine_taken_by[span.command] = own[-1]._replace(
                    end=min(own[-1].end, span.start)
                )
            own.append(span)
        for (gpu, engine), spans in sorted(engines.items()):
            yield Row(gpu, f"DMA {engine}", "", spans)

    def dma_engine(self, copy: int) -> int:
        return int(self._log["engine"][copy])

    def _queue_row(self, gpu: int, queue: int, numbers: Sequence[int]) -> Row:
        spans: list[Span] = []
        gaps: list[Gap] = []
        lane_lasts: list[int] = []  # positions in `spans`
        last: Span | None = None  # the latest to end so far
        for span in (self.spans[number] for number in numbers):
            reached = last.end if last else 0
            for reason, until, blocker in self._delays(span, last) if span.start > reached else ():
                if (until := min(until, span.start)) > reached:
                    gaps.append(Gap(reason, reached, until, span.command, blocker))
                    reached = until
            # A draw can take a context in the last cycle of the one that held it.
            free_by = span.start + (span.context is not None and span.end > span.start + 1)
            lane = next((n for n, at in enumerate(lane_lasts) if spans[at].end <= free_by), len(lane_lasts))
            for at in lane_lasts[lane : lane + 1]:
                spans[at] = spans[at]._replace(end=min(spans[at].end, span.start))
            lane_lasts[lane : lane + 1] = [len(spans)]
            spans.append(span._replace(lane=lane))
            last = span if not last or span.end > last.end else last
        if last and last.end < self.end:
            gaps.append(Gap(Reason.EMPTY, last.end, self.end))
        aces, has_draws = (
            self.workload.gpu.product.compute_engines,
            any(span.context is not None for span in spans),
        )
        if has_draws:
            gaps = sorted([*gaps, *self._context_waits(spans)], key=lambda gap: gap.start)
        engine = f"ACE {queue % aces}" if aces and not has_draws else "command processor"
        return Row(gpu, f"Queue {queue}", engine, spans, gaps)

    def _context_waits(self, spans: Sequence[Span]) -> Iterator[Gap]:
        """A draw with new state waits for the last draw of the oldest context, unless more holds it up."""
        holders: dict[int, Span] = {}  # the last draw of each context
        reached, contexts = 0, self.workload.gpu.graphics.contexts
        for span in spans:
            if span.context is not None:
                holder, opened = holders.get(span.context - contexts), int(self._log["start"][span.command])
                start = max(
                    [reached, *(self.spans[each].end for each in self.workload.awaited[span.command])]
                )
                if holder and not self.commands[span.command].barrier and min(holder.end, opened) > start:
                    yield Gap(Reason.CONTEXT, start, opened, span.command, holder.command)
                holders[span.context] = span
            reached = int(self._log["issued"][span.command])

    def _delays(self, span: Span, last: Span | None) -> Iterator[tuple[Reason, int, int | None]]:
        """What held a command up, in order: each reason, the cycle at which it ended, and the blocker."""
        command, ready = self.commands[span.command], int(self._log["ready"][span.command])
        others = (self.spans[number] for number in self.workload.awaited[span.command])
        awaited = max(others, key=lambda other: other.end, default=None)
        overhead, blocker = Reason.OVERHEAD, None
        if awaited and awaited.end > (last.end if last else 0):
            yield Reason.WAIT, awaited.end, awaited.command
        elif last and span.kernel and command.barrier:
            # Without the barrier, the launch would have been hidden behind the command before it.
            overhead, blocker = Reason.BARRIER, last.command
        hindrances = list(self._hindrances(span, ready))
        yield overhead, ready if hindrances else span.start, blocker
        yield from hindrances

    def _hindrances(self, span: Span, ready: int) -> Iterator[tuple[Reason, int, int | None]]:
        """Between a command's overhead and its start. A mere turn at the dispatcher is not one."""
        if span.context is not None:
            return
        if not span.kernel:
            if (before := self._engine_taken_by.get(span.command)) and before.end > ready:
                yield Reason.ENGINE, span.start, before.command
            return
        reached = ready
        for number in self._outranking(span, ready) if span.start > ready else ():
            first, last = (int(self._log[key][number]) for key in ("ready", "issued"))
            if first > reached:
                yield Reason.ROOM, first, None
            yield Reason.PRIORITY, last, int(number)
            reached = max(reached, last)
        if span.start - reached > self._longest_turn:
            yield Reason.ROOM, span.start, None
        elif reached > ready:
            yield Reason.OVERHEAD, span.start, None

    def _outranking(self, span: Span, ready: int) -> NDArray[np.intp]:
        """The dispatches of a higher priority that had groups to start while this one waited."""
        log = self._log[: len(self._priorities)]
        numbers = np.flatnonzero(
            (self._priorities > self._priorities[span.command])
            & (self._gpus[: len(log)] == self._gpus[span.command])
            & (log["ready"] < span.start)
            & (log["issued"] > ready)
        )
        return numbers[np.argsort(log["ready"][numbers], kind="stable")]

    @cached_property
    def _longest_turn(self) -> float:
        """The cycles in which the dispatcher can start a group from every queue."""
        costs, waves = self.workload.gpu.dispatch, max(each.demand.waves for each in self.workload.dispatches)
        queues = len({queue for _, queue in self.workload.queues})
        return queues * (max(costs.cycles_per_group, waves * costs.cycles_per_wave) + 1)


def _names(workload: Workload, number: int) -> tuple[str, str]:
    """What a command is called, and its kernel. A draw goes by its pixel shader."""
    count = len(workload.dispatches)
    command = workload.dispatches[number] if number < count else workload.copies[number - count]
    if isinstance(command, Copy):
        return command.name or f"{command.source.buffer} → {command.to.buffer}", ""
    named = (command.draw and workload.pixel_shader(number)) or command
    return command.name or named.program.signature.name, command.program.signature.name
