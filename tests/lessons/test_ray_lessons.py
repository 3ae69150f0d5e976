import numpy as np

from tests.lessons import tracing
from tests.lessons.running import first, run_lesson


def test_split_kernels_draw_the_megakernels_picture_with_fuller_waves():
    size = {"width": 96, "height": 64, "samples": 2, "bounces": 5, "octaves": 3}
    mega, split, by_alus, accelerated = run_lesson("path-tracer", **size)
    image = mega.result.outputs["image"]
    assert np.array_equal(image, split.result.outputs["image"])
    expected, materials = tracing.picture(first(mega, "spheres").astype(np.float64), **size)
    assert materials == {tracing.MATTE, tracing.METAL, tracing.GLASS, tracing.MARBLE}
    # A path that grazes an edge may go the other way in floats.
    assert (abs(image[..., :3] - expected).max(axis=2) < 1.5).mean() > 0.99

    assert (abs(accelerated.result.outputs["image"][..., :3] - expected).max(axis=2) < 1.5).mean() > 0.99
    assert accelerated.result.instructions < 0.6 * by_alus.result.instructions
    assert accelerated["Time"] < by_alus["Time"] and "RayBoxTests" not in by_alus.result.counters

    whole, trace, shade = mega.stages["megakernel"], split.stages["intersect"], split.stages["shade"]
    assert trace["VGPRs"] < min(shade["VGPRs"], whole["VGPRs"])
    assert trace["Waves"] >= 1.5 * whole["Waves"]
    assert whole["Lanes"] < 40 and shade["Lanes"] > 80 and trace["Lanes"] > whole["Lanes"]
    assert split["Memory"] > mega["Memory"] and split["Time"] > mega["Time"]

    tallies = split.result.outputs["tallies"]
    assert (np.diff(tallies[:, 3].astype(int)) <= 0).all() and tallies[-1, 3] < tallies[0, 3] / 4
    assert np.array_equal(tallies[:, 0], -(-tallies[:, 3].astype(int) // 64))


def test_rotation_loosens_the_boxes_and_shadow_rays_stop_early():
    n = 96
    aligned, rotated, early = runs = run_lesson("bvh-quality", n=n)
    # Each triangle is level, so a ray is blocked if it passes the triangle's height inside all three edges.
    corners = first(aligned, "model").astype(np.float64).reshape(-1, 3, 4)
    y, x = (np.indices((n, n))[..., None] + 0.5) / n
    x, y = x + 0.05 * corners[:, 0, 2], y + 0.03 * corners[:, 0, 2]
    edges = zip(corners.transpose(1, 2, 0), np.roll(corners, 1, axis=1).transpose(1, 2, 0), strict=True)
    sides = [np.sign((b[0] - a[0]) * (y - a[1]) - (b[1] - a[1]) * (x - a[0])) for a, b in edges]
    lit = ~(abs(sum(sides)) == 3).any(axis=2)
    assert 0.05 < lit.mean() < 0.6
    assert all((each.result.outputs["lit"] != lit).mean() < 0.001 for each in runs)

    assert rotated["Boxes tested a ray"] > 4 * aligned["Boxes tested a ray"]
    assert rotated["Time to trace"] > 2 * aligned["Time to trace"]
    assert early["Boxes tested a ray"] < 0.75 * rotated["Boxes tested a ray"]
    assert early.result.instructions < rotated.result.instructions
    assert np.array_equal(early.result.outputs["visits"][lit], rotated.result.outputs["visits"][lit])


def same_picture(one, other):
    """Of what is hit and what is not. Instances have colours of their own."""
    skies = [(each.result.outputs["image"][..., :3] == (25, 33, 51)).all(axis=2) for each in (one, other)]
    return 0.05 < skies[0].mean() < 0.99 and (skies[0] != skies[1]).mean() < 0.001


def test_overlapping_instances_cost_tests_and_shared_chunks_gain_in_the_caches():
    terrain, chunks, strands, rope = run_lesson("ray-instances", width=192, height=128)
    assert same_picture(terrain, chunks) and same_picture(strands, rope)
    assert 0.6 < rope["Boxes per ray"] / strands["Boxes per ray"] < 0.7
    assert 0.9 < chunks["Boxes per ray"] / terrain["Boxes per ray"] < 1
    assert chunks.result.hit_rates["l1"] > terrain.result.hit_rates["l1"] + 0.1


def test_a_tree_built_for_another_shape_costs_tests():
    slanting, turned, stretched, spring, refitted, rebuilt = run_lesson("ray-geometry", width=96, height=64)
    for worse, better, times in ((slanting, turned, 4), (stretched, spring, 1.5), (refitted, rebuilt, 4)):
        assert same_picture(worse, better)
        assert worse["Boxes per ray"] > times * better["Boxes per ray"]


def test_opaque_rays_save_instructions_and_culling_costs_tests():
    any_hit, opaque, culled = run_lesson("ray-flags", width=96, height=64)
    assert np.array_equal(any_hit.result.outputs["image"], opaque.result.outputs["image"])
    assert any_hit["Boxes per ray"] == opaque["Boxes per ray"]
    assert any_hit.result.instructions > 1.03 * opaque.result.instructions
    assert culled["Triangles per ray"] > 3 * opaque["Triangles per ray"]
