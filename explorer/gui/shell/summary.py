"""The run in a few figures: its time, what bounds it, and how it compares with the baseline."""

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QToolButton

from explorer.analysis.energy import clock_words
from explorer.analysis.findings import format_seconds
from explorer.drawing.palette import Unit
from explorer.drawing.reading import percent
from explorer.gui import theme
from explorer.gui.quantities import counted, gain
from explorer.gui.state.run import Run
from explorer.gui.state.session import Session
from explorer.gui.widgets.bars import Bar, Bars, ProgressLine
from explorer.gui.widgets.parts import button, column, label, row, set_role, shortened
from explorer.gui.widgets.theming import on_theme_change
from explorer.hardware import LEVEL_TITLES
from explorer.runs.summary import RunSummary

LONGEST_DESCRIPTION = 400  # characters: the findings under it need room too


class Summary(QFrame):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._is_brief = False
        self.setProperty("role", "panel")
        self.figure = label(role="figure", wrap=True)
        self.bound = label(
            role="strong", tip="What limits this run: its busiest unit, or latency if no unit is busy."
        )
        self.detail = label(role="muted", wrap=True)
        self.against = label(wrap=True, tip="This run's time against the pinned baseline's, on the same GPU.")
        self.verdict = label(wrap=True)
        self.bars = Bars("40/40")
        self._progress = ProgressLine()
        self._pin = QToolButton()
        self._pin.setProperty("role", "small")
        self.offer = button(
            "This may take minutes. Estimate",
            self._estimate,
            "Time part of the launch, and extrapolate",
            "small",
        )
        self.whose = label(role="caption", tip="Click another card in the hive's picture to see its figures.")
        words = (self.bound, self.detail, self._progress, self.offer, self.against, self.verdict)
        parts = (*words, self.whose, self.bars)
        self.setLayout(column(row((self.figure, 1), self._pin), *parts, margins=(12, 6, 10, 8), spacing=2))
        for signal in (session.status_changed, session.baseline.changed, session.engine.changed):
            signal.connect(self._update)
        on_theme_change(self, self._update)
        self._update()

    def offer_pin(self, action: QAction) -> None:
        self._pin.setDefaultAction(action)

    def set_brief(self, is_brief: bool) -> None:
        if is_brief != self._is_brief:
            self._is_brief = is_brief
            self._update()

    def _estimate(self) -> None:
        self._session.set_mode("estimate")
        self._session.start()

    def _update(self) -> None:
        session, run = self._session, self._session.run
        result = run.summary if run else None
        share = (
            run.latest.share if run and run.active else session.engine.share if session.wants_run else None
        )
        self._progress.set_share(share)
        self.offer.setVisible(bool(run and run.is_long))
        timed = result if result and result.timed else None
        heading, detail = self._words(run)
        self.figure.setText(heading)
        clock = clock_words(timed.gpu, timed.cycles, timed.seconds) if timed else ""
        self.figure.setToolTip(f"Simulated time: {timed.cycles:,} cycles at {clock}." if timed else "")
        set_role(self.figure, "heading" if not timed else "stale-figure" if session.is_stale else "figure")
        bound = timed.headline.bound + ", on a guessed launch" * timed.headline.is_guessed if timed else ""
        self.bound.setText(bound[:1].upper() + bound[1:])
        self.detail.setText(detail)
        self._compare(timed)
        self._judge(result)
        self.bars.set_bars(_bars(timed) if timed else [])
        self.bars.setVisible(timed is not None and not self._is_brief)
        self.whose.setText(timed.seat.words("{}:") if timed and not self._is_brief else "")
        self._pin.setVisible(timed is not None and not timed.estimate_basis)
        for text in (self.bound, self.detail, self.against, self.verdict, self.whose):
            text.setVisible(bool(text.text()))

    def _words(self, run: Run | None) -> tuple[str, str]:
        session, experiment = self._session, self._session.document.experiment
        if session.wants_run and not session.engine.is_ready:
            return (
                "Setting up…",
                "The simulator is compiled once, on the first launch. The run starts after that.",
            )
        if not run:
            return (
                experiment.title or experiment.source.name,
                shortened(experiment.description, LONGEST_DESCRIPTION) or "Press Run to simulate it.",
            )
        reached = f"{run.latest.cycle:,} cycles" if run.options.timed else percent(run.latest.share)
        if run.active:
            return "Estimating…" if run.options.estimate else "Simulating…", f"{reached} so far"
        if not run.summary:
            return (
                ("Stopped", f"You stopped the run after {reached}.")
                if run.stopped
                else ("Failed", "The problem is shown under the editor.")
            )
        if not run.summary.timed:
            return "Functional run", f"{counted(run.summary.instructions, 'wave-instruction')}, not timed"
        detail = run.summary.headline.detail
        return run.summary.time_text, detail[0].upper() + detail[1:]

    def _compare(self, result: RunSummary | None) -> None:
        baseline, text, role = self._session.baseline, "", "muted"
        if result and baseline.name:
            figures = baseline.figures(result.gpu)
            if not isinstance(figures, RunSummary):
                text = "The baseline does not run on this GPU." if figures else "Measuring the baseline…"
            elif figures is result:
                text = "Pinned as the baseline"
            elif (words := gain(result.seconds, figures.seconds)) == "as fast":
                text = f"As fast as {baseline.name}"
            else:
                text = f"{words} than {baseline.name} ({format_seconds(figures.seconds)})"
                role = "success" if result.seconds < figures.seconds else "warning"
        self.against.setText(text)
        set_role(self.against, role)

    def _judge(self, result: RunSummary | None) -> None:
        checks = result.checks if result else []
        text, role = "", ""
        if self._session.is_stale:
            text, role = "From before your edit: run again.", "warning"
        elif result and result.estimate_basis:
            text, role = result.estimate_basis, "warning"
        elif checks:
            right = all(check.passed for check in checks)
            text, role = (
                ("The result is as expected.", "success") if right else ("The result is wrong.", "error")
            )
        self.verdict.setText(text)
        self.verdict.setToolTip("\n".join(check.text for check in checks))
        set_role(self.verdict, role)


def _bars(result: RunSummary) -> list[Bar]:
    palette, fit = theme.current(), result.occupancy
    held, room, slots = result.resident_waves, fit.waves_per_cu, fit.max_waves_per_cu
    use, busy = result.alu_use, result.figures["vector_busy"]
    bars = [
        Bar(
            "Waves held",
            held / slots,
            f"{round(held, 1):g}/{room:g}",
            palette.muted,
            result.wave_words,
            room / slots,
        ),
        Bar("ALUs at work", use, percent(use), palette.units[Unit.VECTOR], result.alu_words, busy),
    ]
    for level in result.gpu.data_levels:
        rate = result.figures[f"{level}_hit_rate"]
        name, figure = LEVEL_TITLES[level], percent(result.figures[f"{level}_hits"] / 100)
        tip = f"The share of look-ups that the {name} answered itself, over the whole run."
        bars.append(Bar(f"{name.replace('Infinity', 'Inf.')} hits", rate, figure, palette.levels[level], tip))
    return bars
