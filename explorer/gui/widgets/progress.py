"""A thin progress bar. Qt's own repaints the window at once on every change."""

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from explorer.gui import theme


class ProgressLine(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._share = 0.0
        self.setFixedHeight(4)

    def set_share(self, share: float | None) -> None:
        """None hides it."""
        self._share = share or 0.0
        self.setVisible(share is not None)
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(140, 4)

    def paintEvent(self, event: QPaintEvent) -> None:
        palette = theme.current()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            for share, colour in ((1.0, palette.border), (self._share, palette.accent)):
                painter.setBrush(QColor(colour))
                painter.drawRoundedRect(QRectF(0, 0, self.width() * share, self.height()), 2, 2)
