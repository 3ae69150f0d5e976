"""Zoomed in, automatic playback slows until each instruction can be read, and hurries through the lulls."""

from bisect import bisect_left

from PySide6.QtCore import QObject, Signal

from explorer.drawing.place import Zoom
from explorer.gui.state.playback import Playback
from explorer.gui.state.replay import Replay
from explorer.gui.state.resting import Resting
from explorer.hardware import Gpu

_TURNS_A_SECOND = 0.75  # of one SIMD. A whole CU has only mnemonics to read, and goes twice as fast
_LINGER_CYCLES = 6  # after an instruction has issued, to see its result written
_LOOK_AROUND = 2048  # issues of the CU, among which those of one SIMD are sought


class SlowMotion(QObject):
    changed = Signal()

    def __init__(self, playback: Playback, replay: Replay, resting: Resting, parent: QObject) -> None:
        super().__init__(parent)
        self.is_wanted = False
        self._playback, self._replay, self._resting = playback, replay, resting
        self._place, self._interval, self._is_seen = Zoom(), 1, False
        playback.lull_end = self._lull_end
        playback.replay_from = self._replay_from

    @property
    def is_offered(self) -> bool:
        return self._place.cu is not None

    def look_at(self, gpu: Gpu, place: Zoom) -> None:
        """It starts by itself inside a SIMD, and ends on the way out to the chip."""
        if place.cu is None:
            self.is_wanted = False
        elif place.simd is not None and self._place.simd is None:
            self.is_wanted = True
        self._place, self._interval = place, gpu.issue.interval
        self._apply()

    def set_seen(self, is_seen: bool) -> None:
        """Other panes play at the usual speed while the diagram is hidden."""
        self._is_seen = is_seen
        self._apply()

    def want(self, is_wanted: bool) -> None:
        self.is_wanted = is_wanted
        self._apply()

    def _apply(self) -> None:
        speed = max(_TURNS_A_SECOND * self._interval, 1) * (1 + (self._place.simd is None))
        self._playback.set_slow_speed(speed if self.is_wanted and self.is_offered and self._is_seen else None)
        self.changed.emit()

    def _replay_from(self) -> int:
        """The picture that rests on the screen starts to move."""
        moment = self._resting.moment
        return moment.cycle if moment and self._playback.is_slow else 0

    def _lull_end(self, cycle: int) -> int:
        trace = self._replay.trace
        if not trace or trace.cu != self._place.cu or cycle < trace.start:
            return cycle
        at = bisect_left(trace.issues["cycle"], cycle)
        before, after = trace.issues[max(at - _LOOK_AROUND, 0) : at], trace.issues[at : at + _LOOK_AROUND]
        horizon = int(after["cycle"][-1]) if len(after) == _LOOK_AROUND else trace.end
        if (simd := self._place.simd) is not None:
            before, after = before[before["simd"] == simd], after[after["simd"] == simd]
        if len(before) and cycle <= before["cycle"][-1] + before["cycles"][-1] + _LINGER_CYCLES:
            return cycle
        return int(after["cycle"][0]) if len(after) else horizon
