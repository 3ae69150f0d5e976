"""A request's time as legs: out to each level, in its queue, and back.

The model has one latency for each level, there and back together. Half of it is laid on each way.
"""

from enum import Enum, auto
from itertools import accumulate
from math import sqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from explorer.engine.access import Hop, MemoryAccess

Trip = tuple[Hop, ...]


class Stage(Enum):
    OUT = auto()
    QUEUED = auto()
    BACK = auto()


class Leg(NamedTuple):
    hop: int  # an index into its trip
    stage: Stage
    start: int
    end: int


def legs(trip: Trip) -> list[Leg]:
    """In order of time, from the issue to the last hop's `left`. Some last no cycle."""
    found, cycle = [], trip[0].arrived
    outwards = [
        (number, stage, cycles)
        for number, hop in enumerate(trip)
        for stage, cycles in ((Stage.OUT, hop.served // 2), (Stage.QUEUED, hop.queued))
    ]
    back = [(number, Stage.BACK, hop.served - hop.served // 2) for number, hop in enumerate(trip)]
    for number, stage, cycles in outwards + back[::-1]:
        found.append(Leg(number, stage, cycle, cycle := cycle + cycles))
    return found


def trips(access: MemoryAccess) -> list[Trip]:
    """One for each request, in their order. An access to LDS or the GDS makes one trip, which comes last."""
    found = [request.hops for request in access.requests]
    if access.waterfall and not any(trip is access.waterfall for trip in found):
        found.append(access.waterfall)
    return found


def followed(access: MemoryAccess, picked: int | None) -> int:
    """An index into `trips`: the one picked, or else the one that ends last."""
    if picked is not None:
        return picked
    return next(index for index, trip in enumerate(trips(access)) if trip is access.waterfall)


def followed_line(access: MemoryAccess, picked: int | None) -> int | None:
    """As `followed`, but of its requests alone."""
    return min(followed(access, picked), len(access.requests) - 1) if access.requests else None


def lane_arrivals(access: MemoryAccess) -> NDArray[np.int64]:
    """By lane, the cycle in which it has all of its data; -1 for an inactive lane."""
    cycles = np.full(access.lanes, -1)
    for request in access.requests:
        np.maximum.at(cycles, list(request.lanes), request.hops[-1].left)
    return np.where((cycles < 0) & (access.addresses >= 0), access.issued + access.cycles, cycles)


def paced(access: MemoryAccess, picked: int | None) -> list[tuple[float, int]]:
    """Shares of a showing's time, each with its cycle. Long waits hurry, so that short legs show."""
    ends = {leg.end for leg in legs(trips(access)[followed(access, picked)])}
    cycles = sorted({access.issued, access.issued + access.cycles, *ends})
    shares = list(accumulate(map(sqrt, np.diff(cycles).tolist()), initial=0.0))
    return [(share / (shares[-1] or 1), cycle) for share, cycle in zip(shares, cycles, strict=True)]
