"""Where buffers lie: far apart for the guest, so that a stray index hits nothing, and packed for timing."""

from dataclasses import dataclass

import numpy as np

from explorer.engine.setup.storage import Storage, Table
from explorer.engine.state.memory import REGIONS, Region
from explorer.errors import InputError

ALIGNMENT = 4096
_REGION_SHIFTS = {32: 20, 64: 36}  # so that the regions cover 32 and 48 bits


@dataclass
class Allocation:
    title: str  # for messages: "buffer 'x'"
    size: int
    element_size: int
    physical: int
    address: int = 0  # known once the space is laid out
    regions: range = range(0)
    surface_width: int = 0


class AddressSpace:
    def __init__(self, address_bits: int) -> None:
        self.region_shift = _REGION_SHIFTS[address_bits]
        self.allocations: list[Allocation] = []
        self.size = 0
        self.memory: Table = np.empty(0, np.uint8)
        self.regions: Table = np.empty(0, np.uint8)

    def reserve(self, size: int) -> int:
        """Physical addresses only."""
        start = self.size
        self.size += max(-(-size // ALIGNMENT), 1) * ALIGNMENT
        return start

    def allocate(self, title: str, size: int, element_size: int = 1) -> Allocation:
        self.allocations.append(Allocation(title, size, element_size, self.reserve(size)))
        return self.allocations[-1]

    def lay_out(self, storage: Storage) -> None:
        """Each allocation gets the middle of its share of the regions. Region 0 stays empty, for null."""
        needs = [(each.size + ALIGNMENT >> self.region_shift) + 1 for each in self.allocations]
        # Some kernels keep a 32-bit address in an int, so the lower half is used if it is enough.
        usable = (REGIONS // 2 if sum(needs) < REGIONS // 4 else REGIONS) - 1
        if sum(needs) > usable:
            raise InputError("The buffers are too many, or too large, for this GPU's address space.")
        spare = (usable - sum(needs)) // len(needs)
        self.memory = storage.allocate(np.uint8, self.size + ALIGNMENT)
        self.regions = storage.allocate(Region, REGIONS)
        first = 1
        for each, need in zip(self.allocations, needs, strict=True):
            each.regions = range(first, first + need + spare)
            margin = ((len(each.regions) << self.region_shift) - each.size) // 2
            each.address = (first << self.region_shift) + margin // ALIGNMENT * ALIGNMENT
            first = each.regions.stop
            bounds = (
                each.address,
                each.address + each.size,
                each.physical - each.address,
                each.surface_width,
            )
            self.regions[each.regions.start : each.regions.stop] = bounds

    def contents(self, allocation: Allocation) -> Table:
        return self.memory[allocation.physical : allocation.physical + allocation.size]

    def write(self, allocation: Allocation, data: bytes, offset: int = 0) -> None:
        self.contents(allocation)[offset : offset + len(data)] = np.frombuffer(data, np.uint8)

    def nearest(self, address: int) -> Allocation | None:
        return next((each for each in self.allocations if address >> self.region_shift in each.regions), None)
