"""Where the waves' cycles went."""

import numpy as np
from numpy.typing import NDArray

from explorer.engine.causes import Cause
from explorer.engine.totals import Totals


def _by_label(cycles: NDArray[np.int64]) -> dict[str, int]:
    return {cause.label: int(cycles[cause]) for cause in Cause if cycles[cause]}


def stall_totals(simulation: Totals) -> dict[str, int]:
    """Wave-cycles by cause, "issued" among them. They sum to the waves' lifetimes."""
    return _by_label(simulation.activity().count("cause", "wave_cycles"))


def stalls_by_line(simulation: Totals) -> dict[int, dict[str, int]]:
    """The same for each source line. Line 0 holds the instructions that belong to none."""
    totals: dict[int, NDArray[np.int64]] = {}
    for number, dispatch in enumerate(simulation.workload.dispatches):
        for instruction, stalls in zip(
            dispatch.program.instructions, simulation.profile(number)["stalls"], strict=True
        ):
            totals[instruction.source_line] = totals.get(instruction.source_line, 0) + stalls
    return {line: _by_label(cycles) for line, cycles in sorted(totals.items()) if cycles.any()}
