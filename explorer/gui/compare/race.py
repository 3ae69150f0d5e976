"""Four small chips, each lit by its own run at the shared clock."""

from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QSizePolicy, QStackedWidget, QWidget

from explorer.analysis.hive import ALONE
from explorer.drawing.moment import Moment
from explorer.gui.diagram.view import DiagramView
from explorer.gui.quantities import gain
from explorer.gui.state.baseline import Baseline
from explorer.gui.state.comparison import CLOCK_HZ, Entrant
from explorer.gui.state.playback import Playback
from explorer.gui.widgets.parts import FittedLabel, column, label, row, set_role
from explorer.hardware import MAIN_GPUS, Gpu
from explorer.runs.summary import NOTHING, Entry, RunSummary

SPANS_PER_RACE = 60


def against_baseline(entrant: Entrant, baseline: Baseline) -> Entry:
    run, pinned = entrant.summary, baseline.figures(entrant.gpu)
    if not run:
        return NOTHING
    if not isinstance(pinned, RunSummary):
        return Entry("–" if pinned else "measuring…", str(pinned or ""), "muted")
    words = gain(run.seconds, pinned.seconds)
    tone = "muted" if words == "as fast" else "success" if run.seconds < pinned.seconds else "warning"
    chip = "this GPU" if pinned.gpu == run.gpu else "this GPU without the present what-if changes"
    return Entry(words, f"The baseline takes {pinned.time_text} on {chip}.", tone)


def _standing(entrant: Entrant, run: RunSummary, winner: RunSummary | None, baseline: Baseline) -> list[str]:
    """What to say of a chip that has finished, longest first. Each ratio names what it is against."""
    if winner is None or winner is run:
        place = "first" if winner else run.headline.bound
    else:
        words, name = gain(run.seconds, winner.seconds), winner.gpu.short_name
        place = f"{words} {'as' if words == 'as fast' else 'than'} the {name}"
    forms = [f"{place} · {run.headline.bound}"] * bool(winner) + [place]
    if (change := against_baseline(entrant, baseline)).tone != "muted":
        forms[:0] = [f"{place} · {change.text} than its baseline", f"{change.text} than its baseline"]
    return [*(f"{run.time_text} · {form}" for form in forms), run.time_text]


class Track(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.name, self.standing = label(role="strong"), FittedLabel()
        self.diagram = DiagramView(compact=True)
        self.excuse = label(role="muted", wrap=True)
        self.excuse.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._stack = QStackedWidget()
        self._stack.addWidget(self.diagram)
        self._stack.addWidget(self.excuse)
        self._stack.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._gpu: Gpu | None = None
        self._shown: object = None
        self.setLayout(
            column(
                row(self.name, (self.standing, 1), margins=(4, 0, 0, 0), spacing=8),
                (self._stack, 1),
                spacing=0,
            )
        )

    def show_entrant(
        self, entrant: Entrant, winner: RunSummary | None, clock: Playback, baseline: Baseline
    ) -> None:
        if entrant.gpu != self._gpu:
            self._gpu = entrant.gpu
            self.diagram.set_gpu(entrant.gpu)
        seat = entrant.run.seat if entrant.run else ALONE
        self.name.setText(entrant.gpu.short_name + " (changed)" * entrant.is_changed + seat.words(", {}"))
        self._stack.setCurrentIndex(entrant.error is not None)
        self.excuse.setText(str(entrant.error or ""))
        run, cycles_a_tick = entrant.run, entrant.gpu.clock_hz / CLOCK_HZ
        forms, role, moment = ["does not run" if entrant.error else "compiling…"], "muted", None
        if run and run.summary and entrant.ticks(run.latest.cycle) <= clock.cycle:
            forms = _standing(entrant, run.summary, winner, baseline)
            role = "success" if run.summary is winner else ""
            moment = Moment(run.latest.totals, cycle=run.latest.cycle)
        elif run and run.latest.recording and not entrant.error:
            cycle = min(round(run.clock.cycle_at(clock.cycle / CLOCK_HZ)), run.latest.cycle)
            forms = ["stopped" if run.stopped else f"cycle {cycle:,}"]
            moment = Moment(
                run.latest.recording.between(cycle - clock.length * cycles_a_tick / SPANS_PER_RACE, cycle),
                cycle=cycle,
            )
        self.standing.set_forms(forms)
        set_role(self.standing, role)
        if (shown := (run, moment and moment.cycle, bool(run and run.summary))) != self._shown:
            self._shown = shown
            self.diagram.show_moment(moment and replace(moment, seat=seat))


class Race(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.tracks = [Track() for _ in MAIN_GPUS]
        grid = QGridLayout(self)
        grid.setContentsMargins(6, 0, 6, 4)
        grid.setSpacing(4)
        for index, track in enumerate(self.tracks):
            grid.addWidget(track, *divmod(index, 2))
            grid.setColumnStretch(index % 2, 1)

    def show_entrants(self, entrants: Sequence[Entrant], clock: Playback, baseline: Baseline) -> None:
        # The clock never passes a chip that is still being simulated, so none can overtake one that is shown.
        finished = [each.summary for each in entrants if each.summary]
        winner = min(finished, key=lambda run: run.seconds, default=None)
        for track, entrant in zip(self.tracks, entrants, strict=False):
            track.show_entrant(entrant, winner, clock, baseline)
