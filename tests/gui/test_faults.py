"""Full disks, damaged files, other instances, signals and faults of the window's own."""

import errno
import json
import os
import signal
import subprocess
import sys
import threading

import pytest
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QMessageBox

from explorer import engine
from explorer.errors import ExplorerError
from explorer.gui.shell.fault_report import FaultReport
from explorer.gui.state import session as session_module
from explorer.gui.state.preferences import Preferences, state_folder
from explorer.gui.widgets.bars import Bars
from explorer.paths import PACKAGE

TYPE_THEN_WAIT = """
import signal, sys
from PySide6.QtCore import QTimer
from PySide6.QtTest import QTest
from explorer import gui
from explorer.gui import application
from explorer.gui.state import recovery

def open_window(*given, real=application.open_window):
    window = real(*given)
    def type_something():
        QTest.keyClicks(window.workspace.view("Source").editor, "/* last words */")
        print("typed", flush=True)
    QTimer.singleShot(0, type_something)
    return window

signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job ignores it
recovery.DELAY_MS, application.open_window = 10**6, open_window
gui.main(sys.argv[1])
"""


@pytest.fixture
def fill_the_disk(monkeypatch):
    def no_room(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    return lambda: monkeypatch.setattr(os, "fsync", no_room)


@pytest.fixture
def report(app, monkeypatch):
    for module in (sys, threading):
        monkeypatch.setattr(module, "excepthook", module.excepthook)  # put back afterwards
    dialog = FaultReport(app.window, app.window.keep_work)
    dialog.install()
    return dialog


def crash(app):
    """Leaves what a killed process does: a copy of the work, whose lock is free."""
    assert app.window.keep_work()
    app.window.recovery._lock.unlock()
    app.session.document.blockSignals(True)
    app.window.recovery._delay.stop()
    return app.window.recovery._folder / "notes.json"


def text_of(app):
    return app.session.document.source.text


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send these to one process")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_the_last_keystrokes_survive_a_signal(open_window, scale_file, number):
    command = [sys.executable, "-c", TYPE_THEN_WAIT, str(scale_file)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=PACKAGE.parent, **pipes) as window:
        try:
            assert window.stdout.readline() == "typed\n"
            window.send_signal(number)
            assert "back at the next launch" in window.communicate(timeout=60)[1]
        finally:
            window.kill()
    assert window.returncode == -number
    assert text_of(open_window()) == "/* last words */" + scale_file.with_suffix(".cl").read_text()


def test_a_full_disk_spoils_no_file_and_loses_no_text(app, dialogs, scale_file, fill_the_disk, caplog):
    folder = scale_file.parent
    before = {path: path.read_bytes() for path in folder.glob("scale.*")}
    app.edit("1000", "7").fill("args.factor", 5)
    fill_the_disk()
    dialogs.files, dialogs.answer = [scale_file, folder / "window.png"], QMessageBox.StandardButton.Save
    for command in ("Save", "Save as an experiment…", "Window…"):
        app.command(command)
        assert "No space left" in dialogs.warnings.pop()
    assert not app.window.close() and "No space left" in dialogs.warnings.pop()
    assert not app.window.keep_work() and "not survive a crash" in app.window.statusBar().currentMessage()
    app.window.preferences.save()
    assert "settings were not kept" in caplog.text
    assert {path: path.read_bytes() for path in folder.iterdir() if path.name != "state"} == before
    assert "+ 7;" in text_of(app) and app.window.isWindowModified()


def test_work_restored_on_a_full_disk_survives_another_crash(app, open_window, fill_the_disk):
    notes = crash(app.edit("1000", "7"))
    fill_the_disk()
    assert "+ 7;" in text_of(open_window())
    assert "+ 7;" in json.loads(notes.read_bytes())["text"]


def test_each_window_keeps_its_own_unsaved_text(app, open_window, scale_file, dialogs):
    other = open_window(scale_file)
    app.edit("1000", "7").window.keep_work()
    other.edit("1000", "8").window.keep_work()
    third = open_window(scale_file)
    assert "1000" in text_of(third) and third.window.close()
    os.utime(crash(app), (1, 1))
    crash(other)
    assert "+ 8;" in text_of(open_window())  # the latest first
    assert "+ 7;" in text_of(open_window())


def test_saving_asks_before_it_undoes_a_change_made_since_the_crash(app, open_window, scale_file, dialogs):
    kernel = scale_file.with_suffix(".cl")
    crash(app.edit("1000", "7"))
    kernel.write_text("// from another editor\n")
    open_window(kernel).command("Save")
    assert "Another program has changed scale.cl" in dialogs.questions.pop()
    assert kernel.read_text() == "// from another editor\n"


def test_a_damaged_copy_is_reported_once_and_kept(app, open_window, dialogs):
    notes = crash(app.edit("1000", "7"))
    notes.write_bytes(remains := notes.read_bytes()[:-30])
    assert open_window().session.document.experiment.title == "SAXPY"
    assert str(notes.with_name("damaged.json")) in dialogs.warnings.pop()
    assert notes.with_name("damaged.json").read_bytes() == remains
    open_window()
    assert not dialogs.warnings


def test_files_of_a_later_release_are_left_as_they_are(app, open_window):
    notes, settings = crash(app.edit("1000", "7")), state_folder() / "window.json"
    app.window.preferences.save()
    for path in (notes, settings):
        content = json.loads(path.read_bytes())
        assert content["format"] == 1
        path.write_text(json.dumps(content | {"format": 2, "theme": "light"}))
    before = notes.read_bytes(), settings.read_bytes()
    older = open_window(preferences=Preferences.load())
    assert "later release" in older.window.statusBar().currentMessage()
    assert older.window.preferences.theme == "dark" and older.window.close()
    assert (notes.read_bytes(), settings.read_bytes()) == before


@pytest.mark.parametrize(
    "content",
    [b"", b"[]", b"\xff\xfe\x00", b'{"format": "x"}', b'{"arrangement": {"sizes": {"down": [1e18]}}}'],
)
def test_damaged_settings_give_the_defaults_and_are_replaced(monkeypatch, tmp_path, content):
    monkeypatch.setenv("GPU_EXPLORER_STATE", str(tmp_path))
    (tmp_path / "window.json").write_bytes(content)
    preferences = Preferences.load()
    assert preferences.arrangement is None
    preferences.theme = "light"
    preferences.save()
    assert Preferences.load().theme == "light"


def test_two_windows_do_not_undo_each_others_settings(monkeypatch, tmp_path):
    monkeypatch.setenv("GPU_EXPLORER_STATE", str(tmp_path))
    one, other = Preferences.load(), Preferences.load()
    one.lesson_folders, other.theme = ["course"], "light"
    one.save()
    other.save()
    assert (Preferences.load().lesson_folders, Preferences.load().theme) == (["course"], "light")


def test_run_tries_again_to_set_up_the_simulator(open_window, scale_file, monkeypatch):
    def no_room(on_progress):
        raise ExplorerError("The simulator could not be compiled.")

    with monkeypatch.context() as full_disk:
        full_disk.setattr(engine, "is_built", lambda: False)
        full_disk.setattr(engine, "build", no_room)
        app = open_window(scale_file)
    assert "could not be compiled" in app.problems[0][2]
    assert app.run().result and app.problems == []


def test_a_fault_in_a_paint_or_a_timer_is_reported_once_and_the_text_is_kept(app, report, monkeypatch):
    app.run()
    app.session.document.set_text("// not yet on disk")
    ticks = []
    monkeypatch.setattr(Bars, "_pitch", property(lambda bars: {}["<b>pitch"]))
    timer = QTimer(interval=0)
    timer.timeout.connect(lambda: (ticks.append(app.window.update()), 1 / 0))
    timer.start()
    app.wait(lambda: "<b>pitch" in report.details.toPlainText())
    (notes,) = state_folder().glob("unsaved/*/notes.json")
    assert json.loads(notes.read_bytes())["text"] == "// not yet on disk"
    app.click(report.copy)
    copied = QApplication.clipboard().text()
    assert (copied.count("ZeroDivisionError"), copied.count("KeyError"), "paintEvent" in copied) == (
        1,
        1,
        True,
    )
    report.accept()
    ticks.clear()
    app.wait(lambda: len(ticks) > 5)
    timer.stop()
    assert not report.isVisible()
    app.window.summary.hide()


def test_a_fault_on_a_worker_is_reported_and_the_window_goes_on(app, report, monkeypatch):
    with monkeypatch.context() as broken:
        broken.setattr(session_module, "build", lambda draft: [][0])
        app.edit("1000", "7")
    assert report.isVisible() and "IndexError" in report.details.toPlainText()
    assert app.run().result.outputs["out"][0] == 7
