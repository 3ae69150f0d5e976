"""Lectures and lessons' steps in the window, and decks."""

import os
import re
import subprocess
import sys

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QMessageBox

from explorer.errors import InputError
from explorer.gui import theme

Key = Qt.Key
TALK = """
title = "Scaling <b>up</b>"

[[step]]
title = "Twice <b>"
caption = "${SQ_WAVES} waves wrote ${sum(out)}."
open = "scaling.toml"
highlight = ["l2"]

[[step]]
title = "Inside"
panes = ["ISA", "Chip"]
place = "cu0/simd0"
instruction = "global_store"

[[step]]
title = "The store"
variant = "three-times"
parameters = { n = 128 }
panes = ["Access"]
line = 2
wave = 1

[[step]]
title = "Early"
gpu = "hd7970"
cycle = 100
panes = ["Chip", "Waves"]
span = 50
"""


@pytest.fixture
def talk(lesson_file):
    path = lesson_file.with_name("talk.toml")
    path.write_text(TALK)
    return path


def arrive(app):
    projector = app.window.presenter.projector
    app.wait(lambda: not projector.guide.is_busy)
    return app.settle()


def press(app, key, modifier=Qt.KeyboardModifier.NoModifier):
    app.window.activateWindow()
    app.wait(app.window.isActiveWindow)
    app.qtbot.keyClick(QApplication.focusWidget() or app.window, key, modifier)
    return arrive(app)


def on_screen(app):
    return app.window.presenter.headline.title.text(), {each.title for each in app.window.workspace.showing()}


def test_keys_walk_through_the_steps_and_each_finds_its_spot(open_window, talk):
    app = arrive(open_window(talk))
    window, session, presenter = app.window, app.session, app.window.presenter
    assert on_screen(app) == ("Twice <b>", {"Chip"}) and not window.toolbar.isVisible()
    assert presenter.headline.caption.text() == "8 waves wrote 1,024."  # 512 work-items write 2 each
    assert session.gpu.key == "mi100" and session.rests and window.diagram.canvas.overlay
    first_run = session.run

    press(app, Key.Key_Right)
    assert on_screen(app) == ("Inside", {"ISA", "Chip"}) and session.run is first_run
    assert window.diagram.place == "cu0/simd0" and not window.diagram.canvas.overlay
    issues = session.replay.trace.issues
    (issue,) = issues[(issues["cycle"] == session.playback.cycle - 1) & (issues["simd"] == 0)]
    assert "global_store" in session.run.programs[0].instructions[issue["pc"]].text
    assert session.selection.wave == issue["wave"]

    third = presenter.projector.lecture.slides[2].experiment
    app.wait(lambda: (run := presenter.projector.rehearsal.run_of(third)) and run.result)
    rehearsed = presenter.projector.rehearsal.run_of(third)
    press(app, Key.Key_PageDown)
    assert session.run is rehearsed and session.gpu.key == "hd5870"
    assert list(session.accesses.shown.addresses) == [4 * i for i in range(64, 128)]

    press(app, Key.Key_Space)
    press(app, Key.Key_Right)  # past the end
    assert on_screen(app) == ("Early", {"Chip", "Waves"}) and session.playback.cycle == 100
    assert window.workspace.view("Waves").timeline.span == (55, 105)
    press(app, Key.Key_PageUp)
    assert session.run is rehearsed and session.accesses.shown.wave == 1
    assert on_screen(press(app, Key.Key_Home))[0] == "Twice <b>"

    press(app, Key.Key_Period)
    assert window.grab().toImage().pixelColor(300, 300).name() == "#000000"
    assert on_screen(press(app, Key.Key_Right))[0] == "Twice <b>" and not presenter.cover.isVisible()


def test_escape_gives_the_window_and_its_keys_back(open_window, talk):
    app = open_window()
    before = on_screen(app)[1]
    app.window.files.take(talk)
    press(arrive(app), Key.Key_Right)
    press(app, Key.Key_Escape)
    assert on_screen(app)[1] == before and theme.text_scale() == 1
    assert app.window.toolbar.isVisible() and not app.window.presenter.headline.isVisible()
    assert press(app, Key.Key_PageDown).window.presenter.projector.index == 1
    app.choose_gpu("hd7970")
    press(app, Key.Key_R, Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.ShiftModifier)
    assert on_screen(app) == ("Inside", {"ISA", "Chip"}) and app.session.run.gpu.key == "mi100"


def test_an_edit_stays_with_its_run_and_is_never_dropped_unasked(open_window, talk, dialogs):
    files = {path: path.read_bytes() for path in talk.parent.iterdir()}
    app = arrive(open_window(talk))
    presenter = app.window.presenter
    app.edit("UNIT * factor", "10 * factor")
    press(app, Key.Key_PageDown)
    press(app, Key.Key_Left)
    assert presenter.headline.caption.text() == "8 waves wrote 10,240." and not dialogs.questions
    press(app, Key.Key_End)  # and Cancel
    assert len(dialogs.questions) == 1 and presenter.projector.index == 0
    dialogs.answer = QMessageBox.StandardButton.Discard
    press(app, Key.Key_End)
    press(app, Key.Key_Home)
    assert presenter.headline.caption.text() == "8 waves wrote 1,024."
    assert {path: path.read_bytes() for path in talk.parent.iterdir()} == files


def test_a_step_that_cannot_be_shown_says_why_and_the_lecture_goes_on(open_window, talk):
    talk.with_name("bad.cl").write_text("__kernel void k() { nothing(); }")
    mistakes = {
        'place = "cu999"': "has no cu999",
        'highlight = ["l22"]': "Did you mean 'l2'",
        "cycle = 99999999": "no cycle 99,999,999",
        "dispatch = 2": "no dispatch 2",
        'instruction = "v_mfma"': "cu0 issues no instruction with 'v_mfma'",
        "line = 3": "no line 3",
        'line = 1, panes = ["Access"]': "Line 1 has no memory",
        'image = "in", panes = ["Buffers"]': "no buffer 'in'",
        'panes = ["Specs/Trend"]': "Did you mean 'Trends'",
        'caption = "${second}"': "'seconds'",
        'open = "bad.cl"': "nothing",
        'caption = "${SQ_WAVES}"': "8",
    }
    opened = [keys if "open" in keys else f'open = "scaling.toml", {keys}' for keys in mistakes]
    talk.write_text("step = [" + ", ".join(f'{{ title = "T", {keys} }}' for keys in opened) + "]")
    app = arrive(open_window(talk))
    for cause in mistakes.values():
        assert cause in app.window.presenter.headline.caption.text()
        press(app, Key.Key_Right)


def test_a_misspelt_pane_is_reported_before_the_lecture_starts(open_window, talk):
    app = open_window()
    talk.write_text(TALK.replace('"Access"', '"Acess"'))
    with pytest.raises(InputError, match=r"talk.toml: step 3: .*Did you mean 'Access'"):
        app.window.files.take(talk)
    assert app.window.toolbar.isVisible()


def pages(path):
    return len(re.findall(rb"/Type /Page\b", path.read_bytes()))


def test_the_window_saves_a_deck_and_stays_on_its_step(open_window, talk, dialogs, tmp_path):
    app = press(arrive(open_window(talk)), Key.Key_Right)
    run, dialogs.files = app.session.run, [tmp_path / "deck"]
    app.command("Save as a PDF deck…")
    assert pages(tmp_path / "deck.pdf") == 4
    assert on_screen(app)[0] == "Inside" and app.session.run is run

    deck = (tmp_path / "deck.pdf").read_bytes()
    talk.write_text(TALK.replace("cycle = 100", "cycle = 99999999"))
    dialogs.files = [tmp_path / "deck.pdf"]
    arrive(app.command("Read the file again")).command("Save as a PDF deck…")
    assert dialogs.warnings.pop().startswith("talk.toml: step 4: the run ends at")
    assert on_screen(app)[0] == "Inside" and (tmp_path / "deck.pdf").read_bytes() == deck


def test_the_command_writes_a_deck_of_vectors_and_text_with_no_display(talk, tmp_path):
    hidden = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    environment = {name: value for name, value in os.environ.items() if name not in hidden}
    command = [sys.executable, "-m", "explorer", "lecture", talk, "-o", tmp_path / "deck.pdf"]
    assert not subprocess.run(command, env=environment, check=True, capture_output=True).stderr
    content = (tmp_path / "deck.pdf").read_bytes()
    assert pages(tmp_path / "deck.pdf") == 4 and b"SourceSansPro" in content and len(content) < 400_000
    width, height = map(float, re.search(rb"/MediaBox \[0 0 ([\d.]+) ([\d.]+)", content).groups())
    assert width / height == pytest.approx(16 / 9, rel=0.01)


def test_a_lessons_steps_take_the_student_to_the_spot(open_window):
    app = open_window("lds-banks")
    panel, session = app.window.classroom.panel, app.session
    stepper, passes = panel.stepper, []
    for control in (stepper.start, stepper.next, stepper.next):
        app.click(control)
        app.wait(lambda: not stepper.guide.is_busy)
        assert app.window.workspace.view("Access").isVisible() and session.accesses.shown.line == 29
        passes.append(session.accesses.shown.passes)
    # Half a wave is served at a time: 32 lanes in one bank take 32 turns.
    assert passes == [64, 2, 2] and panel.choices[2].isChecked() and not stepper.next.isEnabled()
    panel.choices[0].click()
    assert not stepper.caption.isVisible() and stepper.start.isVisible()
