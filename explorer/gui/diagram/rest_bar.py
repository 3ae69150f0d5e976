"""Says which moment the diagram rests on at a run's end, and offers the whole run's averages."""

from PySide6.QtWidgets import QToolButton, QWidget

from explorer.gui.state.session import Session
from explorer.gui.widgets.parts import configured, row

_PADDING = 50  # pixels, of both buttons


class RestBar(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.typical, self.averages = (
            configured(QToolButton(), role="pill", checkable=True) for _ in range(2)
        )
        self.averages.setToolTip("Light each block by its average over the whole run")
        self.typical.clicked.connect(self._choose_typical)
        self.averages.clicked.connect(lambda: session.resting.show_averages(True))
        self.setLayout(row(self.typical, self.averages, spacing=2))
        self.hide()

    def refresh(self, room: int) -> None:
        """It takes the longest wording that fits into so many pixels."""
        session, moment = self._session, self._session.resting.moment
        self.setVisible(session.shows_whole_run)
        if not session.shows_whole_run:
            return
        if moment is None:
            forms, tip = ["No wave ran here"] * 3, "The launch had too few waves to reach this unit"
        else:
            forms = [
                f"{words} {moment.cycle:,}"
                for words in ("A typical busy moment: cycle", "Typical: cycle", "Cycle")
            ]
            tip = "The run has ended, so this is a typical busy moment. Click to move the cursor there"
        wordings = [
            *zip(forms, ("Whole run's averages", "Averages", "Averages"), strict=True),
            (forms[-1], ""),
        ]
        width = self.typical.fontMetrics().horizontalAdvance
        words, averages = next(
            (pair for pair in wordings if width("".join(pair)) + _PADDING <= room), wordings[-1]
        )
        self.typical.setText(words)
        self.typical.setToolTip(tip)
        self.typical.setEnabled(moment is not None)
        self.typical.setChecked(session.rests)
        self.averages.setText(averages)
        self.averages.setVisible(bool(averages))
        self.averages.setChecked(not session.rests)

    def _choose_typical(self) -> None:
        if self._session.rests:
            self._session.go_to_the_typical_moment()
        self._session.resting.show_averages(False)
