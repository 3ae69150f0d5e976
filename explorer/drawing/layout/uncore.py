"""Everything around the shader engines: the front end, the chip's caches, memory and the fixed blocks."""

from collections.abc import Sequence
from typing import NamedTuple

from explorer.drawing.geometry import Rect, share_out
from explorer.drawing.layout.shaders import cache_titles
from explorer.drawing.layout.sketch import Sketch
from explorer.hardware import Gpu, format_size

_PIPELINE = ("geometry", "rasteriser", "back_end")  # a model may list them, and lack their rates


class Fixed(NamedTuple):
    """A fixed-function block, and its number of copies. It is simulated if it has a gauge."""

    topic: str
    titles: str
    copies: int = 1
    weight: float = 1
    details: str = ""
    first: int = 0
    gauge: str = ""
    stands_for: int = 1  # so many instances are drawn as one block


def fixed_blocks(sketch: Sketch, rect: Rect, kinds: Sequence[Fixed], side_by_side: bool = True) -> list[Rect]:
    each = [(kind, kind.first + copy) for kind in kinds for copy in range(kind.copies)]
    parts = rect.split([kind.weight for kind, _ in each], sketch.gap(3), side_by_side)
    for (kind, number), part in zip(each, parts, strict=True):
        if kind.gauge and (sketch.gpu.draws or kind.topic not in _PIPELINE):
            span = range(number, number + kind.stands_for)
            sketch.unit(kind.topic, part, span, kind.titles, kind.details, kind.gauge)
        else:
            sketch.quiet(kind.topic, part, kind.titles, number, kind.details)
    return parts


def host_interface(gpu: Gpu, weight: float = 1) -> Fixed:
    return Fixed("host", f"{gpu.product.host_interface}|PCIe", weight=weight, gauge="host_link")


def compute_engines(numbers: range, weight: float = 1) -> Fixed:
    return Fixed(
        "ace", "Asynchronous compute engine|ACE", len(numbers), weight, first=numbers.start, gauge="ace"
    )


def dma_engines(gpu: Gpu, weight: float = 1) -> Fixed:
    return Fixed("dma", "DMA engine|DMA", max(gpu.product.dma_engines, 1), weight, gauge="dma")


def geometry_engines(numbers: range, weight: float = 1) -> Fixed:
    return Fixed(
        "geometry", "Geometry engine|Geometry", len(numbers), weight, first=numbers.start, gauge="geometry"
    )


def rasterisers(numbers: range, weight: float = 1) -> Fixed:
    return Fixed(
        "rasteriser", "Rasteriser|Raster", len(numbers), weight, first=numbers.start, gauge="rasteriser"
    )


def back_ends(numbers: range, weight: float = 1) -> Fixed:
    return Fixed(
        "back_end", "Render back end|RB", len(numbers), weight, first=numbers.start, gauge="back_end"
    )


def global_data_share(gpu: Gpu) -> Fixed:
    size = gpu.product.gds_size
    details = format_size(size) if size else ""
    return Fixed("gds", "Global data share|GDS", bool(size or not gpu.is_vliw), 1, details, gauge="gds")


def periphery(gpu: Gpu, weight: float = 1) -> list[Fixed]:
    """The video, display, multi-GPU and power blocks that the card has."""
    product = gpu.product
    named = (
        ("video_decoder", "Video decode|Decode", product.video_decoder),
        ("video_encoder", "Video encode|Encode", product.video_encoder),
        ("display", "Display engine|Display", product.display_engine),
        ("compositor", f"Compositor|{product.multi_gpu}", product.multi_gpu),
    )
    links = Fixed("fabric_link", "Infinity Fabric link|IF link|IF", product.fabric_links, weight)
    links = links._replace(gauge="peer_link" if gpu.peer_link else "")
    quiet = (Fixed(topic, titles, 1, weight, name) for topic, titles, name in named if name)
    power = Fixed("power", "Power", 1, weight, product.power_management, gauge="power")
    return [links, *quiet, power]


def command_processor(sketch: Sketch, rect: Rect) -> None:
    sketch.unit("command_processor", rect, range(sketch.gpu.chip.compute_units), "Command processor|CP")


def dispatcher(sketch: Sketch, rect: Rect, titles: str = "Wave dispatcher|Dispatcher") -> None:
    sketch.unit("dispatcher", rect, range(sketch.gpu.chip.compute_units), titles)


def crossbar(sketch: Sketch, rect: Rect, level: str, span: range, titles: str, number: str = "") -> None:
    """A bus, lit by the traffic through these instances of `level`."""
    sketch.unit("crossbar", rect, span, titles, number, gauge="bus").level = level


def chip_levels(gpu: Gpu) -> list[str]:
    """The caches of which the chip has one, in slices."""
    return [level for level, model in gpu.caches.items() if model.shared_by == "chip"]


def cache_slices(sketch: Sketch, rect: Rect, level: str, slices: range, aspect: float = 1.6) -> list[Rect]:
    if not slices:
        return []
    model = sketch.gpu.caches[level]
    frame = sketch.frame(level, rect, slices, margin=2.5)
    frame = frame.headed(cache_titles(level), format_size(model.size * len(slices) / model.slices), level)
    cells = frame.area.grid(len(slices), sketch.gap(1.5), aspect)
    for number, cell in zip(slices, cells, strict=True):
        frame.unit(level, cell, number)
    return cells


def controller_channels(gpu: Gpu) -> list[range]:
    return share_out(range(gpu.memory.channels), min(gpu.memory.controllers, gpu.memory.channels))


def controller(sketch: Sketch, rect: Rect, channels: range, aspect: float = 2.5) -> None:
    memory = sketch.gpu.memory
    bits = memory.bus_bits / memory.channels
    frame = sketch.frame("controller", rect, channels, margin=2.5)
    frame = frame.headed("Memory controller|Controller|MC", f"{bits * len(channels):.4g}-bit")
    for number, cell in zip(channels, frame.area.grid(len(channels), sketch.gap(1.5), aspect), strict=True):
        frame.unit(
            "memory",
            cell,
            number,
            f"Channel\N{NO-BREAK SPACE}{number}|Ch\N{NO-BREAK SPACE}{number}|{number}",
        )


def dram(sketch: Sketch, rect: Rect, channels: range, controller_rect: Rect) -> None:
    memory = sketch.gpu.memory
    sketch.unit(
        "dram", rect, channels, memory.kind, format_size(memory.size * len(channels) / memory.channels)
    )
    sketch.link(controller_rect, rect, "traffic", "memory", channels)
