"""A hive: its cards, the host, and a link wherever two of them are joined."""

from explorer.analysis.hive import Seat
from explorer.drawing.blocks import Block, Style
from explorer.drawing.geometry import Rect
from explorer.drawing.layout.sketch import Sketch
from explorer.drawing.place import Zoom
from explorer.drawing.shapes import Point
from explorer.engine.wires import HOST, has_fabric
from explorer.hardware import format_size

LINK_WIDTH = 24  # of both lanes


def hive(sketch: Sketch, seat: Seat) -> None:
    is_joined = has_fabric(sketch.gpu, seat.hive)
    arrange = _ring if is_joined and seat.hive > 2 else _row
    cards, host, ports = arrange(sketch, seat.hive, is_joined)
    for part in host:
        sketch.add("cpu", Style.PANEL, part)
    for number, rect in enumerate(cards):
        _card(sketch, rect, number, number == seat.gpu)
        _link(sketch, (number, HOST), rect, ports[number])
        for other in range(number + 1, len(cards) * is_joined):
            _link(sketch, (number, other), rect, cards[other])


Arrangement = tuple[list[Rect], list[Rect], list[Rect]]  # cards; the host's parts; the part that each faces


def _row(sketch: Sketch, count: int, is_joined: bool) -> Arrangement:
    """The cards stand side by side over the host, as in their slots."""
    _, slots, _, host, _ = sketch.area.inset(sketch.gap(4)).rows([10, 160, 120, 50, 10])
    cards = slots.columns([5, 3.4, 5])[::2] if is_joined else slots.columns(count, sketch.gap(56 / count))
    return cards, [host], [host] * count


def _ring(sketch: Sketch, count: int, is_joined: bool) -> Arrangement:
    """Clockwise, so that a ring of transfers looks like one. The host reaches round them."""
    area = sketch.area.inset(sketch.gap(4))
    across = [26, 74, 178, 164, 178, 74, 26] if count == 4 else [26, 74, 205, 110, 205, 74, 26]
    down = [112, 92, 112, 12, 24] if count == 4 else [104, 62, 104, 58, 24]
    left, _, west, _, east, _, right = area.columns(across)
    upper, _, lower, _, foot = area.rows(down)
    left, right = (side._replace(h=foot.y - area.y) for side in (left, right))
    cards = [west.overlap(upper), east.overlap(upper)]
    if count == 3:
        middle = lower._replace(x=area.x + (area.w - west.w) // 2, w=west.w)
        return [*cards, middle], [foot, left, right], [left, right, foot]
    return [*cards, east.overlap(lower), west.overlap(lower)], [foot, left, right], [left, right, right, left]


def _card(sketch: Sketch, rect: Rect, number: int, is_shown: bool) -> None:
    gpu, gap = sketch.gpu, sketch.gap(3)
    card = sketch.frame("card", rect, number, margin=5, target=Zoom())
    note = f"{gpu.short_name} · shown|shown" if is_shown else gpu.short_name
    card = card.headed(f"GPU {number}", note)
    die, memory = card.area.rows([1.7, 1], gap)
    alus, waves = die.columns([1.25, 1], gap)
    card.unit("card_alus", alus, number, "Vector ALUs|ALUs")
    card.unit("card_waves", waves, number, "Waves")
    size, kind = format_size(gpu.memory.size), gpu.memory.kind
    card.unit("card_memory", memory, number, f"{kind} · {size}|{kind}")


def _link(sketch: Sketch, joins: tuple[int, int], first: Rect, second: Rect) -> None:
    """Straight across where the two face each other, and otherwise from corner to corner."""
    shared, width = first.overlap(second), sketch.gap(LINK_WIDTH)
    (x, y), is_rightwards, is_downwards = shared.centre, first.x < second.x, first.y < second.y
    xs = (first.right, second.x) if is_rightwards else (first.x, second.right)
    ys = (first.bottom, second.y) if is_downwards else (first.y, second.bottom)
    rect = Rect(min(xs), min(ys), abs(xs[1] - xs[0]), abs(ys[1] - ys[0]))
    path: tuple[Point, Point] = ((xs[0], ys[0]), (xs[1], ys[1]))
    if shared.w > 0:
        path, rect = ((x, ys[0]), (x, ys[1])), rect._replace(x=round(x - width / 2), w=width)
    elif shared.h > 0:
        path, rect = ((xs[0], y), (xs[1], y)), rect._replace(y=round(y - width / 2), h=width)
    link = Block("pcie" if HOST in joins else "fabric", Style.PANEL, rect, span=range(*joins))
    link.joins, link.path = joins, path
    sketch.links.append(link)
