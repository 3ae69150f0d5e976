"""The zoom levels as buttons, which lead both in and out."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QSizePolicy, QToolButton, QWidget

from explorer.analysis.hive import ALONE, Seat
from explorer.drawing.palette import mix
from explorer.drawing.place import Zoom
from explorer.gui import theme
from explorer.gui.widgets.custom_paint import IS_CONTROL, RIGHT
from explorer.gui.widgets.parts import FittedLabel, configured, label, literal, row
from explorer.hardware import Gpu

_LEVELS = ("The whole chip", "The inside of the watched compute unit", "One SIMD's waves and lanes")


class Breadcrumb(QWidget):
    chosen = Signal(object)  # a Zoom

    def __init__(self) -> None:
        super().__init__()
        self._places: dict[QToolButton, Zoom] = {}
        self._row = row(margins=(4, 2, 8, 0), spacing=0)
        self.setLayout(self._row)
        self.setProperty(IS_CONTROL, True)
        self.hive, self._after_hive = (
            self._button("Hive", "All the cards and their links"),
            label(" › ", "muted"),
        )
        self._row.addWidget(self._after_hive)
        self.levels: list[QToolButton] = []
        for tip in _LEVELS:
            if self.levels:
                self._row.addWidget(label(" › ", "muted"))
            self.levels.append(self._button("", tip))
        self._row.addSpacing(8)
        self.neighbours = [self._button("‹", "The previous one"), self._button("›", "The next one")]
        self._hint = configured(FittedLabel(), role="muted")
        self._hint.setAlignment(RIGHT)
        self._row.addSpacing(12)
        self._row.addWidget(self._hint, 1)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def add_at_end(self, widget: QWidget) -> None:
        self._row.addSpacing(8)
        self._row.addWidget(widget)

    def room_for(self, widget: QWidget) -> int:
        """The width that the other buttons leave. The hint gives way."""
        own = 0 if widget.isHidden() else widget.sizeHint().width()
        return self.width() - (self._row.sizeHint().width() - own)

    def _button(self, text: str, tip: str) -> QToolButton:
        button = configured(QToolButton(), text=text, toolTip=tip)
        button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        button.clicked.connect(partial(self._choose, button))
        self._row.addWidget(button)
        return button

    def _choose(self, button: QToolButton) -> None:
        self.chosen.emit(self._places[button])

    def show_trail(self, gpu: Gpu, place: Zoom, watched_cu: int, seat: Seat = ALONE) -> None:
        palette = theme.current()
        deepest = place.inner(watched_cu).inner(watched_cu).inner(watched_cu).nearest_on(gpu)
        top = Zoom(hive=seat)
        above = [top, *(step for _, step in place.trail(gpu) if not place.hive)]
        (chip, _), *inner = deepest.trail(gpu)
        steps = [("Hive", top), (seat.words() or chip, Zoom()), *inner]
        for widget in (self.hive, self._after_hive):
            widget.setVisible(seat.hive > 1)
        for button, (name, target) in zip((self.hive, *self.levels), steps, strict=True):
            self._places[button] = target
            button.setText(literal(name))
            ink = palette.text if target in above else mix(palette.faint, palette.muted, 0.4)
            self._style(button, f"color: {ink}; font-weight: {600 if target == place else 400}")
        for button, step in zip(self.neighbours, (-1, 1), strict=True):
            self._places[button] = place.neighbour(gpu, step)
            button.setVisible(place.cu is not None)
            self._style(button, f"background: {palette.raised}; margin: 1px")
        hint = "Scroll or double-click to zoom" if place.simd is None else "Scroll to zoom out"
        is_lecture = theme.text_scale() > 1
        self._hint.set_forms(
            [] if is_lecture else ["Click a card to zoom in"] if place.hive else [hint, "Scroll to zoom"]
        )

    @staticmethod
    def _style(button: QToolButton, look: str) -> None:
        sheet = f"QToolButton {{ padding: 0 3px; {look} }}"
        if sheet != button.styleSheet():
            button.setStyleSheet(sheet)
