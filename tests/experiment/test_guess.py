from dataclasses import replace

import pytest

from explorer import Source
from explorer.errors import InputError
from explorer.experiment import Buffer, Experiment, compile_experiment, fill_launch, open_experiment

SCALE = """__kernel void scale(__global float *y, __global const float *x, float factor, int n) {
    int i = get_global_id(0);
    if (i < n) y[i] = factor * x[2 * i + 1];
}"""


def filled(experiment, edits=None):
    experiment = Experiment(Source(experiment)) if isinstance(experiment, str) else experiment
    return fill_launch(experiment, compile_experiment(experiment, "mi100").kernel(), edits)


def test_sizes_and_buffers_fit_each_other():
    experiment = filled(SCALE)
    (launch,) = experiment.dispatches
    n = launch.args["n"]
    assert launch.global_size == (n,)
    assert experiment.buffers == {
        "y": Buffer("float", n, fill="zeros"),
        "x": Buffer("float", 2 * n, fill="random"),
    }
    assert {"global_size", "local_size", "args.n", "args.factor", "buffers.x"} <= launch.guessed


def test_guesses_follow_an_edit():
    experiment = filled(filled(SCALE), {"args.n": "10 * 100"})
    (launch,) = experiment.dispatches
    assert (launch.global_size, launch.args["n"]) == ((1024,), "10 * 100")
    assert "args.n" not in launch.guessed
    assert 2000 <= experiment.buffers["x"].count <= 2048


def test_the_grid_follows_a_size_that_is_never_compared_with_an_id():
    experiment = filled(Experiment(open_experiment("sgemm").source), {"args.n": 48})
    assert experiment.dispatches[0].global_size == (48, 48)
    assert [buffer.shape for buffer in experiment.buffers.values()] == [(48, 48)] * 3


def test_guesses_follow_a_given_buffer():
    launch = filled(SCALE, {"buffers.y": Buffer(values=[0.0] * 300)}).dispatches[0]
    assert (launch.global_size, launch.args["n"]) == ((512,), 300)


def test_edits_survive_a_recompile_until_they_are_withdrawn():
    edited = filled(SCALE, {"args.factor": 3.0, "local_size": [64], "buffers.x": Buffer(count=99)})
    changed = filled(replace(edited, source=Source(SCALE.replace("int n", "int n, int extra"))))
    (launch,) = changed.dispatches
    assert (launch.args["factor"], launch.local_size, changed.buffers["x"].count) == (3.0, [64], 99)
    assert "args.extra" in launch.guessed
    assert filled(changed, {"local_size": None}).dispatches[0].local_size == (256,)


def test_an_edit_is_dropped_when_the_argument_changes_kind():
    edited = filled(SCALE, {"args.factor": 3.0})
    text = SCALE.replace("float factor", "__global float *factor").replace("factor *", "factor[0] *")
    assert filled(replace(edited, source=Source(text))).dispatches[0].args["factor"] == "factor"


def test_an_experiment_keeps_its_own_values():
    example = open_experiment("saxpy")
    named = filled(example)
    assert named.dispatches[0].args == {"y": "y", "x": "x", "a": "a", "n": "n"}
    assert (named.buffers, named.dispatches[0].guessed) == (example.buffers, frozenset())


def test_an_unknown_edit_is_refused():
    with pytest.raises(InputError, match=r"Did you mean 'args\.factor'"):
        filled(SCALE, {"args.factr": 1})


@pytest.mark.parametrize(
    ("text", "local_size"),
    [
        ("__kernel __attribute__((reqd_work_group_size(8, 2, 4))) void k() {}", (8, 2, 4)),
        ("__kernel void k(__global int *o) { o[0] = 1; }", (1,)),
        (
            """#define T 8
            __global__ void k(float *m, int n) {
                __shared__ float tile[T][T + 1];
                int x = blockIdx.x * T + threadIdx.x, y = blockIdx.y * T + threadIdx.y;
                tile[threadIdx.y][threadIdx.x] = m[y * n + x];
                __syncthreads();
                m[y * n + x] = tile[threadIdx.x][threadIdx.y];
            }""",
            (8, 8),
        ),
        (
            """__kernel void k(__global int *o) {
                __local int s[64];
                s[get_local_id(0)] = o[get_global_id(0)];
                barrier(CLK_LOCAL_MEM_FENCE);
                o[get_global_id(0)] = s[0];
            }""",
            (64,),
        ),
    ],
)
def test_the_group_comes_from_attributes_and_tiles(text, local_size):
    assert filled(text).dispatches[0].local_size == local_size


def test_subscripts_are_followed_through_macros_and_choices():
    text = """#define PLANE 1000
    #define AT(plane, i) x[(plane) * PLANE + (i)]
    __kernel void k(__global float *x) { int i = get_global_id(0); AT(i < 9 ? 2 : 7, i) = 1; }"""
    assert filled(text, {"global_size": [256]}).buffers["x"].count == 7256


def test_only_a_kernel_that_reaches_dynamic_lds_is_given_any():
    text = """
        extern __shared__ float pool[];
        struct Shared { __device__ operator int *() { extern __shared__ int words[]; return words; } };
        __global__ void own(float *y) { extern __shared__ float s[]; y[0] = s[threadIdx.x]; }
        __global__ void pooled(float *y) { y[0] = pool[threadIdx.x]; }
        __global__ void wrapped(int *y) { int *all = Shared(); y[0] = all[threadIdx.x]; }
        __global__ void none(float *y, float *s) { y[threadIdx.x] = s[threadIdx.x]; }
    """
    experiment = Experiment(Source(text))
    kernels = compile_experiment(experiment, "mi100").kernels
    given = {each.name: bool(fill_launch(experiment, each).dispatches[0].dynamic_lds) for each in kernels}
    assert given == {"own": True, "pooled": True, "wrapped": True, "none": False}


def test_a_template_launched_on_the_default_stream_is_the_one_offered():
    text = """
        template <int N> __global__ void fill(float *y) { y[threadIdx.x] = N; }
        int main() { constexpr int n = 7; fill<n><<<1, 256, 0, hipStreamDefault>>>(nullptr); }
    """
    listing = compile_experiment(Experiment(Source(text)), "mi100")
    assert (listing.kernel().name, listing.warnings) == ("fill<7>", ())
