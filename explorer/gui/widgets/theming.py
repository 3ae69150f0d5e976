"""Keeping hand-painted things and icons in step with the theme."""

from collections.abc import Callable

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QColor, QIcon
from PySide6.QtWidgets import QAbstractButton

from explorer.gui import theme
from explorer.gui.widgets.glyphs import glyph_icon


class _Listener(QObject):
    """Dies with its owner, which a connected closure would not."""

    def __init__(self, owner: QObject, callback: Callable[[], object]) -> None:
        super().__init__(owner)
        self._callback = callback
        theme.notifier().changed.connect(self._call)

    def _call(self) -> None:
        self._callback()


def on_theme_change(owner: QObject, callback: Callable[[], object]) -> None:
    _Listener(owner, callback)


def icon(name: str, ink: str = "text") -> QIcon:
    """A Material Design icon in one of the palette's named colours."""
    palette = theme.current()
    return glyph_icon(name, getattr(palette, ink), palette.faint)


def give_icon(target: QAction | QAbstractButton, name: str, ink: str = "text") -> None:
    target.setIcon(icon(name, ink))
    on_theme_change(target, lambda: target.setIcon(icon(name, ink)))


def translucent(colour: str, opacity: float) -> QColor:
    result = QColor(colour)
    result.setAlphaF(opacity)
    return result
