"""What the run says about the kernel: anything wrong with it, then what costs time, most costly first."""

from collections.abc import Iterator
from functools import partial

from explorer.analysis.accesses import shown_by
from explorer.analysis.findings import Finding, Review
from explorer.gui.quantities import counted
from explorer.gui.state.run import Run
from explorer.gui.state.session import Session
from explorer.gui.view import Area, View
from explorer.gui.widgets.bars import ProgressLine
from explorer.gui.widgets.notices import Card
from explorer.gui.widgets.parts import STRETCH, Scroller, column, holder, label
from explorer.runs.summary import RunSummary

MOST_HAZARD_CARDS = 8
_HOW_MEASURED = "Measured by simulating the kernel again without this one cost. Savings do not add up."


class FindingsView(View):
    title = "Findings"
    purpose = "What slows the kernel down, each with its source line and what mending it would save."
    area = Area.RIGHT
    order = 40

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.cards: list[Card] = []
        self._scroller = Scroller()
        self.setLayout(column(self._scroller))
        self.follow(self._show, session.run_changed, session.waiting_changed, session.findings_changed)

    def _show(self) -> None:
        run = self.session.run
        result = run.summary if run else None
        self.explain("" if result else f"{self.purpose}\n{self.why_no_run()}")
        self.cards = [*self._cards(result), *self._costs(run, result)] if run and result else []
        self._scroller.set_content(holder(column(*self.cards, STRETCH, margins=8)))

    def _cards(self, result: RunSummary) -> Iterator[Card]:
        for check in result.checks:
            if not check.passed:
                yield Card("Wrong result", f"{check.text}.", "strong-error")
        hazards = [finding for finding in result.suspects if finding.kind == "hazard"]
        if hazards:
            text = "On a card the result could differ from run to run. They are listed under the editor."
            yield self._located(counted(len(hazards), "hazard"), text, "strong-warning", hazards[0])
        for hazard in hazards[:MOST_HAZARD_CARDS]:
            text = f"{hazard.text[0].upper()}{hazard.text[1:]}."
            yield self._located("Hazard", text, "strong-warning", hazard)
        if result.printed:
            lines = counted(len(result.printed.splitlines()), "line")
            show = partial(self.session.pane_wanted.emit, "Printed")
            yield Card("Output", f"The kernel printed {lines}.", "strong", "Printed", show)

    def _costs(self, run: Run, result: RunSummary) -> Iterator[Card]:
        if not result.timed:
            yield Card("Not timed", "A functional run has no findings about speed.", "strong")
            return
        review = run.review()
        if review is None:
            card = Card(
                "Measuring…", "The kernel is simulated again without each cost that it may have.", "strong"
            )
            yield _with_bar(card, run.reviewed_share)
        elif not isinstance(review, Review):
            yield Card("Not measured", str(review), "strong-error")
        else:
            for finding in review.costs:
                card = self._located(
                    finding.title, finding.detail[0].upper() + finding.detail[1:], "strong", finding
                )
                yield card if finding.saving is None else _with_bar(card, finding.saving, finding.saving_text)
            if not review.costs:
                yield Card("Nothing stands out", result.closeness, "strong")
            for finding in review.harmless:
                yield self._located(
                    f"Harmless here: {finding.title}", f"{finding.saving_text}.", "muted", finding
                )

    def _located(self, heading: str, text: str, role: str, finding: Finding) -> Card:
        if not finding.line:
            return Card(heading, text, role)
        return Card(
            heading,
            text,
            role,
            f"line {finding.line}",
            partial(self._open, finding),
        )

    def _open(self, finding: Finding) -> None:
        self.session.go_to_line("Source", finding.line or 0)
        if choice := shown_by(finding):
            self.session.accesses.open(choice)


def _with_bar(card: Card, share: float, caption: str = "") -> Card:
    bar = ProgressLine()
    card.add_under_heading(*([label(caption, "success", tip=_HOW_MEASURED)] if caption else []), bar)
    bar.set_share(share)
    return card
