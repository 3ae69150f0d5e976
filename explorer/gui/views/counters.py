"""The run's counters under rocprof's names, beside the baseline's."""

from PySide6.QtWidgets import QHeaderView

from explorer.analysis.counters import COUNTERS
from explorer.gui.state.baseline import Figures
from explorer.gui.state.session import Session
from explorer.gui.view import Area, View
from explorer.gui.widgets.parts import column
from explorer.gui.widgets.table import Cell, Table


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
        self.setLayout(column(self.table, margins=(6, 0, 0, 0)))
        self.follow(self._show, session.run_changed, session.waiting_changed, session.baseline.changed)

    def _show(self) -> None:
        run = self.timed_run(finished=True)
        if not run or not run.result:
            return
        pinned = self.session.baseline.figures(run.gpu)
        before = pinned.counters if isinstance(pinned, Figures) else None
        rows = []
        for name, value in run.result.counters.items():
            meaning, unit = COUNTERS[name].meaning, COUNTERS[name].unit
            cells = [Cell(name, meaning, right=False), Cell(_figure(value), meaning)]
            if before is not None:
                old = before.get(name, 0)
                cells += [
                    Cell(_figure(old), meaning),
                    Cell(f"{value / old - 1:+.1%}" if old and value != old else ""),
                ]
            rows.append([*cells, *(Cell(text, right=False, ink="muted") for text in (unit, meaning))])
        compared = ["Baseline", "Change"] if before is not None else []
        self.table.set_rows(["Counter", "This run", *compared, "Unit", "Meaning"], rows)
