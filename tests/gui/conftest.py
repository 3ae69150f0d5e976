import os
import threading

import pytest

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

from PySide6.QtCore import QEvent, QTimer
from PySide6.QtWidgets import QApplication, QFileDialog, QMessageBox

from explorer import engine
from explorer.gui import theme
from explorer.gui.state.preferences import Arrangement, Preferences
from explorer.gui.state.workers import THREAD_PREFIX
from explorer.gui.window import MainWindow
from tests.gui.driver import Dialogs, Driver


@pytest.fixture
def dialogs(monkeypatch):
    """Modal dialogs would wait for ever, so they are answered from here."""
    answers = Dialogs()
    monkeypatch.setattr(QMessageBox, "question", answers.question)
    monkeypatch.setattr(QMessageBox, "warning", answers.warning)
    monkeypatch.setattr(QFileDialog, "getSaveFileName", answers.file_name)
    monkeypatch.setattr(QFileDialog, "getOpenFileName", answers.file_name)
    return answers


@pytest.fixture
def open_window(qtbot, dialogs, tmp_path, monkeypatch):
    """Makes windows. Afterwards it closes them, and fails if a thread or a timer outlives one."""
    monkeypatch.setenv("GPU_EXPLORER_STATE", str(tmp_path / "state"))
    if not engine.is_built():
        engine.build()
    if not QApplication.instance().styleSheet() or not theme.current().is_dark or theme.text_scale() != 1:
        theme.apply("dark")
    windows = []

    def make(file=None, preferences=None, settled=True):
        windows.append(window := MainWindow(preferences or Preferences(arrangement=Arrangement())))
        window.begin(file and str(file))
        window.resize(1366, 768)
        window.show()
        window.activateWindow()
        driver = Driver(window, qtbot)
        return driver.settle() if settled else driver

    yield make
    dialogs.answer = QMessageBox.StandardButton.Discard
    for window in windows:
        assert window.close()
        own_timers = [timer for timer in window.session.findChildren(QTimer) if timer.isActive()]
        window.deleteLater()
        assert not own_timers
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    assert not [thread for thread in threading.enumerate() if thread.name.startswith(THREAD_PREFIX)]
    assert not dialogs.warnings


@pytest.fixture
def scale_file(tmp_path):
    """A small kernel outside the checkout, with an experiment of 8,192 work-items beside it."""
    (tmp_path / "scale.cl").write_text(
        "__kernel void scale(__global int *out, __global const int *in, int factor, int n)\n"
        "{\n"
        "    int i = get_global_id(0);\n"
        "    int value = in[i];\n"
        "    if (i < n)\n"
        "        out[i] = value * factor + 1000;\n"
        "}\n"
    )
    (tmp_path / "scale.toml").write_text(
        'source = "scale.cl"\n'
        "[parameters]\nn = 8192\n"
        '[buffers]\nout = { count = "n" }\nin = { count = "n", fill = "iota" }\n'
        '[[dispatch]]\nkernel = "scale"\nglobal_size = ["n"]\nlocal_size = [128]\n'
        'args = ["out", "in", 3, "n"]\n'
    )
    return tmp_path / "scale.toml"


@pytest.fixture
def app(open_window, scale_file):
    return open_window(scale_file)
