"""What an editor shows beside its lines."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Heat:
    """A line's figure, over a bar in one or more colours."""

    figure: str
    segments: tuple[tuple[float, str], ...]  # share of the full bar, colour
    tip: Callable[[], str]
