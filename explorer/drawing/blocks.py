"""What a layout produces: a tree of blocks, and the links between them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from math import dist
from typing import NamedTuple

from explorer.drawing.geometry import Rect
from explorer.drawing.moment import Moment
from explorer.drawing.place import Zoom
from explorer.drawing.shapes import Point
from explorer.hardware import Gpu


class Style(Enum):
    FRAME = auto()  # holds other blocks
    TILE = auto()  # a frame that can be zoomed into
    UNIT = auto()  # simulated: lit by its gauge
    QUIET = auto()  # on the chip, but not simulated
    ABSENT = auto()  # switched off, or left out of the design
    CAPTION = auto()  # text alone
    PANEL = auto()  # it answers the pointer, and what lies in it is drawn anew for each moment
    LINK = auto()


class Lettering(NamedTuple):
    """The lines, size and direction of the text in a block."""

    lines: tuple[str, ...] = ()
    size: int = 0
    turned: bool = False  # it reads from the bottom up
    note: str = ""  # where the note goes: `below`, `beside`, `instead` or nowhere
    note_size: int = 0
    note_width: int = 0


@dataclass(eq=False, slots=True)
class Block:
    topic: str  # its entry in resources/blocks.toml
    style: Style
    rect: Rect
    titles: tuple[str, ...] = ()  # longest first; the longest that fits is drawn
    details: tuple[str, ...] = ()  # longest first; drawn as the note when its gauge gives none
    span: range = range(1)  # the instances that it stands for, numbered as in `Activity`
    gauge: str = ""  # a key of `gauges.GAUGES`
    level: str = ""  # of a link: the cache level or memory whose traffic it carries
    backwards: bool = False  # of a link: reads flow left or up
    upright: bool = False  # of a link, which may be shorter than it is wide
    ends: tuple[Rect, ...] = ()  # of a link: what it joins, the side of the CUs first
    joins: tuple[int, int] | None = None  # of a hive's link: two ends, numbered as in `wires_of`
    path: tuple[Point, Point] | None = None  # its middle line, from the first to the second
    lanes: int = 1  # it is drawn as this many cells, once there is room
    cells: tuple[int, int] = (1, 1)  # their columns and rows
    outlined: bool = False  # whether its cells are large enough for an edge
    target: Zoom | None = None  # where zooming into it leads
    children: list["Block"] = field(default_factory=list, repr=False)
    lettering: Lettering = field(default_factory=Lettering)

    def walk(self) -> Iterator["Block"]:
        yield self
        for child in self.children:
            yield from child.walk()

    def is_same_as(self, other: "Block") -> bool:
        """Whether the two stand for the same hardware, perhaps in different layouts."""
        return all(
            getattr(self, name) == getattr(other, name) for name in ("topic", "style", "span", "gauge")
        )


@dataclass(frozen=True)
class Metrics:
    """Sizes in device pixels. Text and gaps grow slower than the picture, to make room for detail."""

    scale: float  # 1 for a picture of 720 by 350 logical pixels
    density: float  # device pixels in a logical one
    sparse: bool = False  # the picture has few blocks, so its text can grow faster

    def gap(self, size: float) -> int:
        return max(1, round(size * self.scale**0.8 * self.density))

    @property
    def hairline(self) -> int:
        return max(1, int(self.density))

    @property
    def text(self) -> int:
        growth, most = (0.7, 26) if self.sparse else (0.45, 19)
        return round(min(max(11 * self.scale**growth, 10), most) * self.density)

    @property
    def least_text(self) -> int:
        return round(10 * self.density)


@dataclass(frozen=True, eq=False)
class Scene:
    gpu: Gpu
    place: Zoom
    metrics: Metrics
    root: Block
    links: list[Block]

    @cached_property
    def blocks(self) -> list[Block]:
        """All blocks in drawing order: each after its parent, and the links last."""
        return [*self.root.walk(), *self.links][1:]

    def can_show(self, moment: Moment) -> bool:
        """Not if it is from a run on other hardware, as can arrive just after the user switches GPUs."""
        if not moment.activity:
            return True
        layout, seat = moment.activity.layout, self.place.hive
        return layout.gpu == self.gpu and (not seat or seat.hive == layout.hive)

    def blocks_at(self, x: float, y: float) -> list[Block]:
        """The blocks under a point, outermost first. A frame's caption counts as the frame."""
        found: list[Block] = []
        block = self.root
        while inner := next((child for child in block.children if child.rect.holds(x, y)), None):
            block = inner
            if block.style is not Style.CAPTION or not found or block.topic != found[-1].topic:
                found.append(block)
        if self.place.hive:  # slanted links cross, so their rectangles do not tell them apart
            over = [link for link in self.links if link.rect.holds(x, y)]
            return found or sorted(over, key=lambda link: _detour(link, (x, y)))[:1]
        reach = self.metrics.gap(1.5)
        for link in self.links:
            if link.rect.holds(x, y) or (found[-1:] and found[-1].children and _near(link.rect, x, y, reach)):
                return [*found, link]
        return found


def _detour(link: Block, point: Point) -> float:
    return sum(dist(end, point) for end in link.path or ())


def _near(rect: Rect, x: float, y: float, reach: int) -> bool:
    return rect.x - reach <= x < rect.right + reach and rect.y - reach <= y < rect.bottom + reach
