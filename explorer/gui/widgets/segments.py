"""A row of buttons of which one is down."""

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QButtonGroup, QFrame, QToolButton

from explorer.gui.widgets.parts import configured, row


class Segments(QFrame):
    changed = Signal(int)

    def __init__(self, captions: Sequence[str]) -> None:
        super().__init__()
        self.setProperty("role", "segments")
        self.buttons = {
            caption: configured(QToolButton(), text=caption, checkable=True) for caption in captions
        }
        self._group = group = QButtonGroup(self)
        for index, button in enumerate(self.buttons.values()):
            group.addButton(button, index)
        group.button(0).setChecked(True)
        group.idClicked.connect(self.changed)
        self.setLayout(row(*self.buttons.values(), margins=1, spacing=1))

    @property
    def index(self) -> int:
        return self._group.checkedId()
