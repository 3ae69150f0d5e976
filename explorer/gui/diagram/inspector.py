"""A page about the selected block: what it does, its counters now, its figures and its history."""

from collections.abc import Sequence
from html import escape

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QGridLayout, QLabel, QScrollArea, QVBoxLayout, QWidget

from explorer.diagram.blocks import Block, Style
from explorer.diagram.facts import Fact, figures, whereabouts
from explorer.diagram.geometry import Rect
from explorer.diagram.live_facts import is_simulated, live_facts
from explorer.diagram.moment import Moment
from explorer.diagram.topics import FAMILIES, topics
from explorer.gui import theme
from explorer.hardware import Gpu

_WHOLE_CHIP = Block("die", Style.FRAME, Rect(0, 0, 0, 0))
_INVITATION = "Click any block of the diagram to read what it does and to follow its counters."


def _label(role: str = "", rich: bool = False, wraps: bool = True) -> QLabel:
    label = QLabel()
    label.setProperty("role", role)
    label.setTextFormat(Qt.TextFormat.RichText if rich else Qt.TextFormat.PlainText)
    label.setWordWrap(wraps)
    return label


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
            name, value = _label("muted", wraps=False), _label()
            value.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            self._grid.addWidget(name, len(self._rows), 0)
            self._grid.addWidget(value, len(self._rows), 1)
            self._rows.append((name, value))
        for number, row in enumerate(self._rows):
            for column, label in enumerate(row):
                label.setVisible(number < len(facts))
                if number < len(facts):
                    label.setText(facts[number][column])
                    label.setToolTip(facts[number].tip)
        self.facts = facts
        self.setVisible(bool(facts))


class Inspector(QScrollArea):
    def __init__(self) -> None:
        super().__init__()
        self._gpu: Gpu | None = None
        self._block = _WHOLE_CHIP
        self._moment: Moment | None = None
        self.title, self.description, self.history = _label("heading"), _label(), _label(rich=True)
        self.counters, self.figures = _FactTable(), _FactTable()
        self._where, self._status = _label("muted"), _label("muted")
        self._headings = {name: _label(rich=True) for name in ("Now", "Figures", "Through the generations")}
        now, numbers, generations = self._headings.values()
        page = QWidget()
        column = QVBoxLayout(page)
        column.setContentsMargins(10, 8, 10, 8)
        column.setSpacing(3)
        for part in (self.title, self._where, self.description, now, self._status, self.counters):
            column.addWidget(part)
        for part in (numbers, self.figures, generations, self.history):
            column.addWidget(part)
        column.addStretch()
        for name, heading in self._headings.items():
            heading.setText(f"<b>{name}</b>")
            heading.setContentsMargins(0, 8, 0, 0)
        self.description.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setWidget(page)
        self.setWidgetResizable(True)
        page.setAutoFillBackground(False)
        self.viewport().setAutoFillBackground(False)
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
        self._headings["Figures"].setVisible(bool(self.figures.facts))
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
        self._status.setText(waiting)
        self._status.setVisible(not facts)
