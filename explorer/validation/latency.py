"""Pointer chases."""

import numpy as np

from explorer.hardware import Gpu, parse_size
from explorer.runs.result import Result
from explorer.validation.running import cycles_per_unit, launch

_STRIDE = 128
_TIMED_HOPS = 4000
_NEVER_CACHED = 4  # times the last cache's size: a chain that long misses every time, so it needs no warming
_NEVER_TRANSLATED = 8  # times the TLB's reach: a longer chain would hardly miss it more often


def chase(gpu: Gpu, path: str, footprint: str) -> float:
    """Cycles for each hop of a random chain, once the caches are warm."""
    largest = _NEVER_CACHED * gpu.caches[gpu.data_levels[-1]].size
    size = int(str(parse_size(footprint)))
    reach = gpu.memory.tlb_entries * gpu.memory.tlb_page
    links = min(size, max(largest, _NEVER_TRANSLATED * reach)) // _STRIDE
    # Only NumPy's legacy generator guarantees the same chain on every machine and version.
    order = np.concatenate([[0], 1 + np.random.RandomState(1).permutation(links - 1)])
    chain = np.zeros((links, _STRIDE // 4), np.uint32)
    chain[order, 0] = np.roll(order, -1) * (_STRIDE // 4 if path.endswith("indices") else _STRIDE)
    warming = 64 if size > largest else links

    def run_with(hops: int) -> Result:
        return launch(gpu, f"chase.{path}", 1, 1, [np.zeros(1, np.uint32), chain, hops])

    return cycles_per_unit(run_with, warming, warming + _TIMED_HOPS)


def chase_ns(gpu: Gpu, path: str, footprint: str) -> float:
    return chase(gpu, path, footprint) * 1e9 / gpu.clock_hz


def miss_penalty(gpu: Gpu, path: str, hit: str, miss: str) -> float:
    return chase(gpu, path, miss) - chase(gpu, path, hit)
