"""What an estimate found."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from explorer.engine.activity import Activity
from explorer.engine.totals import COMMAND
from explorer.engine.workload import Workload
from explorer.errors import Diagnostic
from explorer.estimating.extrapolation import Part

_WORTH_SAYING = 0.02


@dataclass(frozen=True)
class Estimate:
    """It answers as a finished `Simulation` does, but holds no buffers."""

    workload: Workload
    parts: tuple[Part, ...]  # by dispatch

    @property
    def timed(self) -> bool:
        return True

    @property
    def cycle(self) -> int:
        return sum(int(part.activity.cycles) for part in self.parts)

    @property
    def instructions(self) -> int:
        return sum(int(part.profile["executions"].sum()) for part in self.parts)

    @property
    def dispatch_spans(self) -> list[tuple[int, int]]:
        ends = np.cumsum([part.activity.cycles for part in self.parts]).tolist()
        return list(zip([0, *ends], ends, strict=False))

    @property
    def warnings(self) -> list[Diagnostic]:
        return list(dict.fromkeys(each for part in self.parts for each in part.warnings))

    @property
    def command_log(self) -> NDArray[np.void]:
        return np.array([(start, start, start, end, end, 0) for start, end in self.dispatch_spans], COMMAND)

    def activity(self, gpu: int | None = None) -> Activity:
        values = np.sum([part.activity.values for part in self.parts], axis=0)
        return Activity(self.parts[0].activity.layout, self.cycle, values)

    def dispatch_activity(self, dispatch: int) -> Activity:
        return self.parts[dispatch].activity

    def profile(self, dispatch: int = 0) -> NDArray[np.void]:
        return self.parts[dispatch].profile

    @property
    def uncertainty(self) -> float:
        """How far the full simulation's time may lie from this one, as a share of it."""
        return float(sum(part.uncertainty * part.activity.cycles for part in self.parts) / self.cycle)

    @property
    def timed_share(self) -> float:
        return sum(part.simulated for part in self.parts) / self.instructions

    @property
    def basis(self) -> str:
        """What it rests on, and what makes it less certain."""
        if not self.uncertainty:
            return "The launch was small enough to time whole, so this estimate is exact."
        reasons = dict.fromkeys(
            reason
            for part in self.parts
            for reason, share in part.doubts.items()
            if share * part.activity.cycles >= _WORTH_SAYING * self.cycle
        )
        text = f"Estimated from {float(f'{100 * self.timed_share:.2g}'):g}% of the wave-instructions."
        return text + (f" It is less certain because {', and '.join(reasons)}." if reasons else "")
