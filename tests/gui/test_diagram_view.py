import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QFontMetricsF, QWheelEvent
from PySide6.QtWidgets import QApplication

from explorer.drawing.typeface import text_width
from explorer.gui import theme
from explorer.gui.commands.help import GlossaryView
from explorer.gui.diagram.inspector import Inspector
from explorer.gui.diagram.view import DiagramView
from explorer.hardware import MAIN_GPUS, load_gpu

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def view(qtbot):
    view = DiagramView()
    qtbot.addWidget(view)
    view.resize(720, 400)
    view.set_gpu(load_gpu("hd7970"))
    view.show()
    return view


def point_of(view, topic, number):
    blocks = [b for b in view.canvas.scene.blocks if (b.topic, b.span) == (topic, range(number, number + 1))]
    return view.canvas.centre_of(blocks[0]).toPoint()


def turn_wheel(view, point, notches):
    for _ in range(abs(notches)):
        turn = QPoint(0, 120 if notches > 0 else -120)
        rest = (Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase, False)
        QApplication.sendEvent(
            view.canvas, QWheelEvent(QPointF(point), QPointF(point), QPoint(), turn, *rest)
        )


@pytest.mark.parametrize("bold", [False, True])
def test_qt_draws_text_as_wide_as_the_layout_measured_it(qapp, bold):
    text, font = "Ultra-threaded dispatch × 1,228 GB/s · µs", theme.ui_font(13, bold)
    font.setKerning(False)
    assert QFontMetricsF(font).horizontalAdvance(text) == pytest.approx(text_width(text, 13, bold), rel=0.01)


def test_the_wheel_magnifies_then_enters_the_cu_under_the_pointer_and_leads_back(view):
    point, words = (
        point_of(view, "cu", 21),
        lambda: sum(bool(b.lettering.size) for b in view.canvas.scene.blocks),
    )
    watched, before = [], words()
    view.cu_watched.connect(watched.append)
    turn_wheel(view, point, 2)
    assert view.place == ""
    assert words() > before
    turn_wheel(view, point, 1)
    assert (view.place, watched, list(view.needed_cus)) == ("cu21", [21], [21])
    turn_wheel(view, point_of(view, "simd", 21 * 4 + 2), 2)
    assert view.place == "cu21/simd2"
    turn_wheel(view, point, -5)
    assert (view.place, view.canvas.magnification) == ("", 1)


@pytest.mark.parametrize("name", MAIN_GPUS)
def test_double_clicks_lead_down_and_escape_leads_up(view, qtbot, name):
    view.set_gpu(gpu := load_gpu(name))
    qtbot.mouseDClick(view.canvas, LEFT, pos=point_of(view, "cu", 13))
    assert view.place == "cu13"
    qtbot.mouseDClick(view.canvas, LEFT, pos=point_of(view, "simd", 14 * gpu.cu.simds - 1))
    assert view.place == f"cu13/simd{gpu.cu.simds - 1}"
    qtbot.keyClick(view.canvas, Qt.Key.Key_Escape)
    assert view.place == "cu13"


def test_the_breadcrumb_leads_down_sideways_and_up(view):
    view.set_watched_cu(31)
    assert [button.text() for button in view.breadcrumb.levels] == ["HD 7970", "SE 1 · CU 31", "SIMD 0"]
    view.breadcrumb.levels[1].click()
    view.breadcrumb.neighbours[1].click()
    assert view.place == "cu0"
    view.breadcrumb.levels[2].click()
    view.breadcrumb.neighbours[0].click()
    assert view.place == "cu31/simd3"
    view.breadcrumb.levels[0].click()
    assert view.place == ""


def test_a_smaller_gpu_keeps_the_zoom_level_and_a_stale_bookmark_shows_the_chip(view):
    view.set_place("cu30/simd3")
    view.set_gpu(load_gpu("hd5870"))
    assert view.place == "cu19/simd0"
    view.set_place("cu99")
    assert view.place == ""


def test_dragging_pans_a_magnified_picture_and_selects_nothing(view, qtbot):
    turn_wheel(view, QPoint(360, 170), 1)
    before = point_of(view, "cu", 12)
    qtbot.mousePress(view.canvas, LEFT, pos=QPoint(300, 200))
    qtbot.mouseMove(view.canvas, QPoint(340, 180))
    qtbot.mouseRelease(view.canvas, LEFT, pos=QPoint(340, 180))
    assert point_of(view, "cu", 12) - before == QPoint(40, -20)
    assert view.canvas.selected is None


def test_a_click_fills_the_inspector(view, qtbot):
    qtbot.addWidget(inspector := Inspector())
    view.block_selected.connect(lambda block: inspector.show_block(view.gpu, block))
    qtbot.mouseClick(view.canvas, LEFT, pos=point_of(view, "l2", 7))
    assert inspector.title.text() == "L2 cache"
    assert ("Capacity", "768 KiB") in [fact[:2] for fact in inspector.figures.facts]
    assert "TeraScale" in inspector.history.text()
    assert "Not simulated" in view.canvas.tip_at(QPointF(point_of(view, "display", 0)))


def test_an_idle_view_is_not_painted_again(view, qtbot, monkeypatch):
    qtbot.wait(30)
    painted = []
    monkeypatch.setattr(view.canvas, "_outlines", lambda: painted.append(True) or [])
    view.show_moment(None)
    qtbot.wait(60)
    assert not painted
    view.set_watched_cu(3)
    qtbot.waitUntil(lambda: bool(painted))


def test_the_glossary_follows_its_search_box(qtbot):
    qtbot.addWidget(glossary := GlossaryView())
    qtbot.keyClicks(glossary.search, "warp")
    assert glossary.entries.toPlainText().startswith("Wave")
    qtbot.keyClicks(glossary.search, " <b>drive")
    assert glossary.entries.toPlainText() == "No entry mentions “warp <b>drive”."
