"""One simulation, run at full speed on a worker thread, and what is known of it so far."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QObject, Signal

from explorer.analysis.findings import Review
from explorer.analysis.hive import Seat, seat_of
from explorer.analysis.liveness import live_registers
from explorer.analysis.roofline import RooflinePoint, roofline_point
from explorer.engine import Simulation
from explorer.engine.activity import Activity
from explorer.engine.clock_log import ClockLog
from explorer.engine.recording import Recording
from explorer.engine.replay import Checkpoints, Trace, Tracer
from explorer.engine.sharing import host_cores
from explorer.errors import Diagnostic, ExplorerError, KernelFaultError
from explorer.experiment import Prepared
from explorer.gui.state.workers import Task, Workers
from explorer.hardware import Gpu, occupancy
from explorer.isa.program import Program
from explorer.runs.result import Result
from explorer.runs.run import checked_result, sanitized, simulate
from explorer.runs.summary import RunSummary, summarize

PLOTTED_STEPS = 160  # one step per pixel would show only noise
LONG_SECONDS = 120
_SECONDS_TO_JUDGE = 3


@dataclass(frozen=True)
class RunOptions:
    timed: bool = True
    max_cycles: int | None = None  # None: the engine's default
    check_lds: bool = True
    estimate: bool = False  # then `timed` is off, since there is no run to play back
    sanitize: bool = False  # but for an estimate, which runs only part of the launch


@dataclass(frozen=True)
class Progress:
    cycle: int = 0
    share: float = 0.0
    recording: Recording | None = None
    totals: Activity | None = None
    profiles: Sequence[NDArray[np.void]] = ()  # by dispatch
    trace: Trace | None = None
    series: tuple[NDArray[np.int64], Activity] | None = None  # the recording, in steps to plot
    warnings: Sequence[Diagnostic] = ()
    group_logs: Sequence[NDArray[np.void]] = ()  # by dispatch
    # Only once it has ended:
    buffers: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    result: Result | None = None  # computes on demand, so only workers read its fields
    summary: RunSummary | None = None  # what the views read
    roofline: RooflinePoint | None = None
    error: ExplorerError | None = None


def _finished(progress: Progress, result: Result) -> Progress:
    """A bad `[expect]` is reported as the error, and the run's figures are still shown."""
    try:
        checks, error = result.checks, None
    except ExplorerError as bad:
        checks, error = [], bad
    roofline = roofline_point(result.simulation) if result.timed else None
    return replace(progress, result=result, summary=summarize(result, checks), roofline=roofline, error=error)


class Run(QObject):
    """With `watched_cu` it keeps that CU's trace, and the checkpoints that seeking needs."""

    progressed = Signal()
    reviewed = Signal()  # the measuring of its findings has moved on, or ended

    def __init__(
        self, workers: Workers, prepared: Prepared, options: RunOptions, watched_cu: int | None = None
    ) -> None:
        super().__init__()
        self.prepared = prepared
        self.options = options
        self.checkpoints = Checkpoints()
        self.latest = Progress()
        self.live_registers: list[list[int]] = []  # by dispatch, then by instruction
        self.active = True
        self.reviewed_share = 0.0
        self._workers = workers
        self._review: Review | ExplorerError | None = None
        self._reviewing: Task | None = None
        self._watched_cu = watched_cu if options.timed else None
        self._started = time.monotonic()
        self._task = workers.start("run", self._work, self._end, self._fail)

    @property
    def gpu(self) -> Gpu:
        return self.prepared.workload.gpu

    @cached_property
    def seat(self) -> Seat:
        return seat_of(self.prepared.workload)

    @property
    def clock(self) -> ClockLog:
        return self.latest.recording.clock if self.latest.recording else ClockLog.steady(self.gpu)

    @property
    def programs(self) -> list[Program]:
        return [dispatch.program for dispatch in self.prepared.workload.dispatches]

    @property
    def result(self) -> Result | None:
        return self.latest.result

    @property
    def summary(self) -> RunSummary | None:
        return self.latest.summary

    @property
    def stopped(self) -> bool:
        """Whether the user stopped it before its end."""
        return not (self.active or self.result or self.latest.error)

    @property
    def expected_cycles(self) -> int:
        cycle, share = self.latest.cycle, self.latest.share
        return round(cycle / share) if self.active and share > 0 else cycle

    @property
    def is_long(self) -> bool:
        """Whether minutes seem to be left. Before any wave ends, assume that the first ones are about to."""
        waited = time.monotonic() - self._started
        is_unknown = self.prepared.workload.has_draws  # how many waves are to come
        if not (self.active and self.options.timed) or waited < _SECONDS_TO_JUDGE or is_unknown:
            return False
        return waited * (1 - self.latest.share) > LONG_SECONDS * (self.latest.share or self._first_share)

    @cached_property
    def _first_share(self) -> float:
        """The share of all waves that fits on the chip at once."""
        dispatches = self.prepared.workload.dispatches
        resident = occupancy(self.gpu, dispatches[0].demand).waves_per_cu * self.gpu.chip.compute_units
        return min(resident / sum(each.groups * each.demand.waves for each in dispatches), 0.1)

    def new_simulation(self, record: bool = False) -> Simulation:
        return Simulation(
            self.prepared.workload,
            timed=self.options.timed,
            max_cycles=self.options.max_cycles,
            check_lds=self.options.check_lds,
            record=record,
            trace=self._watched_cu is not None,
            cores=host_cores(),
        )

    def stop(self) -> None:
        if self.active:
            self._task.cancel()
            self._end(self.latest)

    def discard(self) -> None:
        self.stop()
        if self._reviewing:
            self._reviewing.cancel()

    def review(self) -> Review | ExplorerError | None:
        """The measured findings, or None until `reviewed` brings them. Only asking starts the measuring."""
        if (result := self.result) and not self._reviewing:
            work = partial(self._measure, result)
            self._reviewing = self._workers.start("findings", work, self._keep_review, self._keep_review)
        return self._review

    def _measure(self, result: Result, task: Task) -> Review:
        def report(share: float, activity: str) -> None:
            if task.is_due():
                task.post(self._note_reviewed, share)

        return result.review(report)

    def _note_reviewed(self, share: float) -> None:
        if share != self.reviewed_share:
            self.reviewed_share = share
            self.reviewed.emit()

    def _keep_review(self, review: Review | ExplorerError) -> None:
        self._review = review
        self.reviewed.emit()

    def _work(self, task: Task) -> Progress:
        task.post(self.live_registers.extend, [live_registers(program) for program in self.programs])
        return self._estimate(task) if self.options.estimate else self._simulate(task)

    def _simulate(self, task: Task) -> Progress:
        verdict = None
        if self.options.sanitize:
            verdict = sanitized(self.prepared, self.options.max_cycles, lambda *_: task.check())
        simulation = self.new_simulation(record=self.options.timed)
        tracer = None if self._watched_cu is None else Tracer(simulation, self._watched_cu)
        try:
            while not simulation.finished:
                if tracer:
                    self.checkpoints.offer(simulation)
                (tracer or simulation).advance()
                if task.is_due():
                    task.post(self._report, self._progress(simulation, tracer))
        except KernelFaultError as fault:
            buffers = {name: simulation.buffer_view(name) for name in self.prepared.workload.buffers}
            return replace(
                self._progress(simulation, tracer),
                buffers=buffers,
                error=verdict.explaining(fault) if verdict else fault,
            )
        result = checked_result(self.prepared, simulation.outcome(), verdict)
        buffers = {**result.symbols, **{name: result.outputs.glance(name) for name in result.outputs}}
        return _finished(
            replace(self._progress(simulation, tracer), buffers=buffers, warnings=result.warnings), result
        )

    def _estimate(self, task: Task) -> Progress:
        def report(share: float, activity: str) -> None:
            if task.is_due():
                task.post(self._report, Progress(share=share))

        limits: dict[str, Any] = {"max_cycles": self.options.max_cycles, "check_lds": self.options.check_lds}
        result = simulate(self.prepared, mode="estimate", on_progress=report, **limits)
        totals = result.simulation
        profiles = [totals.profile(dispatch) for dispatch in range(len(self.programs))]
        return _finished(
            Progress(share=1.0, totals=totals.activity(), profiles=profiles, warnings=totals.warnings), result
        )

    def _progress(self, simulation: Simulation, tracer: Tracer | None) -> Progress:
        dispatches = range(len(self.prepared.workload.dispatches))
        timed = self.options.timed
        return Progress(
            simulation.cycle if timed else 0,
            simulation.progress,
            simulation.recording if timed else None,
            simulation.activity() if timed else None,
            [simulation.profile(dispatch).copy() for dispatch in dispatches],
            tracer.trace if tracer else None,
            simulation.recording.series(PLOTTED_STEPS) if tracer and simulation.recording.end else None,
            tuple(simulation.warnings),
            [simulation.group_log(dispatch) for dispatch in dispatches] if tracer else (),
        )

    def _report(self, progress: Progress) -> None:
        self.latest = progress
        self.progressed.emit()

    def _end(self, progress: Progress) -> None:
        self.active = False
        self._report(progress)

    def _fail(self, error: ExplorerError) -> None:
        self._end(replace(self.latest, error=error))
