"""The time cursor that all views share, and how it moves through a run."""

import math
from collections.abc import Callable

from PySide6.QtCore import QElapsedTimer, QObject, QTimer, Signal

FITTED_SECONDS = 10.0
LEAD_IN_SECONDS = 0.5
LULL_SECONDS = 0.3  # slow motion covers what is left of a lull at this rate, and so brakes towards its end
FLAT_OUT = math.inf
FRAME_MS = 33
FRAME_MS_WHILE_SIMULATING = 66  # frames compete with the simulation for the GIL
# Given the cycles that the cursor is about to pass: where it must halt among them, if anywhere.
Halt = Callable[[int, int], int | None]


class Playback(QObject):
    """The cursor never passes `frontier`, the last cycle simulated."""

    moved = Signal()
    changed = Signal()  # playing, the speed or the extent

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.chosen_speed: float | None = None  # cycles per second; None fits the run into ten seconds
        self.slow_speed: float | None = None  # stands in for the fitted speed, in slow motion
        self.frontier = 0
        self.length = 0  # an estimate until `complete`
        self.complete = False
        self.lead_in = 0  # cycles at the start in which nothing moves; fitted playback hurries through them
        self.limit: Callable[[], int] = lambda: self.frontier
        self.halt: Halt = lambda start, end: None
        self.lull_end: Callable[[int], int] = lambda cycle: cycle  # when there is next something to watch
        self.replay_from: Callable[[], int] = lambda: 0
        self._position = 0.0
        self._clock = QElapsedTimer()
        self._timer = QTimer(self, interval=FRAME_MS)
        self._timer.timeout.connect(self._tick)

    @property
    def cycle(self) -> int:
        return int(self._position)

    @property
    def playing(self) -> bool:
        return self._timer.isActive()

    @property
    def at_end(self) -> bool:
        return self.complete and self.cycle >= self.frontier

    @property
    def is_slow(self) -> bool:
        return self.chosen_speed is None and self.slow_speed is not None

    @property
    def speed(self) -> float:
        return self.chosen_speed or self.slow_speed or self.usual_speed

    @property
    def usual_speed(self) -> float:
        """Without slow motion."""
        return self.chosen_speed or max((self.length - self.lead_in) / FITTED_SECONDS, 1.0)

    def reset(self, lead_in: int = 0) -> None:
        self._timer.stop()
        self._position, self.lead_in = 0.0, lead_in
        self.extend(0, 0, complete=False)
        self.moved.emit()

    def extend(self, frontier: int, length: int, complete: bool) -> None:
        self.frontier, self.length, self.complete = frontier, max(length, frontier), complete
        if self._timer.interval() != (interval := FRAME_MS if complete else FRAME_MS_WHILE_SIMULATING):
            self._timer.setInterval(interval)
        self.changed.emit()

    def set_speed(self, speed: float | None) -> None:
        self.chosen_speed = speed
        self.changed.emit()

    def set_slow_speed(self, speed: float | None) -> None:
        if speed != self.slow_speed:
            self.slow_speed = speed
            self.changed.emit()

    def play(self) -> None:
        if self.at_end:
            self.seek(self.replay_from())
        self._clock.start()
        self._timer.start()
        self.changed.emit()

    def pause(self) -> None:
        if self.playing:
            self._timer.stop()
            self.changed.emit()

    def seek(self, cycle: float) -> None:
        self._move(max(0, min(round(cycle), self.frontier)))

    def step_to(self, cycle: float) -> None:
        self.pause()
        self.seek(cycle)

    def pass_time(self, seconds: float) -> None:
        reach = max(self.limit(), self._position)
        target = reach if self.speed == FLAT_OUT else min(self._position + self.speed * seconds, reach)
        if self.chosen_speed is None and self._position < self.lead_in:
            target = min(self._position + self.lead_in * seconds / LEAD_IN_SECONDS, self.lead_in, reach)
        elif self.is_slow and (lull := min(self.lull_end(self.cycle), reach) - target) > 0:
            target += lull * min(seconds / LULL_SECONDS, 1)
        halt = self.halt(self.cycle, int(target))
        self._move(target if halt is None else halt)
        if halt is not None or self.at_end:
            self.pause()

    def _tick(self) -> None:
        self.pass_time(self._clock.restart() / 1000)

    def _move(self, position: float) -> None:
        before, self._position = self.cycle, position
        if self.cycle != before:
            self.moved.emit()
