"""Simulates the next slide's run while this one is being talked about."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QObject

from explorer.experiment import Experiment
from explorer.gui.state.building import Build, Draft, build
from explorer.gui.state.run import Run, RunOptions
from explorer.gui.state.setup import Setup
from explorer.gui.state.workers import Lane, Workers
from explorer.hardware import load_gpu


class Rehearsal(QObject):
    """It has workers of its own, so that the slide on show never waits for them."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.workers = Workers(self)
        self._builds = Lane(self.workers, "rehearsal")
        self._runs: dict[int, Run] = {}  # by the experiment's id

    def run_of(self, experiment: Experiment) -> Run | None:
        run = self._runs.get(id(experiment))
        return None if run is None or run.stopped else run

    def remember(self, experiment: Experiment, run: Run) -> None:
        self._runs[id(experiment)] = run

    def keep_only(self, experiments: Sequence[Experiment]) -> None:
        """A run holds its buffers and its checkpoints, so only a few can stay."""
        self._builds.cancel()
        for key in self._runs.keys() - set(map(id, experiments)):
            self._runs.pop(key).stop()

    def prepare(self, experiment: Experiment) -> None:
        """An error is left for the slide to report, when it is shown."""
        if experiment.gpu and not self.run_of(experiment):
            draft = Draft(Setup(experiment), load_gpu(experiment.gpu))
            self._builds.submit(lambda task: build(draft), partial(self._start, experiment), lambda _: None)

    def _start(self, experiment: Experiment, made: Build) -> None:
        if made.prepared:
            self.remember(experiment, Run(self.workers, made.prepared, RunOptions(), watched_cu=0))
