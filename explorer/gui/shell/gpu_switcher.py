"""A button for each of the four main GPUs, and a menu with all the others."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QMenu, QToolButton

from explorer.gui.state.session import Session
from explorer.gui.widgets.parts import configured, literal, row, shortened
from explorer.gui.widgets.theming import give_icon
from explorer.hardware import MAIN_GPUS


class GpuSwitcher(QFrame):
    def __init__(self, session: Session, main: Sequence[QAction], others: QMenu) -> None:
        super().__init__()
        self._session = session
        self.setProperty("role", "segments")
        self.buttons = [QToolButton() for _ in main]
        for button, action in zip(self.buttons, main, strict=True):
            button.setDefaultAction(action)
        self._more = configured(QToolButton(), checkable=True, toolTip="Other GPUs, and your own model files")
        self._more.setProperty("role", "bare-menu")
        self._more.setMenu(others)
        self._more.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        give_icon(self._more, "chevron-down", "muted")
        self.setLayout(row(*self.buttons, self._more, margins=2, spacing=1))
        session.gpu_changed.connect(self._update)
        self._update()

    def _update(self) -> None:
        is_other = self._session.gpu_choice not in MAIN_GPUS
        self._more.setChecked(is_other)
        self._more.setText(literal(shortened(self._session.gpu.short_name, 18)))
        style = Qt.ToolButtonStyle
        self._more.setToolButtonStyle(
            style.ToolButtonTextBesideIcon if is_other else style.ToolButtonIconOnly
        )
