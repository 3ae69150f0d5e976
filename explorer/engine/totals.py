"""What analysis reads of a run. A simulation has it, and so have a finished one and an estimate."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from explorer.engine.activity import Activity
from explorer.engine.recording import Recording
from explorer.engine.workload import Workload
from explorer.errors import Diagnostic

# In cycles, each 0 until it has come: a command was opened, its overhead was over, it got a CU or a DMA
# engine, its last group started, and it ended. Then a copy's engine.
COMMAND = np.dtype([(name, np.int64) for name in ("start", "ready", "began", "issued", "end", "engine")])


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

    @property
    def command_log(self) -> NDArray[np.void]: ...

    def activity(self, gpu: int | None = None) -> Activity: ...

    def dispatch_activity(self, dispatch: int) -> Activity: ...

    def profile(self, dispatch: int = 0) -> NDArray[np.void]: ...


@dataclass(frozen=True, eq=False)
class Finished:
    """All that a run leaves, with no device behind it."""

    workload: Workload
    timed: bool
    max_cycles: int | None
    instructions: int
    command_log: NDArray[np.void]
    warnings: list[Diagnostic]
    totals: list[Activity]  # by GPU
    activities: list[Activity]  # by dispatch
    profiles: list[NDArray[np.void]]
    group_logs: list[NDArray[np.void]]
    worst_accesses: list[NDArray[np.int64]]
    recording: Recording  # empty, unless the run was recorded
    buffers: dict[str, NDArray[Any]]  # read-only
    symbols: dict[str, bytes]  # by `Variable.symbol`
    printf_buffer: bytes
    ray_counts: list[NDArray[np.void]]
    pixel_logs: dict[str, NDArray[np.void]]
    compression_keys: dict[str, NDArray[np.uint8]]  # by surface: the 32-byte sectors of each block
    started_groups: list[int]  # by dispatch

    @property
    def cycle(self) -> int:
        return int(self.totals[0].cycles)

    @cached_property
    def dispatch_spans(self) -> list[tuple[int, int]]:
        spans: list[tuple[int, int]] = self.command_log[["start", "end"]].tolist()
        return spans[: len(self.workload.dispatches)]

    def activity(self, gpu: int | None = None) -> Activity:
        return self.totals[self._shown if gpu is None else gpu]

    @cached_property
    def _shown(self) -> int:
        return self.workload.shown_gpu

    def dispatch_activity(self, dispatch: int) -> Activity:
        return self.activities[dispatch]

    def profile(self, dispatch: int = 0) -> NDArray[np.void]:
        return self.profiles[dispatch]

    def ray_tests(self, dispatch: int = 0) -> NDArray[np.void]:
        return self.ray_counts[dispatch]


def groups_of(run: Totals, dispatch: int) -> int:
    """A shader's groups are single waves, and only the run shows how many there are."""
    own = run.workload.dispatches[dispatch]
    return run.started_groups[dispatch] if own.stage and isinstance(run, Finished) else own.groups
