"""Which compute units sit together. CUs are numbered engine by engine, then array by array."""

from functools import cache
from typing import Literal

from explorer.hardware.compute import ChipLayout, ComputeUnit


def _share_out(items: int, parts: int) -> list[int]:
    """Sizes as even as possible, with no empty part."""
    parts = min(parts, items)
    return [items // parts + (part < items % parts) for part in range(parts)]


@cache
def _chunks(cus: range, size: int) -> tuple[range, ...]:
    return tuple(cus[start : start + size] for start in range(0, len(cus), size))


class Topology:
    """Each attribute lists groups of CU numbers. An engine or array left with no CU is dropped."""

    def __init__(self, chip: ChipLayout, cu: ComputeUnit) -> None:
        self.engines: list[range] = []
        self.arrays: list[range] = []
        end = 0
        for engine_wgps in _share_out(-(-chip.compute_units // cu.cus_per_wgp), chip.engines):
            engine_start = end
            for array_wgps in _share_out(engine_wgps, chip.arrays_per_engine):
                start, end = end, min(end + array_wgps * cu.cus_per_wgp, chip.compute_units)
                self.arrays.append(range(start, end))
            self.engines.append(range(engine_start, end))
        self._engines_of = [number for number, engine in enumerate(self.engines) for _ in engine]
        self.wgps = self.sharers(cu.cus_per_wgp)

    def sharers(self, shared_by: int | Literal["array", "chip"]) -> list[range]:
        """The CUs behind each copy of a cache. A copy never spans two arrays."""
        if shared_by == "chip":
            return [range(self.arrays[-1].stop)]
        if shared_by == "array":
            return self.arrays
        return [chunk for array in self.arrays for chunk in _chunks(array, shared_by)]

    def engine_of(self, cu: int) -> int:
        return self._engines_of[cu]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Topology) and vars(self) == vars(other)
