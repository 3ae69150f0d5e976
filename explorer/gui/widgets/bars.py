"""A labelled horizontal bar for each of a few quantities."""

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QEvent, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QHelpEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from explorer.gui import theme

LEFT = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignLeft
RIGHT = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight


@dataclass(frozen=True)
class Bar:
    name: str
    share: float  # of the full length
    figure: str
    colour: str
    tip: str


class Bars(QWidget):
    def __init__(self, widest_figure: str = "100.0%") -> None:
        super().__init__()
        self.bars: Sequence[Bar] = ()
        self._widest_figure = widest_figure  # so that bars keep their length while figures change

    def set_bars(self, bars: Sequence[Bar]) -> None:
        resized = len(bars) != len(self.bars)
        self.bars = bars
        if resized:
            self.updateGeometry()
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(220, (self.fontMetrics().height() + 3) * len(self.bars))

    def minimumSizeHint(self) -> QSize:
        return QSize(160, (self.fontMetrics().ascent() + 2) * len(self.bars))

    @property
    def _pitch(self) -> float:
        return min(self.height() / max(len(self.bars), 1), self.fontMetrics().height() * 1.6)

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.bars:
            return
        palette, measure, pitch = theme.current(), self.fontMetrics().horizontalAdvance, self._pitch
        left = max(measure(bar.name) for bar in self.bars) + 10
        figures = max(map(measure, (self._widest_figure, *(bar.figure for bar in self.bars)))) + 10
        length = max(self.width() - left - figures, 0)
        thickness = round(self.fontMetrics().ascent() / 2)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for index, bar in enumerate(self.bars):
                line = QRectF(0, index * pitch, self.width(), pitch)
                painter.setPen(QColor(palette.muted))
                painter.drawText(line, LEFT | Qt.TextFlag.TextDontClip, bar.name)
                painter.setPen(QColor(palette.text))
                painter.drawText(line, RIGHT | Qt.TextFlag.TextDontClip, bar.figure)
                painter.setPen(Qt.PenStyle.NoPen)
                top = round(line.center().y() - thickness / 2) + 1
                for colour, share in ((palette.raised, 1.0), (bar.colour, min(bar.share, 1.0))):
                    painter.setBrush(QColor(colour))
                    painter.drawRoundedRect(QRectF(left, top, length * share, thickness), 2, 2)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            index = int(event.pos().y() / self._pitch)
            self.setToolTip(self.bars[index].tip if index < len(self.bars) else "")
        return super().event(event)
