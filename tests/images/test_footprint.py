"""The Access picture of a texture read, and what the estimator makes of one."""

from functools import cache
from itertools import combinations

import numpy as np
import pytest

import explorer
from explorer.drawing.access import draw_access, draw_journey, draw_sets
from explorer.drawing.access.texels import texels_of
from explorer.drawing.palette import DARK
from explorer.drawing.shapes import Text
from explorer.estimating.dependence import steered_by_data

TEXT = """kernel void k(read_only image2d_t in, sampler_t sampler, write_only image2d_t out, float level) {
    int2 own = (int2)(get_local_id(0), get_local_id(1));
    float4 colour = read_imagef(in, sampler, (convert_float2(own) + (float2)(17, 9)) / 32, level);
    write_imagef(out, own, colour);
}"""


@cache
def run(gpu, level=0.0, tiled=True):
    image = explorer.Image(np.ones((32 << int(level),) * 2, np.float32), tiled=tiled, mipmaps=True)
    args = [image, explorer.Sampler(True, filter="linear"), explorer.Image(np.zeros((8, 8, 4), "u1")), level]
    return explorer.run(explorer.Source(TEXT), gpu, global_size=(8, 4), local_size=(8, 4), args=args)


# The 9 x 5 texels lie in lines of 4 x 4, of 16 x 1 and of 8 x 4.
@pytest.mark.parametrize(
    ("gpu", "level", "tiled", "lines"),
    [
        ("hd5870", 0.0, True, 6),
        ("hd7970", 0.0, False, 5),
        ("mi100", 1.0, True, 6),
        ("rx7900xtx", 1.0, True, 4),
    ],
)
def test_the_footprint_is_the_texels_that_the_lanes_blend(gpu, level, tiled, lines):
    access = run(gpu, level, tiled).access(3)
    found = texels_of(access)
    assert found.used.tolist() == [[y, x] for y in range(8, 13) for x in range(16, 25)]
    assert (found.level, len(access.requests)) == (level, lines)
    assert len(texels_of(run(gpu, level, tiled).worst_access(4)).used) == 32


@pytest.mark.parametrize(
    ("size", "scale"), [((930, 585), 1), ((680, 330), 1), ((330, 380), 1), ((1366, 640), 1.7)]
)
@pytest.mark.parametrize("draw", [draw_access, draw_journey, draw_sets])
def test_no_text_is_clipped_or_overlaps(draw, size, scale):
    access = run("rx7900xtx", 1.0, True).access(3)
    draw(access, (120, 60), DARK, scale)  # the least that a pane can be
    picture = draw(access, size, DARK, scale)
    texts = [each for each in picture.shapes if isinstance(each, Text) and not each.turned]
    boxes = [(left := each.x - each.width * each.anchor, left + each.width, each) for each in texts]
    assert boxes and all(0 <= left <= right <= picture.width for left, right, _ in boxes)
    for (left, right, one), (start, end, other) in combinations(boxes, 2):
        assert right <= start or end <= left or abs(one.y - other.y) >= 0.45 * (one.size + other.size)


@pytest.mark.parametrize("gpu", ["hd5870", "mi100"])
@pytest.mark.parametrize(("row", "is_steered"), [("1", False), ("read_imagei(in, (int2)0).y", True)])
def test_a_texel_that_gives_a_coordinate_steers_the_kernel(gpu, row, is_steered):
    text = (
        f"kernel void k(read_only image2d_t in, global int4 *p) {{ *p = read_imagei(in, (int2)(0, {row})); }}"
    )
    args = [explorer.Image(np.zeros((4, 4, 4), np.int32)), np.zeros(4, np.int32)]
    result = explorer.run(explorer.Source(text), gpu, global_size=1, args=args)
    assert (steered_by_data(result.prepared.workload.dispatches[0].program) is not None) == is_steered
