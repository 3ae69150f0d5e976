"""Icons from the Material Design font that QtAwesome ships.

Importing QtAwesome itself sets up every class of Qt, which would be a quarter of the window's start.
"""

import json
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QIcon, QPainter, QPixmap

_STEM = "materialdesignicons6-webfont"
_SIZES = (16, 20, 32, 40, 64)  # pixels: the two that are used, and those at higher densities


@cache
def _font() -> tuple[str, dict[str, str]]:
    """Its family, and each icon's code point in hexadecimal."""
    package = find_spec("qtawesome")
    assert package and package.origin
    folder = Path(package.origin).with_name("fonts")
    loaded = QFontDatabase.addApplicationFont(str(next(folder.glob(f"{_STEM}*.ttf"))))
    code_points = json.loads(next(folder.glob(f"{_STEM}-charmap*.json")).read_bytes())
    return QFontDatabase.applicationFontFamilies(loaded)[0], code_points


def _pixmap(name: str, colour: str, size: int) -> QPixmap:
    family, code_points = _font()
    font, pixmap = QFont(family), QPixmap(size, size)
    font.setPixelSize(size * 7 // 8)
    font.setStyleStrategy(QFont.StyleStrategy.NoSubpixelAntialias)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setFont(font)
        painter.setPen(QColor(colour))
        painter.drawText(pixmap.rect(), Qt.AlignmentFlag.AlignCenter, chr(int(code_points[name], 16)))
    return pixmap


@cache
def glyph_icon(name: str, colour: str, disabled_colour: str) -> QIcon:
    icon = QIcon()
    for size in _SIZES:
        icon.addPixmap(_pixmap(name, colour, size))
        icon.addPixmap(_pixmap(name, disabled_colour, size), QIcon.Mode.Disabled)
    return icon
