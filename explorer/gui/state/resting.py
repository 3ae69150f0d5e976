"""What pictures show when the cursor is at a run's end, where every wave has left the chip."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Signal

from explorer.drawing import typical
from explorer.drawing.moment import Moment
from explorer.drawing.place import Zoom
from explorer.engine.replay import Follower, FrameRequest
from explorer.errors import ExplorerError
from explorer.gui.state.run import Run
from explorer.gui.state.workers import Lane, Task, Workers


class Resting(QObject):
    """Finds the typical busy moment of the place that the diagram shows, once the run has finished."""

    changed = Signal()
    failed = Signal(ExplorerError)

    def __init__(self, workers: Workers, parent: QObject) -> None:
        super().__init__(parent)
        self.place = Zoom()
        self.moment: Moment | None = None  # None if no wave ran there
        self.wants_averages = False
        self._run: Run | None = None
        self._lane = Lane(workers, "rest")
        self._then: Callable[[Moment], object] | None = None

    def set_run(self, run: Run | None) -> None:
        run = run if run and run.result and run.latest.series else None
        if run is not self._run:
            self._run = run
            self._find()

    def set_place(self, place: Zoom) -> None:
        if place != self.place:
            self.wants_averages &= place.cu is None  # averages have no waves to show
            self.place = place
            self._find()

    def show_averages(self, wanted: bool) -> None:
        self.wants_averages = wanted
        self.changed.emit()

    def when_found(self, then: Callable[[Moment], object]) -> None:
        """Calls `then` with the typical moment, unless the place or the run changes first."""
        if self._lane.busy:
            self._then = then
        elif self.moment:
            then(self.moment)

    def _find(self) -> None:
        self._lane.cancel()
        run, self.moment, self._then = self._run, None, None
        if run and (series := run.latest.series) and (recording := run.latest.recording):
            place = self.place.nearest_on(run.gpu)
            if stretch := typical.typical_stretch(series, place):
                span = typical.smoothing(series, place)
                # The recording has the counters at once. Only the waves need a replay.
                self.moment = Moment(recording.between(stretch.end - span, stretch.end), cycle=stretch.end)
                if place.cu is not None:
                    self._lane.submit(
                        partial(_replay, run, place, stretch, span), self._found, self.failed.emit
                    )
        self.changed.emit()

    def _found(self, moment: Moment) -> None:
        self.moment, then, self._then = moment, self._then, None
        self.changed.emit()
        if then:
            then(moment)


def _replay(run: Run, place: Zoom, stretch: typical.Stretch, span: int, task: Task) -> Moment:
    def keep_going() -> bool:
        task.check()
        return True

    follower, cus = Follower(run.new_simulation, run.checkpoints), place.cus(run.gpu)
    follower.reach(stretch.start, keep_going)  # so that all of the stretch is traced
    cycle = typical.cycle_in(stretch, place, run.programs, partial(follower.reach, keep_going=keep_going))
    frame = follower.frame(FrameRequest(cycle, span, cus.start, frozenset(cus)), keep_going)
    return Moment(frame.recent, frame.snapshots, run.programs, frame.cycle)
