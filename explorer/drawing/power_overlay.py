"""The diagram's blocks, coloured and labelled by the watts that they draw."""

from collections.abc import Iterator, Mapping

import numpy as np
from numpy.typing import NDArray

from explorer.analysis.energy import watts_by_instance, watts_of
from explorer.drawing.blocks import Block, Scene, Style
from explorer.drawing.facts import simds_of
from explorer.drawing.geometry import Rect
from explorer.drawing.labels import fit_note
from explorer.drawing.moment import Moment
from explorer.drawing.palette import Palette, mix
from explorer.drawing.place import Zoom
from explorer.drawing.shapes import Box, Polygon, Shape, Text
from explorer.hardware import Gpu

Watts = Mapping[str, NDArray[np.float64]]
_OF_A_SIMD = ("vector", "matrix", "registers", "issue", "scalar")
_UNITS = {"vgprs": "registers", "scheduler": "issue", "ray": "rays", "dram": "memory", "host": "host_link"}
_UNITS |= {"fabric_link": "peer_link"}


def format_watts(watts: float) -> str:
    if 0 < watts < 0.005:
        return "<0.01"
    return f"{watts:,.{0 if watts >= 9.95 or not watts else 1 if watts >= 0.995 else 2}f}"


def hottest(gpu: Gpu, place: Zoom) -> float:
    """The watts of the brightest colour. It is fixed, so that moments can be compared."""
    share = gpu.product.board_watts / gpu.chip.compute_units
    return share if place.cu is None else share / gpu.cu.simds


def heat(palette: Palette, share: float) -> str:
    return mix(palette.raised, palette.warning, round(min(share, 1), 2))


def block_watts(gpu: Gpu, block: Block, watts: Watts) -> float | None:
    """None for a block that has no price of its own."""
    unit, span = _UNITS.get(block.topic, block.topic), block.span
    if unit == "cu":
        own = ("texture", "rays", "lds", "leakage", gpu.data_levels[0])
        simds = range(span.start * gpu.cu.simds, span.stop * gpu.cu.simds)
        return _sum(watts, own, span) + _sum(watts, _OF_A_SIMD, simds)
    is_drawn_whole = block.style is Style.UNIT or (unit in ("lds", "vector") and block.style is Style.FRAME)
    if unit not in watts or not is_drawn_whole or block.topic == "memory":
        return None
    if unit in _OF_A_SIMD:
        span = simds_of(gpu, block) or range(span.start * gpu.cu.simds, span.stop * gpu.cu.simds)
    return _sum(watts, (unit,), span)


def _sum(watts: Watts, units: tuple[str, ...], span: range) -> float:
    return float(sum(watts[unit][span.start : span.stop].sum() for unit in units if unit in watts))


def power_overlay(scene: Scene, palette: Palette, moment: Moment | None) -> Iterator[Shape]:
    """For the chip or one CU. A SIMD's lanes have no figures of their own."""
    gpu = scene.gpu
    if not moment or not moment.activity or moment.activity.layout.gpu != gpu or not scene.place.has_watts:
        return
    watts = watts_by_instance(moment.activity)

    def priced(holder: Block) -> Iterator[tuple[Block, float]]:
        for block in holder.children:
            is_whole = block.topic != "cu" or (scene.place.cu is None and block.style is Style.TILE)
            own = block_watts(gpu, block, watts) if is_whole else None
            yield from priced(block) if own is None else [(block, own)]

    x, y, w, h = scene.root.rect  # the rest fades, so that its colours do not read as watts
    yield Polygon([(x, y), (x + w, y), (x + w, y + h), (x, y + h)], palette.surface, 0.7)
    for block, own in priced(scene.root):
        if not block.rect.is_empty:
            yield from _tag(scene, palette, block.rect, block.titles, own, own / hottest(gpu, scene.place))
    for block in scene.blocks:
        if block.topic == "power" and not block.rect.is_empty:
            yield from _tag(scene, palette, block.rect, ("Whole card", "Card"), watts_of(moment.activity), 0)


def _tag(
    scene: Scene, palette: Palette, rect: Rect, titles: tuple[str, ...], watts: float, share: float
) -> Iterator[Shape]:
    metrics, fill = scene.metrics, heat(palette, share)
    yield Box(rect, fill, mix(fill, palette.text, 0.25), metrics.gap(1.5), metrics.hairline)
    turned = rect.h > 1.5 * rect.w and rect.w < 3 * metrics.least_text
    length, depth = (rect.h, rect.w) if turned else (rect.w, rect.h)
    size = metrics.text if min(depth / 1.4, length / 3.6) >= metrics.text else metrics.least_text
    if depth < 0.8 * size:
        return
    figure, room = f"{format_watts(watts)} W", length - 2 * metrics.hairline
    name = fit_note(titles, size, room - size) if depth >= 3.2 * size else ""
    beside = () if name else tuple(f"{title} · {figure}" for title in titles)
    lines = [
        each
        for each in (name, fit_note((*beside, figure, format_watts(watts), f"{watts:.1f}"), size, room))
        if each
    ]
    for number, line in enumerate(lines):
        shift = (number - (len(lines) - 1) / 2) * 1.25 * size
        x, y = rect.x + rect.w / 2 + shift * turned, rect.y + rect.h / 2 + shift * (not turned)
        yield Text(line, x, y, size, palette.ink_on(fill), turned=turned)
