"""The short zoom from one picture to the next, which shows where the one lies in the other."""

from PySide6.QtCore import QEasingCurve, QRectF, QVariantAnimation
from PySide6.QtGui import QPainter, QPixmap
from PySide6.QtWidgets import QWidget

_MILLISECONDS = 220


class Glide(QVariantAnimation):
    def __init__(self, widget: QWidget) -> None:
        super().__init__(widget)
        self._before = QPixmap()
        self._part = QRectF()
        self._inwards = True
        self.setDuration(_MILLISECONDS)
        self.setStartValue(0.0)
        self.setEndValue(1.0)
        self.setEasingCurve(QEasingCurve.Type.OutCubic)
        self.valueChanged.connect(lambda _: widget.update())

    @property
    def is_running(self) -> bool:
        return self.state() == QVariantAnimation.State.Running

    def begin(self, before: QPixmap, part: QRectF, inwards: bool) -> None:
        """`part` is where the closer picture lies within the wider one, in the pixmaps' pixels."""
        self.stop()
        if not part.isEmpty():
            self._before, self._part, self._inwards = before, part, inwards
            self.start()

    def paint(self, painter: QPainter, after: QPixmap) -> None:
        wide, close = (self._before, after) if self._inwards else (after, self._before)
        depth = self.currentValue() if self._inwards else 1 - self.currentValue()
        whole, part = QRectF(wide.rect()), self._part
        seen = QRectF(part.topLeft() * depth, whole.size() + (part.size() - whole.size()) * depth)
        painter.scale(whole.width() / seen.width(), whole.height() / seen.height())
        painter.translate(-seen.topLeft())
        painter.drawPixmap(0, 0, wide)
        painter.setOpacity(depth)
        painter.drawPixmap(part, close, QRectF(close.rect()))
