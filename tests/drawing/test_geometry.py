"""Every picture is checked as a designer would: nothing overlaps, nothing is cut, nothing is missing."""

from collections import Counter
from dataclasses import replace
from functools import cache
from itertools import combinations
from math import dist

import numpy as np
import pytest
from PIL import ImageFont

import explorer
from explorer.drawing import replay, typeface
from explorer.drawing.animator import Animator
from explorer.drawing.blocks import Style
from explorer.drawing.geometry import Rect
from explorer.drawing.layout import lay_out
from explorer.drawing.look import Look
from explorer.drawing.moment import Moment
from explorer.drawing.palette import DARK
from explorer.drawing.place import Zoom
from explorer.drawing.reading import DARK as IDLE
from explorer.drawing.shapes import CAP_HEIGHT, Polygon, Text
from explorer.drawing.simd.stages import draw_stages
from explorer.engine.activity import TICKS_PER_CYCLE, Activity, CounterLayout
from explorer.hardware import MAIN_GPUS, bundled_gpus, load_gpu

EDITS = [
    *((name, {"chip.compute_units": cus}) for name in MAIN_GPUS for cus in (1, 7, 256)),
    *((name, {"chip.engines": 3, "l2.slices": 5, "memory.channels": 3}) for name in MAIN_GPUS),
    ("hd5870", {"cu.simds": 2, "chip.arrays_per_engine": 2, "lds.banks": 64, "cu.wave_slots": 64}),
    ("hd7970", {"scalar_cache.shared_by": 2, "instruction_cache.shared_by": "array", "cu.simds": 8}),
    ("mi100", {"memory.controllers": 1, "chip.engines": 1, "l2.slices": 1, "cu.cus_per_wgp": 2}),
    ("rx7900xtx", {"l1.shared_by": 4, "memory.memory_dies": 2, "cu.simd_lanes": 10}),
    ("rx7900xtx", {"l1.shared_by": "chip", "cu.cus_per_wgp": 1, "infinity_cache.slices": 1}),
]
MODELS = [(name, {}) for name in bundled_gpus()] + EDITS
every_model = pytest.mark.parametrize(("name", "edits"), MODELS, ids=str)
# The diagram's room at 1366x768, at 1920x1080 and at twice the scale; a thumbnail; magnified.
SIZES = [(655, 366, 1), (932, 572, 1), (1310, 732, 2), (330, 170, 1), (2700, 1650, 1)]


def scenes(name, edits):
    gpu = load_gpu(name, edits)
    last = gpu.chip.compute_units - 1
    for width, height, density in SIZES if name in MAIN_GPUS and not edits else SIZES[:2]:
        for place in (Zoom(), Zoom(last), Zoom(last, gpu.cu.simds - 1)):
            yield lay_out(gpu, place, Rect(0, 0, width, height), density)


def flat_out(gpu):
    """Everything is as busy as can be and always hits, which makes the longest notes."""
    layout = CounterLayout(gpu)
    activity = Activity(layout, 1, np.ones(layout.size, np.int64))
    for level in ("lds", "memory", *gpu.caches):
        activity.count(level, "busy_ticks")[:] = TICKS_PER_CYCLE
        activity.count(level, "read_bytes")[:] = gpu.peak_bytes_per_cycle(level) / gpu.instances(level)
        if level in gpu.caches:
            activity.count(level, "misses")[:] = 0
    return Moment(activity)


@cache
def glyph_bounds(text, bold):
    """Of the ink, in units of the size, from the font's own outlines."""
    font = ImageFont.truetype(typeface.FILES[bold], 200, layout_engine=ImageFont.Layout.BASIC)
    return [edge / 200 for edge in font.getbbox(text, anchor="ls")]


def ink(text):
    left, top, right, bottom = (edge * text.size for edge in glyph_bounds(text.text, text.bold))
    left, right = (edge - text.width * text.anchor for edge in (left, right))
    top, bottom = (edge + text.size * CAP_HEIGHT / 2 for edge in (top, bottom))
    if text.turned:
        left, top, right, bottom = top, -right, bottom, -left
    return Rect(text.x + left, text.y + top, right - left, bottom - top)


cached_ink = cache(ink)


def labels(scene, moment):
    look, readings = Look(DARK, scene.metrics), dict(Animator(scene).read(moment))
    for block, backdrop in look.backdrops(scene).items():
        if block.lettering.size:
            shapes = look.block(block, readings.get(block, IDLE), backdrop)
            yield block, [shape for shape in shapes if isinstance(shape, Text)]


def meet(one, other):
    return not one.overlap(other).is_empty


def inside(inner, outer, slack=0):
    margins = (inner.x - outer.x, inner.y - outer.y, outer.right - inner.right, outer.bottom - inner.bottom)
    return min(margins) >= -slack


def check_labels(scene, moment):
    for block, texts in labels(scene, moment):
        assert not [text for text in texts if not inside(ink(text), block.rect, slack=0.75)], block
        assert not [pair for pair in combinations(texts, 2) if meet(*map(ink, pair))]
        assert texts or block.topic != "cu"  # room that is set aside for a number is used
        assert all(text.size >= 10 * scene.metrics.density for text in texts)


@every_model
def test_nothing_overlaps_and_no_label_is_cut_or_crossed(name, edits):
    for scene in scenes(name, edits):
        for parent in scene.root.walk():
            children = [child for child in parent.children if not child.rect.is_empty]
            assert not [child for child in children if not inside(child.rect, parent.rect)]
            assert not [pair for pair in combinations(children, 2) if meet(pair[0].rect, pair[1].rect)]
        solid = [block for block in scene.root.walk() if block.style not in (Style.FRAME, Style.TILE)]
        # Each label is checked below to lie within such a block, so no link can run through one.
        assert not [(link, block) for link in scene.links for block in solid if meet(link.rect, block.rect)]
        for moment in (None, flat_out(scene.gpu)):
            check_labels(scene, moment)
            assert bool(draw_stages(scene, moment, DARK)) == (scene.place.simd is not None)


@pytest.mark.parametrize("name", MAIN_GPUS)
def test_the_words_of_a_real_runs_waves_fit_too(name):
    workload = explorer.run("sgemm", name, parameters={"n": 64}).simulation.workload
    recording = replay.record(workload, None, lambda *_: None)
    for place in (Zoom(0), Zoom(0, 0)):
        moments = list(replay.film(workload, recording, place.cus(workload.gpu), 5))
        for width, height, density in SIZES:
            scene = lay_out(workload.gpu, place, Rect(0, 0, width, height), density)
            for moment in moments:
                check_labels(scene, moment)
                texts = [
                    each
                    for each in draw_stages(scene, replace(moment, wave=0), DARK)
                    if isinstance(each, Text)
                ]
                assert not [text for text in texts if not inside(ink(text), scene.root.rect)]
                assert not [pair for pair in combinations(texts, 2) if meet(*map(cached_ink, pair))]
                assert all(text.size >= 10 * density for text in texts)


def drawn(scene):
    """How many of each kind of block there are to see."""
    blocks = [block for block in scene.root.walk() if not block.rect.is_empty]
    units = Counter(block.topic for block in blocks if block.style in (Style.UNIT, Style.QUIET, Style.ABSENT))
    return units, Counter(block.topic for block in blocks if block.style in (Style.FRAME, Style.TILE))


@every_model
def test_the_chip_has_as_many_of_each_block_as_the_model(name, edits):
    gpu = load_gpu(name, edits)
    scene = lay_out(gpu, Zoom(), Rect(0, 0, 1920, 1080))
    units, frames = drawn(scene)
    cus, product = gpu.chip.compute_units, gpu.product
    expected = {level: gpu.instances(level) for level in ("lds", "memory", *gpu.caches)} | {
        "vector": cus * gpu.cu.simds,
        "matrix": cus * gpu.cu.simds if gpu.matrix else 0,
        "spare_cu": gpu.chip.disabled_compute_units,
        "ace": product.compute_engines,
        "rasteriser": product.rasterisers,
        "back_end": product.render_back_ends,
        "fabric_link": product.fabric_links,
    }
    assert {topic: units[topic] for topic in expected} == expected
    assert frames["engine"] == len(gpu.topology.engines)
    assert frames["memory_die"] == min(gpu.memory.memory_dies, gpu.memory.channels)
    assert sorted(block.span.start for block in scene.blocks if block.topic == "cu" and block.target) == [
        *range(cus)
    ]


VENDORS_PICTURES = {
    "hd5870": "cu 20 address 20 l1 20 l2 8 memory 8 back_end 8 rasteriser 2 tessellator 1 gds 1 crossbar 1 "
    "command_processor 1 dispatcher 1 video_decoder 1 display 1 host 1 scalar 0",
    "hd7970": "cu 32 ace 2 dma 2 geometry 2 rasteriser 2 instruction_cache 8 scalar_cache 8 gds 1 l2 12 "
    "back_end 8 colour_cache 8 depth_cache 8 controller 6 dram 6 host 1 video_decoder 1 video_encoder 1 "
    "display 1 compositor 1 power 1",
    "mi100": "cu 120 spare_cu 8 ace 4 l2 32 dram 4 fabric_link 3 host 1 video_decoder 1 no_graphics 1 "
    "rasteriser 0 back_end 0 display 0",
    "rx7900xtx": "engine 6 l1 12 wgp 48 cu 96 l2 24 geometry 1 rasteriser 6 back_end 24 memory_die 6 dram 6 "
    "video_decoder 1 display 1",
}


@pytest.mark.parametrize("name", MAIN_GPUS)
def test_the_smallest_window_still_shows_the_blocks_of_the_vendors_picture(name):
    scene = lay_out(load_gpu(name), Zoom(), Rect(0, 0, *SIZES[0][:2]))
    units, frames = drawn(scene)
    words = VENDORS_PICTURES[name].split()
    expected = dict(zip(words[::2], map(int, words[1::2]), strict=True))
    assert {topic: units[topic] or frames[topic] for topic in expected} == expected
    assert not [block for block in scene.blocks if block.style is Style.QUIET and not block.lettering.lines]
    assert all(
        block.lettering.lines for block in scene.blocks if block.topic in ("gds", "host", "fabric_link")
    )


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("hd5870", {"stream_core": 16, "vliw_slot": 80, "wave_slot": 32, "lds_bank": 32, "scalar": 0}),
        ("hd6970", {"stream_core": 16, "vliw_slot": 64}),
        ("hd7970", {"simd": 4, "wave_slot": 40, "scalar": 1, "branch": 1, "matrix": 0, "lds_bank": 32}),
        ("mi100", {"simd": 4, "matrix": 4, "vgprs": 4, "texture": 1}),
        (
            "rx7900xtx",
            {"simd": 4, "wave_slot": 64, "scalar": 4, "matrix": 4, "ray": 2, "l0": 2, "lds_bank": 64},
        ),
        ("rx5700xt", {"wave_slot": 80, "matrix": 0, "ray": 0}),
    ],
)
def test_a_compute_unit_has_its_generations_parts(name, expected):
    units, frames = drawn(lay_out(load_gpu(name), Zoom(3), Rect(0, 0, *SIZES[0][:2])))
    assert {topic: units[topic] or frames[topic] for topic in expected} == expected


@pytest.mark.parametrize("name", MAIN_GPUS)
@pytest.mark.parametrize("size", [(1, 1), (40, 600), (3000, 30)])
def test_no_room_at_all_keeps_the_picture_within_it(name, size):
    for place in (Zoom(), Zoom(0), Zoom(0, 0)):
        scene = lay_out(load_gpu(name), place, Rect(0, 0, *size))
        assert all(inside(block.rect, scene.root.rect) for block in scene.blocks if not block.rect.is_empty)


@pytest.mark.parametrize("name", MAIN_GPUS)
def test_a_live_figure_has_its_unit_and_never_stands_where_a_size_stood(name):
    for scene in scenes(name, {}):
        idle, busy = (dict(labels(scene, moment)) for moment in (None, flat_out(scene.gpu)))
        for block in idle:
            if block.gauge in (*scene.gpu.caches, "lds", "gds", "memory", "dram", "bus"):
                title = list(block.lettering.lines)
                assert [text.text for text in idle[block]] == title
                figures = [text.text for text in busy[block]][len(title) :][:1]
                assert all("%" in figure or "GB/s" in figure for figure in figures)


@pytest.mark.parametrize("size", SIZES[:3])
def test_the_seven_dies_name_their_processes(size):
    scene = lay_out(load_gpu("rx7900xtx"), Zoom(), Rect(0, 0, *size[:2]), size[2])
    names = [
        " ".join(b.lettering.lines)
        for b in scene.blocks
        if b.topic in ("die", "memory_die") and b.lettering.lines
    ]
    assert sorted(name[-4:] for name in names) == ["5 nm", *["6 nm"] * 6]


@pytest.mark.parametrize("name", MAIN_GPUS)
@pytest.mark.parametrize("lane", ["level", "written"])
def test_reads_point_at_the_compute_units_and_writes_away(name, lane):
    scene = lay_out(load_gpu(name), Zoom(), Rect(0, 0, 920, 570))
    look = Look(DARK, scene.metrics)
    for link in scene.links:
        axis, near = int(link.upright), link.ends[0]
        assert link.rect[2 + axis] >= 14
        idle = list(look.body(link, IDLE, DARK.surface))
        lit = look.body(link, IDLE._replace(**{lane: 20}), DARK.surface)
        arrows = [shape.points for shape in lit if isinstance(shape, Polygon) and shape not in idle]
        assert len(arrows) >= 2
        for base, tip, other_tip, other_base in arrows:
            assert dist(tip, other_tip) < dist(base, other_base)
            middle = near[axis] + near[2 + axis] / 2
            assert (abs(tip[axis] - middle) < abs(base[axis] - middle)) == (lane == "level")
