"""Copies of one CU's state, safe to hand to another thread."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from explorer.engine.causes import Cause

# One issued instruction. The wave waited for `cause` from `since` to `ready`, for `queue_cause` from
# `ready` to `cycle`, and then issued for `cycles`. `pc` indexes the dispatch's `Program.instructions`.
ISSUE = np.dtype(
    [
        *[(name, np.int64) for name in ("since", "ready", "cycle", "exec_mask", "wave")],
        *[(name, np.int32) for name in ("pc", "dispatch", "cycles")],
        *[(name, np.int8) for name in ("simd", "slot", "cause", "queue_cause")],
    ]
)


@dataclass(frozen=True)
class WaveSnapshot:
    simd: int  # within the CU
    slot: int
    wave: int  # numbered in launch order
    dispatch: int
    group: tuple[int, int, int]
    wave_in_group: int
    cause: Cause
    since: int  # the cycle in which this cause began
    pc: int  # the instruction being issued, or else the one that waits
    exec_mask: int  # bit n is lane n
    lanes: int
    vgprs: int  # allocated, in the units of `Registers.vgprs`


@dataclass(frozen=True)
class CuSnapshot:
    cu: int
    cycle: int
    waves: tuple[WaveSnapshot, ...]
    lds_bytes: int  # allocated
    issues: NDArray[np.void]  # the latest, as `ISSUE` records, oldest first; empty without `trace`


@dataclass(frozen=True)
class Registers:
    scalar: NDArray[np.uint32]  # s0 and up; none on TeraScale
    vector: NDArray[np.uint32]  # by register and lane; TeraScale has rows x, y, z and w for each register
    exec_mask: int
    vcc: int
    lds: NDArray[np.uint8]  # its group's
