"""Where buffers lie: far apart for the guest, so that a stray index hits nothing, and packed for timing."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass

import numpy as np

from explorer.engine.setup.storage import Storage, Table
from explorer.engine.state.memory import PAGE_SHIFT, REGIONS, Region
from explorer.errors import InputError

_PAGE = 1 << PAGE_SHIFT
_REGION_SHIFTS = {32: 20, 64: 36}  # so that the regions cover 32 and 48 bits
_MARGINS = (64, 16, 4, 1, 0)  # empty regions on each side of a buffer: the most that there is room for
_HEADROOM = 32 << 20  # so that code and arguments seldom make the memory move


@dataclass(frozen=True, eq=False)
class Allocation:
    title: str  # for messages: "buffer 'x'"
    size: int
    element_size: int
    physical: int
    address: int
    regions: range
    pages: range
    is_internal: bool


class AddressSpace:
    def __init__(self, address_bits: int) -> None:
        self.region_shift = _REGION_SHIFTS[address_bits]
        self.regions = Storage().allocate(Region, REGIONS)
        self.memory: Table = np.zeros(0, np.uint8)
        self.page_homes: Table = np.zeros(0, np.uint8)
        self.mapped_pages = 0
        self.allocations: set[Allocation] = set()
        self.written: set[range] = set()  # the pages that the host has changed since the last dispatch
        self._used_regions = bytearray(REGIONS)
        self._used_pages = bytearray()

    def copy(self) -> "AddressSpace":
        """The two know the same allocations."""
        other = copy(self)
        other.regions, other.memory, other.page_homes = (table.copy() for table in self.tables())
        other.allocations, other.written = set(self.allocations), set()
        other._used_regions, other._used_pages = self._used_regions.copy(), self._used_pages.copy()
        return other

    @property
    def size(self) -> int:
        """Where the physical addresses in use end."""
        return len(self._used_pages) * _PAGE

    def allocate(
        self,
        title: str,
        size: int,
        element_size: int = 1,
        homes: Sequence[int] = (),
        surface_width: int = 0,
        at: int = 0,
    ) -> Allocation:
        """Zeroed memory that a kernel indexes. It lies in equal parts with these `Home`s."""
        count = self._regions_for(size)
        # Some kernels keep a 32-bit address in an int, so the lower half is tried first.
        first = next(
            (
                found + margin
                for end in (REGIONS // 2, REGIONS)
                for margin in _MARGINS
                if (found := self._used_regions.find(bytes(count + 2 * margin), 1, end)) > 0
            ),
            -1,
        )
        first = at >> self.region_shift if at else first
        is_free = not at or (first > 0 and self._used_regions[first : first + count] == bytes(count))
        if not is_free or (at and self._start(range(first, first + count), size) != at):
            raise InputError(
                f"A buffer of {size:,} bytes cannot lie at address {at:#x} on this GPU. "
                "An address holds only for the size, and the width of pointer, that it was captured with."
            )
        allocation = self._take(title, size, element_size, first)
        self.regions["surface_width"][first : first + count] = surface_width
        if homes:
            self._grow()
            parts = np.arange(len(allocation.pages)) * _PAGE * len(homes) // max(size, 1)
            self.page_homes[allocation.pages.start : allocation.pages.stop] = np.array(homes)[parts]
            self.mapped_pages = max(self.mapped_pages, allocation.pages.stop)
        return allocation

    def allocate_internal(self, title: str, size: int) -> Allocation:
        """For code and arguments, which need no margins. They fill the space from its top."""
        first = self._used_regions.rfind(bytes(self._regions_for(size)), 1)
        return self._take(title, size, 1, first, is_internal=True)

    def _regions_for(self, size: int) -> int:
        return (size + _PAGE >> self.region_shift) + 1

    def _start(self, regions: range, size: int) -> int:
        margin = ((len(regions) << self.region_shift) - size) // 2
        return (regions.start << self.region_shift) + margin // _PAGE * _PAGE

    def _take(
        self, title: str, size: int, element_size: int, first_region: int, is_internal: bool = False
    ) -> Allocation:
        if first_region < 0:  # region 0 stays empty, for null
            raise InputError("The buffers are too many, or too large, for this GPU's address space.")
        regions = range(first_region, first_region + self._regions_for(size))
        count = max(-(-size // _PAGE), 1)
        hole = self._used_pages.find(bytes(count))
        first = hole if hole >= 0 else len(self._used_pages)
        self._used_pages[first : first + count] = b"\1" * count
        self._used_regions[regions.start : regions.stop] = b"\1" * len(regions)
        start, physical = self._start(regions, size), first * _PAGE
        self.regions[regions.start : regions.stop] = (start, start + size, physical - start, 0)
        allocation = Allocation(
            title, size, element_size, physical, start, regions, range(first, first + count), is_internal
        )
        self.allocations.add(allocation)
        self.written.add(allocation.pages)
        return allocation

    def free(self, allocation: Allocation) -> None:
        regions, pages = allocation.regions, allocation.pages
        self.allocations.remove(allocation)
        self.written.discard(pages)
        self.memory[allocation.physical : allocation.physical + allocation.size] = 0
        self.regions[regions.start : regions.stop] = 0
        self.page_homes[pages.start : pages.stop] = 0
        self._used_regions[regions.start : regions.stop] = bytes(len(regions))
        self._used_pages[pages.start : pages.stop] = bytes(len(pages))
        del self._used_pages[self._used_pages.rfind(1) + 1 :]

    def _grow(self) -> None:
        """Memory is made when it is first needed, so that buffers allocated together need no copy."""
        if self.size + _PAGE > len(self.memory):
            # The system commits a page only when it is first written.
            memory = Storage().allocate(np.uint8, max(self.size + _HEADROOM, len(self.memory) * 3 // 2))
            page_homes = np.zeros(len(memory) // _PAGE, np.uint8)
            memory[: len(self.memory)], page_homes[: len(self.page_homes)] = self.memory, self.page_homes
            self.memory, self.page_homes = memory, page_homes

    def tables(self) -> list[Table]:
        """All that a checkpoint must hold."""
        self._grow()
        return [self.regions, self.memory[: self.size], self.page_homes]

    def contents(self, allocation: Allocation) -> Table:
        """A view, which is good until the next allocation."""
        self._grow()
        return self.memory[allocation.physical : allocation.physical + allocation.size]

    def write(self, allocation: Allocation, data: bytes | Table, offset: int = 0) -> None:
        values = np.frombuffer(data, np.uint8) if isinstance(data, bytes) else data.reshape(-1).view(np.uint8)
        self.contents(allocation)[offset : offset + len(values)] = values
        self.written.add(allocation.pages)

    def nearest(self, address: int) -> Allocation | None:
        """The one that a stray address most likely came from."""

        def distance(each: Allocation) -> int:
            return max(each.address - address, address - each.address - each.size)

        found = min(self.allocations, key=lambda each: (distance(each), each.address))
        reach = _PAGE if found.is_internal else _MARGINS[0] << self.region_shift
        return found if distance(found) < reach else None
