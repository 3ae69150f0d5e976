"""Framed messages: a banner with one button, and a card that can be clicked."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QFrame, QWidget

from explorer.gui.widgets.parts import button, column, label, row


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


class Card(QFrame):
    def __init__(
        self,
        heading: str,
        text: str,
        role: str,
        place: str = "",
        go: Callable[[], object] | None = None,
        wrap: bool = False,
    ) -> None:
        super().__init__()
        self.heading, self.text, self.place, self._go = heading, text, place, go
        self.setProperty("role", "link-card" if go else "card")
        name = label(heading[:1].upper() + heading[1:], role, wrap=wrap)
        title = row((name, 1), label(place, "link" if go else "muted"))
        body = label(text, "muted", wrap=True)
        self._under_heading = column(spacing=2)
        self.setLayout(column(title, self._under_heading, body, margins=(10, 5, 10, 7), spacing=0))
        if go:
            self.setCursor(Qt.CursorShape.PointingHandCursor)
            self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            self.setToolTip(f"Go to {place}")
        else:
            body.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)

    def add_under_heading(self, *widgets: QWidget) -> None:
        for widget in widgets:
            self._under_heading.addWidget(widget)
        self._under_heading.setContentsMargins(0, 0, 0, 4)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._go:
            self._go()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self._go and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Space):
            self._go()
        else:
            super().keyPressEvent(event)
