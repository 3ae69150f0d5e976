"""Costs that a dispatch can be timed without, an instruction at a time. Findings are measured with them."""

from enum import IntEnum, auto

WIDENING = 4
KEPT_PER_LANE = 64  # the loaded elements that `REUSED` takes a work-item to have room for


class Relief(IntEnum):
    """Each changes only the timing, except that an `UNCONTENDED` compare-and-swap never fails."""

    NONE = 0
    # The core carries these out, on memory and LDS accesses.
    FREE = auto()  # it reaches neither memory nor the LDS
    COALESCED = auto()  # neighbouring lanes use neighbouring addresses, and so different banks
    UNCONTENDED = auto()  # each wave has its own copy of an atomic's target, and goes there once
    REUSED = auto()  # what its group has loaded before comes from the LDS. It is `PREFETCHED` too
    WIDENED = auto()  # each lane moves `WIDENING` neighbouring elements
    MERGED = auto()  # likewise, but every group stays, so each is moved on to make room
    # These only change the instruction's record.
    SKIPPED = auto()  # it takes no room in the code; and no turn, if it is plain arithmetic
    OVERLAPPED = auto()  # it takes its wave's time, but leaves the unit to other waves
    PREFETCHED = auto()  # it waits as if the loads had been issued three iterations earlier
    CACHED = auto()  # it lies in the first line of the code
