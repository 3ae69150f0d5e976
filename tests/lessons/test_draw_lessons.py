"""Each lesson on draws shows what its text says."""

import numpy as np
import pytest

from tests.lessons.running import run_lesson


def frame(ran):
    return ran.result.outputs["frame"]


def assert_one_picture(*runs):
    assert len(np.unique(frame(runs[0]))) > 20
    assert all(np.array_equal(frame(each), frame(runs[0])) for each in runs)


@pytest.mark.parametrize(("gpu", "rasterisers"), [("hd7970", 2), ("rx7900xtx", 6)])
def test_a_triangle_is_drawn_culled_or_cut(gpu, rasterisers):
    facing, away, near = run_lesson("triangle", gpu)
    area = 224 * 192 / 2
    assert (facing["Pixels"], facing["Culled"], facing["Clipped"]) == (area, 0, 0)
    assert 0 <= facing["Pixel waves"] - facing["Quads"] / (16 if gpu == "hd7970" else 8) < rasterisers
    assert np.count_nonzero(facing.result.simulation.activity().count("raster", "quads")) == rasterisers
    corners = frame(facing)[[220, 220, 40], [22, 233, 128], :3]
    assert corners.argmax(axis=1).tolist() == [0, 1, 2]
    assert (away["Culled"], away["Pixels"], away.result.counters["DrawVertices"]) == (1, 0, 3)
    assert (near["Clipped"], near["Pixels"]) == (1, 0.75 * area) and not frame(near)[:128].any()


def test_small_triangles_shade_each_quad_on_a_diagonal_twice():
    runs = large, _, two, one = run_lesson("small-triangles")
    assert_one_picture(*runs)
    # A square of m x m quads has m on its diagonal.
    assert [each["Quad use"] for each in runs] == pytest.approx([100 * 16 / 17, 100 * 4 / 5, 50, 25])
    assert one["Pixel waves"] == 4 * 256 * 256 / 64 and 40 < one["Set-up busy"] < 50
    assert one["Time"] > 1.8 * two["Time"] > 3.2 * large["Time"]
    assert run_lesson("small-triangles", only=[0], n=64, cell=4)[0]["Quad use"] == pytest.approx(200 / 3)


def test_only_an_early_test_against_nearer_cards_saves_shading():
    runs = backwards, forwards, late, two_passes = run_lesson("depth-order")
    assert_one_picture(*runs)
    visible, covered = np.count_nonzero(frame(forwards)[..., 3]), 8 * 208 * 208
    assert backwards["Shaded"] == covered and forwards["Shaded"] == two_passes["Shaded"] == visible
    assert forwards["Hidden by tile"] > 0.9 * (covered - visible) and forwards["Failed late"] == 0
    assert late["Failed late"] == late["Shaded"] - visible > visible and late["Failed early"] == 0
    assert late["Hidden by tile"] > 0 and late.result.counters["PixelsDiscarded"] == 0
    assert forwards["Time"] < two_passes["Time"] < late["Time"] < 0.6 * backwards["Time"]
    (pierced,) = run_lesson("depth-order", only=[2], hole=2)
    assert pierced["Hidden by tile"] == 0 and pierced["Shaded"] == covered


def test_sorting_ends_the_waits_for_contexts_and_a_kernel_can_fill_them():
    runs = unsorted, by_material, in_turn, beside = run_lesson("context-rolls")
    assert_one_picture(*runs)
    assert (unsorted["Context rolls"], by_material["Context rolls"], by_material["Stalled"]) == (143, 3, 0)
    assert unsorted["Stalled"] > 0.7 * unsorted.result.cycles and unsorted["ALUs busy"] < 5
    assert unsorted["Time"] > 2.5 * by_material["Time"]
    assert beside["Time"] < 0.65 * in_turn["Time"] and beside["ALUs busy"] > 1.5 * in_turn["ALUs busy"]
    (roomy,) = run_lesson("context-rolls", overrides={"graphics.contexts": 64}, only=[0])
    assert roomy["Context rolls"] == 143 and roomy["Stalled"] < 0.05 * unsorted["Stalled"]
    assert roomy["Time"] < 1.1 * by_material["Time"]


def test_a_changed_vertex_buffer_costs_each_call_a_kernel_and_pulling_does_not():
    runs = plain, rebound, pulled = run_lesson("indirect-draws")
    assert_one_picture(*runs)
    points = [3 + number % 4 for number in range(12) if number % 6 != 4]
    assert {(each["Draws"], each["Vertices"]) for each in runs} == {(8 * len(points), 8 * 6 * sum(points))}
    names = [
        [each.program.signature.name for each in ran.result.prepared.workload.dispatches] for ran in runs
    ]
    assert [each.count("generate_commands") for each in names] == [0, 8, 0]
    assert rebound["Time"] > 3 * plain["Time"] and pulled["Time"] < 1.05 * plain["Time"]
    plain, rebound = run_lesson("indirect-draws", only=[0, 1], calls=1, objects=256)
    assert rebound["Time"] < plain["Time"]


def test_smooth_pictures_and_clears_compress_and_noise_does_not():
    smooth, noise, fast, plain, whole, partial = run_lesson("colour-compression")
    assert smooth["Moved"] < 0.3 * smooth["Whole"] and noise["Moved"] == noise["Whole"] > 1024
    assert smooth["Time"] == pytest.approx(noise["Time"], rel=0.02)
    assert (frame(fast) == frame(plain)).all() and frame(fast)[0, 0].tolist() == [26, 51, 102, 255]
    assert fast["Moved"] == fast.result.counters["DrawBackEndBusy"] == 0 and plain["Time"] > 2 * fast["Time"]
    assert_one_picture(smooth, whole, partial)
    assert (whole["Read-backs"], partial["Read-backs"]) == (0, 1024 * 512 / 32)
    assert whole["Moved"] < 0.3 * whole["Whole"] and partial["Moved"] > 4 * whole["Moved"]
    slight, more = (run_lesson("colour-compression", only=[0], grain=grain)[0]["Moved"] for grain in (3, 15))
    assert 1.8 * smooth["Moved"] < slight < more < noise["Moved"]
