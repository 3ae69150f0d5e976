"""Starts Qt and the window. Ctrl-C, SIGTERM or a closed terminal ends them, once edits are on disk."""

import gc
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from types import FrameType

from PySide6.QtCore import QSocketNotifier, QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from explorer.errors import ExplorerError
from explorer.gui import plots, theme
from explorer.gui.shell.fault_report import FaultReport
from explorer.gui.state.preferences import Preferences
from explorer.gui.window import MainWindow
from explorer.paths import RESOURCES

DESKTOP_NAME = "gpu-explorer"
WARM_UP_MS = 500
_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


def new_application() -> QApplication:
    application = QApplication([DESKTOP_NAME])  # X11 takes the window's class from the first word
    application.setApplicationName("GPU Explorer")
    application.setDesktopFileName(DESKTOP_NAME)
    application.setWindowIcon(QIcon(str(RESOURCES / "icons" / "app.svg")))
    # A simulation takes the GIL back thousands of times. By default it would wait 5 ms for it each time.
    sys.setswitchinterval(0.0005)
    return application


def open_window(file: str | None, on_open: Callable[[MainWindow], object] | None = None) -> MainWindow:
    """A QApplication must exist."""
    preferences = Preferences.load()
    theme.apply(preferences.theme)
    window = MainWindow(preferences)
    FaultReport(window, window.keep_work).install()
    try:
        window.begin(file)
        if on_open:
            on_open(window)
    except ExplorerError:
        window.session.close()
        window.deleteLater()
        raise
    except Exception:  # otherwise a bad last file would stop the window from ever opening
        sys.excepthook(*sys.exc_info())
    window.show()
    if not window.viewing.is_lecturing:
        window.workspace.view("Source").setFocus()
        if window.is_first_launch:
            window.tour.start()
    QTimer.singleShot(WARM_UP_MS, window, _warm_up)
    return window


def _warm_up() -> None:
    """Does slow one-off work after the window appears, so that it does not interrupt a run."""
    plots.load()
    gc.freeze()  # a full collection would walk every module
    gc.enable()


def run_application(file: str | None, on_open: Callable[[MainWindow], object] | None = None) -> int:
    application = new_application()
    window = open_window(file, on_open)
    is_tall = window.height() >= window.screen().availableSize().height()
    if window.is_first_launch and is_tall and not window.isFullScreen():
        window.showMaximized()  # or its title bar would push its bottom off the screen
    Interrupts(window)
    status = application.exec()
    del window
    return status


class Interrupts(QSocketNotifier):
    """Python handles a signal only when it next runs, so the signal also wakes Qt's loop through a socket."""

    def __init__(self, window: MainWindow) -> None:
        self._sockets = reader, writer = socket.socketpair()
        super().__init__(reader.fileno(), QSocketNotifier.Type.Read, window)
        self._window = window
        writer.setblocking(False)
        signal.set_wakeup_fd(writer.fileno())
        self.activated.connect(lambda: reader.recv(1))
        for number in _SIGNALS:
            if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                signal.signal(number, self._end)

    def _end(self, number: int, frame: FrameType | None) -> None:
        signal.signal(number, signal.SIG_DFL)  # a second one ends it at once
        window = self._window
        if not window.keep_work():
            _say("No copy of your unsaved edits could be made. Save them in the window, or interrupt again.")
            return
        if window.session.document.is_modified:
            _say("Your unsaved edits will be back at the next launch.")
        try:
            window.shut_down()
        finally:
            signal.raise_signal(number)


def _say(text: str) -> None:
    with suppress(OSError):  # the terminal may be gone
        print(text, file=sys.stderr, flush=True)
