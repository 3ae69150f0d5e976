import pytest
from PySide6.QtCore import Qt

from explorer.drawing.place import Zoom
from explorer.engine.causes import Cause
from explorer.gui.state import replay
from explorer.hardware import MAIN_GPUS


def waves_drawn(app, cu, simd):
    snapshot = app.settle().window.diagram.canvas.moment.snapshots[cu]
    return [wave for wave in snapshot.waves if wave.simd == simd]


@pytest.mark.parametrize("gpu", MAIN_GPUS)
def test_the_end_of_a_run_shows_a_real_busy_cycle_and_names_it(app, gpu):
    run = app.choose_gpu(gpu).run()
    bar = app.view("Chip").rest_bar
    app.window.diagram.set_place("cu0/simd0")
    resting, cycle = waves_drawn(app, 0, 0), app.window.diagram.canvas.moment.cycle
    assert any(wave.cause == Cause.ISSUED for wave in resting)
    assert app.session.playback.at_end and 0 < cycle < run.result.cycles
    assert bar.isVisible() and f"{cycle:,}" in bar.typical.text()
    app.click(bar.averages)
    assert app.window.diagram.canvas.moment.activity.cycles == run.result.cycles
    app.click(bar.typical)
    app.click(bar.typical)
    assert waves_drawn(app, 0, 0) == resting
    assert app.session.playback.cycle == cycle and not bar.isVisible()


def test_a_unit_that_never_held_a_wave_says_so(app):
    app.choose_gpu("mi100").fill("parameters.n", 128).run()
    app.window.diagram.set_place("cu119")
    assert app.view("Chip").rest_bar.typical.text() == "No wave ran here"


def test_zooming_in_moves_a_paused_cursor_only_off_an_empty_unit(app):
    app.run()
    app.seek(1)
    canvas = app.window.diagram.canvas
    app.window.diagram.set_place("cu0")  # as a bookmark does
    assert app.settle().session.playback.cycle == 1
    canvas.go_to(Zoom(0, 0), glide=True)
    assert waves_drawn(app, 0, 0)
    busy = app.session.playback.cycle + 1
    canvas.go_to(Zoom(0))
    app.seek(busy)
    canvas.go_to(Zoom(0, 0), glide=True)
    assert app.settle().session.playback.cycle == busy


def test_the_diagram_stays_lit_when_the_replay_cannot_keep_up(app, monkeypatch):
    run, session = app.run(), app.session
    busy = session.resting.moment.cycle
    app.seek(1)
    monkeypatch.setattr(replay, "PATIENCE_SECONDS", 0)
    monkeypatch.setattr(replay.Lane, "has_newer", True)
    app.seek(busy)
    assert session.replay.frame.cycle < busy
    asked, _ = session.replay._asked
    plotted = run.latest.recording.between(busy - asked.span, busy)
    assert session.pictured.activity.count("simd", "wave_cycles").sum() > 0
    assert (session.pictured.activity.values == plotted.values).all()


@pytest.mark.parametrize("way_back", ["link", "second click", "run", "zoom"])
def test_findings_come_back_after_a_click_on_a_block(app, way_back):
    workspace, canvas = app.window.workspace, app.window.diagram.canvas
    point = canvas.centre_of(
        next(block for block in canvas.scene.blocks if block.gauge == "vector")
    ).toPoint()
    app.click(canvas, pos=point)
    assert workspace.view("Inspector").isVisible() and not workspace.view("Findings").isVisible()
    if way_back == "link":
        app.click(workspace.view("Inspector").back)
    elif way_back == "second click":
        app.click(canvas, pos=point)
    elif way_back == "run":
        app.run()
    else:
        app.qtbot.keyClick(canvas, Qt.Key.Key_Return)
    assert workspace.view("Findings").isVisible()
