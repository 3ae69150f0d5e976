"""The run's bytes, from its instructions through every cache to memory and the links."""

from functools import partial

from explorer.drawing.memory_chart import memory_chart
from explorer.gui.state.session import Session
from explorer.gui.view import Area, View
from explorer.gui.widgets.parts import column
from explorer.gui.widgets.picture_pane import PicturePane


class MemoryView(View):
    title = "Memory"
    purpose = "Where the run's bytes went: each level's traffic, hit rate and share of its peak."
    area = Area.CENTRE
    order = 21
    is_plot = True

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.pane = PicturePane()
        self.setLayout(column(self.pane))
        self.pane.clicked.connect(lambda level: session.pane_wanted.emit("Bandwidth"))
        self.follow(self._show, session.run_changed, session.waiting_changed)

    def _show(self) -> None:
        run = self.session.run
        if run and run.latest.totals and run.latest.totals.cycles:  # an estimate has these too
            headline = run.summary.headline.text if run.summary else f"The first {run.latest.cycle:,} cycles"
            headline = run.seat.words("{} · ") + headline.replace(run.seat.words(" on {}"), "")
            self.pane.set_draw(partial(memory_chart, run.latest.totals, headline))
            self.explain("")
        else:
            self.pane.set_draw(None)
            self.explain(f"{self.purpose}\n{self.why_no_run()}")
