"""The engine's first-ever compilation, which starts at launch and leaves the window usable."""

from PySide6.QtCore import QObject, Signal

from explorer import engine
from explorer.errors import ExplorerError
from explorer.gui.state.workers import Task, Workers


class EngineStatus(QObject):
    changed = Signal()

    def __init__(self, workers: Workers, parent: QObject) -> None:
        super().__init__(parent)
        self.is_ready = False
        self.share: float | None = None  # of the compilation, while it goes on
        self.error: ExplorerError | None = None
        self._workers = workers
        self.start()

    def start(self) -> None:
        """Also after a failure, whose cause, such as a full disk, may have gone."""
        self.error = None
        self._workers.start("engine", self._prepare, self._finish, self._finish)

    def _prepare(self, task: Task) -> None:
        def on_progress(share: float, stage: str) -> None:
            task.check()
            task.post(self._report, share)

        if not engine.is_built():
            on_progress(0.0, "")
            engine.build(on_progress)

    def _report(self, share: float) -> None:
        self.share = share
        self.changed.emit()

    def _finish(self, error: ExplorerError | None) -> None:
        self.is_ready, self.share, self.error = error is None, None, error
        self.changed.emit()
