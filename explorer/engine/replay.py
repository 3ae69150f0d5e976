"""Going back in a run: checkpoints, a simulation that seeks to any cycle, and one CU's whole trace."""

import time
from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.engine.activity import Activity
from explorer.engine.device import Checkpoint
from explorer.engine.inspection import ISSUE, CuSnapshot, Registers, WaveSnapshot
from explorer.engine.simulation import Simulation
from explorer.errors import KernelFaultError

BUDGET_BYTES = 512 << 20
SECONDS_APART = 0.1  # of simulating: what a seek costs at most, until the budget thins them
MOST_OVERHEAD = 0.3  # of the run's own time
MOST_ISSUES = 1 << 20
TRACED_CYCLES = 500  # a checkpoint has no trace, so a seek replays at least so many
STRIDE_CYCLES = 512  # no CU can overflow the engine's ring of issues in so few


class Checkpoints:
    """One thread adds while others read: the tuple is replaced, never edited."""

    def __init__(self, budget_bytes: int = BUDGET_BYTES, seconds_apart: float = SECONDS_APART) -> None:
        self._budget_bytes = budget_bytes
        self._seconds_apart = seconds_apart
        self._saved: tuple[Checkpoint, ...] = ()
        self._due: float | None = None
        self.nbytes = 0

    def offer(self, simulation: Simulation) -> None:
        """Save the simulation's state if it has worked long enough since the last time."""
        began = time.thread_time()
        if self._due is None:  # starting afresh is as quick as restoring the start
            self._due = began + self._seconds_apart
        if began < self._due:
            return
        self._saved += (simulation.checkpoint(),)
        self.nbytes += self._saved[-1].nbytes
        while self.nbytes > self._budget_bytes:
            self._thin()
        ended = time.thread_time()
        self._due = ended + max(self._seconds_apart, (ended - began) / MOST_OVERHEAD)

    def _thin(self) -> None:
        self._saved = self._saved[::2] if len(self._saved) > 1 else ()
        self._seconds_apart *= 2
        # Checkpoints share the pages that did not change, so what is left has to be counted afresh.
        pages = {id(page): len(page) for each in self._saved for table in each.saved.pages for page in table}
        self.nbytes = sum(pages.values())

    def before(self, cycle: int) -> Checkpoint | None:
        """The latest at or before this cycle."""
        saved = self._saved
        count = bisect_right(saved, cycle, key=lambda checkpoint: checkpoint.cycle)
        return saved[count - 1] if count else None


@dataclass(frozen=True)
class FrameRequest:
    cycle: int
    span: int  # about how many cycles `Frame.recent` should cover
    cu: int = 0
    other_cus: frozenset[int] = frozenset()
    wave: int | None = None
    buffer: str | None = None


@dataclass(frozen=True)
class Frame:
    cycle: int
    totals: Activity  # since cycle 0
    recent: Activity  # over the span that ends here
    snapshots: Mapping[int, CuSnapshot]
    wave: WaveSnapshot | None  # the selected one, while it is resident
    registers: Registers | None
    buffers: Mapping[str, NDArray[Any]]


class Follower:
    """A second simulation that goes to any cycle and reports the exact state there. For one thread."""

    def __init__(self, start: Callable[[], Simulation], checkpoints: Checkpoints) -> None:
        self._start = start
        self._checkpoints = checkpoints
        self._simulation: Simulation | None = None
        self._passed: deque[Activity] = deque(maxlen=32)  # totals at cycles that it lately stopped on

    def frame(self, request: FrameRequest, keep_going: Callable[[], bool]) -> Frame:
        span_start = max(request.cycle - request.span, 0)
        near = [each for each in self._passed if 0 <= span_start - each.cycles <= request.span]
        if near:
            earlier = max(near, key=lambda totals: int(totals.cycles))
        else:
            earlier = self.reach(span_start, keep_going).activity()
        simulation = self.reach(request.cycle, keep_going)
        totals = simulation.activity()
        self._passed.append(totals)
        if not near:
            self._passed.append(earlier)
        snapshots = {cu: simulation.snapshot(cu) for cu in {request.cu, *request.other_cus}}
        wave = next((each for each in snapshots[request.cu].waves if each.wave == request.wave), None)
        return Frame(
            simulation.cycle,
            totals,
            totals - earlier,
            snapshots,
            wave,
            simulation.registers(request.cu, wave.simd, wave.slot) if wave else None,
            {request.buffer: simulation.buffer(request.buffer)} if request.buffer else {},
        )

    def reach(self, cycle: int, keep_going: Callable[[], bool]) -> Simulation:
        simulation = self._simulation = self._simulation or self._start()
        saved = self._checkpoints.before(cycle - TRACED_CYCLES)
        if saved and (simulation.cycle > cycle or self._skips_an_interval(simulation.cycle, saved.cycle)):
            simulation.restore(saved)
        elif simulation.cycle > cycle:
            simulation = self._simulation = self._start()
        with suppress(KernelFaultError):  # the run itself reports it
            while simulation.cycle < cycle and not simulation.finished and keep_going():
                simulation.advance(cycle)
        return simulation

    def _skips_an_interval(self, cycle: int, saved_cycle: int) -> bool:
        """Restoring costs more than simulating a little way."""
        previous = self._checkpoints.before(saved_cycle - 1)
        return previous is not None and cycle <= previous.cycle


@dataclass(frozen=True)
class Trace:
    cu: int
    start: int
    end: int
    issues: NDArray[np.void]  # `ISSUE` records, oldest first
    full: bool = False  # it stops before the run does


class Tracer:
    """Records only grow at the end, so another thread may keep a `Trace` while more are collected."""

    def __init__(self, simulation: Simulation, cu: int) -> None:
        self._simulation = simulation
        self._cu = cu
        self._start = self._end = simulation.cycle
        self._issues = np.empty(4096, ISSUE)
        self._count = 0
        self._skipped = simulation.traced(cu)

    @property
    def full(self) -> bool:
        return self._count >= MOST_ISSUES

    @property
    def trace(self) -> Trace:
        return Trace(self._cu, self._start, self._end, self._issues[: self._count], self.full)

    def advance(self) -> None:
        simulation = self._simulation
        if self.full:
            simulation.advance()
            return
        until = self._end + STRIDE_CYCLES
        try:
            simulation.advance(until)
        except KernelFaultError:  # what led up to it matters most
            self._collect()
            raise
        if simulation.cycle >= until or simulation.finished:
            self._collect()

    def _collect(self) -> None:
        fresh = self._simulation.issues(self._cu, self._skipped + self._count)
        end = self._count + len(fresh)
        if end > len(self._issues):
            self._issues = np.concatenate([self._issues, np.empty(end, ISSUE)])
        self._issues[self._count : end] = fresh
        self._count, self._end = end, self._simulation.cycle
