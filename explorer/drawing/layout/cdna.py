"""CDNA: a field of upright CUs between two walls of L2, with stacks of HBM on the same package."""

from explorer.drawing.blocks import Style
from explorer.drawing.geometry import Rect, share_out
from explorer.drawing.layout import uncore
from explorer.drawing.layout.shaders import engine_frame, link_down, shader_array
from explorer.drawing.layout.sketch import LINK_LENGTH, Sketch
from explorer.hardware import Gpu


def chip(sketch: Sketch) -> None:
    gpu = sketch.gpu
    package = sketch.frame("package", sketch.area, margin=4)
    left_stacks, die_rect, right_stacks = package.area.columns([22, 646, 22], sketch.gap(LINK_LENGTH - 4))
    die = package.frame("die", die_rect, margin=4).named_die("One die")
    front, middle, foot = die.area.rows([19, 286, 19], sketch.gap(4))
    _front_end(die, front)
    left_wall, field, right_wall = middle.columns([104, 450, 104], sketch.gap(LINK_LENGTH - 2))
    buses = [
        _wall(package, die, wall, stacks, side)
        for side, (wall, stacks) in enumerate(((left_wall, left_stacks), (right_wall, right_stacks)))
    ]
    _shader_engines(die, field, buses)

    links, *others = uncore.periphery(gpu, 1.3)
    outside, missing = foot.columns([3.4, 1], sketch.gap(3))
    uncore.fixed_blocks(die, outside, [uncore.host_interface(gpu, 1.3), links, *others])
    die.add("no_graphics", Style.ABSENT, missing, "No graphics pipeline|No graphics")


def _dma_engines(gpu: Gpu) -> uncore.Fixed:
    """Draws the DMA engines as one block, since there are many."""
    count = max(gpu.product.dma_engines, 1)
    return uncore.Fixed("dma", f"{count} DMA engines|{count} × DMA|DMA", gauge="dma", stands_for=count)


def _front_end(die: Sketch, rect: Rect) -> None:
    left, processor, launcher, right = rect.columns([5.5, 4, 4, 5.5], die.gap(3))
    uncore.command_processor(die, processor)
    uncore.dispatcher(die, launcher)
    first, last = share_out(range(die.gpu.product.compute_engines), 2)
    uncore.fixed_blocks(die, left, [uncore.compute_engines(first), _dma_engines(die.gpu)])
    uncore.fixed_blocks(die, right, [uncore.global_data_share(die.gpu), uncore.compute_engines(last)])


def _wall(package: Sketch, die: Sketch, rect: Rect, stacks: Rect, side: int) -> Rect:
    """Half of the controllers and of the chip's caches, and the bus that faces the CUs, which it returns."""
    gpu = die.gpu
    levels = uncore.chip_levels(gpu)
    controllers, caches, bus = rect.split([26, 35, 14], die.gap(LINK_LENGTH - 3), True, mirrored=bool(side))
    uncore.crossbar(die, bus, "l2", share_out(range(gpu.l2.slices), 2)[side] or range(1), "Crossbar")
    for level, part in zip(
        levels, caches.split(len(levels), die.gap(2), True, mirrored=not side), strict=True
    ):
        slices = share_out(range(gpu.instances(level)), 2)[side]
        cells = uncore.cache_slices(die, part, level, slices, aspect=2)
        if level == levels[0] and len({cell.x for cell in cells}) == 1:
            for number, cell in zip(slices, cells, strict=True):
                die.link(bus, cell, "traffic", level, number)
        elif level == levels[0] and slices:
            die.link(bus, part, "traffic", level, slices)
    groups = uncore.controller_channels(gpu)
    numbers = share_out(range(len(groups)), 2)[side]
    for number, part in zip(numbers, controllers.rows(len(numbers), die.gap(4)), strict=True):
        uncore.controller(die, part, groups[number], aspect=1.3)
        die.link(caches, part, "traffic", "memory", groups[number])
        uncore.dram(package, stacks._replace(y=part.y, h=part.h), groups[number], part)
    return bus


def _shader_engines(die: Sketch, rect: Rect, buses: list[Rect]) -> None:
    gpu, gap = die.gpu, die.gap(3)
    engines = gpu.topology.engines
    spares = share_out(range(gpu.chip.disabled_compute_units), len(gpu.topology.arrays))
    sides = share_out(range(len(engines)), 2)
    halves = rect.columns([1 if numbers else 0 for numbers in sides], gap)
    for numbers, half, bus in zip(sides, halves, buses, strict=True):
        for number, part in zip(numbers, half.rows(len(sides[0]), gap), strict=False):
            frame, arrays = engine_frame(die, part, number)
            for cus, area in zip(arrays, frame.area.rows(len(arrays), gap), strict=True):
                unused = len(spares[gpu.topology.arrays.index(cus)])
                shader_array(frame, area, cus, aspect=0.26, upright=True, spares=unused)
            link_down(die, part, bus, engines[number])
