"""The sums over a run that counters are made from."""

from collections.abc import Callable, Sequence

import numpy as np

from explorer.engine.activity import Activity
from explorer.engine.causes import Cause
from explorer.engine.totals import Totals
from explorer.isa import Instruction, Kind


class Tallies:
    """Of the whole run, or of one dispatch."""

    def __init__(self, simulation: Totals, dispatch: int | None = None) -> None:
        dispatches = simulation.workload.dispatches
        numbers: Sequence[int] = range(len(dispatches)) if dispatch is None else [dispatch]
        self.gpu = simulation.workload.gpu
        self.activity: Activity = (
            simulation.activity() if dispatch is None else simulation.dispatch_activity(dispatch)
        )
        self.cycles = int(self.activity.cycles)
        self.first_cache = self.gpu.data_levels[0]
        # GCN's and CDNA's sequencer counts time in turns of four cycles.
        self.turn = self.gpu.issue.interval
        programs = [dispatches[number].program for number in numbers]
        self._instructions = [instruction for program in programs for instruction in program.instructions]
        self._profile = np.concatenate([simulation.profile(number) for number in numbers])
        self._wave_sizes = np.repeat(
            [each.resources.wave_size for each in programs], [len(each.instructions) for each in programs]
        )

    def total(self, block: str, counter: str) -> int:
        return int(self.activity.count(block, counter).sum())

    def most(self, block: str, counter: str) -> int:
        return int(self.activity.count(block, counter).max())

    def issued(self, *kinds: Kind, where: Callable[[Instruction], bool] = lambda _: True) -> int:
        chosen = [instruction.kind in kinds and where(instruction) for instruction in self._instructions]
        return int(self._profile["executions"][chosen].sum())

    def turns(self, *causes: Cause) -> int:
        """Wave time with these causes, in the sequencer's unit."""
        return int(self.activity.count("cause", "wave_cycles")[list(causes)].sum()) // self.turn

    @property
    def active_lane_cycles(self) -> int:
        return int(self._profile["active_lanes"] @ self._profile["vector_busy"])

    @property
    def lane_cycles(self) -> int:
        """What `active_lane_cycles` would be with every lane active."""
        return int(self._profile["executions"] * self._wave_sizes @ self._profile["vector_busy"])

    @property
    def filled_slots(self) -> int:
        return int(self._profile["executions"] @ np.array([len(each.slots) for each in self._instructions]))
