"""The graphics pipeline's blocks: what lights them, and their counters in words.

The geometry engines are simulated as one. A rasteriser's back ends share their counters and caches.
"""

from collections.abc import Callable, Iterator

from explorer.drawing.blocks import Block
from explorer.drawing.facts import Fact
from explorer.drawing.meters import Meters
from explorer.drawing.reading import FULL, LIT, Reading, level_of, percent
from explorer.engine.state.counters import TICKS_PER_CYCLE
from explorer.hardware.specs import ABSENT

_RATES = {
    "geometry": {
        "Vertices": ("vertices", "Sent to the vertex shader."),
        "Triangles drawn": ("drawn", "Set up for the rasterisers."),
        "Triangles culled": ("culled", "Facing away, off the screen or between pixels."),
    },
    "raster": {
        "Triangles": ("triangles", "Those that reach its squares of the screen."),
        "Pixels covered": ("covered", "Inside those triangles."),
        "Pixels shaded": ("shaded", "Those that passed the early depth test, without helper lanes."),
    },
    "back_end": {
        "Pixels written": ("written", "Written or blended."),
        "Depth tests": ("depth_tests", "Before or after shading."),
    },
}


def _rasteriser(meters: Meters, block: Block) -> range:
    """The one whose counters are this block's."""
    number, product = block.span.start, meters.gpu.product
    if block.topic != "rasteriser":
        number = number * product.rasterisers // product.render_back_ends
    return range(number, number + 1)


def _busy(meters: Meters, block: Block) -> float:
    if block.topic == "geometry":
        return meters.busy("geometry", range(1))
    own = _rasteriser(meters, block)
    if block.topic == "rasteriser":
        return meters.busy("raster", own)
    colour = meters.busy("back_end", own)
    depth = min(meters.rate("back_end", "depth_ticks", own) / TICKS_PER_CYCLE, 1)
    return {"colour_cache": colour, "depth_cache": depth}.get(block.topic, max(colour, depth))


def _stage(meters: Meters, block: Block) -> Reading:
    share = _busy(meters, block)
    if not (share and block.lettering.note):
        return LIT[level_of(share)]
    return Reading(level_of(share), (f"{percent(share)} busy", percent(share)))


def _cache(meters: Meters, block: Block) -> Reading:
    level, hits = level_of(_busy(meters, block)), meters.hit_rate(block.topic, _rasteriser(meters, block))
    if hits is None:
        return LIT[level]
    notes = (f"{hits:.0%} hits", f"{hits:.0%}") if block.lettering.note else ()
    return Reading(level, notes, hits=round(hits * FULL))


GRAPHICS_GAUGES: dict[str, Callable[[Meters, Block], Reading]] = {
    **dict.fromkeys(("geometry", "rasteriser", "back_end"), _stage),
    **dict.fromkeys(("colour_cache", "depth_cache"), _cache),
}


def graphics_facts(meters: Meters, block: Block) -> Iterator[Fact]:
    topic, product = block.topic, meters.gpu.product
    own = range(1) if topic == "geometry" else _rasteriser(meters, block)
    sharers = {"geometry": product.geometry_engines, "rasteriser": 1}.get(
        topic, product.render_back_ends / product.rasterisers
    )
    shared = " Its neighbours are simulated with it, and this is their mean." * (sharers != 1)
    yield Fact("Busy", percent(_busy(meters, block)), f"The share of cycles in which it worked.{shared}")
    if topic.endswith("cache"):
        hits = meters.hit_rate(topic, own)
        text = ABSENT if hits is None else f"{hits:.1%}"
        yield Fact("Hits", text, f"The share of look-ups that found their line.{shared}")
        return
    counters = "raster" if topic == "rasteriser" else topic
    for label, (counter, tip) in _RATES[counters].items():
        yield Fact(label, f"{meters.rate(counters, counter, own) / sharers:.2f} per cycle", tip + shared)
    if topic == "rasteriser":
        lanes = 4 * meters.rate("raster", "quads", own)
        text = percent(meters.rate("raster", "shaded", own) / lanes) if lanes else ABSENT
        yield Fact("Quad use", text, "The share of its quads' lanes that lie inside their triangle.")
