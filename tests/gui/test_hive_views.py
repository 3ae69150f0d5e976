"""The window, with a run on several GPUs."""

import numpy as np
import pytest
from PySide6.QtCore import Qt

from explorer.analysis.accesses import OnLine
from explorer.analysis.hive import Seat
from explorer.drawing.grid_map import Visit
from tests.engine.commands import experiment


@pytest.fixture
def hive(open_window, tmp_path):
    """GPUs 0 to 2 each work on the next one's quarter. GPU 3 only lends its memory."""
    step = {"repeat": 3, "gpu": "iteration", "global_size": "1024 << iteration"}
    step["args"] = ["data + (iteration + 1) * 16384 bytes", 7, 1]
    buffers = {"data": {"type": "uint", "count": 16384, "placement": "spread"}}
    keys = {"hive": 4, "gpu": "mi100", "overrides": {"chip.compute_units": 8}}
    app = open_window(
        experiment(tmp_path, buffers, step, bookmark=[{"name": "All", "place": "hive"}], **keys)
    )
    app.run()
    return app


def click_card(app, number):
    canvas = app.view("Chip").diagram.canvas
    card = next(each for each in canvas.scene.blocks if each.topic == "card" and number in each.span)
    app.click(canvas, pos=canvas.centre_of(card).toPoint())
    app.settle()


def test_a_click_on_a_card_turns_the_panes_to_it(hive, scale_file):
    session, diagram = hive.session, hive.view("Chip").diagram
    assert np.count_nonzero(session.run.result.outputs["data"][4096:]) == 1024 + 2048 + 4096
    hive.qtbot.keyClick(diagram.canvas, Qt.Key.Key_Escape)
    assert diagram.place == "hive"
    cycle, first = session.run.latest.cycle - 500, session.run
    hive.seek(cycle)
    click_card(hive, 3)
    assert (diagram.place, session.run) == ("hive", first)
    assert "GPU 3 runs no kernel" in hive.window.statusBar().currentMessage()
    click_card(hive, 2)
    assert (diagram.place, session.seat, session.playback.cycle) == ("", Seat(2, 4), cycle)
    assert (first.summary.counters["Wavefronts"], session.run.summary.counters["Wavefronts"]) == (16, 64)
    assert diagram.breadcrumb.levels[0].text() == "GPU 2 of 4" and not session.document.is_modified
    assert "GPU 2 of 4" in hive.window.statusBar().state.text()
    assert hive.command("All") and diagram.place == "hive"

    hive.window.files.open(str(scale_file))
    hive.settle()
    assert diagram.place == "" and not diagram.breadcrumb.hive.isVisible()


def test_every_pane_shows_a_dispatch_of_another_gpu(hive):
    session = hive.session
    session.accesses.open(OnLine(3, dispatch=2))
    hive.settle()
    session.accesses.go_to(session.accesses.shown.issued + 5)
    assert (session.selection.dispatch, session.selection.wave) == (0, None)  # the one launch made all three
    for title in hive.window.workspace.pages:
        assert not hive.view(title).grab().isNull()
    hive.view("Access")
    session.accesses.step_execution(-1)
    hive.settle()
    assert "click GPU 2" in hive.window.statusBar().currentMessage()

    grid = hive.view("Grid")
    grid.dispatch.setValue(2)
    assert "GPU 1 of 4" in grid.slide_note()
    group = session.run.latest.group_logs[1][3]
    grid.pane.clicked.emit(Visit(int(group["cu"]), int(group["start"]) + 50))
    hive.settle()
    waves = session.replay.frame.snapshots[int(group["cu"])].waves
    assert session.seat == Seat(1, 4) and {each.dispatch for each in waves} == {1}


def test_stepping_forth_and_back_stays_on_the_shown_gpu(hive):
    session = hive.session
    session.show_gpu(1)
    hive.settle().seek(0)
    stops = []
    for direction in (1, 1, 1, -1, -1):
        session.debugger.step_instruction(direction)
        hive.settle()
        stops.append((session.playback.cycle, session.replay.frame.wave.dispatch))
    assert stops[:3] == stops[:1:-1] == sorted(set(stops)) and {number for _, number in stops} == {1}
