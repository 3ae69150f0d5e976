"""The kernel on all four GPUs: a race on one clock, then charts, CUs, figures and listings side by side."""

from functools import partial

from PySide6.QtWidgets import QHeaderView, QStackedWidget

from explorer.analysis.findings import Review, format_seconds
from explorer.drawing.comparison_charts import comparison_charts
from explorer.drawing.cu_comparison import cu_comparison
from explorer.drawing.sheet import kernel_names
from explorer.gui.compare.listings import Listings
from explorer.gui.compare.race import Race, against_baseline
from explorer.gui.state.comparison import CLOCK_HZ, Entrant
from explorer.gui.state.session import Session
from explorer.gui.view import Area, View
from explorer.gui.widgets.custom_paint import IS_CONTROL
from explorer.gui.widgets.parts import (
    STRETCH,
    Segments,
    button,
    column,
    holder,
    icon_button,
    label,
    row,
    set_role,
)
from explorer.gui.widgets.picture_pane import PicturePane
from explorer.gui.widgets.scrubber import Scrubber
from explorer.gui.widgets.table import Cell, Table
from explorer.runs.summary import NOTHING, Entry, comparison_rows


def _why_no_figures(entrant: Entrant) -> Entry:
    if entrant.error:
        return Entry("does not run", str(entrant.error), "error")
    return Entry("stopped" if entrant.run and entrant.run.stopped else "running…", tone="muted")


def _first_finding(entrant: Entrant) -> Entry:
    if not (entrant.run and entrant.summary):
        return NOTHING
    if hazard := next((each for each in entrant.summary.suspects if each.kind == "hazard"), None):
        return Entry(hazard.kind, hazard.text)
    review = entrant.run.review()
    if not isinstance(review, Review):
        return Entry("not measured", str(review), "error") if review else Entry("measuring…", tone="muted")
    if not review.costs:
        return Entry("none", entrant.summary.closeness, "muted")
    first = review.costs[0]
    return Entry(first.kind, f"{first.text}\n{first.saving_text}".strip())


def _agreement(entrant: Entrant, first: Entrant | None) -> Entry:
    if entrant.differences is None or first is None:
        return NOTHING
    if entrant is first:
        return Entry("the reference", "The others' buffers are compared with these.", "muted")
    if entrant.differences:
        return Entry("differ", "\n".join(entrant.differences), "error")
    tip = f"As on the {first.gpu.short_name}: integers exactly, floats within a tolerance."
    return Entry("agree", tip, "success")


class CompareView(View):
    title = "Compare"
    purpose = "Runs this kernel on all four GPUs, and sets their times, bounds and listings side by side."
    area = Area.CENTRE
    order = 28
    is_plot = True

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        comparison, clock = session.comparison, session.comparison.clock
        self.race, self.figures, self.listings = Race(), Table(), Listings()
        self.charts, self.cus = PicturePane(), PicturePane()
        self.figures.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.pages = Segments(("Race", "Charts", "CUs", "Figures", "Listings"))
        self.reading = label(tip="The clock that the four chips share, in simulated time.")
        self.again = button("Run again", session.compare, "Compare afresh (F6)", "small")
        self.start = button("Compare the four GPUs", session.compare, "F6", "primary")
        self._results = QStackedWidget()
        for page in (self.race, self.charts, self.cus, self.figures, self.listings):
            self._results.addWidget(page)
        replay = icon_button(
            "play-pause", "Play or pause the race", lambda: clock.pause() if clock.playing else clock.play()
        )
        self._clock = holder(row(replay, (Scrubber(clock), 1), self.reading))
        tools = holder(row(self.pages, (holder(row(self._clock)), 1), self.again, margins=(6, 5, 8, 0)))
        tools.setProperty(IS_CONTROL, True)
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
        self.follow(self._show, session.selection.dispatch_changed)
        self.follow(self._show_clock, clock.moved)

    def _show(self) -> None:
        comparison = self.session.comparison
        self._stack.setCurrentIndex(bool(comparison.entrants))
        self.again.setText("Stale: run again" if comparison.is_stale else "Run again")
        set_role(self.again, "primary" if comparison.is_stale else "small")
        page = self._results.currentWidget()
        self._clock.setVisible(page is self.race)
        if page is self.figures:
            self._show_figures(comparison.entrants)
        elif page is self.listings:
            self.listings.show_entrants(comparison.entrants, self.session.selection.dispatch)
        elif comparison.entrants:
            runs = [(each.gpu, each.summary or _why_no_figures(each).text) for each in comparison.entrants]
            self.charts.set_draw(partial(comparison_charts, runs))
            self.cus.set_draw(partial(cu_comparison, runs))
        self._show_clock()

    def slide_note(self) -> str:
        builds = [each.build.prepared for each in self.session.comparison.entrants if each.build]
        return next((kernel_names(each.workload) for each in builds if each), "")

    def _show_figures(self, entrants: list[Entrant]) -> None:
        """The rows of `explorer.compare`. What that puts in notes goes in rows here, under the time."""
        shared = comparison_rows([each.summary or _why_no_figures(each) for each in entrants])
        rows = {"Time": shared["Time"]}
        if any(each.is_changed for each in entrants):
            rows["What if"] = [Entry("changed" if each.is_changed else "stock") for each in entrants]
        if self.session.baseline.name:
            rows["Against baseline"] = [against_baseline(each, self.session.baseline) for each in entrants]
        first = next((each for each in entrants if each.differences is not None), None)
        rows["Outputs"] = [_agreement(each, first) for each in entrants]
        rows["First finding"] = [_first_finding(each) for each in entrants]
        rows |= shared
        cells = [[Cell(each.text, each.tip, ink=each.tone) for each in row] for row in rows.values()]
        self.figures.set_rows([each.gpu.short_name for each in entrants], cells, list(rows))

    def _show_clock(self) -> None:
        comparison = self.session.comparison
        self.reading.setText(format_seconds(comparison.clock.cycle / CLOCK_HZ))
        self.reading.setFixedWidth(self.reading.fontMetrics().horizontalAdvance("88.88 ms"))
        if self._results.currentWidget() is self.race:
            self.race.show_entrants(comparison.entrants, comparison.clock, self.session.baseline)
