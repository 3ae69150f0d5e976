"""Starts Qt and the window."""

import gc
import signal
import sys

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from explorer.errors import ExplorerError
from explorer.gui import plots, theme
from explorer.gui.state.preferences import Preferences
from explorer.gui.window import MainWindow

WARM_UP_MS = 500


def new_application() -> QApplication:
    application = QApplication(sys.argv[:1])
    application.setApplicationName("GPU Explorer")
    # A simulation takes the GIL back thousands of times. By default it would wait 5 ms for it each time.
    sys.setswitchinterval(0.0005)
    return application


def open_window(file: str | None) -> MainWindow:
    """A QApplication must exist."""
    preferences = Preferences.load()
    theme.apply(preferences.theme)
    window = MainWindow(preferences)
    try:
        window.begin(file)
    except ExplorerError:
        window.session.close()
        window.deleteLater()
        raise
    window.show()
    window.workspace.view("Source").setFocus()
    if window.is_first_launch:
        window.tour.start()
    QTimer.singleShot(WARM_UP_MS, window, _warm_up)
    return window


def _warm_up() -> None:
    """Once the window is up, and so that neither falls in the middle of a run."""
    plots.load()
    gc.freeze()  # a full collection would walk every module
    gc.enable()


def run_application(file: str | None) -> int:
    application = new_application()
    window = open_window(file)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Qt's loop gives Python no chance to handle Ctrl-C
    status = application.exec()
    del window
    return status
