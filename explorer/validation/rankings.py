"""Whether the simulator orders a kernel's tunings as a real card does."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from explorer.textfiles import read_text
from explorer.validation.measurements import FOLDER, Group, Measurement
from explorer.validation.scoring import Row

CARDS = {"w7800": "Radeon PRO W7800", "w6600": "Radeon PRO W6600"}
_GROUPS: dict[str, Group] = {"dedispersion": "fitted", "convolution": "set aside"}
_SOURCE = "AutoTuningAssociation/benchmark_hub@8eeb99e (MIT licence)"


@dataclass(frozen=True)
class Ranking:
    gpu: str
    kernel: str
    group: Group
    count: int
    correlation: float  # Spearman's
    regret: float  # how much slower, on the card, our fastest tuning is than the card's own
    mean_error: float


def tunings() -> list[Measurement]:
    """The file has a column of times for each card. A cell is empty where that card's listing spills."""
    lines = [line for line in read_text(FOLDER / "tunings.csv").splitlines() if not line.startswith("#")]
    found = []
    for gpu, card in CARDS.items():
        for row in csv.DictReader(lines):
            kernel, times = row.pop("kernel"), {key: row.pop(key) for key in CARDS}
            if times[gpu]:
                tuning = {key: int(value) for key, value in row.items() if value}
                what = " ".join(f"{key}={value}" for key, value in tuning.items())
                figures = float(times[gpu]), "ms", "B", _GROUPS[kernel], f"{card}, clock not logged", _SOURCE
                found.append(
                    Measurement(gpu, kernel, what, *figures, tuning, f"real_kernels.{kernel}", is_real=True)
                )
    return found


def _ranks(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Equal values share the mean of their places."""
    ranks: NDArray[np.float64] = ((values[:, None] > values).sum(1) + (values[:, None] >= values).sum(1)) / 2
    return ranks


def rankings(rows: Sequence[Row]) -> list[Ranking]:
    found = []
    for (gpu, kernel, group), members in groupby(
        rows, lambda row: (row.measurement.gpu, row.measurement.family, row.measurement.group)
    ):
        measured, simulated = np.array([(row.measurement.measured, row.simulated) for row in members]).T
        correlation = float(np.corrcoef(_ranks(measured), _ranks(simulated))[0, 1])
        regret = float(measured[simulated.argmin()] / measured.min() - 1)
        error = float(np.abs(simulated / measured - 1).mean())
        found.append(Ranking(gpu, kernel, group, len(measured), correlation, regret, error))
    return found
