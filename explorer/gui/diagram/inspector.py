"""A page about the selected block: what it does, its counters now, its figures and its history."""

from collections.abc import Sequence
from html import escape

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QGridLayout, QLabel, QScrollArea, QWidget

from explorer.drawing.blocks import Block, Style
from explorer.drawing.facts import Fact, figures, whereabouts
from explorer.drawing.geometry import Rect
from explorer.drawing.live_facts import is_simulated, live_facts
from explorer.drawing.moment import Moment
from explorer.drawing.topics import FAMILIES, topics
from explorer.gui import theme
from explorer.gui.widgets.custom_paint import RIGHT
from explorer.gui.widgets.parts import STRETCH, column, holder, label, subheading
from explorer.hardware import Gpu

_WHOLE_CHIP = Block("die", Style.FRAME, Rect(0, 0, 0, 0))
_INVITATION = "Click any block of the diagram to read what it does and to follow its counters."


class _FactTable(QWidget):
    """Reuses its labels, as it is filled anew for every frame."""

    def __init__(self) -> None:
        super().__init__()
        self.facts: Sequence[Fact] = ()
        self._rows: list[tuple[QLabel, QLabel]] = []
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setVerticalSpacing(1)
        self._grid.setColumnStretch(1, 1)

    def show_facts(self, facts: Sequence[Fact]) -> None:
        while len(self._rows) < len(facts):
            name, value = label(role="muted"), label(wrap=True)
            value.setAlignment(RIGHT)
            self._grid.addWidget(name, len(self._rows), 0)
            self._grid.addWidget(value, len(self._rows), 1)
            self._rows.append((name, value))
        for number, row in enumerate(self._rows):
            for side, cell in enumerate(row):
                cell.setVisible(number < len(facts))
                if number < len(facts):
                    cell.setText(facts[number][side])
                    cell.setToolTip(facts[number].tip)
        self.facts = facts
        self.setVisible(bool(facts))


class Inspector(QScrollArea):
    def __init__(self) -> None:
        super().__init__()
        self._gpu: Gpu | None = None
        self._block = _WHOLE_CHIP
        self._moment: Moment | None = None
        self.title, self._where = label(role="heading", wrap=True), label(role="muted", wrap=True)
        self.description, self.history = label(wrap=True), label(wrap=True)
        self.description.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.history.setTextFormat(Qt.TextFormat.RichText)
        self.counters, self.figures = _FactTable(), _FactTable()
        self._status, self._figures_heading = label(role="muted", wrap=True), subheading("Figures")
        page = column(
            *(self.title, self._where, self.description),
            *(subheading("Now"), self._status, self.counters),
            *(self._figures_heading, self.figures),
            *(subheading("Through the generations"), self.history),
            STRETCH,
            margins=(10, 8, 10, 8),
            spacing=3,
        )
        self.setWidget(holder(page))
        self.setWidgetResizable(True)
        self.setProperty("role", "clear")
        theme.notifier().changed.connect(self._fill)

    def show_block(self, gpu: Gpu, block: Block | None) -> None:
        """With no block, it describes the whole chip."""
        is_left_over = block is self._block and gpu != self._gpu  # from the GPU before
        self._gpu, self._block = gpu, _WHOLE_CHIP if block is None or is_left_over else block
        self._fill()
        self.verticalScrollBar().setValue(0)

    def show_moment(self, moment: Moment | None) -> None:
        self._moment = moment
        if self.isVisible():
            self._fill_counters()

    def showEvent(self, event: QShowEvent) -> None:
        self._fill_counters()

    def _fill(self) -> None:
        gpu, block, palette = self._gpu, self._block, theme.current()
        if gpu is None:
            return
        topic, whole = topics()[block.topic], block is _WHOLE_CHIP
        self.title.setText(gpu.name if whole else topic.name)
        self._where.setText(gpu.chip.architecture if whole else whereabouts(gpu, block))
        self.description.setText(_INVITATION if whole else topic.text.replace("`", ""))
        self.figures.show_facts(figures(gpu, block.topic))
        self._figures_heading.setVisible(bool(self.figures.facts))
        inks = dict.fromkeys(FAMILIES, palette.muted) | {gpu.chip.family: palette.text}
        self.history.setText(
            "".join(
                f"<p style='margin: 0 0 4px; color: {inks[family]}'>"
                f"<b>{FAMILIES[family]}.</b> {escape(text)}</p>"
                for family, text in topic.generations.items()
            )
        )
        self._fill_counters()

    def _fill_counters(self) -> None:
        facts = live_facts(self._gpu, self._block, self._moment) if self._gpu and self._moment else []
        self.counters.show_facts(facts)
        waiting = "Run a kernel to see its counters." if is_simulated(self._block) else "It is not simulated."
        waiting = "It has no counters." if self._block.style is Style.ABSENT else waiting
        self._status.setText(waiting)
        self._status.setVisible(not facts)
