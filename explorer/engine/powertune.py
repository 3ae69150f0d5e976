"""PowerTune: at fixed intervals it prices the counters, and picks the fastest clock that the limit allows."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from math import fsum

from explorer.engine.activity import Activity
from explorer.engine.clock_log import ClockLog
from explorer.engine.prices import OFF_CORE, full_price, leakage_watts
from explorer.hardware import Gpu

# In intervals at the limit. Without bounds, a quiet spell would pay for a long burst, and the reverse.
_MOST_CREDIT, _MOST_DEBT = 0.25, 8


@dataclass(frozen=True)
class Governor:
    """It never changes, so a checkpoint can keep it. Cycles and picojoules count from the batch's start."""

    log: ClockLog
    due: int  # the cycle of its next choice
    credit: float = 0  # joules that it may spend beyond the limit; negative: joules that it owes
    at_choice: Mapping[str, float] = field(default_factory=dict)  # `full_price` at the last choice
    at_booking: Mapping[str, float] = field(default_factory=dict)  # and when `saved` was last added to
    saved: Mapping[str, float] = field(default_factory=dict)  # by the lower voltages, by unit

    @classmethod
    def start(cls, gpu: Gpu) -> "Governor":
        first = gpu.power.start_mhz or gpu.chip.clock_mhz
        level = max(sum(each.mhz <= first for each in gpu.clock_levels) - 1, 0)
        return cls(ClockLog.steady(gpu, level), _interval(gpu, level))

    @property
    def level(self) -> int:
        return self.log.levels[-1]

    @property
    def mhz(self) -> float:
        return self.log.gpu.clock_levels[self.level].mhz

    def savings(self, spent: Mapping[str, float]) -> dict[str, float]:
        """`saved`, brought up to the moment whose `full_price` is given."""
        rebate = 1 - _share(self.log.gpu, self.level)
        return {
            unit: self.saved.get(unit, 0) + rebate * (price - self.at_booking.get(unit, 0))
            for unit, price in spent.items()
            if unit not in OFF_CORE
        }

    def choose(self, totals: Activity) -> "Governor":
        """At `due`. It expects the next interval's cycles to be like the last one's."""
        gpu, spent = self.log.gpu, full_price(totals)
        seconds, limit = _interval(gpu, self.level) / (self.mhz * 1e6), gpu.limit_watts
        lately = {unit: (spent[unit] - self.at_choice.get(unit, 0)) * 1e-12 / seconds for unit in spent}
        core = fsum(watts for unit, watts in lately.items() if unit not in OFF_CORE)
        others = gpu.idle_watts + fsum(lately.get(unit, 0) for unit in OFF_CORE)
        watts = [
            others + leaking + core * _share(gpu, level) * gpu.clock_levels[level].mhz / self.mhz
            for level, leaking in enumerate(leakage_watts(gpu))
        ]
        credit = self.credit + (limit - watts[self.level]) * seconds
        # Levels may lie far apart, so it can always save up for one interval at the next.
        step = max(watts[min(self.level + 1, len(watts) - 1)] - limit, 0)
        credit = min(max(credit, -_MOST_DEBT * limit * seconds), (_MOST_CREDIT * limit + step) * seconds)
        allowed = limit + credit / seconds * (1 + 1e-9)
        level = max((n for n, each in enumerate(watts) if each <= allowed), default=0)
        log = self.log if level == self.level else self.log.then(self.due, level)
        return Governor(log, self.due + _interval(gpu, level), credit, spent, spent, self.savings(spent))

    def ended(self, totals: Activity) -> "Governor":
        """The next batch's counters start from 0, but the interval under way goes on."""
        before = {unit: self.at_choice.get(unit, 0) - price for unit, price in full_price(totals).items()}
        return replace(self, due=self.due - totals.cycles, at_choice=before)

    def for_the_next_batch(self) -> "Governor":
        return replace(self, log=ClockLog.steady(self.log.gpu, self.level), at_booking={}, saved={})


def _interval(gpu: Gpu, level: int) -> int:
    return max(round(gpu.power.interval_ns * gpu.clock_levels[level].mhz / 1000), 1)


def _share(gpu: Gpu, level: int) -> float:
    return gpu.clock_levels[level].energy_share / gpu.clock_levels[-1].energy_share
