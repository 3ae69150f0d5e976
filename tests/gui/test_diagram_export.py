"""File › Export, worked as a user does, in the real window after a real run."""

from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication

from explorer.drawing.animator import Animator
from explorer.drawing.shapes import Box, Picture
from explorer.gui import theme
from explorer.gui.diagram.export import save_plot, save_widget
from explorer.gui.diagram.export_dialog import ExportDialog
from explorer.gui.diagram.export_menu import ExportMenu
from explorer.gui.diagram.painting import to_image
from explorer.gui.diagram.portable_svg import make_portable


@pytest.fixture
def save_to(monkeypatch, dialogs, tmp_path):
    def choose(name, **choices):
        def accept(dialog):
            for box, text in choices.items():
                getattr(dialog, box).setCurrentText(text)
            dialog.scale.setValue(0.25)
            return True

        monkeypatch.setattr(ExportDialog, "exec", accept)
        dialogs.files = [tmp_path / name]
        return tmp_path / name

    return choose


def pixels(image):
    image = image.convertToFormat(QImage.Format.Format_RGB32)
    return np.array(image.constBits()).reshape(image.height(), -1, 4).astype(int)


def test_the_menu_exports_the_diagram_a_plot_and_the_window(app, save_to, dialogs):
    cycle = app.run().latest.cycle - 300
    app.seek(cycle).view("Chip").diagram.set_place("cu1")
    path = save_to("cu.svg", colours="Light")
    app.settle().command("Diagram…")
    texts = [element.text for element in ElementTree.parse(path).iter() if element.text]
    assert "Compute unit 1" in texts
    assert any(text.startswith(f"cycle {cycle:,}") for text in texts)

    app.view("Bandwidth")
    app.window.findChild(ExportMenu).aboutToShow.emit()
    path = save_to("plot.svg")
    app.command("Bandwidth…")
    assert "<image" not in path.read_text(encoding="utf-8")
    assert "GB/s" in path.read_text(encoding="utf-8")
    clips = ElementTree.parse(path).findall(".//{*}clipPath/{*}path")
    lefts = [float(clip.get("d")[1:].split(",")[0]) for clip in clips]
    assert max(lefts) > 800  # the last plot is clipped where it lies
    page = ElementTree.parse(path).getroot()
    assert page.get("viewBox") == "0 0 1600 900"
    assert {"Bandwidth", "Radeon HD 7970 · scale", "PCIe"} <= {
        text.text for text in page.findall(".//{*}text")
    }

    path = save_to("window.png")
    app.command("Window…")
    assert Image.open(path).size == (2 * app.window.width(), 2 * app.window.height())
    app.command("Copy the diagram")
    assert QApplication.clipboard().image().width() == 3200

    path.write_bytes(b"mine")
    save_to("window")
    app.command("Window…")
    assert "window.png already exists" in dialogs.questions.pop()
    assert path.read_bytes() == b"mine"


def test_the_timeline_and_the_race_export_as_shapes(app, tmp_path):
    app.run()
    waves = app.view("Waves")
    save_plot(waves, tmp_path / "waves.svg", "Waves")
    save_plot(app.command("Compare the four GPUs").view("Compare"), tmp_path / "race.svg", "Race")
    for name, word in (("waves.svg", "SIMD 3"), ("race.svg", "RX 7900 XTX")):
        picture = ElementTree.parse(tmp_path / name)
        assert not picture.findall(".//{*}image")
        texts = [text.text for text in picture.findall(".//{*}text")]
        assert word in texts and "Run again" not in texts

    # Halfway up the first row, the file has the colours that the screen has.
    save_widget(waves, tmp_path / "waves.svg", "Waves")
    geometry, shown = waves.timeline.measure(), waves.grab().toImage()
    drawn = QImage(shown.size(), QImage.Format.Format_RGB32)
    with QPainter(drawn) as painter:
        QSvgRenderer(str(tmp_path / "waves.svg")).render(painter)
    y = waves.timeline.y() + int(geometry.tops[0] + geometry.pitch / 2)
    lines = [
        pixels(image)[y, int(geometry.body.left()) : int(geometry.body.right())] for image in (shown, drawn)
    ]
    same = np.abs(lines[0] - lines[1]).max(axis=-1) < 8
    assert same[(lines[0] != lines[0][0]).any(axis=-1)].mean() > 0.7


def test_an_exported_plot_has_no_cursor_and_leaves_its_pane_as_it_was(app, tmp_path):
    cycles, view = app.run().latest.cycle, app.view("Bandwidth")
    plots = []
    for cycle in (cycles * 7 // 10, cycles * 9 // 10):
        size = app.seek(cycle).view("Bandwidth").size()
        save_plot(view, tmp_path / "plot.png", "Bandwidth")
        plots.append(np.array(Image.open(tmp_path / "plot.png"))[300:800])  # under the figures at the cursor
        assert view.size() == size
    assert np.array_equal(*plots) and len(np.unique(plots[0])) > 5


def test_the_menu_exports_the_run_as_a_gif(app, save_to):
    app.run()
    path = save_to("run.gif", format="Animated GIF of the run")
    app.command("Diagram…")
    assert Image.open(path).n_frames > 10


@pytest.mark.parametrize("place", ["", "cu0", "cu0/simd0"])
def test_redrawing_only_what_changed_gives_the_picture_that_drawing_all_of_it_would(app, place):
    end = app.run().latest.cycle
    canvas = app.view("Chip").diagram.canvas
    app.view("Chip").diagram.set_place(place)
    for cycle in (end - 500, end, end - 350):
        app.seek(cycle)
        stage = canvas.stage
    assert dict(Animator(stage.scene).read(None)) != stage.readings
    size, palette = stage.pixmap.size(), theme.current()
    page = Box(stage.scene.root.rect._replace(x=0, y=0, w=size.width(), h=size.height()), palette.surface)
    shapes = [page, *stage.shapes()]
    whole = to_image(Picture("", size.width(), size.height(), shapes))
    differs = np.abs(pixels(whole) - pixels(stage.pixmap.toImage())).max(axis=-1) > 130
    assert differs.mean() < 0.001  # stamped words start on whole pixels


def test_hairlines_move_to_the_pages_coordinates():
    document = b"""<svg xmlns="http://www.w3.org/2000/svg"><g transform="matrix(10,0,0,-2,5,100)">
        <path vector-effect="non-scaling-stroke" d="M1,1 L2,1e1"/>
        <rect x="1" y="1" width="1" height="1"/></g></svg>"""
    ((path, rect),) = ElementTree.fromstring(make_portable(document))
    assert path.attrib == {"d": "M15.00,98.00 L25.00,80.00"}
    assert rect.get("transform") == "matrix(10,0,0,-2,5,100)"
