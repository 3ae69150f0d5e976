"""The Frame pane in the window."""

import numpy as np
from PySide6.QtCore import QPoint

from explorer.analysis.pixels import ShadingWave
from explorer.drawing.frame.overlays import Overlay
from explorer.drawing.shapes import Bitmap, Text
from explorer.experiment.model import Step
from explorer.gui import theme
from explorer.gui.lessons.guide import Guide
from tests.graphics.layers import CLEARS, DRAW, SIDE, counts, run_layers

GPU = {"gpu": "hd7970"}


def words(picture):
    return [each.text for each in picture.shapes if isinstance(each, Text)]


def test_the_frame_follows_the_cursor_and_a_pixel_leads_to_its_wave(open_window, tmp_path):
    written_at = run_layers(tmp_path, keys=GPU).pixels()["cycle"]
    app = open_window(tmp_path / "scene.toml")
    view, session = app.window.workspace.view("Frame"), app.session
    assert view.isVisible() and "Press Run" in view.explanation
    app.run()
    once = counts()[1] == 1
    for cycle in (int(np.median(written_at[once])), int(written_at[once].min())):  # the second goes back
        app.seek(cycle)
        assert (view.canvas.values[..., :3].any(axis=2) == (written_at < cycle))[once].all()
        assert any(f"At cycle {cycle:,}" in each for each in words(view.pane.picture))

    app.seek(session.playback.frontier)
    place = next(each.rect for each in view.pane.picture.shapes if isinstance(each, Bitmap))
    app.click(
        view.pane, pos=QPoint(place.x + place.w * 73 // (2 * SIDE), place.y + place.h * 53 // (2 * SIDE))
    )
    app.settle()
    assert {"Pixel (36, 26)", "overwritten", "written"} <= set(words(view.pane.picture))
    assert "Triangle 2" in words(view.slide(theme.current()))
    spot = [each for each in view.pane.picture.spots if isinstance(each.value, ShadingWave)][-1]
    app.click(view.pane, pos=QPoint(*map(round, spot.rect.centre)))
    app.settle()
    record, wave = session.run.result.pixels()[26, 36], session.replay.frame.wave
    assert (session.selection.cu, session.selection.dispatch) == (record["cu"], 1)
    assert (wave.dispatch, wave.group[0]) == (1, record["wave"]) and session.playback.cycle < record["cycle"]


def test_a_step_names_an_overlay_and_a_target_is_chosen(open_window, scale_file, tmp_path):
    name = "<b>shadow"
    only_depth = {
        "vertex": "place",
        "vertex_args": ["vertices"],
        "vertices": 6,
        "depth": name,
        "clear_depth": 1,
    }
    draws = [only_depth, DRAW | CLEARS | {"vertices": 18}]
    run_layers(tmp_path, draws=draws, buffers={name: {"shape": [15, 33]}}, keys=GPU, mode="functional")
    app = open_window(tmp_path / "scene.toml")
    app.run()
    view, guide = app.view("Frame"), Guide(app.session, app.window.workspace)
    assert [view.target.itemText(n) for n in range(view.target.count())] == ["frame", name]
    for target in (name, "frame"):
        for overlay in reversed(Overlay):
            pane = "Frame" if overlay is Overlay.PICTURE else f"Frame/{overlay.value}"
            with app.qtbot.waitSignal(guide.arrived):
                guide.visit(Step(title="A step", panes=(pane,), image=target))
            assert (view.overlay, view.canvas.name) == (overlay, target) and words(view.pane.picture)
    app.window.files.open(str(scale_file))
    assert app.settle().window.workspace.view("Chip").isVisible()
    app.run()
    assert "no draws" in app.view("Frame").explanation
