"""Stepping and breakpoints. Both are searches in the watched CU's trace, so they work in either direction."""

from bisect import bisect_left
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QObject, Signal

from explorer.analysis.accesses import OfInstruction, is_access
from explorer.compiler import Signature
from explorer.engine.inspection import ISSUE
from explorer.experiment.prepare import NO_LAUNCH
from explorer.gui.state.playback import Playback
from explorer.gui.state.replay import Replay
from explorer.gui.state.selection import Selection
from explorer.isa.program import Program


class Debugger(QObject):
    remarked = Signal(str)

    def __init__(self, playback: Playback, replay: Replay, selection: Selection, parent: QObject) -> None:
        super().__init__(parent)
        self.source_breakpoints: set[int] = set()
        self.listing_breakpoints: dict[str, set[int]] = {}  # by `listing_key`
        self._playback, self._replay, self._selection = playback, replay, selection
        self.set_programs(())
        playback.halt = self._halt
        playback.limit = self._limit

    def set_programs(self, programs: Sequence[Program], launches: Sequence[int] = ()) -> None:
        """Both are by dispatch. A launch that is repeated makes several."""
        self._launches = launches
        instructions = [instruction for program in programs for instruction in program.instructions]
        self._starts = np.cumsum([0, *(len(program.instructions) for program in programs)])
        self._is_access = [is_access(each) for each in instructions]
        self._source_lines = np.array([each.source_line for each in instructions], int)
        sizes = np.diff(self._starts).astype(int)
        is_listed = np.repeat(np.array(launches, int) != NO_LAUNCH, sizes)
        self._listing_lines = np.array([each.listing_line for each in instructions], int) * is_listed
        self._listings = np.repeat(np.array([listing_key(each.signature) for each in programs], str), sizes)

    def go_to(self, issue: np.void) -> None:
        self._playback.step_to(_stop_after(issue))
        self.show(issue)

    def show(self, issue: np.void) -> None:
        """Select an issue's wave, instruction and source line, and its access if it makes one."""
        index = self._starts[issue["dispatch"]] + issue["pc"]
        self._selection.select_wave(int(issue["wave"]))
        self._selection.select_dispatch(self._launches[issue["dispatch"]])
        self._selection.select_place(int(self._source_lines[index]), int(self._listing_lines[index]))
        if self._is_access[index]:
            fields = (int(issue[name]) for name in ("dispatch", "pc", "wave", "cycle"))
            self._selection.select_access(OfInstruction(*fields))

    def step_cycle(self, direction: int) -> None:
        self._playback.step_to(self._playback.cycle + direction)

    def step_instruction(self, direction: int) -> None:
        self._step(self._of_the_wave(direction), direction)

    def step_line(self, direction: int) -> None:
        issues = self._of_the_wave(direction)
        lines = self._source_lines[self._indices(issues)]
        issues, lines = issues[lines > 0], lines[lines > 0]
        self._step(issues[np.diff(lines, prepend=0) != 0], direction)

    def go_to_breakpoint(self, direction: int) -> None:
        if not self._step(self._hits(self._issues), direction, quietly=True):
            way = "after" if direction > 0 else "before"
            self.remarked.emit(f"{self._watched} passes no breakpoint {way} this cycle.")

    @property
    def _has_breakpoints(self) -> bool:
        return bool(self.source_breakpoints or any(self.listing_breakpoints.values()))

    @property
    def _watched(self) -> str:
        wave = self._selection.wave
        return f"CU {self._selection.cu}" if wave is None else f"Wave {wave}"

    @property
    def _issues(self) -> NDArray[np.void]:
        return self._replay.trace.issues if self._replay.trace else np.zeros(0, ISSUE)

    def _indices(self, issues: NDArray[np.void]) -> NDArray[np.int64]:
        indices: NDArray[np.int64] = self._starts[issues["dispatch"]] + issues["pc"]
        return indices

    def _of_the_wave(self, direction: int) -> NDArray[np.void]:
        """The selected wave's issues, or else those of the wave that issues next in this direction."""
        issues, wave = self._issues, self._selection.wave
        if wave is None and (nearest := self._next(issues, direction)) is not None:
            wave = nearest["wave"]
        own: NDArray[np.void] = issues[issues["wave"] == wave] if wave is not None else issues[:0]
        return own

    def _next(self, issues: NDArray[np.void], direction: int) -> np.void | None:
        index = _count_until(issues, self._playback.cycle - (direction < 0)) - (direction < 0)
        return issues[index] if 0 <= index < len(issues) else None

    def _step(self, stops: NDArray[np.void], direction: int, quietly: bool = False) -> bool:
        self._playback.pause()
        issue = self._next(stops, direction)
        if issue is not None:
            self.go_to(issue)
        elif not quietly:
            self.remarked.emit(f"{self._watched} has no {'later' if direction > 0 else 'earlier'} step.")
        return issue is not None

    def _hits(self, issues: NDArray[np.void]) -> NDArray[np.void]:
        """A source line's breakpoint sits on the first of each stretch of instructions that came from it."""
        lines = self._source_lines
        marked = np.isin(lines, list(self.source_breakpoints)) & (np.diff(lines, prepend=0) != 0)
        for key, own in self.listing_breakpoints.items():
            marked |= np.isin(self._listing_lines, list(own)) & (self._listings == key)
        chosen = marked[self._indices(issues)]
        if self._selection.wave is not None:
            chosen &= issues["wave"] == self._selection.wave
        hits: NDArray[np.void] = issues[chosen]
        return hits

    def _limit(self) -> int:
        """With breakpoints set, the cursor must not outrun the trace that they are found in."""
        if not self._has_breakpoints:
            return self._playback.frontier
        trace = self._replay.trace
        return min(trace.end + trace.full if trace else 0, self._playback.frontier)

    def _halt(self, start: int, end: int) -> int | None:
        if not self._has_breakpoints:
            return None
        issues = self._issues
        hits = self._hits(issues[_count_until(issues, start) : _count_until(issues, end)])
        if not len(hits):
            return None
        self.show(hits[0])
        self.remarked.emit(f"Wave {hits[0]['wave']} of CU {self._selection.cu} is at a breakpoint.")
        return _stop_after(hits[0])


def listing_key(signature: Signature) -> str:
    """The kernels share a listing, and each shader has its own."""
    return signature.name if signature.stage else ""


def _stop_after(issue: np.void) -> int:
    """The cursor counts the cycles that have run, so it shows an issue from the next on."""
    return int(issue["cycle"]) + 1


def _count_until(issues: NDArray[np.void], cycle: int) -> int:
    """How many issues come before this cycle. NumPy's own search would first copy the column."""
    return bisect_left(issues["cycle"], cycle)
