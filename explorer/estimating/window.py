"""A stretch of a timed run in which the chip is full, and how far its pace can be trusted."""

from dataclasses import dataclass

import numpy as np

from explorer.engine import Simulation
from explorer.engine.activity import Activity
from explorer.estimating.survey import Step

_MATTERS = 0.5  # of memory's peak bandwidth
_FULL = 1.5  # times its size; sets fill unevenly


@dataclass(frozen=True)
class Window:
    before: Activity  # from the launch to the window
    halves: tuple[Activity, Activity]

    @property
    def activity(self) -> Activity:
        first, second = self.halves
        return Activity(first.layout, first.cycles + second.cycles, first.values + second.values)

    @property
    def pace(self) -> float:
        """Cycles for each wave-instruction."""
        return _pace(self.activity)

    @property
    def drift(self) -> float:
        """How much the pace differs between the halves."""
        return abs(_pace(self.halves[0]) - _pace(self.halves[1])) / self.pace

    @property
    def is_cache_filling(self) -> bool:
        """Until the last cache is full it writes nothing back, so memory seems faster than it will be."""
        gpu = self.before.layout.gpu
        is_full = _bytes_taken_in(self.before) >= _FULL * gpu.caches[gpu.data_levels[-1]].size
        return self.leans_on_memory and not is_full

    @property
    def leans_on_memory(self) -> bool:
        """Whether memory could set the pace, counting writes that have not reached it yet."""
        peak = self.before.layout.gpu.peak_bytes_per_cycle("memory")
        return bool(_bytes_taken_in(self.activity) > _MATTERS * peak * self.activity.cycles)


def _bytes_taken_in(activity: Activity) -> int:
    """By the last cache, from either side."""
    level = activity.layout.gpu.data_levels[-1]
    return int(activity.count("memory", "read_bytes").sum() + activity.count(level, "write_bytes").sum())


def instructions_in(activity: Activity) -> int:
    return int(activity.count("kind", "instructions").sum())


def _pace(activity: Activity) -> float:
    return float(max(activity.cycles, 1) / max(instructions_in(activity), 1))


def time_window(simulation: Simulation, first: float, last: float, step: Step) -> Window:
    """Runs until `last` wave-instructions have issued. The window opens at `first`."""
    marks = []
    for instructions in np.linspace(first, last, 3):
        while simulation.instructions < instructions and not simulation.finished:
            step(simulation)
        marks.append(simulation.activity())
    return Window(marks[0], (marks[1] - marks[0], marks[2] - marks[1]))
