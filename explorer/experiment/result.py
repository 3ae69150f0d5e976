"""What a finished run found. Each figure is worked out when it is first asked for."""

import math
from dataclasses import asdict
from functools import cached_property
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from explorer.analysis.counters import rocprof_counters
from explorer.analysis.findings import Finding, Headline, find, headline
from explorer.analysis.stalls import stall_totals
from explorer.compiler import decode_printf
from explorer.errors import Diagnostic, InputError, KernelError
from explorer.experiment.expectations import Check, check_expectations
from explorer.experiment.outputs import Outputs
from explorer.experiment.preparation import Prepared
from explorer.hardware import Gpu, Occupancy, occupancy

if TYPE_CHECKING:
    from explorer.engine import Simulation


class Result:
    def __init__(self, prepared: Prepared, simulation: "Simulation") -> None:
        self.prepared = prepared
        self.simulation = simulation
        self.outputs = Outputs(prepared, simulation)

    def __repr__(self) -> str:
        summary = self.headline.text if self.timed else f"{self.instructions:,} wave-instructions, not timed"
        return f"<Result on the {self.gpu.short_name}: {summary}>"

    @property
    def gpu(self) -> Gpu:
        return self.prepared.workload.gpu

    @property
    def timed(self) -> bool:
        return bool(self.simulation.timed)

    @property
    def instructions(self) -> int:
        return int(self.simulation.instructions)

    @property
    def cycles(self) -> int:
        return int(self._timed("time").cycle)

    @property
    def seconds(self) -> float:
        return self.cycles / self.gpu.clock_hz

    @cached_property
    def hit_rates(self) -> dict[str, float]:
        """From 0 to 1, for each level of data cache; 0 if nothing was looked up there."""
        activity = self._timed("hit rates").activity()
        rates = {level: float(activity.hit_rate(level)) for level in self.gpu.data_levels}
        return {level: 0.0 if math.isnan(rate) else rate for level, rate in rates.items()}

    @cached_property
    def counters(self) -> dict[str, float]:
        return rocprof_counters(self._timed("counters"))

    @cached_property
    def stalls(self) -> dict[str, int]:
        return stall_totals(self._timed("stalls"))

    @cached_property
    def occupancy(self) -> Occupancy:
        """Of the dispatch that took longest; in a functional run, of the first."""
        spans = self.simulation.dispatch_spans if self.timed else [(0, 0)]
        longest = max(range(len(spans)), key=lambda index: spans[index][1] - spans[index][0])
        return occupancy(self.gpu, self.prepared.workload.dispatches[longest].demand)

    @cached_property
    def headline(self) -> Headline:
        return headline(self._timed("time"))

    @cached_property
    def findings(self) -> list[Finding]:
        """The LDS check's reports, then what costs time, most costly first."""
        return find(self.simulation)

    @cached_property
    def printed(self) -> str:
        listing = self.prepared.workload.dispatches[0].program.listing
        return decode_printf(listing, self.simulation.printf_buffer)

    @cached_property
    def symbols(self) -> dict[str, NDArray[Any]]:
        """The `__constant__` and `__device__` variables after the run."""
        return {name: self.outputs.variable(name) for name in self.prepared.variables}

    @property
    def warnings(self) -> tuple[Diagnostic, ...]:
        """From the compiler, the launch and the run."""
        return (*self.prepared.warnings, *self.simulation.warnings)

    @cached_property
    def checks(self) -> list[Check]:
        """One for each entry of the experiment's `[expect]`."""
        return check_expectations(self.prepared, self.outputs, self._measures() if self.timed else None)

    def as_dict(self) -> dict[str, Any]:
        """The fields as plain data for JSON. Buffers are described, not listed."""
        fields: dict[str, Any] = {"gpu": self.gpu.key, "mode": "timed" if self.timed else "functional"}
        fields |= {"parameters": self.prepared.parameters, "instructions": self.instructions}
        if self.timed:
            fields |= {"cycles": self.cycles, "seconds": self.seconds, "headline": asdict(self.headline)}
            fields |= {"hit_rates": self.hit_rates, "counters": self.counters, "stalls": self.stalls}
        buffers = self.prepared.workload.buffers
        return fields | {
            "occupancy": asdict(self.occupancy),
            "findings": [asdict(finding) for finding in self.findings],
            "printed": self.printed,
            "outputs": {
                name: {"dtype": str(each.dtype), "shape": each.shape} for name, each in buffers.items()
            },
            "warnings": [asdict(warning) for warning in self.warnings],
            "checks": [asdict(check) for check in self.checks],
        }

    def _measures(self) -> dict[str, float]:
        """Everything that `[expect]` can bound."""
        return {
            **self.counters,
            **{f"{level}_hit_rate": rate for level, rate in self.hit_rates.items()},
            **{"cycles": self.cycles, "seconds": self.seconds, "instructions": self.instructions},
            "waves_per_cu": self.occupancy.waves_per_cu,
        }

    def _timed(self, what: str) -> "Simulation":
        if not self.timed:
            raise InputError(f'A functional run has no {what}. Run it with mode="timed".')
        return self.simulation


class WrongResultError(KernelError):
    """The run finished, but not as the experiment's `[expect]` says. `.result` holds it."""

    def __init__(self, result: Result) -> None:
        super().__init__("\n".join(f"{check.text}." for check in result.checks if not check.passed))
        self.result = result
