"""Keeps the exact state at the cursor, and the watched CU's trace, up to date for the current run."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, Signal

from explorer.analysis.pixels import Canvas, canvas_of, surfaces
from explorer.engine.replay import Follower, Frame, FrameRequest, Trace, Tracer
from explorer.errors import ExplorerError, KernelFaultError
from explorer.gui.state.playback import FLAT_OUT, Playback
from explorer.gui.state.run import Run
from explorer.gui.state.selection import Selection
from explorer.gui.state.workers import Lane, Task, Workers

PATIENCE_SECONDS = 0.25  # a long replay gives way to a newer request after this
SMOOTHING_SECONDS = 0.15  # of playback, over which "now" is averaged
LEAST_SPAN = 4  # cycles: a whole round of a CU's SIMDs
LOOK_BACK_CYCLES = 20_000  # where a run is too long to trace whole, this much before the cursor is kept


class Replay(QObject):
    frame_changed = Signal()
    trace_changed = Signal()
    failed = Signal(ExplorerError)

    def __init__(self, workers: Workers, playback: Playback, selection: Selection, parent: QObject) -> None:
        super().__init__(parent)
        self.frame: Frame | None = None
        self.canvas: Canvas | None = None  # the watched surface, at the frame's cycle
        self.trace: Trace | None = None
        self._playback, self._selection = playback, selection
        self._run: Run | None = None
        self._follower: Follower | None = None
        self._asked: tuple[FrameRequest, str | None] | None = None
        self._surface: str | None = None
        self._other_cus: frozenset[int] = frozenset()
        self._frames = Lane(workers, "follow")
        self._traces = Lane(workers, "trace")
        self._tracing_cu: int | None = None  # when the run's own trace will not do
        for signal in (
            playback.moved,
            selection.cu_changed,
            selection.wave_changed,
            selection.buffer_changed,
        ):
            signal.connect(self._update)

    def set_run(self, run: Run | None) -> None:
        self._frames.cancel()
        self._traces.cancel()
        self._run = run if run and run.options.timed else None
        self._follower = Follower(run.new_simulation, run.checkpoints) if run and self._run else None
        self.frame = self.canvas = self.trace = self._asked = self._tracing_cu = None
        if self._run:
            self._run.progressed.connect(self._update)
        self.frame_changed.emit()
        self.trace_changed.emit()

    def also_watch(self, cus: frozenset[int]) -> None:
        """Frames will hold snapshots of these CUs too."""
        self._other_cus = cus
        self._update()

    def watch_surface(self, name: str | None) -> None:
        """Each frame will come with a `canvas` of this target."""
        if name != self._surface:
            self._surface = name
            if name:
                self._update()

    def _update(self) -> None:
        if self._run and self._follower and self._run.latest.cycle:
            self._ask_for_frame(self._run, self._follower)
            self._choose_trace(self._run)

    def _ask_for_frame(self, run: Run, follower: Follower) -> None:
        playback, selection = self._playback, self._selection
        speed = playback.length / 2 if playback.speed == FLAT_OUT else playback.usual_speed
        request = FrameRequest(
            playback.cycle,
            max(round(min(speed * SMOOTHING_SECONDS, playback.length / 20)), LEAST_SPAN),
            selection.cu,
            frozenset(cu for cu in self._other_cus if cu < run.gpu.chip.compute_units),
            selection.wave,
            selection.buffer if selection.buffer in run.prepared.workload.buffers else None,
        )
        surface = self._surface
        if (request, surface) == self._asked:
            return
        self._asked = request, surface

        def work(task: Task) -> tuple[Frame, Canvas | None]:
            frame = self._frame(run, follower, request, task)
            if not (surface and surface in surfaces(run.prepared.workload)):
                return frame, None
            return frame, canvas_of(follower.reach(frame.cycle, lambda: False), surface)

        self._frames.submit(work, self._show_frame, self.failed.emit)

    def _frame(self, run: Run, follower: Follower, request: FrameRequest, task: Task) -> Frame:
        deadline = time.monotonic() + PATIENCE_SECONDS

        def keep_going() -> bool:
            task.check()
            return time.monotonic() < deadline or not self._frames.has_newer

        recording = run.latest.recording
        if not recording:
            return follower.frame(request, keep_going)
        # While the run goes on, seeking back to the span's start would make the follower fall behind.
        is_racing = run.active and request.span >= recording.bucket_cycles
        frame = follower.frame(replace(request, span=0) if is_racing else request, keep_going)
        if is_racing or frame.cycle < request.cycle:  # one that fell short has counted nothing
            return replace(frame, recent=recording.between(request.cycle - request.span, request.cycle))
        return frame

    def _show_frame(self, found: tuple[Frame, Canvas | None]) -> None:
        self.frame, self.canvas = found
        self.frame_changed.emit()

    def _choose_trace(self, run: Run) -> None:
        cu, cycle = self._selection.cu, self._playback.cycle

        def serves(trace: Trace | None) -> bool:
            return (
                trace is not None
                and trace.cu == cu
                and trace.start <= cycle
                and (cycle <= trace.end or not trace.full)
            )

        if serves(run.latest.trace):
            self._traces.cancel()
            self._tracing_cu = None
            self._show_trace(run.latest.trace)
        elif self._traces.busy and self._tracing_cu == cu:
            return
        elif not serves(self.trace):
            too_long = self.trace is not None and self.trace.cu == cu
            start = max(cycle - LOOK_BACK_CYCLES, 0) if too_long else 0
            self._traces.cancel()
            self._tracing_cu = cu
            work = partial(_trace, run, cu, start, self._show_trace)
            self._traces.submit(work, self._finish_trace, self.failed.emit)
            if not too_long:
                self._show_trace(None)

    def _finish_trace(self, trace: Trace) -> None:
        self._show_trace(trace)
        self._update()

    def _show_trace(self, trace: Trace | None) -> None:
        if trace is not self.trace:
            self.trace = trace
            self.trace_changed.emit()


def _trace(run: Run, cu: int, start: int, show: Callable[[Trace], None], task: Task) -> Trace:
    def keep_going() -> bool:
        task.check()
        return True

    simulation = Follower(run.new_simulation, run.checkpoints).reach(start, keep_going)
    tracer = Tracer(simulation, cu)
    with suppress(KernelFaultError):
        while not (
            simulation.finished or tracer.full or (run.stopped and simulation.cycle >= run.latest.cycle)
        ):
            tracer.advance()
            if task.is_due():
                task.post(show, tracer.trace)
    return tracer.trace
