"""The pictures of one access: what they show against what the kernel must do, and the fit of their text."""

from functools import cache, partial
from itertools import combinations, pairwise
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

import explorer
from explorer.cli import main
from explorer.drawing.access import draw_access, draw_journey, draw_sets
from explorer.drawing.access.journey import Journey
from explorer.drawing.access.legs import Stage, legs
from explorer.drawing.access.one_set import order_after
from explorer.drawing.access.parts import Opened, waste_colour
from explorer.drawing.palette import DARK, Unit
from explorer.drawing.shapes import Box, Text
from explorer.drawing.sheet import slide
from explorer.hardware import MAIN_GPUS

SIZE = (930, 585)
MIXED = """kernel void k(global float *out, global const float *in, int n) {
    local float tile[1024];
    int i = get_global_id(0), own = get_local_id(0);
    float value = in[i * 8];
    tile[own * 4] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    value = tile[n];
    out[i * 3] = value;
}"""
LOAD, CONFLICT, BROADCAST, STORE = 4, 5, 7, 8
# Each pass reads 4 KiB, a line for each set of the HD 7970's L1, which has four ways.
SWEEP = """kernel void k(global int *out, global const int *in) {
    int sum = 0;
    #pragma unroll 1
    for (int i = 0; i < 6; i++)
        sum += in[(i * 64 + get_local_id(0)) * 16 + sum];
    out[0] = sum;
}"""
each_gpu = pytest.mark.parametrize("gpu", MAIN_GPUS)


@cache
def mixed(gpu, line):
    return run_mixed(gpu).access(line, wave=0)


@cache
def run_mixed(gpu):
    args = [np.zeros(768, "f4"), np.zeros(2048, "f4"), 8]
    return explorer.run(explorer.Source(MIXED), gpu=gpu, global_size=(256,), local_size=(64,), args=args)


def words(shapes):
    return [shape.text for shape in shapes if isinstance(shape, Text)]


def area_of(picture, fill, right):
    """Of what lies left of the buffer's map and above the legend."""
    boxes = (each.rect for each in picture.shapes if isinstance(each, Box) and each.fill == fill)
    return sum(rect.w * rect.h for rect in boxes if rect.right <= right and rect.y < picture.height - 24)


@each_gpu
def test_the_area_drawn_as_used_is_the_share_of_the_bytes_used(gpu):
    picture = draw_access(mixed(gpu, LOAD), SIZE, DARK)
    used, wasted = (area_of(picture, fill, 630) for fill in (DARK.units[Unit.MEMORY], waste_colour(DARK)))
    assert used / (used + wasted) == pytest.approx(1 / 8, abs=0.015)  # one float of every eight
    assert words(picture.shapes)[0].endswith("88% of the bytes are wasted")


def test_lanes_stack_under_their_banks_and_a_broadcast_is_one_cell():
    picture = draw_access(mixed("hd7970", CONFLICT), SIZE, DARK)
    assert words(picture.shapes)[0] == "48 lanes queue at 8 banks: 8 passes where 2 would do"
    for lane in range(64):
        turn, bank = lane // 8 + 1, lane * 4 % 32
        tip = f"Pass {turn}: bank {bank} serves byte {lane * 16:,} of LDS for lane {lane}."
        (cell,) = [spot.rect for spot in picture.spots if spot.tip == tip]
        heads = [each for each in picture.shapes if isinstance(each, Text) and each.text == str(bank)]
        assert any(cell.x < head.x < cell.right and head.y < cell.y for head in heads)
    assert words(draw_access(mixed("hd7970", BROADCAST), SIZE, DARK).shapes).count("×32") == 2


@each_gpu
def test_the_waterfalls_figures_add_up_to_the_wait(gpu):
    access = mixed(gpu, LOAD)
    picture = draw_journey(access, SIZE, DARK)
    figures = [
        spot.tip.split()[0] for spot in picture.spots if " cycles. " in spot.tip and spot.value is None
    ]
    assert len(figures) == 2 * (len(access.workload.gpu.data_levels) + 1)  # cold, so it goes to DRAM
    assert sum(int(figure.replace(",", "")) for figure in figures) == access.cycles
    assert f"= {access.cycles:,} cycles" in words(picture.shapes)
    own = legs(access.waterfall)
    assert own[0].start == access.issued and all(one.end == other.start for one, other in pairwise(own))
    assert own[-1].end == access.issued + access.cycles


@each_gpu
def test_a_request_passes_through_the_blocks_of_its_slice_and_channel(gpu):
    access = mixed(gpu, LOAD)
    journey, trip = Journey(access, (1600, 900), DARK), access.waterfall
    for leg in (leg for leg in legs(trip) if leg.stage is Stage.QUEUED and leg.start < leg.end):
        dots = [each for each in journey.at(leg.start) if isinstance(each, Box) and each.rect.w == 15]
        (dot,) = [each for each in dots if each.stroke]
        hop = trip[leg.hop]
        (block,) = {
            spot.rect
            for spot in journey.picture.spots
            if "×" in spot.tip
            and spot.value == Opened(hop.level, index_of(access))
            and spot.tip[:5] != "DRAM:"
        }
        assert dot.fill == DARK.error and block.grown(24).holds(*dot.rect.centre)
    last = trip[-1]
    said = f"bank {last.bank}, row {last.row}: "
    assert any(text.startswith(said) for text in words(journey.at(None)))
    assert f"DRAM channel {last.instance}" not in words(journey.at(access.issued + 1))


def index_of(access):
    return next(index for index, request in enumerate(access.requests) if request.hops is access.waterfall)


def test_lanes_of_the_register_fill_as_their_lines_come_back():
    access = mixed("hd7970", LOAD)
    journey, ends = Journey(access, SIZE, DARK), np.array([each.hops[-1].left for each in access.requests])
    for cycle in (access.issued + 1, int(np.median(ends)), int(ends.max()) - 1):
        shapes = journey.at(cycle)
        filled = [
            each for each in shapes if isinstance(each, Box) and each.fill == DARK.text and each.rect.y < 55
        ]
        assert len(filled) == 2 * (ends <= cycle).sum()  # two lanes to a line
        assert f"{access.instruction.text.split()[1].rstrip(',')} is pending" in words(shapes)


def test_a_full_set_evicts_the_line_read_four_passes_ago():
    args = [np.zeros(1, "i4"), np.zeros(6144, "i4")]
    result = explorer.run(
        explorer.Source(SWEEP), gpu="hd7970", global_size=(64,), local_size=(64,), args=args
    )
    access = result.access(5, nth=5)
    picture = draw_sets(access, SIZE, DARK, picked=3, level="l1")
    assert words(picture.shapes)[0] == f"The set is full, so in[{5 * 1024 + 48}] evicts in[{1024 + 48}]"
    names = [text for text in words(picture.shapes) if text.startswith("[")]
    assert names == [f"[{turn * 1024 + 48}]" for turn in (4, 3, 2, 1, 5, 4, 3, 2, 1)]
    assert "takes an empty way" in words(draw_sets(result.access(5, nth=1), SIZE, DARK).shapes)[0]


@each_gpu
def test_the_order_drawn_afterwards_is_the_caches_own(gpu):
    for line in (LOAD, STORE):
        for request in mixed(gpu, line).requests:
            for hop in (hop for hop in request.hops[1:] if hop.ways):  # a port takes one request at a time
                before = hop.ways.addresses
                drawn = [
                    request.address if way is None else before[way] for way in order_after(hop, len(before))
                ]
                after = hop.sets.addresses[hop.set - hop.sets.first_set].tolist()
                newer = after.index(request.address) if request.address in after else 0
                assert after[newer:] == drawn[: len(after) - newer]


@pytest.mark.parametrize(("size", "scale"), [(SIZE, 1), ((680, 330), 1), ((330, 380), 1), ((1366, 640), 1.7)])
@pytest.mark.parametrize("gpu", ["hd5870", "rx7900xtx"])
def test_no_text_is_clipped_or_overlaps(gpu, size, scale):
    load, lds = mixed(gpu, LOAD), mixed(gpu, CONFLICT)
    draws = [
        partial(draw, access) for draw in (draw_access, draw_journey, draw_sets) for access in (load, lds)
    ]
    draws += [partial(draw_sets, load, level="memory"), partial(draw_journey, load, cycle=load.issued + 99)]
    for draw in draws:
        draw((120, 60), DARK, scale)  # the least that a pane can be
        picture = draw(size, DARK, scale) if size != SIZE else slide(draw, DARK)
        texts = [each for each in picture.shapes if isinstance(each, Text) and not each.turned]
        boxes = [(left := each.x - each.width * each.anchor, left + each.width, each) for each in texts]
        for left, right, text in boxes:
            assert 0 <= left <= right <= picture.width and 0 < text.y < picture.height, text
        for (left, right, one), (start, end, other) in combinations(boxes, 2):
            assert right <= start or end <= left or abs(one.y - other.y) >= 0.45 * (one.size + other.size)


@pytest.fixture
def export(tmp_path):
    (tmp_path / "k.cl").write_text(MIXED.replace("i * 8];", "i * 8]; // <b>&"))
    (tmp_path / "k.toml").write_text(
        'source = "k.cl"\n[buffers]\nout = { count = 768 }\nin = { count = 2048 }\n'
        '[[dispatch]]\nglobal_size = [256]\nlocal_size = [64]\nargs = ["out", "in", 8]\n'
    )
    return lambda options, name="x.svg": main(
        ["export", str(tmp_path / "k.toml"), "--gpu", "hd7970", *options.split(), "-o", str(tmp_path / name)]
    )


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--access 4", "Line 4: float value = in[i * 8]; // <b>&"),
        ("--access 4 --wave 2", "in[1024]"),
        ("--access 5", "8 passes where 2 would do"),
        ("--access 5 --view journey", "The store stays in the CU"),
        ("--access 4 --wave 0 --view journey", "The load goes to DRAM and back"),
        ("--access 4 --view sets --level l2", "64 sets of 16 ways"),
        ("--view access", "32 cache lines where 4 would do"),
    ],
)
def test_the_command_draws_an_access(export, tmp_path, options, expected):
    assert export(options) == 0
    assert expected in " ".join(ElementTree.parse(tmp_path / "x.svg").getroot().itertext())


def test_the_command_films_a_journey(export, tmp_path):
    assert export("--access 4 --view journey --frames 4 --size 800x450", "x.gif") == 0
    assert Image.open(tmp_path / "x.gif").n_frames == 4


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--access 6", "ine 6"),
        ("--access 4 --wave 4", "wave"),
        ("--access 4 --nth 1", "does not make 2 accesses"),
        ("--access 4 --dispatch 2", "no dispatch 2"),
        ("--wave 1", "--access"),
        ("--access 4 --view grid", "--view access"),
        ("--access 4 --view journey --cycle 1", "under way in cycles"),
        ("--access 4 --view sets --level l0", "l1, l2, memory"),
        ("--access 5 --view sets", "no cache"),
    ],
)
def test_the_command_says_why_it_cannot(export, tmp_path, capsys, options, cause):
    assert export(options) != 0
    assert cause in " ".join(capsys.readouterr().err.split()) and not (tmp_path / "x.svg").exists()
