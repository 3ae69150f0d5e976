"""What analysis reads of a run. A simulation has it, and so have a finished one and an estimate."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from explorer.engine.activity import Activity
from explorer.engine.recording import Recording
from explorer.engine.workload import Workload
from explorer.errors import Diagnostic


class Totals(Protocol):
    @property
    def workload(self) -> Workload: ...

    @property
    def timed(self) -> bool: ...

    @property
    def cycle(self) -> int: ...

    @property
    def instructions(self) -> int: ...

    @property
    def dispatch_spans(self) -> list[tuple[int, int]]: ...

    @property
    def warnings(self) -> list[Diagnostic]: ...

    def activity(self) -> Activity: ...

    def dispatch_activity(self, dispatch: int) -> Activity: ...

    def profile(self, dispatch: int = 0) -> NDArray[np.void]: ...


@dataclass(frozen=True, eq=False)
class Finished:
    """All that a run leaves, with no device behind it."""

    workload: Workload
    timed: bool
    max_cycles: int | None
    instructions: int
    dispatch_spans: list[tuple[int, int]]
    warnings: list[Diagnostic]
    totals: Activity
    activities: list[Activity]  # by dispatch
    profiles: list[NDArray[np.void]]
    group_logs: list[NDArray[np.void]]
    worst_accesses: list[NDArray[np.int64]]
    recording: Recording  # empty, unless the run was recorded
    buffers: dict[str, NDArray[Any]]  # read-only
    symbols: dict[str, bytes]  # by `Variable.symbol`
    printf_buffer: bytes
    ray_counts: list[NDArray[np.void]]

    @property
    def cycle(self) -> int:
        return int(self.totals.cycles)

    def activity(self) -> Activity:
        return self.totals

    def dispatch_activity(self, dispatch: int) -> Activity:
        return self.activities[dispatch]

    def profile(self, dispatch: int = 0) -> NDArray[np.void]:
        return self.profiles[dispatch]

    def ray_tests(self, dispatch: int = 0) -> NDArray[np.void]:
        return self.ray_counts[dispatch]
