"""The spec table's widget. The figures' names are its row header, so they stay put when it scrolls."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHeaderView, QTableView

from explorer.gui.specs.table import SpecModel
from explorer.hardware.specs import Spec

_PADDING = 8
_WIDEST = 240


class SpecTableView(QTableView):
    def __init__(self, model: SpecModel) -> None:
        super().__init__()
        self._specs = model
        self.setModel(model)
        self.setShowGrid(False)
        self.setCornerButtonEnabled(False)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().setStyleSheet("QHeaderView::section { border: none; padding: 0 0 0 6px; }")
        self.horizontalHeader().setStyleSheet(
            "QHeaderView::section { padding: 4px 1px; color: palette(text); }"
        )
        for header in (self.horizontalHeader(), self.verticalHeader()):
            header.setHighlightSections(False)
            header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)

    def fit_cells(self, width: int) -> None:
        """Columns share the width, but never get less than their widest number. Ratios and words wrap."""
        model, metrics = self._specs, self.fontMetrics()
        gpus, measure = model.table.gpus, metrics.horizontalAdvance
        numbers = [(row, gpu) for row in model.rows if isinstance(row, Spec) and row.unit for gpu in gpus]
        unbroken = [*(f"{row.text(gpu)}*" for row, gpu in numbers), *(f"● {gpu.short_name}" for gpu in gpus)]
        room = width - self.verticalHeader().sizeHint().width() - self.verticalScrollBar().sizeHint().width()
        each = max(max(map(measure, unbroken), default=0) + _PADDING, min(room // max(len(gpus), 1), _WIDEST))
        model.is_narrow = any(measure(model.table.cell(*cell)) + 2 * _PADDING > each for cell in numbers)
        self.horizontalHeader().setDefaultSectionSize(each)
        for number, row in enumerate(model.rows):
            texts = [model.text(row, gpu) for gpu in gpus] if isinstance(row, Spec) else []
            bounds = [
                metrics.boundingRect(0, 0, each - 6, 0, Qt.TextFlag.TextWordWrap, text) for text in texts
            ]
            height = max((rect.height() for rect in bounds), default=metrics.height() + _PADDING)
            self.setRowHeight(number, height + _PADDING)
