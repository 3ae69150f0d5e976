"""Runs the benchmarks, and scores them."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from statistics import fmean

from explorer.hardware import load_gpu
from explorer.validation import arithmetic, bandwidth, latency, links, real_kernels, textures
from explorer.validation.measurements import Group, Measurement

# For rows that are only bounds, the card's clock was not logged and may exceed the model's.
CLOCK_ALLOWANCE = 0.10
TARGETS: dict[Group, float] = {"fitted": 0.10, "set aside": 0.10}
_MODULES = {
    "arithmetic": arithmetic,
    "bandwidth": bandwidth,
    "latency": latency,
    "links": links,
    "real_kernels": real_kernels,
    "textures": textures,
}
_MAX_THREADS = 4  # some benchmarks hold a gigabyte of buffers


@dataclass(frozen=True)
class Row:
    measurement: Measurement
    simulated: float | None

    @property
    def error(self) -> float | None:
        """Signed, as a share of the measurement."""
        return None if self.simulated is None else self.simulated / self.measurement.measured - 1

    @property
    def holds_as_bound(self) -> bool:
        """A real card should do no better than the simulated one can."""
        return self.simulated is not None and self.measurement.measured <= self.simulated * (
            1 + CLOCK_ALLOWANCE
        )


def simulate(measurement: Measurement) -> Row:
    if not measurement.benchmark:
        return Row(measurement, None)
    gpu = load_gpu(
        measurement.gpu, {"chip.clock_mhz": measurement.clock_mhz} if measurement.clock_mhz else None
    )
    module, function = measurement.benchmark.split(".")
    return Row(measurement, float(getattr(_MODULES[module], function)(gpu, **measurement.settings)))


def simulate_all(
    chosen: Sequence[Measurement], on_progress: Callable[[float, str], None] | None = None
) -> list[Row]:
    rows = []
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, _MAX_THREADS))
    try:
        for row in pool.map(simulate, chosen):
            rows.append(row)
            if on_progress:
                on_progress(len(rows) / len(chosen), f"{row.measurement.gpu}: {row.measurement.family}")
    finally:
        pool.shutdown(cancel_futures=True)
    return rows


def mean_errors(rows: Sequence[Row], real: bool = False) -> dict[tuple[str, Group], tuple[int, float]]:
    """By GPU and scored group: how many microbenchmarks or real kernels, and their mean absolute error."""
    errors: dict[tuple[str, Group], list[float]] = {}
    for row in rows:
        if row.measurement.group in TARGETS and row.error is not None and row.measurement.is_real == real:
            errors.setdefault((row.measurement.gpu, row.measurement.group), []).append(abs(row.error))
    gpus = list(dict.fromkeys(gpu for gpu, _ in errors))
    keys = [(gpu, group) for gpu in gpus for group in TARGETS if (gpu, group) in errors]
    return {key: (len(errors[key]), fmean(errors[key])) for key in keys}
