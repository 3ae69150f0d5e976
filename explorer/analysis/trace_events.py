"""A timeline in Chrome's JSON trace format, which Perfetto opens. A GPU is a process, and a row a thread."""

import json
from collections.abc import Iterator
from itertools import count
from typing import Any

import numpy as np

from explorer.analysis.timeline import Gap, Reason, Row, Span, Timeline
from explorer.engine.workload import Copy

Event = dict[str, Any]
_COUNTER_STEPS = 2000


def trace_json(timeline: Timeline) -> str:
    events = list(_Trace(timeline).events())
    return json.dumps({"traceEvents": events, "displayTimeUnit": "ns"}, separators=(",", ":")) + "\n"


class _Trace:
    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        self._ids = count(timeline.workload.hive + 1)  # threads' ids differ from the processes'
        self._threads: dict[int, Event] = {}  # of each command, in its queue

    def events(self) -> Iterator[Event]:
        timeline = self._timeline
        for gpu in range(timeline.workload.hive):
            name = f"GPU {gpu}: {timeline.workload.gpu.name}"
            yield {"ph": "M", "name": "process_name", "pid": gpu + 1, "args": {"name": name}}
            yield from self._occupancy(gpu)
        for row in timeline.rows:
            yield from self._row(row)
        for gap in (gap for row in timeline.rows for gap in row.gaps if gap.reason is Reason.WAIT):
            yield from self._arrow(gap)

    def _nanoseconds(self, cycle: float) -> int:
        """Whole ones, as the viewer keeps them, so that its rounding cannot make neighbours overlap."""
        return round(self._timeline.clock.seconds_at(cycle) * 1e9)

    def _row(self, row: Row) -> Iterator[Event]:
        """The slices of a thread may not overlap, so each lane is one, and so are the waits for a context."""
        count = row.lanes + bool(row.context_waits)
        threads = [{"pid": row.gpu + 1, "tid": next(self._ids)} for _ in range(count)]
        for lane, thread in enumerate(threads):
            name = row.name + f" ({row.engine})" * bool(row.engine) + f", overlap {lane}" * bool(lane)
            name = name if lane < row.lanes else f"{row.name}, contexts"
            yield {"ph": "M", "name": "thread_name", **thread, "args": {"name": name}}
            yield {"ph": "M", "name": "thread_sort_index", **thread, "args": {"sort_index": thread["tid"]}}
        for span in row.spans:
            if row.engine:
                self._threads[span.command] = threads[span.lane]
            kind = "dispatch" if span.kernel else "copy" if row.engine else "dma"
            kind = kind if span.context is None else "draw"
            yield self._slice(span, span.name, kind, self._facts(span)) | threads[span.lane]
        for gap in row.gaps:
            if gap.reason is not Reason.EMPTY:
                facts, lane = {"cause": gap.reason.name.lower()}, -(gap.reason is Reason.CONTEXT)
                yield self._slice(gap, self._timeline.why(gap), "idle", facts) | threads[lane]

    def _slice(self, part: Span | Gap, name: str, category: str, facts: Event) -> Event:
        start, end = self._nanoseconds(part.start), self._nanoseconds(part.end)
        times = {"ts": start / 1000, "dur": (end - start) / 1000}
        cycles = {"start_cycle": part.start, "end_cycle": part.end}
        return {"ph": "X", "name": name, "cat": category, **times, "args": facts | cycles}

    def _facts(self, span: Span) -> Event:
        command = self._timeline.commands[span.command]
        if isinstance(command, Copy):
            return {"from": command.source.buffer, "to": command.to.buffer, "bytes": command.nbytes}
        if command.draw:
            pixel = self._timeline.workload.pixel_shader(span.command)
            shaders = {"vertex": span.kernel, "pixel": pixel and pixel.program.signature.name}
            state = {"context": span.context, "barrier": command.barrier}
            return {"dispatch": span.command + 1, **shaders, **state}
        sizes = {"global_size": command.global_size, "local_size": command.local_size}
        return {
            "dispatch": span.command + 1,
            "kernel": span.kernel,
            **({"shader": command.stage} if command.stage else sizes),
            "priority": command.priority,
            "barrier": command.barrier,
        }

    def _arrow(self, wait: Gap) -> Iterator[Event]:
        """Each end binds to the slice around its time, so it lies just inside."""
        assert wait.blocker is not None and wait.command is not None
        source, target = self._timeline.spans[wait.blocker], self._timeline.spans[wait.command]
        flow = {"name": "wait", "cat": "wait", "id": next(self._ids)}
        leaves = max(self._nanoseconds(source.end) - 1, self._nanoseconds(source.start))
        arrives = min(self._nanoseconds(target.start) + 1, self._nanoseconds(target.end))
        yield {"ph": "s", **flow, "ts": leaves / 1000, **self._threads[source.command]}
        yield {"ph": "f", "bp": "e", **flow, "ts": arrives / 1000, **self._threads[target.command]}

    def _occupancy(self, gpu: int) -> Iterator[Event]:
        timeline = self._timeline
        edges = np.unique(np.linspace(0, timeline.end, _COUNTER_STEPS + 1).round())
        cus = timeline.workload.gpu.chip.compute_units
        series = {
            kernel: np.append(residency.mean_waves(edges) / cus, 0).round(2).tolist()
            for kernel, residency in timeline.residency[gpu].items()
        }
        before: Event = {}
        for step, cycle in enumerate(edges):
            if (waves := {kernel: values[step] for kernel, values in series.items()}) != before:
                time = self._nanoseconds(cycle) / 1000
                yield {"ph": "C", "name": "Waves per CU", "pid": gpu + 1, "ts": time, "args": waves}
            before = waves
