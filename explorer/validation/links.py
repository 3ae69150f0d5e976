"""Copies by the DMA engines, to the host or to another GPU."""

from dataclasses import replace

import numpy as np

from explorer.engine import Simulation
from explorer.engine.workload import Copy, Pointer
from explorer.hardware import Gpu
from explorer.validation.running import giga_per_second, launch

_BYTES = 16 << 20


def copy_rate(gpu: Gpu, other: str, ways: list[str]) -> float:
    """GB/s of all `ways` together, which are "out" and "in". `other` is "host" or "peer"."""
    idle = launch(gpu, "links.idle", 64, 64, []).prepared.workload
    own, far = ([Pointer(name, offset) for offset in (0, _BYTES)] for name in ("own", "far"))
    copies = {
        "out": Copy(far[0], own[0], _BYTES, queue=1),
        "in": Copy(own[1], far[1], _BYTES, queue=2, gpu=int(other == "peer")),  # each card pushes
    }
    workload = replace(
        idle,
        buffers=dict.fromkeys(("own", "far"), np.zeros(2 * _BYTES, np.uint8)),
        copies=tuple(copies[way] for way in ways),
    )
    if other == "peer":
        workload = replace(workload, hive=2, homes={"far": 1})
    else:
        workload = replace(workload, placements={"far": "host"})
    return giga_per_second(gpu, len(ways) * _BYTES, Simulation(workload).run().cycle)
