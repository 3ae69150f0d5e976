"""Playback speed, from one cycle per second to flat out."""

import math

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QSlider, QToolButton, QWidget

from explorer.gui.quantities import compact
from explorer.gui.state.playback import FLAT_OUT, Playback
from explorer.gui.widgets.parts import configured, label, row
from explorer.gui.widgets.theming import on_theme_change

_NOTCHES = [*(digit * 10.0**power for power in range(7) for digit in (1, 2, 5)), FLAT_OUT]


def change_speed(playback: Playback, direction: int) -> None:
    further = [notch for notch in _NOTCHES[::direction] if (notch - playback.speed) * direction > 0]
    playback.set_speed(further[0] if further else playback.speed)


class SpeedControl(QWidget):
    def __init__(self, playback: Playback) -> None:
        super().__init__()
        self._playback = playback
        self.slider = configured(QSlider(Qt.Orientation.Horizontal), maximum=len(_NOTCHES) - 1, pageStep=3)
        self.slider.setFixedWidth(90)
        self.reading = label(role="muted")
        self.fit = configured(
            QToolButton(),
            text="Auto",
            checkable=True,
            toolTip="Play the run in ten seconds, or zoomed in, slowly enough to read each instruction",
        )
        self.setToolTip("Playback speed, in simulated cycles per real second")
        self.setLayout(row(self.slider, self.reading, self.fit, margins=(4, 0, 0, 0)))
        self.slider.valueChanged.connect(lambda index: playback.set_speed(_NOTCHES[index]))
        self.fit.clicked.connect(lambda fitted: playback.set_speed(None if fitted else playback.speed))
        playback.changed.connect(self._update)
        on_theme_change(self, self._update)
        self._update()

    def _update(self) -> None:
        playback = self._playback
        speed, known = playback.speed, playback.length or playback.chosen_speed
        nearest = min(_NOTCHES[:-1], key=lambda notch: abs(math.log(notch / min(speed, 1e9))))
        with QSignalBlocker(self.slider):
            self.slider.setValue(
                _NOTCHES.index(speed if speed == FLAT_OUT else nearest) if known else len(_NOTCHES) // 2
            )
        text = "flat out" if speed == FLAT_OUT else f"{compact(speed)} cycle{'s' * (speed != 1)}/s"
        self.reading.setText(text if known else "speed")
        self.reading.setFixedWidth(self.reading.fontMetrics().horizontalAdvance("88.8M cycles/s"))
        self.fit.setChecked(playback.chosen_speed is None)
