"""What analysis reads of a run. A simulation has it, and so has an estimate."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from explorer.engine.activity import Activity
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
