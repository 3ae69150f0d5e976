"""Contexts, indirect draws, draws among kernels, and what is refused."""

import numpy as np
import pytest

import explorer
from explorer.errors import CompileError, ExplorerError, InputError, KernelFaultError
from explorer.experiment import open_experiment, save_experiment
from tests.graphics.scenes import SHADERS, run_draws, scattered, targets

CORNERS = scattered(24, 0.2, 3)
BUFFERS = targets() | {"corners": CORNERS, "order": np.arange(72, dtype=np.uint32)[::-1].copy()}
DRAW = {"vertex": "place", "vertex_args": ["corners"], "pixel": "plain", "colour": "frame"}


@pytest.mark.parametrize("gpu", ["hd5870", "hd7970", "rx7900xtx"])
def test_draws_wait_only_when_every_context_is_taken(tmp_path, gpu):
    def run(states, **overrides):
        table = DRAW | {"repeat": 96, "vertices": 3, "first": "iteration % 24 * 3", "cull": states}
        return run_draws(tmp_path, gpu, BUFFERS, [table], overrides=overrides)

    alternating, roomy = run("${iteration % 2}"), run("${iteration % 2}", **{"graphics.contexts": 64})
    grouped = run("${iteration // 48}")
    assert [each.counters["DrawContextRolls"] for each in (alternating, grouped)] == [95, 1]
    assert alternating.counters["DrawContextStalls"] > 0 == grouped.counters["DrawContextStalls"]
    assert alternating.cycles > 1.1 * roomy.cycles and roomy.cycles == pytest.approx(grouped.cycles, rel=0.1)
    log = alternating.simulation.command_log[::2]
    assert max(((log["start"] <= start) & (start < log["end"] - 1)).sum() for start in log["start"]) == 7


@pytest.mark.parametrize("gpu", ["hd5870", "hd7970", "rx7900xtx"])
@pytest.mark.parametrize("mode", ["timed", "functional"])
def test_an_indirect_draw_is_its_first_parts(tmp_path, gpu, mode):
    parts = np.uint32(
        [[9, 2, 30, 6, 0], [0, 1, 0, 0, 0], [12, 1, 45, 0, 0], [6, 0, 0, 0, 0], [72, 1, 0, 0, 0]]
    )
    keys = ("vertices", "instances", "first", "base_vertex")
    table, buffers = DRAW | {"indices": "order"}, BUFFERS | {"parts": parts, "count": np.uint32([4])}
    direct = run_draws(
        tmp_path, gpu, buffers, [table | dict(zip(keys, each.tolist(), strict=False)) for each in parts[:4]]
    )
    indirect = run_draws(tmp_path, gpu, buffers, [table | {"indirect": "parts", "count": "count"}], mode=mode)
    assert direct.outputs["frame"].any() and np.array_equal(
        direct.outputs["frame"], indirect.outputs["frame"]
    )


@pytest.mark.parametrize("gpu", ["hd7970", "rx7900xtx"])
def test_parts_that_bind_their_own_vertices_need_a_kernel_first(tmp_path, gpu):
    starts = np.arange(0, 72, 6)
    pulled = np.uint32([[6, 1, 0, start, 0] for start in starts])
    bound = np.uint32([[6, 1, 0, 0, 0, 48 * start] for start in starts])
    fast, slow = (
        run_draws(
            tmp_path,
            gpu,
            BUFFERS | {"parts": parts},
            [DRAW | {"indirect": "parts", "rebinds": parts is bound}],
        )
        for parts in (pulled, bound)
    )
    assert fast.outputs["frame"].any() and np.array_equal(fast.outputs["frame"], slow.outputs["frame"])
    assert fast.counters["Draws"] == slow.counters["Draws"] == 12
    generator, draw = slow.simulation.command_log[:2]
    assert generator["end"] <= draw["start"] + 1 and slow.cycles > 1.3 * fast.cycles


MIXED = """
source = "shaders.cl"
[buffers]
first = { type = "uchar4", shape = [16, 16], image = { tiled = false } }
second = { type = "float4", shape = [16, 16] }
level = { count = 1 }
mesh = { file = "square.obj" }
faces = { file = "square.obj", part = "indices" }
[[dispatch]]
kernel = "rise"
repeat = 2
with_next = 2
global_size = 1
args = ["level"]
[[draw]]
vertex = "flat"
vertex_args = ["mesh"]
indices = "faces"
pixel = "fill"
pixel_args = ["level"]
colour = "first"
[[draw]]
vertex = "flat"
vertex_args = ["mesh"]
indices = "faces"
pixel = "show"
pixel_args = ["first", [1, 2, 3, 4]]
colour = "second"
blend = "add"
[[dispatch]]
kernel = "rise"
global_size = 1
args = ["level"]
"""
MIXED_SOURCE = """
__kernel void rise(__global float *level) { *level += 0.2f; }
__vertex void flat(__global const float8 *mesh) {
    float8 own = mesh[get_vertex_id()];
    set_position((float4)(own.s012, 1));
    set_varying(0, own.s6767);
}
__pixel void fill(__global const float *level) { set_colour(*level); }
__pixel void show(read_only image2d_t first, float4 scale) {
    const sampler_t nearest = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
    set_colour(scale * sample_image(first, nearest, get_varying(0).xy));
}
"""


@pytest.mark.parametrize("gpu", ["hd5870", "hd7970", "rx7900xtx"])
def test_draws_and_kernels_see_one_anothers_work_in_the_files_order_and_after_saving(tmp_path, gpu):
    (tmp_path / "shaders.cl").write_text(MIXED_SOURCE)
    (tmp_path / "square.obj").write_text(
        "v -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nvt .5 .5\nf 1/1 2/1 3/1 4/1\n"
    )
    (tmp_path / "e.toml").write_text(MIXED)
    save_experiment(open_experiment(tmp_path / "e.toml"), tmp_path / "saved.toml")
    for name in ("e.toml", "saved.toml"):
        outputs = explorer.run(tmp_path / name, gpu).outputs
        assert outputs["level"] == pytest.approx(0.6) and outputs["mesh"].shape == (4, 8)
        np.testing.assert_allclose(outputs["second"], np.tile([0.6, 1.2, 1.8, 2.4], (16, 16, 1)), 1e-5)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"color": "frame"}, "draw 1: .*Did you mean 'colour'"),
        ({"colour": "order"}, "draw 1: colour: its buffer needs shape"),
        ({"depth": "frame"}, "depth: its buffer needs"),
        ({"depth": "small"}, "differ in size"),
        ({"vertices": 4}, "no multiple"),
        ({"vertices": "1 << 40"}, "vertices: the limit is"),
        ({"indices": "corners"}, "uint or ushort"),
        ({"cull": "rear"}, "cull: .*back"),
        ({"clear_depth": 1}, "clear_depth goes with depth"),
        ({"clear_colour": [1, 1]}, "red, green, blue and alpha"),
        ({"indirect": "order"}, "takes its vertices and instances from its buffer"),
        ({"vertex": "plase"}, "Did you mean 'place'"),
        ({"vertex": "plain"}, "get_varying belongs in a pixel shader"),
        ({"pixel": "place", "pixel_args": ["corners"]}, "belongs in a vertex shader"),
        ({"pixel": "textured"}, "draw 1: pixel: "),
    ],
)
def test_bad_draws_are_refused(tmp_path, changes, message):
    with pytest.raises(ExplorerError, match=message):
        run_draws(
            tmp_path, "hd7970", BUFFERS | {"small": {"shape": [4, 4]}}, [DRAW | {"vertices": 3} | changes]
        )


@pytest.mark.parametrize(
    ("shader", "message"),
    [
        ("(void) { set_colour(get_global_id(0)); }", "no work-item ids"),
        ("(void) { set_colour(get_varying(8)); }", "constant from 0 to 7"),
        ("(void) { set_colour(get_varying(is_front_facing())); }", "constant from 0 to 7"),
        ("(void) { set_colour(get_varying(2)); }", "gets varying 2, which place does not set"),
        ("(short level) { set_colour(level); }", "'level' is short"),
    ],
)
@pytest.mark.parametrize("gpu", ["hd5870", "rx7900xtx"])
def test_bad_shaders_are_refused(tmp_path, gpu, shader, message):
    with pytest.raises((CompileError, InputError), match=message):
        run_draws(
            tmp_path,
            gpu,
            BUFFERS,
            [DRAW | {"vertices": 3, "pixel": "odd"}],
            f"{SHADERS}__pixel void odd{shader}",
        )


def test_what_cannot_draw_says_so(tmp_path):
    with pytest.raises(InputError, match="The MI100 has no graphics pipeline"):
        run_draws(tmp_path, "mi100", BUFFERS, [DRAW | {"vertices": 3}])
    with pytest.raises(KernelFaultError, match=r"index 7[234] of 'order', which has 72"):
        run_draws(tmp_path, "hd7970", BUFFERS, [DRAW | {"indices": "order", "first": 69, "vertices": 6}])
    with pytest.raises(KernelFaultError, match="corners"):
        run_draws(tmp_path, "hd7970", BUFFERS, [DRAW | {"vertices": 75}])
    with pytest.raises(InputError, match="plain is a shader, and runs only in a draw"):
        explorer.run(tmp_path / "shaders.cl", kernel="plain", global_size=64, args=[])


def test_a_shader_that_a_macro_marks_is_no_kernel_either():
    text = "#define SHADER __pixel\nkernel void k() {}\nSHADER void red(void) { set_colour((float4)1); }"
    with pytest.raises(CompileError, match=r":3.*this is a shader"):
        explorer.run(explorer.Source(text, "opencl"), kernel="red", global_size=64, args=[])


def test_a_kernel_may_use_the_shaders_names_for_its_own():
    text = "float ddx(float a) { return a; } kernel void k(global float *x) { *x = ddx(2); }"
    assert explorer.run(explorer.Source(text), global_size=1, args=[np.zeros(1, np.float32)]).outputs[0] == 2
