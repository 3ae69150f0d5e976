import numpy as np
import pytest

import explorer
from explorer.errors import ExplorerError, InputError
from explorer.hardware import load_gpu
from tests.rays import tracing
from tests.rays.tracing import assert_closest, random_rays, random_scene, trace

ACCELERATED = ("rx7900xtx", "rx6900xt")
# Every lane asks about the same node, again and again. The ray hits none of it.
AGAIN = """
__kernel void again(__global uint4 *out, __global const uint *scene, uint node) {
    uint4 sum = 0, descriptor = {0, 0, ~0u, 8u << 28 | 0x3FF};
    #pragma unroll 8
    for (int round = 0; round < 96; round++)
        sum += __builtin_amdgcn_image_bvh_intersect_ray_l(
            ((ulong)scene >> 3) + node, round, (float4)9, (float4)1, (float4)1, descriptor);
    out[get_global_id(0)] = sum;
}"""


@pytest.mark.parametrize(
    ("gpu", "keywords"),
    [
        ("rx7900xtx", {}),
        ("rx7900xtx", {"options": ["-mwavefrontsize64"]}),
        ("rx7900xtx", {"options": ["-DRT_SOFTWARE"]}),
        ("rx7900xtx", {"language": "hip", "mode": "functional"}),
        ("rx7900xtx", {"sanitize": True}),
        ("rx6900xt", {}),
        ("mi100", {}),
        ("hd7970", {}),
        ("hd5870", {}),
    ],
)
def test_the_closest_hits_are_those_of_brute_force(gpu, keywords):
    for seed in range(3):
        random = np.random.default_rng(seed)
        instances, rays = random_scene(random), random_rays(random)
        result = trace(gpu, instances, rays, **keywords)
        assert_closest(result.outputs["found"], instances, rays)
        assert not result.warnings


@pytest.mark.parametrize("gpu", [*ACCELERATED, "mi100"])
@pytest.mark.parametrize(
    "flags", ["FORCE_OPAQUE", "CULL_BACK", "CULL_FRONT", "CULL_OPAQUE", "CULL_NON_OPAQUE"]
)
def test_flags_choose_what_counts(gpu, flags):
    random, flags = np.random.default_rng(5), getattr(tracing, flags)
    instances, rays = random_scene(random), random_rays(random)
    assert_closest(trace(gpu, instances, rays, flags).outputs["found"], instances, rays, flags)


@pytest.mark.parametrize("gpu", ACCELERATED)
def test_a_first_hit_is_one_of_the_hits_and_takes_fewer_tests(gpu):
    random = np.random.default_rng(6)
    instances, rays = random_scene(random, 0.3), random_rays(random)
    first, closest = (trace(gpu, instances, rays, first=is_first) for is_first in (True, False))
    found, hits = first.outputs["found"], tracing.every_hit(instances, rays)
    is_named = (hits[..., 3:5] == found[:, None, 3:5]).all(axis=2)
    assert np.array_equal(is_named.any(axis=1), np.isfinite(hits[..., 0]).any(axis=1))
    np.testing.assert_allclose(found[is_named.any(axis=1)], hits[is_named], atol=2e-3)
    assert first.counters["RayTriangleTests"] < 0.8 * closest.counters["RayTriangleTests"]


@pytest.mark.parametrize("gpu", ACCELERATED)
def test_a_stack_that_wraps_round_costs_tests_and_loses_no_hit(gpu):
    random = np.random.default_rng(7)
    instances, rays = random_scene(random, 0.6), random_rays(random)
    small, large = (trace(gpu, instances, rays, options=[f"-DRT_STACK_ENTRIES={size}"]) for size in (8, 64))
    assert_closest(small.outputs["found"], instances, rays)
    assert np.array_equal(small.outputs["found"], large.outputs["found"])
    assert small.counters["RayBoxTests"] > 1.1 * large.counters["RayBoxTests"]


@pytest.mark.parametrize("gpu", ["rx7900xtx", "mi100"])
def test_no_ray_slips_between_the_triangles_of_a_sheet(gpu):
    y, x = np.mgrid[:18, :18] / 7
    sheet = np.dstack([x, y, 0.05 * np.sin(3 * x + y)]).astype(np.float32)
    corners = sheet[1:-1, 1:-1].reshape(-1, 3)
    aims = np.vstack([corners, (corners + sheet[2:, 2:].reshape(-1, 3)) / 2])
    eye = np.float32([0.3, 0.7, 4])
    rays = np.hstack([np.tile(eye, (512, 1)), aims - eye, np.tile(np.float32([0, 9]), (512, 1))])
    np.testing.assert_allclose(trace(gpu, [explorer.Instance(sheet)], rays).outputs["found"][:, 0], 1, 1e-5)


@pytest.mark.parametrize("gpu", ACCELERATED)
@pytest.mark.parametrize(
    ("counter", "node", "per_cycle"), [("RayBoxTests", 5, 4), ("RayTriangleTests", 0, 1)]
)
def test_a_cu_tests_four_boxes_or_one_triangle_in_a_cycle(gpu, counter, node, per_cycle):
    cus = load_gpu(gpu).chip.compute_units
    args = [np.zeros((cus * 512, 4), np.uint32), np.ones(32, np.uint32), node]
    source = explorer.Source(AGAIN, language="opencl")
    result = explorer.run(source, gpu, global_size=cus * 512, local_size=256, args=args)
    assert result.counters[counter] == cus * 512 * 96 * per_cycle
    assert 0.9 * per_cycle < result.counters[counter] / cus / result.cycles <= per_cycle


def test_each_work_items_tests_add_up_and_its_way_ends_at_its_hit():
    random = np.random.default_rng(8)
    instances, rays = random_scene(random), random_rays(random)
    rays[:, 6] = 0
    result = trace("rx7900xtx", instances, rays, tracing.FORCE_OPAQUE, ["-DRT_STACK_ENTRIES=64"])
    tests, hits = result.ray_tests(), tracing.every_hit(instances, rays, tracing.FORCE_OPAQUE)[..., 0]
    assert tests.shape == (1, 256)
    assert tests["boxes"].sum() == result.counters["RayBoxTests"]
    assert tests["triangles"].sum() == result.counters["RayTriangleTests"]
    for x in np.flatnonzero(np.isfinite(hits).any(axis=1))[::40]:
        steps = result.ray(int(x))
        assert 4 * sum(each.children is not None for each in steps) == tests["boxes"][0, x]
        assert min(each.distance for each in steps) == pytest.approx(hits[x].min(), abs=1e-4)
        assert [each.parent is None for each in steps] == [True] + [False] * (len(steps) - 1)
        assert all(each.instance is not None for each in steps if each.children is None)
    with pytest.raises(InputError, match="no work-item"):
        result.ray(256)


def test_a_node_outside_every_buffer_is_a_fault_and_older_chips_have_no_accelerator():
    source, out = explorer.Source(AGAIN, language="opencl"), np.zeros((64, 4), np.uint32)
    with pytest.raises(ExplorerError, match="scene"):
        explorer.run(source, "rx7900xtx", global_size=64, args=[out, np.ones(32, np.uint32), 16 + 5])
    with pytest.raises(ExplorerError, match="bvh"):
        explorer.run(source, "mi100", global_size=64, args=[out, np.ones(32, np.uint32), 5])
