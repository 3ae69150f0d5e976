"""A slide's title and caption, over its panes."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame

from explorer.gui.widgets.parts import column, label, row, set_role
from explorer.gui.widgets.theming import on_theme_change

_CAPTION_LINES = 2  # room for these is always kept, so that the panes do not jump between slides


class Headline(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.title = label(role="slide-title", wrap=True)
        self.note = label(role="muted")
        self.caption = label(role="slide-caption", wrap=True)
        self.caption.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.setLayout(
            column(row((self.title, 1), self.note), self.caption, margins=(10, 4, 10, 6), spacing=0)
        )
        on_theme_change(self, self._restyle)
        self._restyle()

    def show_slide(self, title: str, note: str, caption: str, is_error: bool = False) -> None:
        self.title.setText(title)
        self.note.setText(note)
        self.caption.setText(caption)
        set_role(self.caption, "slide-error" if is_error else "slide-caption")

    def _restyle(self) -> None:
        self.caption.ensurePolished()
        self.caption.setMinimumHeight(_CAPTION_LINES * self.caption.fontMetrics().lineSpacing())
