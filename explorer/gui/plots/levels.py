"""The base of views that give each level of the memory hierarchy a plot along the run."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QGridLayout, QSizePolicy, QWidget

from explorer.engine.activity import Activity
from explorer.gui import plots
from explorer.gui.quantities import compact
from explorer.gui.state.session import Session
from explorer.gui.view import View
from explorer.gui.widgets.legend import Key, Legend
from explorer.gui.widgets.parts import FittedLabel, column, configured, empty, holder, label, row
from explorer.hardware import LEVEL_TITLES, Gpu


@dataclass
class LevelCard:
    reading: FittedLabel
    plot: "plots.TimePlot"
    frame: QWidget


class LevelPlots(View):
    is_plot = True
    reading_tip = ""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.cards: dict[str, LevelCard] = {}
        self._legend = Legend()
        self._when = label(role="caption")
        self._cards = QGridLayout()
        self._cards.setSpacing(14)
        footer = row((self._legend, 1), self._when)
        self.setLayout(column((self._cards, 1), footer, margins=(12, 6, 10, 3), spacing=0))
        self.follow(self._show_run, session.run_changed, session.waiting_changed, themed=True)
        self.follow(self._show_cursor, session.playback.moved)
        self.follow(self._show_readings, session.replay.frame_changed)

    def levels(self, gpu: Gpu) -> Sequence[str]:
        raise NotImplementedError

    def keys(self) -> Sequence[Key]:
        raise NotImplementedError

    def draw(self, level: str, plot: "plots.TimePlot", edges: NDArray[np.int64], series: Activity) -> float:
        """Returns the top of the vertical axis."""
        raise NotImplementedError

    def read(self, level: str, activity: Activity) -> Sequence[str]:
        """The text beside a level's name, in several forms from longest to shortest."""
        raise NotImplementedError

    def tick_text(self, value: float) -> str:
        return compact(value)

    def under(self, level: str) -> list[QWidget]:
        """Extra widgets for a level's card."""
        return []

    def _lay_out(self, levels: Sequence[str]) -> None:
        empty(self._cards)
        self.cards = {}
        for level in levels:
            reading = configured(FittedLabel(), role="muted", toolTip=self.reading_tip)
            plot = plots.TimePlot(self.session.playback.step_to, self.tick_text)
            plot.setToolTip(f"{self.purpose} Click or drag to move the cursor.")
            heading = row(label(LEVEL_TITLES[level], "strong"), (reading, 1), spacing=8)
            frame = holder(column(heading, (plot, 1), *self.under(level), spacing=0))
            frame.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
            self.cards[level] = LevelCard(reading, plot, frame)
        self._arrange()

    def _arrange(self) -> None:
        """In one row, or in two where one would make the plots much taller than wide."""
        count = len(self.cards)
        columns = -(-count // 2) if self.height() * count > 2 * self.width() else count
        for number, card in enumerate(self.cards.values()):
            self._cards.removeWidget(card.frame)
            self._cards.addWidget(card.frame, *divmod(number, columns))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._arrange()

    def _show_run(self) -> None:
        run = self.timed_run()
        if not run or not run.latest.series:
            return
        if list(self.cards) != list(self.levels(run.gpu)):
            self._lay_out(self.levels(run.gpu))
        self._legend.set_keys(self.keys())
        edges, series = run.latest.series
        for level, card in self.cards.items():
            card.plot.wipe()
            top = self.draw(level, card.plot, edges, series)
            card.plot.set_extent((0, max(self.session.playback.length, 1)), (0, top))
        self._show_cursor()
        self._show_readings()

    def _show_cursor(self) -> None:
        for card in self.cards.values():
            card.plot.set_cycle(self.session.playback.cycle)

    def _show_readings(self) -> None:
        moment = self.session.moment
        if moment and moment.activity and list(self.cards) == list(self.levels(moment.activity.layout.gpu)):
            when = "over the whole run" if self.session.shows_whole_run else f"at cycle {moment.cycle:,}"
            whose = self.session.seat.words("of {}, ")
            self._when.setText(f"Cycles run along each plot. Figures are {whose}{when}.")
            for level, card in self.cards.items():
                card.reading.set_forms(self.read(level, moment.activity))
        else:
            for card in self.cards.values():
                card.reading.set_forms(())
