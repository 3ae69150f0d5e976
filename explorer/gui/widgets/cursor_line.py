"""The time cursor, drawn alike wherever time runs from left to right."""

from PySide6.QtCore import QRect, QRectF
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QWidget

from explorer.gui import theme
from explorer.gui.widgets.theming import translucent


def paint_cursor(painter: QPainter, x: float, area: QRectF) -> None:
    """What has not happened yet is veiled."""
    palette = theme.current()
    future = QRectF(area)
    future.setLeft(min(max(round(x), area.left()), area.right()))
    painter.fillRect(future, translucent(palette.surface, 0.55))
    if area.left() <= x < area.right() - 1:
        painter.fillRect(QRectF(round(x), area.top(), 1, area.height()), QColor(palette.text))


def strip_between(one_x: float, other_x: float, widget: QWidget) -> QRect:
    """All that needs repainting when the cursor moves."""
    left, right = (int(min(max(x, 0), widget.width())) for x in sorted((one_x, other_x)))
    return QRect(left - 3, 0, right - left + 7, widget.height())
