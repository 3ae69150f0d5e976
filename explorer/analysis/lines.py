"""A run's figures as NumPy record arrays, which pandas and matplotlib take as they are."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.analysis.energy import watts_of
from explorer.analysis.findings.bound import busy_shares
from explorer.engine.causes import Cause
from explorer.engine.recording import Recording
from explorer.engine.totals import Totals
from explorer.isa.kinds import Kind
from explorer.isa.program import Program

_COUNTS = {
    "executions": "executions",
    "active_lanes": "active_lanes",
    "cache_lines": "lines",
    "conflict_cycles": "conflict_cycles",
}


def records(columns: Mapping[str, Any]) -> NDArray[np.void]:
    arrays = {name: np.asarray(values) for name, values in columns.items()}
    table = np.empty(len(next(iter(arrays.values()))), [(name, each.dtype) for name, each in arrays.items()])
    for name, each in arrays.items():
        table[name] = each
    return table


def with_alu_waits_at_the_work(program: Program, profile: NDArray[np.void]) -> NDArray[np.void]:
    """Shares the waits for a busy vector ALU among the instructions that keep it busy.

    The oldest wave goes first, so the young ones all queue at the kernel's first vector instruction,
    however cheap that is.
    """
    moved, held = profile.copy(), profile["executions"] * profile["vector_busy"]
    if held.any():
        # A matrix instruction may be waiting for a unit of its own.
        queued = (held > 0) & [each.kind != Kind.MATRIX for each in program.instructions]
        waits = moved["stalls"][:, Cause.UNIT_BUSY]
        edges = np.rint(held.cumsum() / held.sum() * waits[queued].sum()).astype(np.int64)
        waits[queued] = 0
        waits += np.diff(edges, prepend=0)
    return moved


def by_line(totals: Totals, source: str) -> NDArray[np.void]:
    """A row for each source line that has instructions. Line 0 holds those that belong to none."""
    dispatches = totals.workload.dispatches
    profile = np.concatenate(
        [with_alu_waits_at_the_work(each.program, totals.profile(n)) for n, each in enumerate(dispatches)]
    )
    owners = [each.source_line for dispatch in dispatches for each in dispatch.program.instructions]
    lines, rows = np.unique(owners, return_inverse=True)
    counts = {name: profile[field] for name, field in _COUNTS.items()}
    counts["wave_cycles"] = profile["stalls"].sum(axis=1)
    counts |= {f"{cause.name.lower()}_cycles": profile["stalls"][:, cause] for cause in Cause}
    texts = dict(enumerate(source.split("\n"), 1))
    sums = {
        name: np.bincount(rows, values).astype(np.int64)
        for name, values in counts.items()
        if totals.timed or name == "executions"
    }
    return records({"line": lines, "text": [texts.get(line, "").strip() for line in lines], **sums})


def over_time(recording: Recording) -> NDArray[np.void]:
    """A row for each span of time, which ends at its `cycle`."""
    edges, activity = recording.series()
    gpu = recording.layout.gpu
    return records(
        {
            "cycle": edges[1:],
            "seconds": [recording.clock.seconds_at(edge) for edge in edges[1:].tolist()],
            "instructions": activity.count("kind", "instructions").sum(axis=-1),
            "waves": activity.per_cycle("simd", "wave_cycles").sum(axis=-1),
            **{f"{unit}_busy": activity.utilisation(unit).mean(axis=-1) for unit in busy_shares(activity)},
            **{
                f"{level}_bandwidth": activity.bandwidth(level)
                for level in ("lds", *gpu.data_levels, "memory")
            },
            **{f"{level}_hit_rate": activity.hit_rate(level) for level in gpu.data_levels},
            "watts": watts_of(activity),
            "clock_mhz": np.broadcast_to(activity.clock_hz / 1e6, len(edges) - 1),
        }
    )
