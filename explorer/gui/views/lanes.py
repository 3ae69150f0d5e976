"""One wave's EXEC mask over time."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from explorer.drawing.place import cu_word
from explorer.drawing.simd.masks import WaveLife, mask_history, most_divergent
from explorer.drawing.simd.scroll import Row
from explorer.gui.state.session import Session
from explorer.gui.state.workers import Lane, Task
from explorer.gui.view import Area, View
from explorer.gui.widgets.list_pane import ListPane
from explorer.gui.widgets.parts import FittedLabel, column, configured, icon_button, row


class LanesView(View):
    title = "Lanes"
    purpose = "Which of a wave's lanes each instruction ran on: what a branch does to the EXEC mask."
    area = Area.CENTRE
    order = 24
    is_plot = True

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.pane, self._which = ListPane(), configured(FittedLabel(), role="muted")
        self.life: WaveLife | None = None
        self._waves: NDArray[np.int64] = np.zeros(0, np.int64)
        self._reading = Lane(session.workers, "lanes")
        tools = row(
            icon_button("chevron-left", "The previous wave of this CU", partial(self._step, -1)),
            icon_button("chevron-right", "The next wave of this CU", partial(self._step, 1)),
            (self._which, 1),
            margins=(6, 2, 10, 0),
        )
        self.setLayout(column(tools, (self.pane, 1), spacing=0))
        self.pane.clicked.connect(self._go_to)
        changes = session.replay.trace_changed, session.selection.wave_changed, session.waiting_changed
        self.follow(self._read, session.run_changed, *changes)
        self.follow(self._show_cursor, session.playback.moved)

    def _read(self) -> None:
        run, trace, selected = self.timed_run(), self.session.replay.trace, self.session.selection.wave
        if not run or not trace or not len(trace.issues):
            self._reading.cancel()
            self.life = None
            self.pane.show_list(None)
            if run:
                place = f"{cu_word(run.gpu)} {self.session.selection.cu}"
                self.explain(f"No wave has run on {place}." if trace else f"Replaying the run for {place}…")
            return

        def work(task: Task) -> tuple[WaveLife, NDArray[np.int64]]:
            waves = np.unique(trace.issues["wave"])
            wave = selected if selected is not None and selected in waves else most_divergent(trace.issues)
            return WaveLife(trace.issues, run.programs, wave), waves

        self._reading.submit(work, self._show, lambda error: self.explain(str(error)))

    def _show(self, found: tuple[WaveLife, NDArray[np.int64]]) -> None:
        old, (life, self._waves), session = self.life, found, self.session
        is_the_same = old is not None and old.wave == life.wave and old.program is life.program
        self.life = life
        focus = self.pane.focus if is_the_same else life.widest_branch
        self.pane.show_list(partial(mask_history, life), len(life.issues), focus)
        which = "The selected wave" if life.wave == session.selection.wave else "The most divergent wave"
        which += f" of {cu_word(session.gpu)} {session.selection.cu}"
        self._which.set_forms([f"{which}. Click a row to go there, or scroll.", which])
        self._show_cursor()

    def _show_cursor(self) -> None:
        """Only a selected wave is followed, so that the picture holds still while a run plays."""
        if self.life and self.life.wave == self.session.selection.wave:
            self.pane.mark(self.life.row_at(self.session.playback.cycle))

    def _step(self, direction: int) -> None:
        if self.life:
            at = (self._waves.searchsorted(self.life.wave) + direction) % len(self._waves)
            self.session.selection.select_wave(int(self._waves[at]))

    def _go_to(self, clicked: Row) -> None:
        if self.life:
            self.session.debugger.go_to(self.life.issues[clicked.number])
