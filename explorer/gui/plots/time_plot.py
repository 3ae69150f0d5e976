"""A plot along the run's cycles, with the shared cursor on it."""

from collections.abc import Callable

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter

from explorer.gui import theme
from explorer.gui.plots.plot import Plot, TickText
from explorer.gui.quantities import compact
from explorer.gui.widgets.cursor_line import paint_cursor, strip_between


class TimePlot(Plot):
    def __init__(self, seek: Callable[[float], None], y_text: TickText = compact) -> None:
        self.cycle = 0
        self.remark = ""  # why there is nothing to plot
        super().__init__(y_text=y_text)
        self._seek = seek
        self.axes["bottom"].setTickDensity(0.7)

    def _x(self, cycle: int) -> float:
        return float(self.area.mapViewToScene(QPointF(cycle, 0)).x())

    def wipe(self) -> None:
        super().wipe()
        self.remark = ""
        self.viewport().update()

    def set_cycle(self, cycle: int) -> None:
        before, self.cycle = self.cycle, cycle
        self.viewport().update(strip_between(self._x(before), self._x(cycle), self))

    def drawForeground(self, painter: QPainter, exposed: QRectF) -> None:
        area = self.area.sceneBoundingRect()
        if self.remark:
            painter.setFont(self._small_font())
            painter.setPen(QColor(theme.current().muted))
            painter.drawText(
                area.adjusted(0, 0, 0, -area.height() / 3), Qt.AlignmentFlag.AlignCenter, self.remark
            )
        else:
            paint_cursor(painter, self._x(self.cycle), area)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons() & Qt.MouseButton.LeftButton:
            self._seek(self.area.mapSceneToView(event.position()).x())
