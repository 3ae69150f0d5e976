"""A second simulation that goes wherever the cursor goes, and reports the exact state there."""

import time
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from explorer.engine import Simulation
from explorer.engine.activity import Activity
from explorer.engine.snapshot import CuSnapshot, Registers, WaveSnapshot
from explorer.errors import KernelFaultError
from explorer.gui.state.checkpoints import Checkpoints
from explorer.gui.state.workers import Task

PATIENCE_SECONDS = 0.25  # a long replay gives way to a newer request after this


@dataclass(frozen=True)
class Request:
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
    """For one worker at a time."""

    def __init__(self, start: Callable[[], Simulation], checkpoints: Checkpoints) -> None:
        self._start = start
        self._checkpoints = checkpoints
        self._simulation: Simulation | None = None
        self._passed: deque[Activity] = deque(maxlen=32)  # totals at cycles that it lately stopped on

    def frame(self, request: Request, task: Task, superseded: Callable[[], bool]) -> Frame:
        deadline = time.monotonic() + PATIENCE_SECONDS

        def keep_going() -> bool:
            task.check()
            return time.monotonic() < deadline or not superseded()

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
        saved = self._checkpoints.before(cycle)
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
