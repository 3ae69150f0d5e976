"""GCN: two shader engines flank the L2, with render back ends outside them and memory along the foot."""

from explorer.drawing.blocks import Style
from explorer.drawing.geometry import Rect, share_out
from explorer.drawing.layout import uncore
from explorer.drawing.layout.shaders import engine_frame, link_down, shader_array
from explorer.drawing.layout.sketch import LINK_LENGTH, Sketch
from explorer.hardware import format_size


def chip(sketch: Sketch) -> None:
    gpu, gap = sketch.gpu, sketch.gap(3)
    die_rect, _, board = sketch.area.rows([319, 13, 18])
    die = sketch.frame("die", die_rect, margin=5).named_die("One die")
    core, edge = die.area.columns([644, 58], sketch.gap(6))
    front, _, middle, _, bar, _, memory = core.rows([36, 4, 196, 14, 13, 14, 38])
    _front_end(die, front)

    sides = share_out(range(len(gpu.topology.engines)), 2)
    left, centre, right = middle.columns([272, 78, 272 if sides[1] else 0], sketch.gap(LINK_LENGTH + 1))
    levels = uncore.chip_levels(gpu)
    share, *caches = centre.rows([1, *(6.5 / len(levels) for _ in levels)], gap)
    uncore.fixed_blocks(die, share, [uncore.global_data_share(gpu)])
    for level, rect in zip(levels, caches, strict=True):
        uncore.cache_slices(die, rect, level, range(gpu.instances(level)))
    back_ends = share_out(range(gpu.product.render_back_ends), 2 if sides[1] else 1)
    for side, (rect, numbers) in enumerate(zip((left, right), back_ends, strict=False)):
        outer, inner = rect.split([1 if numbers else 0, 7.6], gap, True, mirrored=bool(side))
        _back_ends(die, outer, numbers)
        _shader_engines(die, inner, sides[side], centre, mirrored=bool(side))

    channels = range(gpu.memory.channels)
    uncore.crossbar(die, bar, "memory", channels, "Memory interface", f"{gpu.memory.bus_bits}-bit")
    die.link(caches[-1], bar, "traffic", "memory", channels)
    groups = uncore.controller_channels(gpu)
    for channels, part in zip(groups, memory.columns(len(groups), sketch.gap(5)), strict=True):
        uncore.controller(die, part, channels, aspect=2)
        die.link(bar, part, "traffic", "memory", channels)
        uncore.dram(sketch, board._replace(x=part.x, w=part.w).inset(part.w // 16, 0), channels, part)
    outside = [uncore.host_interface(gpu), uncore.dma_engines(gpu, 0.5), *uncore.periphery(gpu)]
    uncore.fixed_blocks(die, edge, outside, side_by_side=False)


def _front_end(die: Sketch, rect: Rect) -> None:
    product, gap = die.gpu.product, die.gap(3)
    upper, lower = (row.columns([2, 3, 2], gap) for row in rect.rows(2, gap))
    uncore.command_processor(die, upper[1])
    uncore.dispatcher(die, lower[1])
    counts = (product.compute_engines, product.geometry_engines, product.rasterisers)
    for side, order in ((0, 1), (1, -1)):
        engines, geometry, rasterisers = (share_out(range(count), 2)[side] for count in counts)
        uncore.fixed_blocks(die, upper[2 * side], [uncore.compute_engines(engines)])
        graphics = [uncore.geometry_engines(geometry), uncore.rasterisers(rasterisers)]
        uncore.fixed_blocks(die, lower[2 * side], graphics[::order])


def _back_ends(die: Sketch, rect: Rect, numbers: range) -> None:
    product, gap = die.gpu.product, die.gap(1)
    caches = (
        ("colour_cache", "Colour cache|Colour|C$", product.colour_cache),
        ("depth_cache", "Depth cache|Depth|Z$", product.depth_cache),
    )
    for number, part in zip(numbers, rect.rows(len(numbers), die.gap(5)), strict=True):
        unit, *rest = part.rows([1.5, *(1 if size else 0 for _, _, size in caches)], gap)
        uncore.fixed_blocks(die, unit, [uncore.back_ends(range(number, number + 1))])
        for (topic, titles, size), cell in zip(caches, rest, strict=True):
            if size and die.gpu.draws:
                die.unit(topic, cell, number, titles, format_size(size))
            elif size:
                die.add(topic, Style.QUIET, cell, titles, format_size(size), number)


def _shader_engines(die: Sketch, rect: Rect, numbers: range, caches: Rect, mirrored: bool) -> None:
    for number, part in zip(numbers, rect.rows(len(numbers), die.gap(3)), strict=True):
        frame, arrays = engine_frame(die, part, number)
        for cus, area in zip(arrays, frame.area.rows(len(arrays), die.gap(5)), strict=True):
            shader_array(frame, area, cus, aspect=5.5, mirrored=mirrored)
            link_down(die, area, caches, cus)
