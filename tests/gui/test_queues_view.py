"""The Queues pane, its exports, and the launch form's keys for queues, copies and hives."""

import json
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QApplication, QComboBox, QLabel, QMessageBox

from explorer.experiment import open_experiment
from explorer.gui import theme
from explorer.gui.diagram import export
from tests.engine.commands import experiment

NAME = "<b>a & b</b>"
BUFFERS = {
    "outside": {"type": "uint", "count": 256, "fill": "iota", "placement": "host"},
    "back": {"type": "uint", "count": 256, "placement": "host"},
    "data": {"type": "uint", "count": 256, "gpu": 1},
    "other": {"type": "uint", "count": 4096, "placement": "spread"},
}
STAGED = {
    "name": NAME,
    "gpu": 1,
    "priority": 2,
    "args": ["data + 256 bytes", 7, 900],
    "copy_before": {"from": "outside", "to": "data", "queue": 1},
    "copy_after": {"from": "data", "to": "back", "bytes": 1024},
}
WAITING = {"args": ["other", 1, 300], "wait_for": [NAME], "queue": 2}


@pytest.fixture
def hive_file(tmp_path):
    return experiment(tmp_path, BUFFERS, STAGED, WAITING, hive=2, shown_gpu=1)


def centre(rect):
    return QPoint(*map(round, rect.centre))


def test_a_click_selects_a_dispatch_and_the_wheel_zooms(open_window, hive_file, qtbot):
    app = open_window(hive_file)
    assert "Press Run" in app.view("Queues").explanation
    start, end = app.run().result.simulation.command_log[["began", "end"]][1].tolist()
    pane = app.view("Queues").pane
    assert pane.picture.shapes and NAME in pane.tip_at(centre(pane.chart.bars[0]))
    bar = pane.chart.bars[1]
    assert "waits for data → back" in pane.tip_at(QPoint(pane.chart.axis.plot.x + 9, centre(bar).y()))
    app.click(pane, pos=centre(bar))
    assert app.session.selection.dispatch == pane.selected == 1
    assert app.session.playback.cycle == pytest.approx((start + end) / 2, abs=(end - start) / 20)
    app.session.selection.select_dispatch(0)
    assert pane.selected == 0

    point, before = QPointF(centre(bar)), pane.chart.axis.cycle_at(centre(bar).x())
    keys = (Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase, False)
    QApplication.sendEvent(pane, QWheelEvent(point, point, QPoint(), QPoint(0, 240), *keys))
    assert pane.picture.shapes and pane.chart.bars[1].w > 1.5 * bar.w
    assert pane.chart.axis.cycle_at(point.x()) == pytest.approx(before)
    cursor = app.session.playback.cycle
    qtbot.mousePress(pane, Qt.MouseButton.LeftButton, pos=centre(bar) - QPoint(200, 0))
    qtbot.mouseMove(pane, centre(bar) - QPoint(150, 0))
    qtbot.mouseRelease(pane, Qt.MouseButton.LeftButton, pos=centre(bar) - QPoint(150, 0))
    assert pane.picture.shapes and pane.chart.axis.x_of(before) == pytest.approx(point.x() + 50)
    assert app.session.playback.cycle == cursor
    qtbot.mouseDClick(pane, Qt.MouseButton.LeftButton, pos=centre(bar))
    assert pane.picture.shapes and pane.chart.bars[1] == bar


def test_the_picture_and_the_trace_are_exported_with_names_as_text(open_window, hive_file, dialogs, tmp_path):
    app = open_window(hive_file).command("Trace for Perfetto…")
    assert "needs a timed run" in dialogs.warnings.pop()
    app.run()
    dialogs.files = [tmp_path / "trace"]
    app.command("Trace for Perfetto…")
    assert NAME in [each["name"] for each in json.loads((tmp_path / "trace.json").read_text())["traceEvents"]]
    export.save_picture(app.view("Queues").slide(theme.current()), tmp_path / "queues.svg", 1)
    assert {NAME, "GPU 0", "GPU 1", "DMA 0"} <= set(
        ElementTree.parse(tmp_path / "queues.svg").getroot().itertext()
    )
    app.session.set_mode("estimate")
    app.session.open(open_experiment("saxpy"))
    app.settle().run()
    assert "An estimate has no timeline" in app.view("Queues").explanation


def commands(opened):
    """All but what the form fills in."""
    launches = [replace(each, args=(), global_size=None, local_size=None) for each in opened.dispatches]
    places = {name: (each.placement, each.gpu) for name, each in opened.buffers.items()}
    return launches, places, opened.hive, opened.shown_gpu


@pytest.mark.parametrize("dispatches", [[STAGED], [STAGED, WAITING]])
def test_no_key_is_lost_by_an_edit_a_crash_or_a_save(open_window, tmp_path, dialogs, dispatches):
    path = experiment(tmp_path, BUFFERS, *dispatches, hive=2, shown_gpu=1)
    written = commands(open_experiment(path))
    app = open_window(path).edit("10 * value", "100 * value").fill("args.digit", 3)
    app.fill("args.data.size", 512).fill("args.data.contents", "").fill("args.data.contents", "iota")
    copies = app.view("Launch").findChildren(QLabel, "copies")[-1].text()
    assert copies == "Before: outside → data, in queue 1\nAfter: data → back, 1024 bytes"
    assert commands(app.session.document.experiment) == written
    app.window.recovery.write()
    app.window.recovery._lock.unlock()  # as when its process dies
    restored = open_window()
    assert commands(restored.session.document.experiment) == written
    expected = np.arange(256)
    expected[64:128] = 100 * expected[64:128] + 3
    assert np.array_equal(restored.run().result.outputs["back"], expected)
    dialogs.answer = QMessageBox.StandardButton.Save
    assert restored.window.close() and commands(saved := open_experiment(path)) == written
    assert saved.dispatches[0].args["digit"] == 3


def test_the_form_edits_the_keys(open_window, tmp_path):
    buffers = {"data": {"type": "uint", "count": 4096}, "other": {"type": "uint", "count": 4096}}
    app = open_window(experiment(tmp_path, buffers, {}, {"copy_after": {"from": "data", "to": "other"}}))
    app.fill("hive", 2).fill("shown_gpu", 1).fill("name", "first one").fill("args.data.gpu", 1)
    app.session.selection.select_dispatch(1)
    app.fill("gpu", 1).fill("priority", 3).fill("wait_for", "first one").fill("kernel", "count")
    workload = app.run().prepared.workload
    first, second = workload.dispatches
    assert (workload.hive, workload.shown, workload.homes, first.name) == (2, 1, {"data": 1}, "first one")
    assert (second.gpu, second.priority, workload.awaited[1], len(workload.copies)) == (1, 3, [0], 1)
    assert second.program.signature.name == "count"
    place = app.view("Launch").findChildren(QComboBox, "args.data.placement")[-1]
    place.setCurrentIndex(place.findData("spread"))
    place.activated.emit(place.currentIndex())
    assert app.settle().run().prepared.workload.placements == {"data": "spread"}
    assert "0 to 15" in app.fill("priority", 16).problems[0][2]
