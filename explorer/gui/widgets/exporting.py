"""For widgets that paint from a cached bitmap, which would be blurred or blocky in an exported picture."""

from PySide6.QtGui import QPaintEngine, QPainter
from PySide6.QtWidgets import QWidget


def is_exporting(painter: QPainter, widget: QWidget) -> bool:
    """Whether the painter makes vectors, or more pixels than the screen has."""
    is_enlarged = painter.deviceTransform().m11() > widget.devicePixelRatioF() * 1.01
    return is_enlarged or painter.paintEngine().type() != QPaintEngine.Type.Raster
