"""Scenes that both the simulator and Mesa can draw. Their vertices are in clip space."""

from dataclasses import dataclass, field

import numpy as np
import tomlkit

import explorer

WIDTH, HEIGHT = 100, 76  # no whole number of tiles
SHADERS = """
__vertex void place(__global const float4 *vertices) {
    __global const float4 *own = vertices + 3 * get_vertex_id();
    set_position(own[0] + (float4)(0.3f * own[0].w * get_instance_id(), 0, 0, 0));
    set_varying(0, own[1]);
    set_varying(1, own[2]);
}
__pixel void plain(void) { set_colour(get_varying(0)); }
__pixel void holes(void) {
    float4 at = get_varying(1);
    if (at.x * at.y - floor(at.x * at.y) < 0.4f) discard_pixel();
    set_colour(get_varying(0));
}
__pixel void textured(read_only image2d_t texture, sampler_t sampler) {
    set_colour(sample_image(texture, sampler, get_varying(1).xy));
}
__pixel void slopes(void) {
    float2 at = get_varying(1).xy;
    set_colour(0.5f + 2 * (float4)(ddx(at), ddy(at)));
}
__pixel void whereabouts(void) {
    float4 at = get_pixel_position();
    set_colour((float4)(at.x / 128, at.y / 128, at.z * at.w, is_front_facing()));
}
"""
CLEAR = [0.0, 0.2, 0.4, 1.0]


@dataclass
class Scene:
    vertices: np.ndarray  # by vertex: position, colour, texture coordinate, each of four floats
    indices: np.ndarray | None = None
    pixel: str = "plain"
    state: dict = field(default_factory=dict)  # keys of a [[draw]]
    filter: str = "linear"
    mipmaps: bool = False
    tolerance: int = 1  # of 255


def texture():
    y, x = np.mgrid[:64, :64]
    waves = [np.sin(2 * np.pi * (a * x + b * y) / 64) for a, b in ((1, 0), (0, 2), (5, 3), (0, 0))]
    return (128 + 120 * np.dstack(waves)).astype(np.uint8)


def vertices(positions, seed=0):
    """x and y lie on the grid of subpixels, so that both rasterisers snap them alike where w is 1."""
    random, positions = np.random.default_rng(seed), np.array(positions, np.float64).reshape(-1, 4)
    steps = np.array([WIDTH, HEIGHT]) * 128
    positions[:, :2] = np.round(positions[:, :2] / positions[:, 3:] * steps) / steps * positions[:, 3:]
    others = random.random((len(positions), 2, 4)) * [[1], [3]]
    return np.concatenate([positions[:, None], others], axis=1).astype(np.float32)


def scattered(count, size, seed, w=(1, 1), z=(0.1, 0.9)):
    random = np.random.default_rng(seed)
    xy = random.uniform(-1, 1, (count, 1, 2)) + random.normal(0, size, (count, 3, 2))
    ws = random.uniform(*w, (count, 3, 1))
    return vertices(np.concatenate([xy, random.uniform(*z, (count, 3, 1)), ws**0], axis=2) * ws, seed)


def sheet(cells, jitter, reach=1.2, depth=0.5):
    """A grid of triangles that share their edges and cover the screen."""
    y, x = np.mgrid[: cells + 1, : cells + 1] * 2 * reach / cells - reach
    xy = np.dstack([x, y]) + np.random.default_rng(1).uniform(-jitter, jitter, (*x.shape, 2)) / cells
    corner = (np.arange(cells)[:, None] * (cells + 1) + np.arange(cells))[..., None]
    indices = corner + np.array([0, 1, cells + 2, 0, cells + 2, cells + 1])
    return vertices(np.dstack([xy, depth + 0 * x, 1 + 0 * x])), indices.astype(np.uint32).ravel()


def floor():
    """It runs from behind the eye to the distance."""
    corners = [(-6, -1), (6, -1), (6, 14), (-6, -1), (6, 14), (-6, 14)]
    found = vertices([[x, -0.8 + 0.1 * x, 1.05 * (far - 0.5), far] for x, far in corners])
    found[:, 2, :2] = np.array(corners) / 3
    return found


def run_draws(folder, gpu, buffers, draws, source=SHADERS, keys=None, **keywords):
    """A buffer is a table, or an array."""
    tables = {}
    for name, each in buffers.items():
        array, table = each if isinstance(each, tuple) else (each, {})
        if isinstance(array, np.ndarray):
            np.save(folder / f"{name}.npy", array)
        tables[name] = {"file": f"{name}.npy", **table} if isinstance(array, np.ndarray) else each
    (folder / "shaders.cl").write_text(source)
    text = tomlkit.dumps({"source": "shaders.cl", **(keys or {}), "buffers": tables, "draw": draws})
    (folder / "scene.toml").write_text(text)
    return explorer.run(folder / "scene.toml", gpu, **keywords)


def targets(width=WIDTH, height=HEIGHT, type_="uchar4"):
    return {"frame": {"type": type_, "shape": [height, width]}, "depths": {"shape": [height, width]}}


def draw(scene, folder, gpu, **keywords):
    buffers = targets() | {"vertices": scene.vertices}
    table = {"vertex": "place", "vertex_args": ["vertices"], "pixel": scene.pixel, "colour": "frame"}
    table |= {"depth": "depths", "clear_colour": CLEAR, "clear_depth": 1.0}
    if scene.indices is None:
        table["vertices"] = len(scene.vertices)
    else:
        buffers["indices"], table["indices"] = scene.indices, "indices"
    if scene.pixel == "textured":
        buffers["texture"] = (texture(), {"image": {"mipmaps": scene.mipmaps}})
        sampler = {"normalized": True, "addressing": "repeat", "filter": scene.filter}
        table["pixel_args"] = ["texture", sampler | ({"mip_filter": "linear"} if scene.mipmaps else {})]
    return run_draws(folder, gpu, buffers, [table | scene.state], **keywords)


ALWAYS = {"depth_test": "always"}
SCENES = {
    "one triangle": Scene(vertices([[-0.8, -0.7, 0.5, 1], [0.9, -0.4, 0.2, 1], [0.1, 0.8, 0.7, 1]])),
    "shared edges": Scene(*sheet(9, 0.7)),
    "edges through pixel centres": Scene(*sheet(10, 0, reach=1.1), state=ALWAYS | {"blend": "add"}),
    "tiny triangles": Scene(scattered(900, 0.02, 2), tolerance=2),
    "triangles through one another": Scene(scattered(40, 0.5, 3)),
    "the farthest wins": Scene(scattered(20, 0.5, 4), state={"depth_test": "greater", "clear_depth": 0.0}),
    "back faces culled": Scene(scattered(40, 0.3, 5), state={"cull": "back"}),
    "instances, front faces culled": Scene(scattered(9, 0.3, 6), state={"cull": "front", "instances": 3}),
    "perspective": Scene(scattered(12, 0.6, 7, w=(0.5, 6))),
    "clipped near and far": Scene(scattered(12, 0.6, 8, w=(0.5, 3), z=(-0.8, 1.8))),
    "far outside the screen": Scene(scattered(30, 30, 9)),
    "a floor that passes the eye": Scene(floor()),
    "alpha blending": Scene(scattered(30, 0.5, 10), state=ALWAYS | {"blend": "alpha"}, tolerance=3),
    "multiplying": Scene(
        scattered(5, 0.6, 11), state={"blend": "multiply", "depth_write": False}, tolerance=2
    ),
    "discard": Scene(scattered(20, 0.6, 12), pixel="holes"),
    "a filtered texture": Scene(scattered(6, 0.9, 13, w=(1, 3)), pixel="textured", tolerance=3),
    "a mip-mapped floor": Scene(floor(), pixel="textured", mipmaps=True, tolerance=5),
    "derivatives": Scene(scattered(12, 0.5, 14), pixel="slopes"),
    "position and face": Scene(scattered(12, 0.5, 15, w=(1, 2)), pixel="whereabouts"),
}
