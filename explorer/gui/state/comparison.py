"""The current kernel on the four main GPUs at once, played back on one clock."""

from dataclasses import dataclass, replace
from functools import partial

from PySide6.QtCore import QObject, Signal

from explorer.analysis.comparison import disagreements
from explorer.errors import ExplorerError
from explorer.gui.state.baseline import Baseline
from explorer.gui.state.building import Build, Draft, build
from explorer.gui.state.document import Document
from explorer.gui.state.engine_status import EngineStatus
from explorer.gui.state.playback import Playback
from explorer.gui.state.run import Run, RunOptions
from explorer.gui.state.workers import Task, Workers
from explorer.hardware import MAIN_GPUS, Gpu, load_gpu

CLOCK_HZ = 1e9  # the shared clock counts nanoseconds


@dataclass
class Entrant:
    gpu: Gpu
    draft: Draft
    build: Build | None = None
    run: Run | None = None
    failure: ExplorerError | None = None
    differences: list[str] | None = None  # from the first GPU that finished, once all have ended

    @property
    def error(self) -> ExplorerError | None:
        return (
            self.failure or (self.build and self.build.error) or (self.run and self.run.latest.error) or None
        )

    def ticks(self, cycles: float) -> int:
        return round(cycles / self.gpu.clock_hz * CLOCK_HZ)


class Comparison(QObject):
    changed = Signal()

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

    def start(self, document: Document, current: Gpu, options: RunOptions) -> None:
        """Only the current GPU keeps its what-if changes."""
        self.clear()
        self.active, self._options = True, replace(options, timed=True, estimate=False)
        for name in MAIN_GPUS:
            draft = document.draft(load_gpu(name))
            if name != current.key:
                draft = replace(draft, setup=draft.setup.changed(overrides={}))
            entrant = Entrant(load_gpu(draft.gpu, draft.setup.experiment.overrides), draft)
            self.entrants.append(entrant)
            work, done, failed = (
                partial(_build, draft),
                partial(self._on_built, entrant),
                partial(self._fail, entrant),
            )
            self._tasks.append(self._workers.start("compare", work, done, failed))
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
        self.entrants, self._tasks, self.is_stale = [], [], False
        self.clock.reset()
        self.changed.emit()

    def mark_stale(self) -> None:
        if self.entrants and not self.is_stale:
            self.is_stale = True
            self.changed.emit()

    def _fail(self, entrant: Entrant, error: ExplorerError) -> None:
        entrant.failure = error
        self._on_progress()

    def _on_built(self, entrant: Entrant, made: Build) -> None:
        entrant.build = made
        self._start_runs()

    def _start_runs(self) -> None:
        if not self.active:
            return
        for entrant in self.entrants:
            entrant.failure = entrant.failure or self._engine.error
            if self._engine.is_ready and entrant.build and entrant.build.prepared and not entrant.run:
                entrant.run = Run(self._workers, entrant.build.prepared, self._options)
                entrant.run.progressed.connect(self._on_progress)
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
            finished = [each for each, run in started if run.result]
            work = partial(_compare_outputs, finished)
            self._tasks.append(self._workers.start("compare", work, self._announce, self._announce))
        self.changed.emit()

    def _measure_baseline(self) -> None:
        if not self.active:
            for entrant in self.entrants:
                if entrant.run and entrant.run.result:
                    self._baseline.measure(entrant.draft.gpu)

    def _announce(self, outcome: object) -> None:
        self.changed.emit()


def _build(draft: Draft, task: Task) -> Build:
    return build(draft)


def _compare_outputs(finished: list[Entrant], task: Task) -> None:
    outputs = [each.run.result.outputs for each in finished if each.run and each.run.result]
    for entrant, own in zip(finished, outputs, strict=True):
        task.check()
        entrant.differences = disagreements(outputs[0], own)
