"""What a gauge says about one block. Readings are rounded, so that equal ones can share a sprite."""

from math import ceil, isnan
from typing import NamedTuple

from explorer.engine.causes import Cause

FULL = 20  # the brightest level
STRETCH = 0.7  # brightness is the busy share to this power


class Reading(NamedTuple):
    level: int = 0
    notes: tuple[str, ...] = ()  # longest first
    cause: Cause | None = None  # it takes this state's colour in place of its own
    alarm: bool = False
    selected: bool = False  # it holds the selected wave
    hits: int | None = None  # the hit rate, 0 to FULL
    parts: tuple[tuple[float, Cause], ...] = ()  # each wave's share of a register file
    written: int = 0  # of a link: the level of its writes. `level` is that of its reads
    phase: int = 0  # of a link: how far its arrows have moved, in pixels


LIT = [Reading(level) for level in range(FULL + 1)]
DARK = LIT[0]


def level_of(share: float) -> int:
    """Any activity at all shows, and small shares are stretched: the eye tells them apart poorly."""
    return ceil(FULL * min(share, 1.0) ** STRETCH) if share > 0 else 0


def percent(share: float) -> str:
    """NaN, the share of nothing, is shown as a dash."""
    if isnan(share):
        return "–"
    return "<1%" if 0 < share < 0.005 else f"{share:.0%}"
