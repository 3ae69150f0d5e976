import csv
from xml.etree import ElementTree

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from explorer.gui import theme
from explorer.gui.diagram.export import save_widget
from explorer.gui.specs.view import SpecsView
from explorer.hardware import load_gpu
from explorer.hardware.specs_rows import SPECS


@pytest.fixture
def view(qtbot):
    view = SpecsView()
    qtbot.addWidget(view)
    view.resize(1300, 500)
    view.show()
    return view


def names(view):
    return [gpu.short_name for gpu in view.model.table.gpus]


def row(view, title, role=Qt.ItemDataRole.DisplayRole):
    number = view.model.rows.index(SPECS[title])
    return [view.model.index(number, column).data(role) for column in range(view.model.columnCount())]


def test_headers_sort_the_gpus_and_choose_the_baseline(view):
    assert names(view) == ["HD 5870", "HD 7970", "MI100", "RX 7900 XTX"]
    view.table.horizontalHeader().sectionClicked.emit(1)
    view.table.verticalHeader().sectionClicked.emit(view.model.rows.index(SPECS["Compute units"]))
    assert names(view) == ["MI100", "RX 7900 XTX", "HD 7970", "HD 5870"]
    assert row(view, "Compute units") == ["120 (3.75×)", "96 (3×)", "32", "20 (0.625×)"]


def test_four_cards_and_their_ratios_fit_the_smallest_window(view, qtbot):
    view.setFont(theme.ui_font())
    view.resize(667, 416)
    view.set_baseline(load_gpu("hd5870"))
    qtbot.waitUntil(lambda: view.table.horizontalScrollBar().maximum() == 0)
    assert row(view, "FP32")[3] == "61,440 GFLOPS\n(22.6×)"


def test_a_figure_shows_its_sources(view):
    tip = row(view, "Pixel rate", Qt.ItemDataRole.ToolTipRole)[1]
    assert "product.render_back_ends = 8: Mike Mantor" in tip


def test_an_edited_gpu_stands_beside_its_original(view):
    view.set_gpu(load_gpu("hd7970", {"chip.compute_units": 16}))
    assert dict(zip(names(view), row(view, "Stream processors"), strict=True))["HD 7970, edited"] == "1,024"


def test_the_menu_offers_every_card_and_the_table_can_be_copied_and_saved(view, tmp_path):
    view.gpu_menu.aboutToShow.emit()
    view.gpu_menu.actions()[1].trigger()
    assert len(names(view)) == 16
    view.output_menu.actions()[0].trigger()
    assert QApplication.clipboard().text().startswith("|  | HD 4870 | HD 5870 |")
    view.save(tmp_path / "specs.csv")
    with (tmp_path / "specs.csv").open(encoding="utf-8-sig") as file:
        areas = next(line for line in csv.DictReader(file) if line["Figure"] == "Die area")
    assert (areas["Unit"], areas["HD 4870"]) == ("mm²", "263")


def test_trends_plot_the_tables_figures_and_export_as_vectors(view, tmp_path):
    view.pages.buttons["Trends"].click()
    years, logarithms = view.trends.dots["Memory bandwidth"].getData()
    assert [int(year) for year in years] == [2009, 2011, 2020, 2022]
    assert 10**logarithms == pytest.approx([153.6, 264, 1228.8, 960])
    save_widget(view.trends, tmp_path / "trends.svg", "Trends")
    elements = list(ElementTree.parse(tmp_path / "trends.svg").iter())
    assert "MI100" in [element.text for element in elements if element.tag.endswith("text")]
    assert not [element for element in elements if element.tag.endswith("image")]
    view.choose(set())
    assert not view.trends.dots
