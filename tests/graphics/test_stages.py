"""Each stage's rate, and what it saves. The rates are the spec tables' of AMD's talks."""

from dataclasses import replace

import numpy as np
import pytest

from explorer.engine import Simulation
from explorer.engine.state.graphics import Outcome
from tests.graphics.scenes import ALWAYS, SCENES, SHADERS, draw, run_draws, targets

# Triangles, pixels and depths per cycle.
PEAKS = {"hd5870": (1, 32, 128), "hd7970": (2, 32, 128), "rx7900xtx": (6, 192, 384)}
SOURCE = (
    SHADERS
    + """
// A triangle over the whole screen; each instance is a step farther.
__vertex void layer(float first, float step) {
    uint corner = get_vertex_id();
    set_position((float4)(corner == 1 ? 3 : -1, corner == 2 ? 3 : -1, first + step * get_instance_id(), 1));
}
// Small triangles in a strip, all over the screen. Each covers a pixel's centre.
__vertex void speck(void) {
    uint id = get_vertex_id(), instance = get_instance_id();
    float2 pixel = (float2)(id % 2 * 1.2f + instance % 6 * 32 + 1.9f, id / 2 * 2 + 0.1f);
    set_position((float4)(pixel / 96 - 1, 0.5f, 1));
}
__pixel void white(void) { set_colour(1); }
__pixel void sieve(void) { if (get_pixel_position().x < 1) discard_pixel(); set_colour(1); }
__pixel void tally(__global uint *count) { atomic_inc(count); set_colour(ddx(get_pixel_position().x)); }
"""
)
LAYERS = {"vertex": "layer", "vertex_args": [0.5, 0], "vertices": 3}


def rate(tmp_path, gpu, table, counter, instances, rows=192, buffers=None):
    """Between two lengths of a draw, which leaves out its start and its end."""
    short, long = (
        run_draws(tmp_path, gpu, targets(192, rows) | (buffers or {}), [table | {"instances": count}], SOURCE)
        for count in (instances, 3 * instances)
    )
    return (long.counters[counter] - short.counters[counter]) / (long.cycles - short.cycles)


@pytest.mark.parametrize("gpu", PEAKS)
def test_the_triangle_rate_is_reached_and_not_passed(tmp_path, gpu):
    strip = {"strip": (np.arange(180)[:, None] + np.arange(3)).astype(np.uint16)}
    table = {"vertex": "speck", "indices": "strip", "depth": "depths", "depth_test": "never"}
    assert 0.9 < rate(tmp_path, gpu, table, "DrawTriangles", 120, buffers=strip) / PEAKS[gpu][0] <= 1


@pytest.mark.parametrize("gpu", PEAKS)
def test_the_pixel_and_depth_rates_are_reached_and_not_passed(tmp_path, gpu):
    rows = 32  # so that each rasteriser has as much as the others, and its share stays in its caches
    pixels = rate(tmp_path, gpu, LAYERS | {"pixel": "white", "colour": "frame"}, "PixelsWritten", 100, rows)
    depths = rate(tmp_path, gpu, LAYERS | ALWAYS | {"depth": "depths"}, "PixelsCovered", 200, rows)
    assert 0.93 < pixels / PEAKS[gpu][1] <= 1.01
    assert 0.93 < depths / PEAKS[gpu][2] <= 1.01


def test_blending_a_large_target_moves_each_pixel_both_ways_through_memory(tmp_path):
    table = LAYERS | {"pixel": "white", "colour": "frame", "instances": 4}
    for blend, reads in (("none", 0), ("alpha", 1)):
        totals = run_draws(
            tmp_path, "hd7970", targets(512, 512), [table | {"blend": blend}], SOURCE
        ).simulation.activity()
        moved = [totals.count("memory", f"{way}_bytes").sum() / (4 << 20) for way in ("read", "write")]
        assert moved == pytest.approx([reads, 1], abs=0.04)


def layers(tmp_path, gpu, first, step, pixel="white", **more):
    table = LAYERS | {"vertex_args": [first, step], "instances": 4, "pixel": pixel, "colour": "frame"}
    table |= {"depth": "depths", "clear_depth": 1.0} | more
    return run_draws(tmp_path, gpu, targets(64, 64) | {"count": {"count": 1}}, [table], SOURCE)


@pytest.mark.parametrize("gpu", PEAKS)
def test_hidden_layers_are_not_shaded_if_they_come_later(tmp_path, gpu):
    near_first, far_first = (
        layers(tmp_path, gpu, 0.1, 0.1).counters,
        layers(tmp_path, gpu, 0.9, -0.1).counters,
    )
    assert (near_first["PixelsShaded"], near_first["PixelsHidden"]) == (4096, 3 * 4096)
    assert (far_first["PixelsShaded"], far_first["PixelsHidden"]) == (4 * 4096, 0)
    late = layers(tmp_path, gpu, 0.1, 0.1, "sieve").counters
    assert late["PixelsFailedLate"] > 0 == late["PixelsFailedEarly"] and late["PixelsWritten"] == 4096 - 64


@pytest.mark.parametrize("gpu", ["hd7970", "rx7900xtx"])
def test_a_shader_that_writes_memory_runs_for_every_covered_pixel_and_no_helper(tmp_path, gpu):
    assert layers(tmp_path, gpu, 0.1, 0.1, "tally", pixel_args=["count"]).outputs["count"] == 4 * 4096
    scene = SCENES["tiny triangles"]
    table = {
        "vertex": "place",
        "vertex_args": ["corners"],
        "vertices": len(scene.vertices),
        "colour": "frame",
    }
    buffers = targets() | {"corners": scene.vertices, "count": {"count": 1}}
    result = run_draws(tmp_path, gpu, buffers, [table | {"pixel": "tally", "pixel_args": ["count"]}], SOURCE)
    assert (
        result.outputs["count"] == result.counters["PixelsCovered"] and result.counters["PixelQuadUse"] < 40
    )
    assert set(np.unique(result.outputs["frame"])) == {0, 255}


def test_an_early_test_sees_the_depths_that_an_earlier_draw_writes_late(tmp_path):
    both = LAYERS | {"colour": "frame", "depth": "depths"}
    draws = [
        both | {"pixel": "sieve", "clear_depth": 1.0},
        both | {"pixel": "white", "vertex_args": [0.7, 0]},
    ]
    result = run_draws(tmp_path, "hd7970", targets(64, 64), draws, SOURCE)
    assert result.counters["PixelsWritten"] == 4096
    assert result.outputs["depths"][0, :2].tolist() == pytest.approx([0.7, 0.5])


def test_shared_vertices_are_shaded_about_once(tmp_path):
    scene = SCENES["shared edges"]
    indexed, plain = (
        draw(each, tmp_path, "hd7970")
        for each in (scene, replace(scene, vertices=scene.vertices[scene.indices], indices=None))
    )
    assert plain.counters["DrawVertices"] == len(scene.indices)
    assert len(scene.vertices) <= indexed.counters["DrawVertices"] < 1.2 * len(scene.vertices)


@pytest.mark.parametrize("name", ["triangles through one another", "discard"])
def test_every_covered_pixel_has_one_fate_and_the_log_agrees(tmp_path, name):
    result = draw(SCENES[name], tmp_path, "rx7900xtx")
    counters, log = result.counters, result.simulation.pixel_logs["frame"]
    ends = ("Hidden", "FailedEarly", "Discarded", "FailedLate", "Written")
    assert (
        counters["PixelsCovered"] == sum(counters[f"Pixels{each}"] for each in ends) == log["covered"].sum()
    )
    assert (log["shaded"] + log["helped"]).sum() == 4 * counters["PixelQuads"]
    y, x = np.unravel_index(log["covered"].argmax(), log.shape)
    vertex, pixel = result.prepared.workload.dispatches
    followed = replace(vertex, draw=replace(vertex.draw, followed=(x, y)))
    fates = Simulation(replace(result.prepared.workload, dispatches=(followed, pixel))).run().fates()
    last = fates[fates["outcome"] == Outcome.WRITTEN][-1]
    assert len(fates) == log["covered"][y, x] and last["triangle"] == log["triangle"][y, x]
    assert np.rint(255 * last["colour"].view(np.float32)).tolist() == result.outputs["frame"][y, x].tolist()


def test_a_checkpoint_in_mid_frame_gives_the_same_frame(tmp_path):
    result = draw(SCENES["alpha blending"], tmp_path, "hd7970")
    first, second = (Simulation(result.prepared.workload, trace=each) for each in (False, True))
    while not first.activity().count("back_end", "written").any():
        first.advance(first.cycle + 20)
    second.restore(first.checkpoint())
    assert second.cycle < second.run().cycle == result.cycles
    assert np.array_equal(second.buffer("frame"), result.outputs["frame"])
