"""The bound of a run that draws, and its findings against what following their advice gains."""

import numpy as np
import pytest

from tests.graphics.scenes import run_draws, targets

SOURCE = """
__vertex void layer(float near, float step) {
    uint v = get_vertex_id();
    float2 at = (float2)(v == 1 ? 3 : -1, v == 2 ? 3 : -1);
    set_position((float4)(at, near + step * get_instance_id(), 1));
}
__vertex void speck(void) {
    uint v = get_vertex_id(), n = get_instance_id();
    float2 at = (float2)(n * 37 % 32 * 8 + 1.8f * (v % 3 == 1), n * 11 / 32 % 32 * 8 + 1.8f * (v % 3 == 2));
    set_position((float4)(at / 128 - 1, 0.5f, 1));
}
__pixel void flat(void) { set_colour((float4)(1, 0, 0, 1)); }
float toil(float x, float by) {
    _Pragma("unroll") for (int i = 0; i < 150; i++) x = x * x + by;
    return x;
}
__pixel void costly(void) { set_colour((float4)toil(get_pixel_position().x / 999, 0.1f)); }
__pixel void split(int shift) {
    float4 at = get_pixel_position();
    float x = at.x / 999;
    if (((int)at.x >> shift ^ (int)at.y >> shift) & 1) x = toil(toil(x, 0.1f), 0.15f);
    else x = toil(toil(x + 1, -0.2f) - 1, -0.3f) * 0.5f;
    set_colour((float4)x);
}
__pixel void fetch(__global const float *table, int across, int down) {
    float4 at = get_pixel_position();
    int n = (int)at.x & 7 | ((int)at.y & 7) << 3, tile = (int)at.x >> 3 | (int)at.y >> 3 << 5;
    set_colour((float4)table[n * across + tile * down]);
}
"""
LAYER = {"vertex": "layer", "vertex_args": [0.5, 0], "pixel": "flat", "vertices": 3, "colour": "frame"}


def drawn(folder, *draws, gpu="hd7970", keys=None, **buffers):
    return run_draws(folder, gpu, targets(256, 256) | buffers, list(draws), SOURCE, keys)


def assert_gain(before, kind, after):
    (finding,) = (each for each in before.findings if each.kind == kind)
    assert 1 - after.seconds / before.seconds == pytest.approx(finding.saving, rel=1 / 3)
    assert kind not in [each.kind for each in after.findings]
    return finding


def test_the_headline_names_the_pipelines_busiest_stage(tmp_path):
    indices = np.tile(np.arange(3, dtype=np.uint32), 20_000)
    specks = {"vertex": "speck", "colour": "frame", "pixel": "flat", "cull": "front"}
    indexed = drawn(tmp_path, specks | {"indices": "indices"}, indices=indices)
    assert indexed.headline.bound == "triangle-bound"
    assert "triangle set-up" in indexed.closeness
    assert drawn(tmp_path, specks | {"vertices": 60_000}).headline.bound == "vertex-bound"
    filled = drawn(tmp_path, LAYER | {"instances": 8})
    assert filled.headline.bound == "fill-bound"
    assert not filled.findings
    depths = {
        "vertex": "layer",
        "vertex_args": [0.9, -0.01],
        "vertices": 3,
        "instances": 20,
        "depth": "depths",
    }
    tested = drawn(
        tmp_path, depths | {"clear_depth": 1.0}, keys={"overrides": {"product.z_stencil_per_back_end": 1}}
    )
    assert tested.headline.bound == "depth-bound"


def test_overdraw_saves_what_drawing_the_nearest_first_does(tmp_path):
    layers = LAYER | {"pixel": "costly", "instances": 5, "depth": "depths", "clear_depth": 1.0}
    far_first, near_first = (drawn(tmp_path, layers | {"vertex_args": [0.5, by]}) for by in (-0.1, 0.1))
    assert "shaded 5.0 times" in assert_gain(far_first, "overdraw", near_first).text


def test_context_rolls_save_what_sorting_does(tmp_path):
    speck = {"vertex": "speck", "pixel": "flat", "vertices": 3, "colour": "frame"}
    draws = [speck | {"blend": blend} for blend in ("none", "add")] * 100
    mixed, by_state = drawn(tmp_path, *draws), drawn(tmp_path, *draws[::2], *draws[1::2])
    assert (mixed.headline.bound, by_state.headline.bound) == ("context-bound", "draw-bound")
    assert "199 times" in assert_gain(mixed, "context rolls", by_state).text


@pytest.mark.parametrize("gpu", ["hd5870", "hd7970", "rx7900xtx"])
def test_divergence_saves_what_larger_patches_do(tmp_path, gpu):
    speckled, patched = (
        drawn(tmp_path, LAYER | {"pixel": "split", "pixel_args": [shift]}, gpu=gpu) for shift in (0, 6)
    )
    assert "pixels" in assert_gain(speckled, "divergence", patched).text


def test_scattered_loads_save_what_neighbouring_ones_do(tmp_path):
    scattered, together = (
        drawn(tmp_path, LAYER | {"pixel": "fetch", "pixel_args": ["table", *steps]}, table={"count": 1 << 16})
        for steps in ((1024, 1), (1, 64))
    )
    finding = assert_gain(scattered, "uncoalesced access", together)
    assert "neighbouring pixels" in finding.text
    assert "table[" in SOURCE.split("\n")[finding.line - 1]
