"""Catches accesses of a finished run again, each from the nearest checkpoint."""

from collections.abc import Callable

import numpy as np

from explorer.analysis.accesses import Choice, accesses_on, never_came, watch_for
from explorer.engine.access import MemoryAccess, Watch
from explorer.engine.replay import Checkpoints, Follower, Tracer
from explorer.engine.simulation import Simulation
from explorer.engine.totals import Finished, groups_of
from explorer.errors import InputError


class Catcher:
    """For one thread at a time. `start` makes a traced simulation. `check` may raise, to give up."""

    def __init__(self, run: Finished, start: Callable[[], Simulation], checkpoints: Checkpoints) -> None:
        self._run, self._checkpoints = run, checkpoints
        self._follower = Follower(start, checkpoints)
        self.check: Callable[[], object] = lambda: None

    def catch(self, choice: Choice) -> MemoryAccess:
        watch = watch_for(self._run, choice)
        first, last = self._stay(watch.dispatch, watch.wave) if watch.is_ordinal else (watch.cycle,) * 2
        if found := self._watch(watch, first, last):
            return found
        raise never_came(watch)

    def next_execution(self, access: MemoryAccess, direction: int) -> MemoryAccess:
        """The same wave's next access on the same source line, or the one before."""
        program = self._run.workload.dispatches[access.dispatch].program
        pcs = tuple({access.pc, *(accesses_on(program, access.line) if access.line else ())})
        first, last = self._stay(access.dispatch, access.wave)
        cycle = access.issued + 1 if direction > 0 else self._last_issue(access, pcs, first)
        if cycle is not None and (
            found := self._watch(Watch(access.dispatch, pcs, access.serial, cycle=cycle), cycle, last)
        ):
            return found
        way = "later" if direction > 0 else "earlier"
        raise InputError(f"Wave {access.wave:,} makes no {way} access on this line.")

    def next_wave(self, access: MemoryAccess, direction: int) -> MemoryAccess:
        """The instruction's first execution by the nearest wave that has one, up to a group away."""
        dispatch = self._run.workload.dispatches[access.dispatch]
        per_group = dispatch.demand.waves
        for wave in range(access.wave + direction, access.wave + direction * (per_group + 1), direction):
            if not 0 <= wave < groups_of(self._run, access.dispatch) * per_group:
                break
            watch = Watch(access.dispatch, (access.pc,), wave, is_ordinal=True)
            if found := self._watch(watch, *self._stay(access.dispatch, wave)):
                return found
        way = "after" if direction > 0 else "before"
        raise InputError(f"No wave just {way} wave {access.wave:,} makes this access.")

    def _stay(self, dispatch: int, wave: int) -> tuple[int, int]:
        """Cycles between which a wave lives. The log may be a sample, but groups start in order."""
        log, launched = self._run.group_logs[dispatch], self._run.workload.dispatches[dispatch]
        first, last = self._run.dispatch_spans[dispatch]
        if launched.indirect or not len(log):  # its grid may be smaller than the one that it declares
            return first, last
        grid = (groups_of(self._run, dispatch), 1, 1) if launched.stage else launched.grid
        numbers = np.ravel_multi_index((log["z"], log["y"], log["x"]), grid[::-1])
        group = wave // launched.demand.waves
        row = int(np.searchsorted(numbers, group, side="right")) - 1
        return int(log["start"][row]), int(log["end"][row]) if numbers[row] == group else last

    def _keep_going(self) -> bool:
        self.check()
        return True

    def _watch(self, watch: Watch, first: int, last: int) -> MemoryAccess | None:
        simulation = self._follower.reach(first, self._keep_going)
        return simulation.watch(watch, lambda: self._keep_going() and simulation.cycle <= last)

    def _last_issue(self, access: MemoryAccess, pcs: tuple[int, ...], first: int) -> int | None:
        """The cycle of the wave's last one before `access`. It looks back a checkpoint at a time."""
        end, workload = access.issued, self._run.workload
        if (gpu := workload.dispatches[access.dispatch].gpu) != workload.shown_gpu:
            raise InputError(
                f"Only the shown GPU is traced. To step back, click GPU {gpu} in the hive's picture."
            )
        while end > first:
            saved = self._checkpoints.before(end - 1)
            start = max(saved.cycle if saved else 0, first)
            simulation = self._follower.reach(start, self._keep_going)
            tracer = Tracer(simulation, access.cu)
            while tracer.trace.end < end and not (simulation.finished or tracer.full) and self._keep_going():
                tracer.advance()
            issues = tracer.trace.issues
            is_earlier = (issues["wave"] == access.serial) & (issues["cycle"] < access.issued)
            cycles = issues["cycle"][is_earlier & np.isin(issues["pc"], pcs)]
            if len(cycles):
                return int(cycles.max())
            end = start
        return None
