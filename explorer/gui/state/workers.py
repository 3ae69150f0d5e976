"""Work off the GUI thread, with its answers delivered on it."""

import sys
import threading
import time
from collections.abc import Callable
from functools import partial
from queue import SimpleQueue
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from explorer.errors import ExplorerError

T = TypeVar("T")
THREAD_PREFIX = "explorer: "
REPORT_SECONDS = 0.25
OnError = Callable[[ExplorerError], None]


class InternalError(ExplorerError):
    """A fault of ours in a worker. It is shown like any other error, and the window stays open."""


class CancelledError(Exception):
    """Unwinds a worker whose answer nobody wants any more."""


class Task:
    """A worker's handle. Nothing that it posts arrives after `cancel`."""

    def __init__(self, deliver: Callable[[Callable[[], None]], None]) -> None:
        self._deliver = deliver
        self._cancelled = threading.Event()
        self._reporting_since: float | None = None
        self._due = time.monotonic() + REPORT_SECONDS

    def cancel(self) -> None:
        self._cancelled.set()

    def check(self) -> None:
        if self._cancelled.is_set():
            raise CancelledError

    def is_due(self) -> bool:
        """Like `check`, and true a few times a second: when progress is worth posting."""
        self.check()
        now = time.monotonic()
        # On a slow machine, report less often, to leave time for the work.
        if self._reporting_since is not None:
            self._due = now + max(REPORT_SECONDS, 5 * (now - self._reporting_since))
        self._reporting_since = now if now >= self._due else None
        return now >= self._due

    def post(self, callback: Callable[..., object], *arguments: Any) -> None:
        def unless_cancelled() -> None:
            if not self._cancelled.is_set():
                callback(*arguments)

        if not self._cancelled.is_set():
            self._deliver(unless_cancelled)


class Workers(QObject):
    _posted = Signal()

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._running: dict[threading.Thread, Task] = {}
        self._inbox: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._posted.connect(self._call, Qt.ConnectionType.QueuedConnection)

    @property
    def any_busy(self) -> bool:
        return any(thread.is_alive() for thread in self._running) or not self._inbox.empty()

    def start(
        self, name: str, work: Callable[[Task], T], on_done: Callable[[T], object], on_error: OnError
    ) -> Task:
        task = Task(self._deliver)
        thread = threading.Thread(
            target=partial(_perform, task, work, on_done, on_error), name=THREAD_PREFIX + name, daemon=True
        )
        self._running = {other: its for other, its in self._running.items() if other.is_alive()}
        self._running[thread] = task
        thread.start()
        return task

    def shut_down(self, patience: float = 2.0) -> None:
        """A worker that waits for a compiler cannot be interrupted; after `patience` seconds it is left."""
        for task in self._running.values():
            task.cancel()
        deadline = time.monotonic() + patience
        for thread in self._running:
            thread.join(max(0.0, deadline - time.monotonic()))

    def _deliver(self, callback: Callable[[], None]) -> None:
        self._inbox.put(callback)
        self._posted.emit()

    def _call(self) -> None:
        self._inbox.get_nowait()()


def _perform(
    task: Task, work: Callable[[Task], T], on_done: Callable[[T], object], on_error: OnError
) -> None:
    try:
        task.post(on_done, work(task))
    except CancelledError:
        pass
    except ExplorerError as error:
        task.post(on_error, error)
    except MemoryError:
        task.post(
            on_error, ExplorerError("This computer has too little memory for that. Try a smaller size.")
        )
    except Exception as error:
        sys.excepthook(type(error), error, error.__traceback__)
        task.post(on_error, InternalError(f"GPU Explorer itself failed: {error!r}."))


class Lane:
    """Runs one piece of work at a time. Of those that wait meanwhile, only the newest is kept."""

    def __init__(self, workers: Workers, name: str) -> None:
        self._workers = workers
        self._name = name
        self._current: Task | None = None
        self._waiting: Callable[[], None] | None = None

    @property
    def busy(self) -> bool:
        return self._current is not None

    @property
    def has_newer(self) -> bool:
        return self._waiting is not None

    def submit(self, work: Callable[[Task], T], on_done: Callable[[T], object], on_error: OnError) -> None:
        def start() -> None:
            self._current = self._workers.start(
                self._name, work, partial(self._finish, on_done), partial(self._finish, on_error)
            )

        if self.busy:
            self._waiting = start
        else:
            start()

    def cancel(self) -> None:
        if self._current:
            self._current.cancel()
        self._current = self._waiting = None

    def _finish(self, callback: Callable[[Any], object], answer: Any) -> None:
        waiting, self._current, self._waiting = self._waiting, None, None
        if waiting:
            waiting()
        callback(answer)
