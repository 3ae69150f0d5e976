"""A form of titled sections, whose fields line up."""

from PySide6.QtWidgets import QGridLayout, QLayout, QWidget

from explorer.gui.widgets.parts import STRETCH, holder, label, row


class Sheet(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(12, 6, 10, 10)
        self._grid.setHorizontalSpacing(10)
        self._grid.setVerticalSpacing(4)
        self._grid.setColumnStretch(1, 1)
        self._rows = 0

    def section(self, title: str, tip: str = "", *tools: QWidget) -> None:
        top = 10 if self._rows else 2
        self.add_wide(
            row(label(title.upper(), "section", tip), STRETCH, *tools, margins=(0, top, 0, 0), spacing=0)
        )

    def add(self, caption: str | QWidget, content: QWidget | QLayout, tip: str = "") -> list[QWidget]:
        """Returns the row's two widgets, so that it can be hidden."""
        name = label(caption, "muted", tip) if isinstance(caption, str) else caption
        widgets = [name, holder(content) if isinstance(content, QLayout) else content]
        for column, widget in enumerate(widgets):
            self._grid.addWidget(widget, self._rows, column)
        self._rows += 1
        return widgets

    def add_wide(self, content: QWidget | QLayout) -> None:
        self._grid.addWidget(
            holder(content) if isinstance(content, QLayout) else content, self._rows, 0, 1, 2
        )
        self._rows += 1

    def finish(self) -> None:
        self._grid.setRowStretch(self._rows, 1)
