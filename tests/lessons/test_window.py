from PySide6.QtWidgets import QCheckBox, QComboBox, QFileDialog, QMessageBox

from explorer.experiment import open_experiment
from explorer.gui.lessons.plot import LessonPlot
from explorer.gui.view import Area
from explorer.gui.widgets.bars import Bars


def totals(panel):
    return [(bar.name, bar.figure) for bar in panel.results.widget().findChildren(Bars)[0].bars]


def test_the_gallery_opens_a_lesson_in_its_view_and_runs_it(open_window):
    app = open_window()
    classroom, workspace = app.window.classroom, app.window.workspace
    assert not classroom.panel.isVisible()
    app.click(app.window.toolbar.lessons)
    assert classroom.gallery.cards[3].heading == "4.  EXEC mask"
    app.click(classroom.gallery.cards[3])
    app.settle()
    assert not classroom.gallery.isVisible() and classroom.panel.isVisible()
    assert "EXEC mask switches off" in classroom.panel.prose.toPlainText()
    assert app.window.diagram.place == "cu0/simd0" and workspace.view("Registers").isVisible()
    classroom.panel.choices[2].click()
    app.settle()
    assert totals(classroom.panel) == [("Lanes disagree", "12"), ("Agree, branches", "8")]

    assert Area.RIGHT in workspace.closed
    app.window.files.open("saxpy")
    assert not classroom.panel.isVisible() and Area.RIGHT not in workspace.closed


def test_the_gallery_goes_to_a_theme_and_keeps_the_lessons_of_one_gpu(open_window):
    app = open_window()
    app.window.classroom.show_gallery()
    gallery = app.window.classroom.gallery

    def themes():
        return [gallery.contents.item(row).text() for row in range(gallery.contents.count())]

    def in_view():
        return [card.heading for card in gallery.cards if not card.visibleRegion().isEmpty()]

    app.wait(lambda: "5.  A triangle's way" in in_view() and "Path tracer" not in in_view())
    gallery.contents.setCurrentRow(themes().index("Ray tracing"))
    assert "Path tracer" in in_view() and "Occupancy" not in in_view()
    assert gallery.contents.currentItem().text() == "Ray tracing"

    app.click(gallery.gpus.buttons["MI100"])
    titles = {card.heading for card in gallery.cards}
    assert {"Matrix cores", "Memory ladder"} <= titles and "Occupancy" not in titles
    assert "Several GPUs" in themes() and not {"Start here", "Graphics"} & {*themes()}


def test_a_lesson_names_the_dispatch_to_show(open_window, lesson_file):
    again = '[[dispatch]]\nglobal_size = 64\nargs = ["out", "factor"]\n[expect]'
    lesson_file.write_text(lesson_file.read_text().replace("order", "dispatch").replace("[expect]", again))
    assert open_window(lesson_file).field("global_size").text() == "64"


def test_a_lecturers_folder_joins_the_gallery(open_window, lesson_file, monkeypatch):
    app = open_window()
    classroom = app.window.classroom
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(lesson_file.parent))
    classroom.show_gallery()
    app.click(classroom.gallery.add)
    assert app.window.preferences.lesson_folders == [str(lesson_file.parent)]
    app.wait(lambda: classroom.gallery.contents.currentItem().text() == "course")
    assert not classroom.gallery.cards[-1].visibleRegion().isEmpty()
    app.click(classroom.gallery.cards[-1])
    app.settle()
    buffers = app.window.workspace.view("Buffers")
    assert (buffers.name.currentText(), buffers.form.currentText()) == ("out", "Image")
    app.click(classroom.panel.run_all)
    app.settle()
    assert totals(classroom.panel) == [("Twice", "1,024"), ("Three times", "1,536")]
    plot = classroom.panel.results.widget().findChildren(LessonPlot)[0]
    assert plot.curves == {"MI100": {256: 512, 1024: 2048}}


def test_edits_follow_the_variants_and_never_touch_the_lesson(open_window, lesson_file, dialogs, tmp_path):
    before = {path: path.read_bytes() for path in lesson_file.parent.iterdir()}
    app = open_window(lesson_file)
    panel = app.window.classroom.panel
    app.edit("UNIT * factor", "10 * factor")
    panel.choices[1].click()
    app.settle()
    assert not dialogs.questions and app.session.gpu.key == "hd5870"
    assert totals(panel) == [("Twice", "1,024"), ("Three times, edited", "15,360")]

    app.fill("repeat", 2)
    panel.choices[0].click()  # and Cancel
    assert dialogs.questions and panel.choices[1].isChecked()
    dialogs.answer, dialogs.files = (
        QMessageBox.StandardButton.Save,
        [tmp_path / "mine.cl", tmp_path / "mine.toml"],
    )
    panel.choices[0].click()
    app.settle()
    assert app.session.gpu.key == "mi100"
    saved = open_experiment(tmp_path / "mine.toml")
    assert "10 * factor" in saved.source.text and saved.dispatches[0].repeat == 2
    assert {path: path.read_bytes() for path in lesson_file.parent.iterdir()} == before


def test_the_launch_form_edits_and_keeps_scheduling_and_placement(open_window, dialogs, tmp_path):
    app = open_window("write-compression:1")
    for key, text in (("repeat", 3), ("queue", "iteration % 2"), ("barrier", "false")):
        app.fill(key, text)
    place = app.view("Launch").findChild(QComboBox, "args.picture.placement")
    place.setCurrentIndex(1)
    place.activated.emit(1)
    app.settle().fill("args.picture.contents", "7")
    assert app.view("Launch").findChild(QCheckBox, "args.picture.surface").isChecked()
    workload = app.run().prepared.workload
    assert [(each.queue, each.barrier) for each in workload.dispatches] == [
        (0, False),
        (1, False),
        (0, False),
    ]
    assert (workload.placements, workload.surfaces) == ({"picture": "host"}, {"picture": 64})
    dialogs.files = [tmp_path / "mine.toml"]
    app.command("Save as an experiment…")
    saved = open_experiment(tmp_path / "mine.toml")
    launch, picture = saved.dispatches[0], saved.buffers["picture"]
    assert (launch.repeat, launch.queue, launch.barrier) == (3, "iteration % 2", False)
    assert (picture.placement, picture.surface, picture.fill) == ("host", True, 7)
