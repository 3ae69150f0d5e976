"""The records of pixels, and the Frame picture that is made of them."""

from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest

import explorer
from explorer.analysis.pixels import block_sectors, canvas_of, surfaces
from explorer.cli import main
from explorer.drawing.frame.chart import draw_frame
from explorer.drawing.frame.funnel import stages
from explorer.drawing.frame.overlays import Overlay, as_hex, layer_of
from explorer.drawing.frame.pixel import Followed, Pixel
from explorer.drawing.palette import DARK
from explorer.drawing.shapes import Bitmap, Text
from explorer.errors import InputError
from tests.drawing.test_queues import extent
from tests.graphics.layers import BLUE, CLEARS, DRAW, GREEN, RED, SIDE, counts, run_layers

COMPRESSED = {"frame": {"type": "uchar4", "shape": [SIDE, SIDE], "compressed": True}}


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    return run_layers(tmp_path_factory.mktemp("layers"), "rx7900xtx", buffers=COMPRESSED)


def legend_at(result, overlay, *pixels):
    """What a reader finds by looking each pixel's colour up in the legend."""
    layer = layer_of(canvas_of(result.simulation, "frame"), overlay, DARK)
    labels = {each.fill: each.label for each in layer.swatches}
    return [labels[as_hex(layer.colours[y, x])] for x, y in pixels]


def test_pixels_count_their_triangles(result):
    pixels, (covered, passed) = result.pixels(), counts()
    assert (pixels["covered"] == covered).all() and (pixels["written"] == passed).all()
    assert [pixels["triangle"][y, x] for x, y in ((20, 10), (10, 20), (30, 26), (44, 18))] == [0, 1, 2, 4]


def test_a_pixel_lists_its_triangles_in_order_with_their_fates(result):
    first, second, third = result.pixel(36, 26)
    assert [(each.triangle, each.depth) for each in (first, second, third)] == [
        (0, 0.5),
        (2, 0.25),
        (4, 0.75),
    ]
    assert (first.colour, second.colour, third.colour, third.wave) == (RED, GREEN, None, None)
    assert [each.outcome.name for each in (first, second, third)] == ["WRITTEN", "WRITTEN", "HIDDEN_TILE"]
    assert (second.wave, second.cu, second.cycle) == result.pixels()[["wave", "cu", "cycle"]][26, 36].tolist()
    assert result.pixel(0, 0) == []


def test_each_target_has_its_own_pixels(tmp_path):
    other = {"other": {"type": "float4", "shape": [SIDE, SIDE]}}
    last = DRAW | CLEARS | {"colour": "other", "first": 12, "vertices": 6}
    result = run_layers(tmp_path, "hd5870", [DRAW | CLEARS | {"vertices": 6}, last], other, mode="functional")
    assert [(each.draw, each.colour) for each in result.pixel(20, 18)] == [(2, BLUE)]
    assert [(each.draw, each.colour) for each in result.pixel(20, 18, "frame")] == [(1, RED)]
    picture = layer_of(canvas_of(result.simulation, "other"), Overlay.PICTURE, DARK)
    assert picture.colours[18, 20].tolist() == [0, 0, 255]
    with pytest.raises(InputError, match="other"):
        result.pixels("depths")
    with pytest.raises(InputError, match="no pixel"):
        result.pixel(SIDE, 0)


def test_the_overlays_agree_with_their_legends(result):
    assert legend_at(result, Overlay.OVERDRAW, (0, 0), (20, 18), (36, 26)) == ["never", "once", "twice"]
    # Two triangles share each quad on a diagonal.
    assert legend_at(result, Overlay.QUADS, (0, 0), (20, 10), (10, 10)) == ["not shaded", "4 of 4", "2 of 4"]
    depths = legend_at(result, Overlay.DEPTH, (0, 0), (50, 50), (44, 18))
    assert depths == ["no depth written", "0.250", "0.750"]
    assert legend_at(result, Overlay.COMPRESSION, (0, 0), (10, 10)) == ["0, cleared", "32"]
    # A square of 32 pixels has one rasteriser, and the next across has the next.
    engines = layer_of(canvas_of(result.simulation, "frame"), Overlay.ENGINES, DARK).swatches
    drawn = counts()[0] > 0
    shares = [drawn[y : y + 32, x : x + 32].sum() / drawn.sum() for y in (0, 32) for x in (0, 32)]
    assert [each.label for each in engines] == [
        f"SE {n}: {each:.0%}" for n, each in enumerate([*shares, 0, 0])
    ]


def test_the_funnel_accounts_for_every_pixel(result):
    covered, passed = (each.sum() for each in counts())
    found = stages(result.simulation.activity())
    assert [each.kept for each in found] == [6, 6, covered, passed, passed, passed]
    assert found[3].lost == covered - passed


def test_a_kernels_surface_has_the_sizes_that_the_engine_stored(tmp_path):
    random = np.random.default_rng(0)
    spreads = 1 << random.integers(0, 9, (32, 32, 1)).repeat(8, axis=0).repeat(8, axis=1)
    np.save(tmp_path / "given.npy", (250 + random.integers(0, spreads, (256, 256, 4))).astype(np.uint8))
    (tmp_path / "copy.cl").write_text(
        "__kernel void copy(__global uchar4 *to, __global const uchar4 *from) {\n"
        "    int i = get_global_id(1) * 256 + get_global_id(0); to[i] = from[i]; }"
    )
    (tmp_path / "copy.toml").write_text(
        'source = "copy.cl"\n[buffers]\ngiven = { file = "given.npy" }\n'
        'surface = { type = "uchar4", shape = [256, 256], compressed = true }\n'
        '[[dispatch]]\nglobal_size = [256, 256]\nlocal_size = [8, 8]\nargs = ["surface", "given"]\n'
    )
    result = explorer.run(tmp_path / "copy.toml", "rx7900xtx", overrides={"l2.size": "96 KiB"})
    keys, sizes = result.simulation.compression_keys["surface"], block_sectors(result.outputs["surface"])
    is_stored = keys < 8
    assert is_stored.sum() > 300 and (sizes.ravel() == keys)[is_stored].all()
    assert surfaces(result.prepared.workload) == ["surface"]
    canvas = canvas_of(result.simulation, "surface")
    assert f"{sizes.mean() / 8:.0%}" in layer_of(canvas, Overlay.COMPRESSION, DARK).verdict[0]
    for overlay in Overlay:
        assert draw_frame(canvas, overlay, Followed(Pixel(255, 255)), (800, 500), DARK).spots
    with pytest.raises(InputError, match="no draws"):
        result.pixels()


@pytest.mark.parametrize("size", [(120, 60), (340, 520), (520, 300), (620, 700), (1340, 260), (1900, 950)])
def test_words_stay_on_the_page_and_apart_and_a_click_finds_its_pixel(result, size):
    canvas, followed = (
        canvas_of(result.simulation, "frame"),
        Followed(Pixel(36, 26), result.pixel(36, 26) * 9),
    )
    for overlay in Overlay:
        picture = draw_frame(canvas, overlay, followed, size, DARK)
        if size[0] > 120:
            boxes = [extent(each) for each in picture.shapes if isinstance(each, Text)]
            assert all(min(box) >= 0 and box[2] <= size[0] and box[3] <= size[1] for box in boxes)
            for one, other in combinations(boxes, 2):
                assert one[2] <= other[0] or other[2] <= one[0] or one[3] <= other[1] or other[3] <= one[1]
            place = next(each.rect for each in picture.shapes if isinstance(each, Bitmap))
            spot = picture.spot_at(place.x + place.w * 50.5 / SIDE, place.y + place.h * 30.5 / SIDE)
            assert spot.value == (50, 30) and "triangle 2 of draw 1" in spot.tip


def test_the_command_draws_an_overlay(tmp_path):
    run_layers(tmp_path, mode="functional")
    command = ["export", str(tmp_path / "scene.toml"), "--gpu", "hd7970", "--view", "frame"]
    command += ["-o", str(tmp_path / "frame.svg")]
    assert not main([*command, "--zoom", "overdraw"])
    passed = counts()[1]
    text = "".join(ElementTree.parse(tmp_path / "frame.svg").getroot().itertext())
    assert f"shaded {passed[passed > 0].mean():.2f} times" in text
    assert main([*command, "--zoom", "cu3"])
