"""A label that takes the room that is left, and is never cut off in the middle of a number."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QLabel, QSizePolicy


class FittedLabel(QLabel):
    def __init__(self) -> None:
        super().__init__()
        self._forms: Sequence[str] = ()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def set_forms(self, forms: Sequence[str]) -> None:
        """It shows the first that fits, if any does."""
        self._forms, width = forms, self.fontMetrics().horizontalAdvance
        self.setText(next((form for form in forms if width(form) <= self.width()), ""))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.set_forms(self._forms)
