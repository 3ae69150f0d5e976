"""What a finished run found. Each figure is worked out when it is first asked for."""

from dataclasses import asdict, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.analysis.accesses import never_came, watch_nth, watch_worst
from explorer.analysis.energy import Energy
from explorer.analysis.figures import Figures
from explorer.analysis.findings import (
    Circumstances,
    Finding,
    Headline,
    Review,
    closeness,
    format_seconds,
    hazards_of,
    headline,
    review,
    suspects,
)
from explorer.analysis.hive import wire_loads
from explorer.analysis.lines import by_line, over_time
from explorer.analysis.mix import flop_rates, instruction_mix
from explorer.analysis.pixels import PixelFate, follow_pixel, pixel_log
from explorer.analysis.rays import RayStep, follow_ray, ray_tests
from explorer.analysis.timeline import Timeline
from explorer.analysis.trace_events import trace_json
from explorer.compiler import decode_printf
from explorer.engine import OnProgress, Simulation, run_to_end
from explorer.engine.access import MemoryAccess, Watch
from explorer.engine.recording import Recording
from explorer.engine.totals import Finished, Totals
from explorer.engine.workload import Workload
from explorer.errors import Diagnostic, InputError, KernelError
from explorer.estimating import Estimate
from explorer.experiment.prepare import NO_LAUNCH, Prepared
from explorer.hardware import Gpu, Occupancy
from explorer.paths import write_atomically
from explorer.runs.expect import Check, check_expectations
from explorer.runs.outputs import Outputs
from explorer.runs.pages import result_page, timing


class Result:
    def __init__(
        self, prepared: Prepared, simulation: Finished | Estimate, is_repeatable: bool = True
    ) -> None:
        self.prepared = prepared
        self.simulation = simulation
        self._is_repeatable = is_repeatable  # not if it began with the memory and caches that others left
        self._review: Review | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        """The figures are worked out again. Checks, which may have read files, and findings go along."""
        kept = {name: value for name, value in vars(self).items() if name in ("checks", "_review")}
        return Result, (self.prepared, self.simulation, self._is_repeatable), kept

    def __repr__(self) -> str:
        summary = self.headline.text if self.timed else f"{self.instructions:,} wave-instructions, not timed"
        hive = self.prepared.workload.hive
        return f"<Result on {'the' if hive == 1 else f'{hive} ×'} {self.gpu.short_name}: {summary}>"

    def _repr_html_(self) -> str:
        parts = timing(self.figures, self.time_text, self.headline, self.lines) if self.timed else ()
        remark = self.closeness if self.timed and not self.findings else ""
        return str(
            result_page(self.title, self.figures, parts, self.findings, remark, self.printed, self.checks)
        )

    @property
    def title(self) -> str:
        return self.prepared.experiment.title or self.prepared.experiment.source.name

    @cached_property
    def outputs(self) -> Outputs:
        return Outputs(self.prepared, self._whole("outputs"))

    @property
    def estimate(self) -> Estimate | None:
        """None unless this is one. It has `.uncertainty`, `.timed_share` and `.basis`."""
        return self.simulation if isinstance(self.simulation, Estimate) else None

    @property
    def mode(self) -> str:
        return "estimate" if self.estimate else "timed" if self.timed else "functional"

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
        return float(self._timed("time").activity().seconds)

    @property
    def energy(self) -> Energy:
        """An estimate: `.joules`, `.watts`, `.gflops_per_watt`, `.by_unit`, `.by_type` and `.by_line`."""
        self._timed("energy")
        return self.figures.energy

    @property
    def time_text(self) -> str:
        """An estimate's says how uncertain it is."""
        text = format_seconds(self.seconds)
        doubt = self.estimate.uncertainty if self.estimate else 0
        return f"{text} ± {doubt:.0%}" if doubt else text

    @cached_property
    def figures(self) -> Figures:
        return Figures(self.simulation)

    @cached_property
    def dispatches(self) -> list[Figures]:
        """Each dispatch alone: `.seconds`, `.cycles`, `.counters`, `.hit_rates`, `.stalls`, `.occupancy`."""
        totals = self._timed("figures for each dispatch")
        return [Figures(totals, number) for number in range(len(totals.workload.dispatches))]

    @property
    def hit_rates(self) -> dict[str, float]:
        self._timed("hit rates")
        return self.figures.hit_rates

    @property
    def counters(self) -> dict[str, float]:
        self._timed("counters")
        return self.figures.counters

    @property
    def stalls(self) -> dict[str, int]:
        self._timed("stalls")
        return self.figures.stalls

    @property
    def occupancy(self) -> Occupancy:
        return self.figures.occupancy

    @cached_property
    def headline(self) -> Headline:
        found = headline(self._timed("time"))
        is_guessed = any(self._guessed)
        time = f"{'an estimated ' * bool(self.estimate)}{self.time_text}{' on a guessed launch' * is_guessed}"
        return replace(found, text=f"{time}, {found.bound}: {found.detail}", is_guessed=is_guessed)

    @cached_property
    def closeness(self) -> str:
        """How near the run is to its bound, in words."""
        return closeness(self._timed("bound"))

    @cached_property
    def flop_rates(self) -> dict[str, float]:
        """Floating-point operations per second of all the GPUs, by the keys of `gpu.peak_rates`."""
        return flop_rates(self._timed("rates"))

    @cached_property
    def instruction_mix(self) -> dict[str, int]:
        """Wave-instructions by type."""
        return instruction_mix(self.simulation)

    @property
    def listing(self) -> str:
        """The assembly text that ran."""
        listings = (dispatch.program.listing.text for dispatch in self.prepared.workload.dispatches)
        return "\n".join(dict.fromkeys(listings))

    @cached_property
    def lines(self) -> NDArray[np.void]:
        """Totals for each source line."""
        return by_line(self.simulation, self.prepared.experiment.source.text)

    @cached_property
    def series(self) -> NDArray[np.void]:
        """The chip's activity over time."""
        return over_time(self.recording)

    @cached_property
    def recording(self) -> Recording:
        """Recording slows a run, so it is repeated for this. Runs are deterministic."""
        first = self._whole("time series")
        if first.recording.end:
            return first.recording
        self._check_repeatable("time series", " For its series, launch it with record=True.")
        again = run_to_end(
            first.workload, timed=True, max_cycles=first.max_cycles, check_lds=False, record=True
        )
        if (again.cycle, again.instructions) != (first.cycle, first.instructions):
            raise InputError("An array has changed since the run, so it cannot be repeated. Run it again.")
        return again.recording

    @cached_property
    def timeline(self) -> Timeline:
        """`.rows` has one for each queue and DMA engine, with its `.spans` and `.gaps` in cycles."""
        self._timed("timeline")
        return Timeline(self._whole("timeline"))

    def save_trace(self, path: str | PathLike[str]) -> None:
        """Writes the timeline in Chrome's JSON trace format, which Perfetto opens."""
        write_atomically(Path(path), trace_json(self.timeline).encode())

    def access(self, line: int, wave: int = 0, nth: int = 0, dispatch: int | None = None) -> MemoryAccess:
        """That wave's nth memory or LDS instruction on a source line. The run is repeated up to there.

        Waves are numbered group by group within the dispatch: by default, the first that has such a line.
        """
        self._timed("accesses")
        return self._watch(watch_nth(self._whole("accesses"), line, wave, nth, dispatch))

    def worst_access(self, line: int) -> MemoryAccess:
        """The one on a source line with the most cache lines beyond the ideal, or bank conflicts."""
        self._timed("accesses")
        return self._watch(watch_worst(self._whole("accesses"), line))

    def ray_tests(self, dispatch: int | None = None) -> NDArray[np.void]:
        """The `boxes` and `triangles` that the ray accelerator tested, by row and column of the grid."""
        return ray_tests(self._whole("counts of ray tests"), dispatch)

    def ray(self, x: int, y: int = 0, dispatch: int | None = None) -> list[RayStep]:
        """Each node that this work-item tests, in order."""
        if not self._is_repeatable:
            raise InputError("A launch on a device cannot be repeated, as following a ray would need.")
        return follow_ray(self._whole("rays"), x, y, dispatch)

    def pixels(self, target: str | None = None) -> NDArray[np.void]:
        """A record for each row and column of a target: by default, the last draw's."""
        return pixel_log(self._whole("records of pixels"), target)

    def pixel(self, x: int, y: int, target: str | None = None) -> list[PixelFate]:
        """Each triangle that covers this pixel, and what became of it. The run is repeated."""
        first = self._whole("pixels")
        return follow_pixel(first.workload, x, y, target, timed=first.timed, max_cycles=first.max_cycles)

    def _watch(self, watch: Watch) -> MemoryAccess:
        self._check_repeatable("accesses", " Use explorer.run.")
        first = self._whole("accesses")
        found = Simulation(first.workload, max_cycles=first.max_cycles, check_lds=False).watch(watch)
        if found is None:
            raise never_came(watch)
        return found.quoting(self.prepared.experiment.source.text)

    @cached_property
    def findings(self) -> list[Finding]:
        """Hazards, then what costs time, the largest saving first. They are measured, which takes a while."""
        return [*hazards_of(self.simulation), *self.review().costs]

    def review(self, on_progress: OnProgress | None = None) -> Review:
        """Measures the findings, once. It also has the suspects that proved `.harmless`."""
        if self._review is None:
            self._review = review(self.simulation, self._circumstances(), on_progress)
        return self._review

    @property
    def suspects(self) -> list[Finding]:
        """Hazards, then what the counters alone point to. Nothing is measured."""
        return [*hazards_of(self.simulation), *suspects(self.simulation, self._circumstances())]

    @property
    def _guessed(self) -> list[frozenset[str]]:
        launches = self.prepared.experiment.dispatches
        return [
            launches[number].guessed if launches and number != NO_LAUNCH else frozenset()
            for number in self.prepared.launches
        ]

    def _circumstances(self) -> Circumstances:
        language = self.prepared.experiment.source.language
        return Circumstances(self._start(), self._guessed, language, may_be_warm=not self._is_repeatable)

    def _start(self) -> Workload | None:
        """A device keeps no copy of what its buffers held before a launch, so what it left stands in."""
        workload = self.simulation.workload
        if self._is_repeatable:
            return workload
        left = self._whole("findings")
        buffers = left.buffers | {name: workload.buffers[name] for name in self.prepared.given}
        if buffers.keys() != workload.buffers.keys():
            return None
        return replace(workload, buffers=buffers, symbols={**left.symbols, **workload.symbols})

    @property
    def hazards(self) -> list[Diagnostic]:
        """What the LDS check or the sanitiser found, each with its line."""
        return list(self.simulation.warnings)

    @cached_property
    def printed(self) -> str:
        """Empty for an estimate, which runs only some of the groups."""
        workload = self.prepared.workload
        kernels = (
            each for n, each in enumerate(workload.dispatches) if not (each.stage or workload.is_generator(n))
        )
        listing = next(kernels, workload.dispatches[0]).program.listing
        return "" if self.estimate else decode_printf(listing, self._whole("text").printf_buffer)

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
        """One for each entry of the experiment's `[expect]`. An estimate is not checked."""
        if self.estimate:
            return []
        return check_expectations(self.prepared, self.outputs, self.figures)

    def as_dict(self) -> dict[str, Any]:
        """The fields as plain data for JSON. Buffers are described, not listed."""
        fields: dict[str, Any] = {"gpu": self.gpu.key, "mode": self.mode}
        fields |= {"parameters": self.prepared.parameters, "instructions": self.instructions}
        if self.timed:
            fields |= {"cycles": self.cycles, "seconds": self.seconds, "headline": asdict(self.headline)}
            fields |= {"hit_rates": self.hit_rates, "counters": self.counters, "stalls": self.stalls}
            fields |= {"closeness": self.closeness, "flop_rates": self.flop_rates}
            fields["energy"] = self.energy.as_dict()
            keys = ("cycles", "seconds", "hit_rates", "counters")
            fields["dispatches"] = [{key: getattr(each, key) for key in keys} for each in self.dispatches]
        if self.prepared.workload.hive > 1:
            fields["hive"] = self._hive_fields()
        if found := self.estimate:
            fields["estimate"] = {
                name: getattr(found, name) for name in ("uncertainty", "timed_share", "basis")
            }
        buffers = {} if self.estimate else self.prepared.workload.buffers
        return fields | {
            "occupancy": asdict(self.occupancy),
            "instruction_mix": self.instruction_mix,
            "findings": [asdict(finding) for finding in self.findings],
            "printed": self.printed,
            "outputs": {
                name: {"dtype": str(each.dtype), "shape": each.shape} for name, each in buffers.items()
            },
            "warnings": [asdict(warning) for warning in self.warnings],
            "checks": [asdict(check) for check in self.checks],
        }

    def _hive_fields(self) -> dict[str, Any]:
        workload = self.prepared.workload
        loads = wire_loads(self.simulation.activity()) if self.timed else []
        return {
            "gpus": workload.hive,
            "shown_gpu": workload.shown_gpu,
            "dispatch_gpus": [each.gpu for each in workload.dispatches],
            "links": {each.name: {"bytes": each.bytes, "bandwidth": each.rate} for each in loads},
        }

    def _check_repeatable(self, what: str, advice: str = "") -> None:
        self._timed(what)
        if not self._is_repeatable:
            raise InputError(f"A launch on a device cannot be repeated, as its {what} would need.{advice}")

    def _whole(self, what: str) -> Finished:
        if isinstance(self.simulation, Estimate):
            raise InputError(
                f'An estimate runs only part of a launch, so it has no {what}. Use mode="timed".'
            )
        return self.simulation

    def _timed(self, what: str) -> Totals:
        if not self.timed:
            raise InputError(f'A functional run has no {what}. Run it with mode="timed".')
        return self.simulation


class WrongResultError(KernelError):
    """The run finished, but not as the experiment's `[expect]` says. `.result` holds it."""

    def __init__(self, result: Result) -> None:
        super().__init__("\n".join(f"{check.text}." for check in result.checks if not check.passed))
        self.result = result

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.result,), vars(self)
