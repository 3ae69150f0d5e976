"""A strip of small columns, one for each of many like things."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QEvent, QRectF
from PySide6.QtGui import QColor, QHelpEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from explorer.gui import theme

LEFT, RIGHT = 36, 8  # to line up with the plot above


class Columns(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.shares: NDArray[np.float64] = np.zeros(0)
        self._colour = ""
        self._describe: Callable[[int], str] = str
        self.setFixedHeight(26)

    def set_shares(self, shares: NDArray[np.float64], colour: str, describe: Callable[[int], str]) -> None:
        self.shares, self._colour, self._describe = shares, colour, describe
        self.update()

    @property
    def _pitch(self) -> float:
        return (self.width() - LEFT - RIGHT) / max(len(self.shares), 1)

    def paintEvent(self, event: QPaintEvent) -> None:
        pitch, height = self._pitch, self.height() - 6
        width = pitch - (2 if pitch > 8 else 1 if pitch > 3 else 0)
        columns = [QRectF(LEFT + index * pitch, 2, width, height) for index in range(len(self.shares))]
        filled = zip(columns, np.nan_to_num(self.shares).tolist(), strict=True)
        with QPainter(self) as painter:
            painter.setPen(QColor(0, 0, 0, 0))
            painter.setBrush(QColor(theme.current().raised))
            painter.drawRects(columns)
            painter.setBrush(QColor(self._colour))
            painter.drawRects([box.adjusted(0, height * (1 - share), 0, 0) for box, share in filled if share])

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            index = int((event.pos().x() - LEFT) // self._pitch)
            self.setToolTip(self._describe(index) if 0 <= index < len(self.shares) else "")
        return super().event(event)
