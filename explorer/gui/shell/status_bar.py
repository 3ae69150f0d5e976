"""Temporary messages at the left; the simulator's set-up and the run's state at the right."""

from PySide6.QtWidgets import QStatusBar

from explorer.gui.state.session import Session
from explorer.gui.widgets.bars import ProgressLine
from explorer.gui.widgets.parts import label, set_role

REMARK_MS = 8000


class StatusBar(QStatusBar):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.state = label(role="caption")
        self.state.setMinimumWidth(1)
        self.progress = ProgressLine()
        self.setSizeGripEnabled(False)
        self.setContentsMargins(6, 0, 6, 0)
        self.addPermanentWidget(self.state)
        self.addPermanentWidget(self.progress)
        session.remarked.connect(self._remark)
        for signal in (session.status_changed, session.engine.changed, session.replay.frame_changed):
            signal.connect(self._update)
        self._update()

    def _remark(self, text: str) -> None:
        self.showMessage(text, REMARK_MS)

    def _update(self) -> None:
        session, share = self._session, self._session.engine.share
        running = session.run if session.run and session.run.active else None
        self.progress.set_share(running.latest.share if running else share)
        if share is not None:
            text = f"Setting up the simulator (first launch only): {share:.0%}"
        elif session.is_building:
            text = "Compiling…"
        elif running:  # the summary says so too, but a lesson may have taken its place
            text = "Simulating…"
        elif session.is_stale:
            text = "All results are from before your last edit"
        elif session.replay.frame and session.replay.frame.cycle < session.playback.lead_in:
            text = "The kernel is being launched: no wave has started yet"
        else:
            chip = session.gpu.chip
            text = f"{session.gpu.name} · {chip.architecture} · {chip.processor} · {chip.clock_mhz:g} MHz"
            text = session.seat.words("Showing {} · ") + text
            text += " · with your changes" if session.gpu != session.stock_gpu else ""
        self.state.setText(text)
        set_role(self.state, "warning" if session.is_stale else "caption")
