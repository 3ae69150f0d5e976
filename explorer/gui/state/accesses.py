"""Keeps the selected memory access caught, for as long as a pane shows it."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import QObject, QVariantAnimation, Signal

from explorer.analysis.accesses import Choice, OfInstruction, OnLine, accesses_on, most_telling
from explorer.analysis.catching import Catcher
from explorer.drawing.access.legs import paced
from explorer.engine.access import MemoryAccess
from explorer.engine.totals import Finished
from explorer.errors import ExplorerError
from explorer.gui.state.document import Document
from explorer.gui.state.playback import Playback
from explorer.gui.state.run import Run
from explorer.gui.state.selection import Selection
from explorer.gui.state.workers import Lane, Task, Workers

JOURNEY_MS = 7000
Catch = Callable[[Catcher], MemoryAccess]


class Accesses(QObject):
    changed = Signal()
    pane_wanted = Signal(str)
    remarked = Signal(str)

    def __init__(
        self, workers: Workers, document: Document, playback: Playback, selection: Selection, parent: QObject
    ) -> None:
        super().__init__(parent)
        self.shown: MemoryAccess | None = None
        self.request: int | None = None  # the one of its lines that was picked
        self.level = ""  # the cache that was opened
        self.problem = ""  # why none is shown
        self._document, self._playback, self._selection = document, playback, selection
        self._panes: set[str] = set()
        self._run: Run | None = None
        self._catcher: Catcher | None = None
        self._is_owed = False
        self._chosen_in = ""  # the source, when the selection was made
        self._lane = Lane(workers, "access")
        self._walk = QVariantAnimation(self)
        self._walk.setDuration(JOURNEY_MS)
        self._walk.valueChanged.connect(self._walk_to)
        self._walk.stateChanged.connect(self.changed)
        self._walked = 0
        selection.access_changed.connect(self._on_selected)

    @property
    def is_busy(self) -> bool:
        return self._lane.busy

    def set_run(self, run: Run | None) -> None:
        """A selected line stays selected in the next run, if it still reads the same."""
        self._lane.cancel()
        self._walk.stop()
        selection = self._selection
        if isinstance(selection.access, OfInstruction):
            selection.access = OnLine(self.shown.line) if self.shown and self.shown.line else None
        if run and isinstance(selection.access, OnLine):
            line = slice(selection.access.line - 1, selection.access.line)
            if run.prepared.experiment.source.text.split("\n")[line] != self._chosen_in.split("\n")[line]:
                selection.access = None
        self._run, self._catcher, self._is_owed = run, None, True
        self.shown, self.request, self.problem = None, None, ""
        if run:
            run.progressed.connect(self._catch_up)
        self.changed.emit()

    def set_on_show(self, pane: str, is_on_show: bool) -> None:
        self._panes = self._panes | {pane} if is_on_show else self._panes - {pane}
        self._catch_up()
        self.changed.emit()

    def open(self, choice: Choice | None) -> None:
        """Selects it, and brings up its picture unless a pane shows it already."""
        self._selection.select_access(choice)
        if not self._panes:
            self.pane_wanted.emit("Access")

    def pick(self, request: int, level: str = "") -> None:
        """One of its lines to follow, and perhaps a level on its way to look into."""
        self.request, self.level = request, level or self.level
        self.changed.emit()

    def step_execution(self, direction: int) -> None:
        self._step(Catcher.next_execution, direction)

    def step_wave(self, direction: int) -> None:
        self._step(Catcher.next_wave, direction)

    def on_its_line(self) -> list[int]:
        """The instructions of the shown access's source line that made an access."""
        if not (access := self.shown) or not self._run:
            return []
        program, totals = self._run.programs[access.dispatch], self._run.latest.profiles[access.dispatch]
        pcs = {access.pc, *(accesses_on(program, access.line) if access.line else ())}
        return [pc for pc in sorted(pcs) if pc == access.pc or totals["executions"][pc]]

    def go_to_worst(self) -> None:
        if access := self.shown:
            self._selection.select_access(OfInstruction(access.dispatch, access.pc))

    def follow(self) -> None:
        """Walks the cursor to the data's return: from the issue, or on from where it stands in the wait."""
        if (access := self.shown) and access.cycles:
            shares, cycles = zip(*paced(access, self.request), strict=True)
            start = self._playback.cycle if cycles[0] < self._playback.cycle < cycles[-1] else cycles[0] + 1
            self.go_to(start)
            self._walked = self._playback.cycle
            self._walk.setKeyValues(list(zip(shares, map(float, cycles), strict=True)))
            self._walk.start()
            self._walk.setCurrentTime(round(float(np.interp(start, cycles, shares)) * JOURNEY_MS))

    @property
    def is_following(self) -> bool:
        return self._walk.state() == QVariantAnimation.State.Running

    def stop_following(self) -> None:
        self._walk.stop()

    def go_to(self, cycle: int) -> None:
        """Moves the cursor, with the access's wave selected."""
        if (access := self.shown) and self._run:
            self._walk.stop()
            workload = access.workload
            # The panes have only the shown GPU's waves.
            if workload.dispatches[access.dispatch].gpu == workload.shown_gpu:
                self._selection.select_cu(access.cu)
                self._selection.select_wave(access.serial)
            self._selection.select_dispatch(self._run.prepared.launches[access.dispatch])
            self._playback.step_to(cycle)

    def _walk_to(self, cycle: float) -> None:
        if self._playback.playing or self._playback.cycle != self._walked:  # the user has taken over
            self._walk.stop()
        elif self.is_following:
            self._playback.seek(max(cycle, self._walked))
            self._walked = self._playback.cycle

    def _on_selected(self) -> None:
        self._is_owed, self._chosen_in = True, self._document.source.text
        if not self._panes:  # so that a pane does not come up with the one before
            self.shown, self.request, self.problem = None, None, ""
            self.changed.emit()
        self._catch_up()

    def _catch_up(self) -> None:
        run = self._run
        if not (self._is_owed and self._panes and run and run.result and run.summary and run.result.timed):
            return
        finished, choice, findings = run.result.simulation, self._selection.access, run.summary.suspects
        if isinstance(finished, Finished):
            self._is_owed = False
            self._catcher = self._catcher or Catcher(finished, run.new_simulation, run.checkpoints)
            self._submit(
                lambda catcher: catcher.catch(choice or most_telling(finished, findings)),
                self._show,
                self._fail,
            )

    def _step(self, step: Callable[[Catcher, MemoryAccess, int], MemoryAccess], direction: int) -> None:
        if access := self.shown:
            self._submit(lambda catcher: step(catcher, access, direction), self._arrive, self._stay)

    def _submit(
        self, catch: Catch, on_done: Callable[[MemoryAccess], None], on_error: Callable[[ExplorerError], None]
    ) -> None:
        if self._catcher and self._run:
            source = self._run.prepared.experiment.source.text
            self._lane.submit(partial(self._work, self._catcher, catch, source), on_done, on_error)
            self.changed.emit()

    def _work(self, catcher: Catcher, catch: Catch, source: str, task: Task) -> MemoryAccess:
        def check() -> None:
            task.check()
            if self._lane.has_newer:
                raise ExplorerError("Another access was chosen meanwhile.")

        catcher.check = check
        return catch(catcher).quoting(source)

    def _show(self, access: MemoryAccess) -> None:
        self._walk.stop()
        self.shown, self.request, self.problem = access, None, ""
        self.changed.emit()

    def _arrive(self, access: MemoryAccess) -> None:
        if not self.is_busy and self._run:
            self._selection.access = OfInstruction(access.dispatch, access.pc, access.serial, access.issued)
            self._chosen_in = self._run.prepared.experiment.source.text
        self._show(access)

    def _fail(self, error: ExplorerError) -> None:
        if not self.is_busy:
            self._walk.stop()
            self.shown, self.request, self.problem = None, None, str(error)
            self.changed.emit()

    def _stay(self, error: ExplorerError) -> None:
        if not self.is_busy:
            self.remarked.emit(str(error))
            self.changed.emit()
