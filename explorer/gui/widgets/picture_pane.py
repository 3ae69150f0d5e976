"""Shows a picture from `drawing/`, drawn to fit."""

from PySide6.QtCore import QPoint, QSize, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPixmap
from PySide6.QtWidgets import QSizePolicy

from explorer.drawing.shapes import Draw, Picture
from explorer.gui import theme
from explorer.gui.diagram.painting import paint, paint_quickly
from explorer.gui.widgets.custom_paint import PaintedWidget, is_exporting
from explorer.gui.widgets.theming import on_theme_change


class PicturePane(PaintedWidget):
    """It draws only when it is painted, so asking often, or while it is hidden, costs nothing."""

    clicked = Signal(object)  # the value of the spot under the pointer

    def __init__(self, draw: Draw | None = None) -> None:
        super().__init__()
        self.draw = draw
        self._picture: Picture | None = None
        self._pixmap: QPixmap | None = None
        self.setMouseTracking(True)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        on_theme_change(self, self.redraw)

    def set_draw(self, draw: Draw | None) -> None:
        self.draw = draw
        self.redraw()

    def redraw(self) -> None:
        self._picture = self._pixmap = None
        self.update()

    @property
    def picture(self) -> Picture:
        size = (self.width(), self.height())
        if self.draw is None:
            return Picture("", *size, [])
        if self._picture is None or (self._picture.width, self._picture.height) != size:
            self._picture, self._pixmap = self.draw(size, theme.current(), theme.text_scale()), None
        return self._picture

    def minimumSizeHint(self) -> QSize:
        return QSize(120, 60)

    def paint_over(self, painter: QPainter) -> None:
        """For a subclass to add what changes often, such as the time cursor. Slides leave it out."""

    def paintEvent(self, event: QPaintEvent) -> None:
        picture, density = self.picture, self.devicePixelRatioF()
        with QPainter(self) as painter:
            if is_exporting(painter, self):
                paint(painter, picture.shapes)
            else:
                if self._pixmap is None or self._pixmap.devicePixelRatio() != density:
                    self._pixmap = QPixmap(self.size() * density)
                    self._pixmap.setDevicePixelRatio(density)
                    self._pixmap.fill(theme.current().surface)
                    with QPainter(self._pixmap) as onto_pixmap:
                        (paint_quickly if density == 1 else paint)(onto_pixmap, picture.shapes)
                painter.drawPixmap(0, 0, self._pixmap)
            self.paint_over(painter)

    def tip_at(self, point: QPoint) -> str:
        spot = self.picture.spot_at(point.x(), point.y())
        return spot.tip if spot else ""

    def _value_under(self, event: QMouseEvent) -> object:
        spot = self.picture.spot_at(event.position().x(), event.position().y())
        return spot.value if spot else None

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._value_under(event) is None:
            self.unsetCursor()
        else:
            self.setCursor(Qt.CursorShape.PointingHandCursor)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and (value := self._value_under(event)) is not None:
            self.clicked.emit(value)
