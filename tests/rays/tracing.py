"""Rays through a scene, by the simulated GPU and by brute force."""

import numpy as np

import explorer

BODY = """
    RT_STACK(stack, 64);
    const GLOBAL float *given = rays + 8 * ITEM;
    RtRay ray = {{given[0], given[1], given[2]}, {given[3], given[4], given[5]}, given[6], given[7], flags};
    RtHit hit = TRACE(scene, ray, stack);
    GLOBAL float *to = found + 9 * ITEM;
    to[0] = hit.t, to[1] = hit.u, to[2] = hit.v, to[3] = (int)hit.instance, to[4] = (int)hit.triangle;
    to[5] = hit.is_front;
    if (hit.triangle == RT_MISS) return;
    float3 normal = rt_normal(scene, hit);
    to[6] = normal.x, to[7] = normal.y, to[8] = normal.z;
"""
KERNEL = """
#define RT_ANY_HIT is_even
#include <gpu_explorer/rays.h>
DEVICE bool is_even(RtRay ray, RtHit hit) { return hit.triangle % 2 == 0; }
KERNEL void trace(GLOBAL float *found, const GLOBAL uint *scene, const GLOBAL float *rays, uint flags) {BODY}
""".replace("BODY", BODY)
WORDS = {
    "opencl": ["-DGLOBAL=__global", "-DKERNEL=__kernel", "-DDEVICE=", "-DITEM=get_global_id(0)"],
    "hip": ["-DGLOBAL=", "-DKERNEL=__global__", "-DDEVICE=__device__", "-DITEM=(blockIdx.x*64+threadIdx.x)"],
}
FORCE_OPAQUE, CULL_BACK, CULL_FRONT, CULL_OPAQUE, CULL_NON_OPAQUE = 1, 16, 32, 64, 128


def trace(gpu, instances, rays, flags=0, options=(), language="opencl", first=False, **keywords):
    function = "-DTRACE=rt_first_hit" if first else "-DTRACE=rt_closest_hit"
    return explorer.run(
        explorer.Source(KERNEL, language=language),
        gpu,
        global_size=len(rays),
        local_size=64,
        args=[np.zeros((len(rays), 9), np.float32), explorer.scene(instances), rays, flags],
        options=[*WORDS[language], function, *options],
        **keywords,
    )


def random_mesh(random, count, size):
    return (random.uniform(-1, 1, (count, 1, 3)) + random.normal(0, size, (count, 3, 3))).astype(np.float32)


def random_scene(random, size=0.15):
    """Two meshes, turned, sheared, mirrored and moved. One is a single triangle, and one was refitted."""
    big, small, one = (random_mesh(random, count, size) for count in (300, 41, 1))
    meshes = [big, small, big, one, small, small, big]
    instances = [
        explorer.Instance(
            mesh,
            np.column_stack([np.linalg.qr(random.normal(size=(3, 3)))[0] @ shear, random.uniform(-2, 2, 3)]),
            opaque=number % 3 > 0,
        )
        for number, mesh in enumerate(meshes)
        for shear in [np.eye(3) + random.uniform(-0.3, 0.3, (3, 3))]
    ]
    return [*instances, explorer.Instance(random_mesh(random, 41, size), built_from=small)]


def random_rays(random, count=256):
    """Origin, direction, and the least and greatest t. Some run along an axis."""
    origins = random.uniform(-3, 3, (count, 3))
    directions = random.uniform(-1.5, 1.5, (count, 3)) - origins
    directions[::8] *= np.eye(3)[random.integers(3, size=count // 8)]
    reach = np.where(random.random((count, 1)) < 0.3, [0.4, 1.1], [0, 1e9])
    return np.hstack([origins, directions, reach]).astype(np.float32)


def every_hit(instances, rays, flags=0):
    """By ray and triangle: t (infinite if it does not count), u, v, instance, triangle, front and normal."""
    rays, parts = rays.astype(np.float64), []
    origins, directions = rays[:, None, :3], rays[:, None, 3:6]
    for number, instance in enumerate(instances):
        matrix = np.eye(4)[:3] if instance.transform is None else instance.transform
        a, b, c = (instance.triangles @ matrix[:, :3].T + matrix[:, 3]).transpose(1, 0, 2)
        system = np.stack(np.broadcast_arrays(-directions, b - a, c - a), axis=-1)
        t, u, v = np.linalg.solve(system, (origins - a)[..., None])[..., 0].transpose(2, 0, 1)
        normal = np.cross(b - a, c - a)
        facing = -np.sign((directions * normal).sum(axis=-1))
        # A face is front or back in its mesh's own space, as in DirectX and Vulkan.
        is_front = facing * np.linalg.det(matrix[:, :3]) > 0
        is_opaque, triangle = instance.opaque or flags & FORCE_OPAQUE, np.arange(len(a))
        counts = (u >= 0) & (v >= 0) & (u + v <= 1) & (t >= rays[:, 6:7]) & (t < rays[:, 7:8])
        counts &= np.where(is_front, not flags & CULL_FRONT, not flags & CULL_BACK)
        counts &= (
            not flags & CULL_OPAQUE if is_opaque else (triangle % 2 == 0) & (not flags & CULL_NON_OPAQUE)
        )
        towards = facing[..., None] * normal / np.linalg.norm(normal, axis=-1, keepdims=True)
        columns = np.broadcast_arrays(np.where(counts, t, np.inf), u, v, number, triangle, is_front)
        parts.append(np.dstack([*columns, towards]))
    return np.hstack(parts)


def assert_closest(found, instances, rays, flags=0):
    hits = every_hit(instances, rays, flags)
    expected = hits[np.arange(len(rays)), hits[..., 0].argmin(axis=1)]
    is_hit = np.isfinite(expected[:, 0])
    assert 0.1 < is_hit.mean() < 1
    assert np.array_equal(found[:, 4] >= 0, is_hit)
    np.testing.assert_allclose(found[is_hit], expected[is_hit], atol=2e-3)
