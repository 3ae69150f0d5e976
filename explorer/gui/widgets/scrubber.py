"""A bar as long as a run, on which its cursor can be dragged."""

from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from explorer.gui import theme
from explorer.gui.state.playback import Playback

INSET = 8


class Scrubber(QWidget):
    def __init__(self, playback: Playback) -> None:
        super().__init__()
        self._playback = playback
        self.setToolTip(
            "Drag to move through the run, forwards or back. The lighter part has been simulated."
        )
        self.setAccessibleName("Time cursor")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        playback.moved.connect(self._repaint)
        playback.changed.connect(self._repaint)

    def sizeHint(self) -> QSize:
        return QSize(160, 22)

    def minimumSizeHint(self) -> QSize:
        return QSize(130, 22)

    def _repaint(self) -> None:
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        palette, playback = theme.current(), self._playback
        length, y = self.width() - 2 * INSET, self.height() / 2
        simulated, played = (
            length * cycle / max(playback.length, 1) for cycle in (playback.frontier, playback.cycle)
        )
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            for width, colour in (
                (length, palette.border),
                (simulated, palette.faint),
                (played, palette.accent),
            ):
                painter.setBrush(QColor(colour))
                painter.drawRoundedRect(QRectF(INSET, y - 2, width, 4), 2, 2)
            if playback.frontier:
                painter.setBrush(QColor(palette.text))
                painter.drawEllipse(QPointF(INSET + played, y), 6, 6)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._playback.step_to(
            (event.position().x() - INSET) / (self.width() - 2 * INSET) * self._playback.length
        )

    def keyPressEvent(self, event: QKeyEvent) -> None:
        direction = (event.key() == Qt.Key.Key_Right) - (event.key() == Qt.Key.Key_Left)
        if direction:
            self._playback.step_to(self._playback.cycle + direction * max(self._playback.length / 100, 1))
        else:
            super().keyPressEvent(event)
