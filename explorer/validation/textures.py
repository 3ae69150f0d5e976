"""Benchmarks of the texture units."""

import numpy as np

from explorer.hardware import Gpu
from explorer.runs.result import Result
from explorer.runtime.images import Image
from explorer.validation.running import cycles_per_unit, launch

_SIDE = 16  # of a group, and of the square over which it slides
_GROUPS = 30 * 4096  # in all of the measurement's frames
_ROWS = 4  # of that square: they cover each way in which a group can lie across cache lines


def cached_loads(gpu: Gpu, element: str, channels: int, compute_units: int = 0) -> float:
    """Milliseconds. `compute_units` are the card's, if it has more of them than the model."""
    picture = Image(np.zeros((2 * _SIDE, 2 * _SIDE, channels), element))
    arguments, defines = [np.zeros(1, np.float32), picture, _ROWS, 0], {"CHANNELS": "xyzw"[:channels]}

    def run_with(groups_per_cu: int) -> Result:
        items = _SIDE, _SIDE * groups_per_cu * gpu.chip.compute_units
        return launch(gpu, "texel_loads.slide", items, (_SIDE, _SIDE), arguments, defines)

    cycles_per_group = cycles_per_unit(run_with, 10, 20) * _SIDE / _ROWS
    return 1000 * cycles_per_group * _GROUPS / (compute_units or gpu.chip.compute_units) / gpu.clock_hz
