"""What the run says about the kernel, most costly first, and what the kernel printed."""

from functools import partial

from PySide6.QtWidgets import QPlainTextEdit, QWidget

from explorer.gui import theme
from explorer.gui.state.run import Run
from explorer.gui.state.session import Session
from explorer.gui.view import Area, View
from explorer.gui.widgets.card import Card
from explorer.gui.widgets.parts import STRETCH, column, configured, holder, label, scroller

MOST_PRINTED = 200_000  # characters


class FindingsView(View):
    title = "Findings"
    purpose = "What slows the kernel down, in plain words, each with its source line."
    area = Area.RIGHT
    order = 40

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.cards: list[Card] = []
        self._scroller = scroller()
        self.setLayout(column(self._scroller))
        self.follow(self._show, session.run_changed, session.waiting_changed, themed=True)

    def _show(self) -> None:
        run = self.session.run
        self.cards = []
        self.explain("" if run and run.result else f"{self.purpose}\n{self.why_no_run()}")
        if not run or not run.result:
            return
        checks = run.result.checks
        self.cards = [
            Card("Wrong result", f"{check.text}.", "strong-error") for check in checks if not check.passed
        ]
        for finding in run.result.findings:
            go = partial(self._go_to, finding.line) if finding.line else None
            heading, colon, rest = finding.text.partition(": ")
            if finding.kind == "hazard" or not colon or len(heading) > 30:
                heading, rest = finding.kind, finding.text
            role = "strong-error" if finding.kind == "hazard" else "strong"
            self.cards.append(
                Card(heading, rest[:1].upper() + rest[1:], role, f"line {finding.line}" if go else "", go)
            )
        if not run.result.findings:
            self.cards.append(_all_clear(run))
        self._scroller.setWidget(
            holder(column(*self.cards, *_printed(run.result.printed), STRETCH, margins=8))
        )

    def _go_to(self, line: int) -> None:
        self.session.go_to_line("Source", line)


def _all_clear(run: Run) -> Card:
    if run.options.timed:
        return Card(
            "Nothing stands out",
            "No access pattern, divergence or lack of waves costs this run much.",
            "strong",
        )
    return Card(
        "No hazards were reported", "A functional run has no timing, so it says nothing of speed.", "strong"
    )


def _printed(text: str) -> list[QWidget]:
    if not text:
        return []
    more = f"\n… and {len(text) - MOST_PRINTED:,} more characters" if len(text) > MOST_PRINTED else ""
    page = configured(QPlainTextEdit(text[:MOST_PRINTED] + more), readOnly=True, objectName="printed")
    page.setFont(theme.mono_font(round(12 * theme.text_scale())))
    page.setMinimumHeight(160)
    return [label("PRINTED", "section", "What the kernel's printf calls wrote."), page]
