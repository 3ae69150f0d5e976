"""Pictures of one memory access: its lanes, its way over the chip, and the caches that it looks in."""

from explorer.drawing.access.journey import draw_journey
from explorer.drawing.access.lanes import draw_access
from explorer.drawing.access.sets import draw_sets

__all__ = ["draw_access", "draw_journey", "draw_sets"]
