"""The current kernel on the four main GPUs at once, played back on one clock."""

from contextlib import suppress
from dataclasses import dataclass, replace

from PySide6.QtCore import QObject, Signal

from explorer.errors import ExplorerError, InputError
from explorer.gui.state.baseline import Baseline
from explorer.gui.state.building import Build, Draft, build
from explorer.gui.state.document import Document
from explorer.gui.state.engine_status import EngineStatus
from explorer.gui.state.playback import Playback
from explorer.gui.state.run import Run, RunOptions
from explorer.gui.state.workers import Task, Workers
from explorer.hardware import MAIN_GPUS, Gpu, load_gpu
from explorer.runs.compare import Comparison
from explorer.runs.summary import RunSummary

CLOCK_HZ = 1e9  # the shared clock counts nanoseconds


@dataclass
class Entrant:
    gpu: Gpu
    stock: Gpu  # without the experiment's overrides
    build: Build | None = None
    run: Run | None = None
    failure: ExplorerError | None = None  # the engine's
    differences: list[str] | None = None  # from the first GPU that finished, once all have ended

    @property
    def error(self) -> ExplorerError | None:
        return (
            self.failure or (self.build and self.build.error) or (self.run and self.run.latest.error) or None
        )

    @property
    def is_changed(self) -> bool:
        return self.gpu != self.stock

    @property
    def summary(self) -> RunSummary | None:
        return self.run.summary if self.run else None

    def ticks(self, cycles: float) -> int:
        return round((self.run.clock.seconds_at(cycles) if self.run else 0) * CLOCK_HZ)


class LiveComparison(QObject):
    """Its runs can be watched as they go. Once all have ended, a `Comparison` checks their outputs."""

    changed = Signal()
    failed = Signal(ExplorerError)

    def __init__(self, workers: Workers, engine: EngineStatus, baseline: Baseline, parent: QObject) -> None:
        super().__init__(parent)
        self.entrants: list[Entrant] = []
        self.clock = Playback(self)
        self.active = self.is_stale = False
        self._workers, self._engine, self._baseline = workers, engine, baseline
        self._options = RunOptions()
        self._tasks: list[Task] = []
        engine.changed.connect(self._start_runs)
        baseline.changed.connect(self._measure_baseline)

    def start(self, document: Document, options: RunOptions) -> None:
        """As in `explorer.compare`, the overrides apply to every GPU. One that refuses them does not run."""
        self.clear()
        self.active, self._options = True, replace(options, timed=True, estimate=False)
        for stock in map(load_gpu, MAIN_GPUS):
            self.entrants.append(entrant := Entrant(stock, stock))
            with suppress(InputError):  # its build reports this
                entrant.gpu = load_gpu(stock, document.experiment.overrides)
            self._build(entrant, document.draft(stock))
        self.clock.play()
        self.changed.emit()

    def stop(self) -> None:
        self.active = False
        for task in self._tasks:
            task.cancel()
        for entrant in self.entrants:
            if entrant.run:
                entrant.run.stop()
        self.clock.pause()
        self.changed.emit()

    def clear(self) -> None:
        self.stop()
        for entrant in self.entrants:
            if entrant.run:
                entrant.run.discard()
        self.entrants, self._tasks, self.is_stale = [], [], False
        self.clock.reset()
        self.changed.emit()

    def mark_stale(self) -> None:
        if self.entrants and not self.is_stale:
            self.is_stale = True
            self.changed.emit()

    def _build(self, entrant: Entrant, draft: Draft) -> None:
        def keep(outcome: Build | ExplorerError) -> None:
            entrant.build = (
                outcome if isinstance(outcome, Build) else Build(draft, draft.setup, error=outcome)
            )
            self._start_runs()

        self._tasks.append(self._workers.start("compare", lambda task: build(draft), keep, keep))

    def _start_runs(self) -> None:
        if not self.active:
            return
        for entrant in self.entrants:
            entrant.failure = entrant.failure or self._engine.error
            if self._engine.is_ready and entrant.build and entrant.build.prepared and not entrant.run:
                entrant.run = Run(self._workers, entrant.build.prepared, self._options)
                entrant.run.progressed.connect(self._on_progress)
                entrant.run.reviewed.connect(self.changed)
        self._on_progress()

    def _on_progress(self) -> None:
        started = [(each, each.run) for each in self.entrants if each.run]
        pending = [each for each in self.entrants if (each.run.active if each.run else not each.error)]
        reached = [each.ticks(each.run.latest.cycle) if each.run else 0 for each in pending]
        length = max((each.ticks(run.expected_cycles) for each, run in started), default=0)
        self.clock.extend(min(reached, default=length), length, complete=not pending)
        if self.active and not pending:
            self.active = False
            self._measure_baseline()
            self._compare_outputs()
        self.changed.emit()

    def _measure_baseline(self) -> None:
        if not self.active:
            for entrant in self.entrants:
                if entrant.summary:
                    self._baseline.measure(entrant.stock)

    def _compare_outputs(self) -> None:
        def keep(differences: list[list[str]]) -> None:
            for entrant, own in zip(
                [each for each in self.entrants if each.summary], differences, strict=True
            ):
                entrant.differences = own
            self.changed.emit()

        if runs := tuple(
            (each.gpu, each.run.result) for each in self.entrants if each.run and each.run.result
        ):
            self._tasks.append(
                self._workers.start(
                    "compare", lambda task: Comparison(runs).differences, keep, self.failed.emit
                )
            )
