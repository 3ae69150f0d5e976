"""The run's counters under rocprof's names, beside the baseline's."""

from PySide6.QtWidgets import QHeaderView, QLineEdit

from explorer.analysis.counters import COUNTERS
from explorer.gui.state.session import Session
from explorer.gui.view import Area, View
from explorer.gui.widgets.parts import STRETCH, column, label, row
from explorer.gui.widgets.table import Cell, Table
from explorer.runs.summary import RunSummary


def _figure(value: float) -> str:
    return f"{value:,.0f}" if value == round(value) else f"{value:,.2f}"


class CountersView(View):
    title = "Counters"
    purpose = "The whole run's hardware counters, under the names that AMD's rocprof gives them."
    area = Area.BOTTOM
    order = 66

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.table = Table()
        self.table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.table.horizontalHeader().setStretchLastSection(True)
        self.table.verticalHeader().hide()
        self.search = QLineEdit(placeholderText="Find a counter", clearButtonEnabled=True)
        self.search.setAccessibleName("Find a counter")
        self.search.setFixedWidth(200)
        self._tally = label(role="caption")
        side = column(self.search, self._tally, STRETCH, margins=(0, 6, 0, 0))
        self.setLayout(row((self.table, 1), side, margins=(6, 0, 10, 0), spacing=10))
        changes = (session.waiting_changed, session.baseline.changed, self.search.textChanged)
        self.follow(self._show, session.run_changed, *changes)

    def _show(self) -> None:
        run = self.timed_run(finished=True)
        if not run or not run.summary:
            return
        pinned = self.session.baseline.figures(run.gpu)
        before = pinned.counters if isinstance(pinned, RunSummary) else None
        words, rows = self.search.text().casefold().split(), []
        for name, value in run.summary.counters.items():
            meaning, unit = COUNTERS[name].meaning, COUNTERS[name].unit
            if not all(word in f"{name} {meaning}".casefold() for word in words):
                continue
            cells = [Cell(name, meaning, right=False), Cell(_figure(value), meaning)]
            if before is not None:
                old = before.get(name, 0)
                cells += [
                    Cell(_figure(old), meaning),
                    Cell(f"{value / old - 1:+.1%}" if old and value != old else ""),
                ]
            rows.append([*cells, *(Cell(text, right=False, ink="muted") for text in (unit, meaning))])
        self._tally.setText(f"{len(rows)} of {len(run.summary.counters)} match" if words else "")
        compared = (
            ["Baseline" + pinned.seat.words(", {}"), "Change"] if isinstance(pinned, RunSummary) else []
        )
        self.table.set_rows(["Counter", run.seat.words() or "This run", *compared, "Unit", "Meaning"], rows)
