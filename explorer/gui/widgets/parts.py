"""The labels, buttons and layouts that views are put together from."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QButtonGroup,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from explorer.gui.widgets.theming import give_icon

Widget = TypeVar("Widget", bound=QWidget)
STRETCH = None  # stretchable space in a row or a column
Part = QWidget | QLayout | tuple[QWidget | QLayout, int] | None  # a pair has a stretch factor
Margins = int | tuple[int, int, int, int]


def label(text: str = "", role: str = "", tip: str = "", wrap: bool = False) -> QLabel:
    """Plain text, since C++ names hold angle brackets."""
    widget = QLabel(text)
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setProperty("role", role)
    widget.setToolTip(tip)
    widget.setWordWrap(wrap)
    if wrap:
        widget.setMinimumWidth(1)  # or one long word in a user's file would widen the whole window
    return widget


def subheading(text: str, tip: str = "") -> QLabel:
    heading = label(text, "strong", tip, wrap=True)
    heading.setContentsMargins(0, 9, 0, 0)
    return heading


def literal(text: str) -> str:
    """For a menu or a button, where `&` would mark a shortcut and a tab would start a column."""
    return " ".join(text.replace("&", "&&").split("\t"))


def set_role(widget: QWidget, role: str) -> None:
    if widget.property("role") != role:
        widget.setProperty("role", role)
        widget.style().polish(widget)


def button(text: str, on_click: Callable[[], object], tip: str = "", role: str = "") -> QPushButton:
    widget = QPushButton(text)
    widget.setToolTip(tip)
    widget.setProperty("role", role)
    widget.clicked.connect(lambda: on_click())
    return widget


def icon_button(icon: str, tip: str, on_click: Callable[[], object]) -> QToolButton:
    widget = QToolButton()
    give_icon(widget, icon, "muted")
    widget.setToolTip(tip)
    widget.setAccessibleName(tip)
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    widget.setProperty("role", "small")
    widget.clicked.connect(lambda: on_click())
    return widget


def row(*parts: Part, margins: Margins = 0, spacing: int = 6) -> QBoxLayout:
    return _fill(QHBoxLayout(), parts, margins, spacing)


def column(*parts: Part, margins: Margins = 0, spacing: int = 6) -> QBoxLayout:
    return _fill(QVBoxLayout(), parts, margins, spacing)


def _fill(layout: QBoxLayout, parts: tuple[Part, ...], margins: Margins, spacing: int) -> QBoxLayout:
    layout.setContentsMargins(*((margins,) * 4 if isinstance(margins, int) else margins))
    layout.setSpacing(spacing)
    for part in parts:
        item, stretch = part if isinstance(part, tuple) else (part, 0)
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item, stretch)
        else:
            layout.addWidget(item, stretch)
    return layout


def holder(layout: QLayout, role: str = "") -> QFrame:
    frame = QFrame()
    frame.setProperty("role", role)
    frame.setLayout(layout)
    return frame


class Scroller(QScrollArea):
    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.setProperty("role", "clear")

    def set_content(self, content: QWidget) -> None:
        """The old content is deleted later, as one of its widgets may be handling an event."""
        if old := self.takeWidget():
            old.deleteLater()
        self.setWidget(content)


def empty(layout: QLayout) -> None:
    """Empties a layout. Deletion is deferred, as one of its widgets may be handling an event."""
    while item := layout.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()
        elif inner := item.layout():
            empty(inner)


def chooser(items: Mapping[str, str], tip: str) -> QComboBox:
    """A quiet drop-down list. `items` maps each caption to its own tooltip."""
    widget = QComboBox()
    widget.setProperty("role", "quiet")
    widget.setToolTip(tip)
    widget.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
    for index, (caption, meaning) in enumerate(items.items()):
        widget.addItem(caption)
        widget.setItemData(index, meaning, Qt.ItemDataRole.ToolTipRole)
    return widget


def offer_items(widget: QComboBox, items: Sequence[str], current: str | None = None) -> None:
    """Change a list's items without a signal, keeping its choice where it can."""
    with QSignalBlocker(widget):
        chosen = widget.currentText() if current is None else current
        if list(items) != [widget.itemText(index) for index in range(widget.count())]:
            widget.clear()
            widget.addItems(items)
        widget.setCurrentText(chosen)


def typed_name(name: str, type_name: str, indented: bool = False) -> QFrame:
    """A name with its type in small print. The type is shortened; the tooltip has all of it."""
    short = re.sub(
        r"\b(__)?(global|constant|const|restrict|volatile|struct|(read|write)_only)(__)?\b", "", type_name
    )
    short = re.sub(r"\s+(?=\*)", "", " ".join(short.split()))
    parts = [label(shortened(name, 18)), label(shortened(short, max(20 - len(name), 7)), "caption")]
    frame = holder(row(*parts, STRETCH, margins=(12 if indented else 0, 0, 0, 0), spacing=5))
    frame.setToolTip(f"{type_name} {name}")
    return frame


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def configured(widget: Widget, **properties: object) -> Widget:
    """Qt properties by name, as in `configured(QToolButton(), text="Run", role="primary")`."""
    for name, value in properties.items():
        widget.setProperty(name, value)
    return widget


class FittedLabel(QLabel):
    """Shows the first of several wordings that fits, so that a number is never cut off."""

    def __init__(self) -> None:
        super().__init__()
        self._forms: Sequence[str] = ()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def set_forms(self, forms: Sequence[str]) -> None:
        self._forms, width = forms, self.fontMetrics().horizontalAdvance
        self.setText(next((form for form in forms if width(form) <= self.width()), ""))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.set_forms(self._forms)


class Segments(QFrame):
    """A row of buttons, one of which is down."""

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
