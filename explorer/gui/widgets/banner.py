"""A strip that says something about the pane under it, and offers one thing to do about it."""

from collections.abc import Callable

from PySide6.QtWidgets import QFrame

from explorer.gui.widgets.parts import button, label, row


class Banner(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "banner")
        self.message = label(wrap=True)
        self._action: Callable[[], object] = self.hide
        self.button = button("", lambda: self._action())
        self.setLayout(row((self.message, 1), self.button, margins=(10, 5, 6, 5)))
        self.hide()

    def offer(self, message: str, caption: str, action: Callable[[], object]) -> None:
        self.message.setText(message)
        self.button.setText(caption)
        self._action = action
        self.show()
