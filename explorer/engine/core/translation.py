"""The TLB. The caches are virtually addressed, so only a request that leaves L2 is translated."""

from explorer.engine.native.bindings import routine
from explorer.engine.state.memory import Request
from explorer.engine.state.system import Chip


@routine
def translate(chip: Chip, request: Request) -> None:
    """A miss adds the walk of the page table to its latency, and replaces the oldest entry."""
    dram = chip.dram
    page, found = (request.address >> dram.tlb_page_shift) + 1, 0
    if page == dram.tlb_latest:
        return
    dram.tlb_latest = page
    for entry in range(dram.tlb_entries):
        found |= dram.tlb[entry] == page
    if not found:
        dram.tlb[dram.tlb_oldest] = page
        dram.tlb_oldest = dram.tlb_oldest + 1 if dram.tlb_oldest + 1 < dram.tlb_entries else 0
        dram.tlb_counters.misses += 1
        request.latency += dram.tlb_miss
