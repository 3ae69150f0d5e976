"""The kernel on all four GPUs: a race on one clock, then figures and listings side by side."""

from PySide6.QtWidgets import QStackedWidget

from explorer.analysis.findings import format_seconds
from explorer.gui.compare.figures import FigureTable
from explorer.gui.compare.listings import Listings
from explorer.gui.compare.race import Race
from explorer.gui.state.comparison import CLOCK_HZ
from explorer.gui.state.session import Session
from explorer.gui.view import Area, View
from explorer.gui.widgets.parts import STRETCH, button, column, holder, icon_button, label, row, set_role
from explorer.gui.widgets.scrubber import Scrubber
from explorer.gui.widgets.segments import Segments


class CompareView(View):
    title = "Compare"
    purpose = "Runs this kernel on all four GPUs, and sets their times, bounds and listings side by side."
    area = Area.CENTRE
    order = 21
    is_plot = True

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        comparison, clock = session.comparison, session.comparison.clock
        self.race, self.figures, self.listings = Race(), FigureTable(), Listings()
        self.pages = Segments(("Race", "Figures", "Listings"))
        self.reading = label(tip="The clock that the four chips share, in simulated time.")
        self.again = button("Run again", session.compare, "Compare afresh (F6)", "small")
        self.start = button("Compare the four GPUs", session.compare, "F6", "primary")
        self._results = QStackedWidget()
        for page in (self.race, self.figures, self.listings):
            self._results.addWidget(page)
        replay = icon_button(
            "play-pause", "Play or pause the race", lambda: clock.pause() if clock.playing else clock.play()
        )
        self._clock = holder(row(replay, (Scrubber(clock), 1), self.reading))
        tools = row(self.pages, (holder(row(self._clock)), 1), self.again, margins=(6, 5, 8, 0))
        invitation = column(
            STRETCH,
            row(STRETCH, label(self.purpose, "muted"), STRETCH),
            row(STRETCH, self.start, STRETCH),
            STRETCH,
            spacing=12,
        )
        self._stack = QStackedWidget()
        self._stack.addWidget(holder(invitation))
        self._stack.addWidget(holder(column(tools, (self._results, 1), spacing=4)))
        self.setLayout(column(self._stack))
        self.pages.changed.connect(self._results.setCurrentIndex)
        self.follow(self._show, comparison.changed, session.baseline.changed, self.pages.changed, themed=True)
        self.follow(self._show_clock, clock.moved)

    def _show(self) -> None:
        comparison = self.session.comparison
        self._stack.setCurrentIndex(bool(comparison.entrants))
        self.again.setText("Stale: run again" if comparison.is_stale else "Run again")
        set_role(self.again, "primary" if comparison.is_stale else "small")
        page = self._results.currentWidget()
        self._clock.setVisible(page is self.race)
        if page is self.figures:
            self.figures.show_entrants(comparison.entrants, self.session.baseline)
        elif page is self.listings:
            self.listings.show_entrants(comparison.entrants)
        self._show_clock()

    def _show_clock(self) -> None:
        comparison = self.session.comparison
        self.reading.setText(format_seconds(comparison.clock.cycle / CLOCK_HZ))
        self.reading.setFixedWidth(self.reading.fontMetrics().horizontalAdvance("88.88 ms"))
        if self._results.currentWidget() is self.race:
            self.race.show_entrants(comparison.entrants, comparison.clock, self.session.baseline)
