"""Slow motion, and the panes that follow one wave."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent

from explorer.drawing.palette import LIGHT
from explorer.drawing.place import Zoom
from explorer.drawing.shapes import Text
from explorer.drawing.simd.scroll import Row


def words(picture):
    return [shape.text for shape in picture.shapes if isinstance(shape, Text)]


def click_row(app, pane, number):
    rect = next(spot.rect for spot in pane.picture.spots if spot.value == Row(number))
    app.click(pane, pos=QPoint(rect.x + rect.w // 2, rect.y + rect.h // 2))
    app.settle()


def test_zooming_in_slows_playback_unless_the_user_has_chosen_a_speed(app):
    app.run()
    playback, chip = app.session.playback, app.view("Chip")
    usual = playback.speed
    assert usual > 100 and not chip.slow.isVisible()
    chip.diagram.set_place("cu0")  # as a lesson does, to show a whole run there
    assert playback.speed == usual and chip.slow.isVisible()
    chip.diagram.canvas.go_to(Zoom(0, 0), glide=True)
    assert playback.speed <= 4 and chip.slow.isChecked()  # GCN issues every four cycles
    app.view("Memory")
    assert playback.speed == usual
    app.view("Chip")
    playback.set_speed(500)
    assert playback.speed == 500 and not chip.slow.isChecked()
    app.click(chip.slow)
    assert playback.speed <= 4
    playback.play()
    assert playback.cycle == app.session.resting.moment.cycle
    playback.pause()
    chip.diagram.set_place("")
    assert playback.speed == usual


@pytest.mark.parametrize("gpu", ["hd7970", "rx7900xtx"])
def test_slow_motion_shows_every_issue_and_hurries_between_them(app, gpu):
    app.choose_gpu(gpu).fill("parameters.n", 128).run()
    app.window.diagram.set_place("cu0/simd0")
    playback, issues = app.session.playback, app.seek(0).session.replay.trace.issues
    cycles = np.unique(issues["cycle"][issues["simd"] == 0])
    shown = []
    playback.blockSignals(True)
    while not playback.at_end:
        playback.pass_time(0.1)
        shown.append(playback.cycle - 1)
    playback.blockSignals(False)
    assert min(shown.count(cycle) for cycle in cycles) >= 3  # tenths of a second
    assert len(shown) / 10 < (cycles[-1] - cycles[0]) / playback.speed / 4


def test_a_selected_wave_is_followed_in_the_diagram_and_under_lanes(app):
    app.run()
    app.window.diagram.set_place("cu0/simd0")
    canvas, session = app.settle().window.diagram.canvas, app.session
    row = next(block for block in canvas.scene.blocks if block.topic == "wave_slot")
    app.click(canvas, pos=canvas.centre_of(row).toPoint())
    wave = app.settle().session.selection.wave
    assert f"Wave {wave}, cycle by cycle" in words(app.view("Chip").slide(LIGHT))
    lanes = app.view("Lanes")
    own = session.replay.trace.issues[session.replay.trace.issues["wave"] == wave]
    assert f"Wave {wave}: {len(own)} instructions" in words(lanes.slide(LIGHT))
    row = lanes.pane.marked - 1
    click_row(app, lanes.pane, row)
    assert session.playback.cycle == own["cycle"][row] + 1 and lanes.pane.marked == row
    app.press("The next wave", "Lanes")
    assert lanes.life.wave == session.selection.wave > wave


def test_bundles_need_no_run_and_lead_to_their_lines(app):
    view = app.view("Bundles")
    assert "one operation at a time" in view.explanation
    app.choose_gpu("hd5870")
    assert not view.explanation and {*"xyzwt", "in the listing"} <= set(words(view.slide(LIGHT)))
    row = next(at for at, cells in enumerate(view.bundles.cells) if "MULLO_INT" in "".join(cells.values()))
    click_row(app, view.pane, row)
    assert app.session.selection.source_line == 3 and view.pane.marked == row
    middle, before = QPointF(view.pane.rect().center()), words(view.pane.picture)
    down = QWheelEvent(
        *(middle, middle, QPoint(), QPoint(0, -600), Qt.MouseButton.NoButton),
        *(Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase, False),
    )
    view.pane.wheelEvent(down)
    assert "CF_END" in words(view.pane.picture) and "CF_END" not in before
    app.run()
    assert "over the run" in words(view.pane.picture)


def test_the_legend_of_waves_has_a_swatch_for_each_colour(open_window):
    app = open_window("sgemm").choose_gpu("rx7900xtx").fill("parameters.n", 32)
    app.run()
    colours = [key.colour for key in app.view("Waves").legend.keys if key.colour]
    assert 6 <= len(colours) == len(set(colours)) <= 11
