"""The one object that views are given. It ties the document to its build, its run and the cursor."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal

from explorer.analysis.accesses import is_access
from explorer.analysis.findings.bound import launch_cycles
from explorer.analysis.hive import ALONE, Seat
from explorer.drawing.moment import Moment
from explorer.errors import ExplorerError
from explorer.experiment import DEFAULT_GPU, Experiment, Prepared
from explorer.experiment.expressions import evaluate_integer, resolve_parameters
from explorer.experiment.prepare import gpu_of_assembly
from explorer.gui.state.accesses import Accesses
from explorer.gui.state.baseline import Baseline
from explorer.gui.state.building import Build, build
from explorer.gui.state.comparison import LiveComparison
from explorer.gui.state.debugger import Debugger
from explorer.gui.state.document import Document
from explorer.gui.state.engine_status import EngineStatus
from explorer.gui.state.playback import Playback
from explorer.gui.state.program import HostProgram
from explorer.gui.state.replay import Replay
from explorer.gui.state.resting import Resting
from explorer.gui.state.run import Run, RunOptions
from explorer.gui.state.selection import Selection
from explorer.gui.state.slow_motion import SlowMotion
from explorer.gui.state.watcher import Watcher
from explorer.gui.state.workers import Lane, Workers
from explorer.hardware import Gpu, load_gpu
from explorer.limits import MAX_HIVE
from explorer.textfiles import is_file

TYPING_PAUSE_MS = 450


def _canonical(choice: str | Path, gpu: Gpu) -> str:
    """A model file's full path, or a bundled GPU's key, however its name was spelt."""
    return str(Path(choice).absolute()) if is_file(choice) else gpu.key


def _written_seat(experiment: Experiment) -> Seat:
    """The seat that the file names, for use before a build. A bad value is left for the build to report."""
    try:
        values = resolve_parameters(experiment.parameters, {})
        gpu, hive = (
            evaluate_integer(each, values, least=0) for each in (experiment.shown_gpu, experiment.hive)
        )
    except ExplorerError:
        return ALONE
    return Seat(gpu, hive) if gpu < hive <= MAX_HIVE else ALONE


class Session(QObject):
    gpu_changed = Signal()
    built = Signal()
    run_changed = Signal()  # another run or none, its progress or its end
    findings_changed = Signal()  # as they are measured, after the run
    status_changed = Signal()  # building, waiting to run, or stale
    waiting_changed = Signal()  # for a run that has not started
    options_changed = Signal()
    remarked = Signal(str)
    failed = Signal(ExplorerError)  # something that the user asked for, outside the build and the run
    blocked = Signal()  # a run could not start, or faulted
    pane_wanted = Signal(str)  # by title
    program_wanted = Signal()  # the user asks to run the source's main()
    line_wanted = Signal(str, int, int)  # the pane's title, the line and the column

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.workers = Workers(self)
        self.document = Document(self)
        self.watcher = Watcher(self.document, self.open, self)
        self.selection = Selection(self)
        self.playback = Playback(self)
        self.replay = Replay(self.workers, self.playback, self.selection, self)
        self.resting = Resting(self.workers, self)
        self.slow_motion = SlowMotion(self.playback, self.replay, self.resting, self)
        self.debugger = Debugger(self.playback, self.replay, self.selection, self)
        self.accesses = Accesses(self.workers, self.document, self.playback, self.selection, self)
        self.engine = EngineStatus(self.workers, self)
        self.baseline = Baseline(self.workers, self)
        self.comparison = LiveComparison(self.workers, self.engine, self.baseline, self)
        self.program = HostProgram(self.document, self)
        self.gpu_choice = DEFAULT_GPU  # a name, or a model file's path
        self.stock_gpu = self.gpu = load_gpu(DEFAULT_GPU)  # before and after the experiment's overrides
        self.options = RunOptions()
        self.build: Build | None = None
        self.run: Run | None = None
        self.is_stale = False  # the run is from before an edit
        self._wants_run = False
        self._chosen_gpu: int | None = None  # of a hive, in place of the experiment's `shown_gpu`
        self._owed_cycle: int | None = None  # where the cursor was before the run was repeated
        self._overrides: dict[str, Mapping[str, object]] = {}  # each chosen GPU's what-if changes
        self._builds = Lane(self.workers, "build")
        self._pause = QTimer(self, singleShot=True, interval=TYPING_PAUSE_MS)
        self._pause.timeout.connect(self.rebuild)
        self.document.changed.connect(self._on_edit)
        self.document.opened.connect(self.program.clear)
        self.engine.changed.connect(self._run_if_wanted)
        self.debugger.remarked.connect(self.remarked)
        self.resting.failed.connect(self._remark_on)
        self.accesses.pane_wanted.connect(self.pane_wanted)
        self.accesses.remarked.connect(self.remarked)
        self.replay.failed.connect(self._remark_on)
        self.comparison.failed.connect(self._remark_on)

    @property
    def is_building(self) -> bool:
        return self._builds.busy or self._pause.isActive()

    @property
    def seat(self) -> Seat:
        """Of the GPU that the panes describe."""
        return self.run.seat if self.run else _written_seat(self.document.experiment)

    @property
    def shows_whole_run(self) -> bool:
        """With the cursor at the end of a finished run, `moment` holds the averages over all of it."""
        run, frame = self.run, self.replay.frame
        return bool(run and frame and run.result and frame.cycle >= run.latest.cycle)

    @property
    def moment(self) -> Moment | None:
        """The state at the cursor."""
        if not self.run or not (frame := self.replay.frame):
            return None
        activity = frame.totals if self.shows_whole_run else frame.recent
        return Moment(activity, frame.snapshots, self.run.programs, frame.cycle)

    @property
    def rests(self) -> bool:
        """Whether pictures show a typical busy moment, in place of the empty chip at the run's end."""
        return self.shows_whole_run and self.resting.moment is not None and not self.resting.wants_averages

    @property
    def pictured(self) -> Moment | None:
        """What the diagram and the inspector show. It changes with `replay.frame` and with `resting`."""
        moment = self.resting.moment if self.rests else self.moment
        clock = self.run.clock if self.run else None
        return moment and replace(moment, wave=self.selection.wave, clock=clock, seat=self.seat)

    def go_to_the_typical_moment(self) -> None:
        self.resting.when_found(lambda moment: self.playback.step_to(moment.cycle))

    @property
    def wants_run(self) -> bool:
        return self._wants_run

    @wants_run.setter
    def wants_run(self, wanted: bool) -> None:
        if wanted != self._wants_run:
            self._wants_run = wanted
            self.waiting_changed.emit()

    def open(self, experiment: Experiment) -> None:
        """Raises before anything has changed if the experiment's GPU is bad."""
        choice = experiment.gpu or gpu_of_assembly(experiment.source, self.gpu) or self.gpu_choice
        stock = load_gpu(choice)
        load_gpu(stock, experiment.overrides)
        self._set_run(None)
        self.comparison.clear()
        self.gpu_choice, self.stock_gpu = _canonical(choice, stock), stock
        self.build, self.wants_run, self._overrides = None, False, {}
        self._chosen_gpu = None
        self.selection.select_dispatch(0)
        self.selection.select_place(0)
        self.document.open(experiment)
        self.built.emit()
        self.rebuild()

    def open_launch(self, index: int) -> None:
        """Runs one of the program's launches, on the GPU that the program ran on."""
        experiment = self.program.launch(index)
        self.choose_gpu(experiment.gpu or self.gpu_choice)
        self._set_run(None)
        self.selection.select_dispatch(0)
        self.document.take_launch(experiment)
        self.program.mark_opened(index)
        self.start()

    def choose_gpu(self, choice: str | Path) -> None:
        """What-if changes stay with their chip. A run that is showing is repeated on the new one."""
        stock, document = load_gpu(choice), self.document
        if stock == self.stock_gpu:
            return
        had_run = self.run is not None or self.wants_run
        self._overrides[self.gpu_choice] = document.experiment.overrides
        self.gpu_choice, self.stock_gpu = _canonical(choice, stock), stock
        document.setup = document.setup.changed(overrides=self._overrides.get(self.gpu_choice, {}))
        self._update_gpu()
        self.wants_run = had_run
        self.rebuild()

    def show_gpu(self, gpu: int) -> bool:
        """Turns every pane to this GPU of the hive, if it can. The experiment itself stays as it is."""
        run = self.run
        if gpu == self.seat.gpu:
            return True
        if run and all(each.gpu != gpu for each in run.prepared.workload.dispatches):
            self.remarked.emit(f"GPU {gpu} runs no kernel, so only the hive's picture shows it.")
            return False
        self._chosen_gpu = gpu
        if run and not self.is_stale:  # only one GPU is recorded, so the same run is made again
            cycle = self.playback.cycle
            self._begin_run(run.prepared)
            self._owed_cycle = cycle
        else:
            self.start()
        return True

    def set_options(self, **changes: bool | int | None) -> None:
        options = replace(self.options, **changes)  # type: ignore[arg-type]
        if options != self.options:
            self.options, self.is_stale = options, self.run is not None
            self.options_changed.emit()
            self.status_changed.emit()

    def set_mode(self, mode: str) -> None:
        self.set_options(timed=mode == "timed", estimate=mode == "estimate")

    def rebuild(self) -> None:
        self._pause.stop()
        draft = self.document.draft(self.stock_gpu)
        failed = partial(Build, draft, draft.setup)
        self._builds.submit(
            lambda task: build(draft), self._on_built, lambda error: self._on_built(failed(error=error))
        )
        self.status_changed.emit()

    def start(self) -> None:
        """Build afresh, since included files and data may have changed, then run and play."""
        if self.engine.error:
            self.engine.start()
        self.wants_run = True
        self.rebuild()

    def ensure_a_run(self) -> None:
        """Starts one, unless one of the document as it stands is under way or has ended."""
        if not self.wants_run and (not self.run or self.run.stopped or self.is_stale):
            self.start()

    def show_run(self, run: Run) -> None:
        """A run of the open experiment that was started beforehand, and may have ended."""
        run.blockSignals(False)
        self._set_run(run)
        run.progressed.emit()

    def stop(self) -> None:
        self.wants_run = False
        self.playback.pause()
        self.comparison.stop()
        if self.run:
            self.run.stop()
        self.status_changed.emit()

    def compare(self) -> None:
        self.comparison.start(self.document, self.options)
        self.pane_wanted.emit("Compare")

    def go_to_line(self, pane: str, line: int, column: int = 0) -> None:
        self.pane_wanted.emit(pane)
        self.line_wanted.emit(pane, line, column)

    def open_access_of(self, issue: np.void) -> None:
        if self.run and is_access(self.run.programs[issue["dispatch"]].instructions[issue["pc"]]):
            self.debugger.show(issue)
            self.accesses.open(self.selection.access)

    def close(self) -> None:
        self._pause.stop()
        self.stop()
        self.watcher.close()
        self.program.close()
        self.workers.shut_down()

    def _on_edit(self) -> None:
        self.is_stale = self.run is not None
        self.comparison.mark_stale()
        self._update_gpu()
        self._pause.start()
        self.status_changed.emit()

    def _update_gpu(self) -> None:
        gpu = load_gpu(self.stock_gpu, self.document.experiment.overrides)
        if gpu != self.gpu:
            self._set_run(None)  # its counters do not fit another chip
            self.gpu = gpu
            if self.selection.cu >= gpu.chip.compute_units:
                self.selection.select_cu(0)
            self.selection.select_block(None)
            self.gpu_changed.emit()

    def _on_built(self, made: Build) -> None:
        if self.is_building:
            return
        self.build = made
        self.document.adopt(made)
        if self.selection.dispatch >= len(made.setup.experiment.dispatches):
            self.selection.select_dispatch(0)
        self.built.emit()
        if self.wants_run and made.error:
            self.wants_run = False
            self.remarked.emit(f"The kernel cannot run yet. {str(made.error).splitlines()[0]}")
            self.blocked.emit()
        self._run_if_wanted()

    def _run_if_wanted(self) -> None:
        prepared = self.build.prepared if self.build else None
        if self.wants_run and self.engine.error:
            self.wants_run = False
            self.remarked.emit("The simulator could not be set up. Run tries again.")
        elif self.wants_run and prepared and self.engine.is_ready and not self.is_building:
            self._begin_run(prepared)
            self.wants_run = False
            if self.options.timed:
                self.playback.play()
                self.baseline.follow(prepared.experiment, self.options)
                self.baseline.measure(self.stock_gpu)
        self.status_changed.emit()

    def _begin_run(self, prepared: Prepared) -> None:
        if self._chosen_gpu is not None:
            prepared = replace(prepared, workload=replace(prepared.workload, shown=self._chosen_gpu))
        self._set_run(Run(self.workers, prepared, self.options, self.selection.cu))

    def _set_run(self, run: Run | None) -> None:
        self._owed_cycle = None
        old, self.run, self.is_stale = self.run, run, False
        if old:
            old.blockSignals(True)
            old.discard()
        if run:
            run.progressed.connect(self._on_progress)
            run.reviewed.connect(self.findings_changed)
        self.replay.set_run(run)
        self.resting.set_run(None)
        self.accesses.set_run(run)
        self.selection.select_wave(None)
        self.debugger.set_programs(run.programs if run else (), run.prepared.launches if run else ())
        self.playback.reset(int(launch_cycles(run.gpu)) if run else 0)
        self.run_changed.emit()
        self.status_changed.emit()

    def _on_progress(self) -> None:
        if run := self.run:
            self.playback.extend(run.latest.cycle, run.expected_cycles, complete=not run.active)
            if run.latest.error and not run.result:
                self.playback.step_to(run.latest.cycle)
            elif self._owed_cycle is not None and (run.latest.cycle >= self._owed_cycle or not run.active):
                cycle, self._owed_cycle = self._owed_cycle, None
                self.playback.step_to(cycle)
            self.resting.set_run(run)
            self.run_changed.emit()
            self.status_changed.emit()
            if run.latest.error and not self.is_stale:
                self.blocked.emit()

    def _remark_on(self, error: ExplorerError) -> None:
        self.remarked.emit(str(error))
