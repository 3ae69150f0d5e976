"""Dims a diagram but for some kinds of block, so that a room knows where to look."""

from collections.abc import Collection, Iterator

from explorer.drawing.blocks import Block, Scene, Style
from explorer.drawing.geometry import Rect
from explorer.drawing.palette import Palette
from explorer.drawing.shapes import Box, Point, Polygon, Shape

_VEIL = 0.66  # its opacity
_MOST_OUTLINES = 32  # more would hide the small blocks that they go round


def blocks_of(topics: Collection[str], block: Block) -> Iterator[Block]:
    """The outermost ones."""
    for child in block.children:
        if child.topic in topics and child.style is not Style.CAPTION:
            yield child
        else:
            yield from blocks_of(topics, child)


def spotlight(topics: Collection[str], scene: Scene, palette: Palette) -> list[Shape]:
    lit = [block.rect for block in blocks_of(topics, scene.root)]
    lit += dict.fromkeys(link.rect for link in scene.links if link.joins and link.topic in topics)
    if not lit:
        return []
    line = 2 * scene.metrics.hairline
    outer = _corners(scene.root.rect.inset(-line))
    # One outline, which goes round each hole the other way and returns along the line that it came by.
    veil = [*outer, *(point for rect in lit for point in (*reversed(_corners(rect)), outer[0]))]
    edges = [Box(rect.inset(-line // 2), "", palette.text, 2 * line, line) for rect in lit]
    return [Polygon(veil, palette.surface, _VEIL), *edges * (len(lit) <= _MOST_OUTLINES)]


def _corners(rect: Rect) -> list[Point]:
    left, top, right, bottom = rect.x, rect.y, rect.right, rect.bottom
    return [(left, top), (right, top), (right, bottom), (left, bottom), (left, top)]
