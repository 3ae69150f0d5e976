"""The app's icon as a bitmap, from which PyInstaller makes each system's own kind."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

from explorer.paths import RESOURCES

PIXELS = 512


def draw_icon(path: Path) -> Path:
    image = QImage(PIXELS, PIXELS, QImage.Format.Format_ARGB32_Premultiplied)
    image.fill(Qt.GlobalColor.transparent)
    with QPainter(image) as painter:
        QSvgRenderer(str(RESOURCES / "icons" / "app.svg")).render(painter)
    if not image.save(str(path)):
        raise OSError(f"Cannot write {path}")
    return path
