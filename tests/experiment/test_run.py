import subprocess
import sys

import numpy as np
import pytest

import explorer
from explorer import ExplorerError, Local, Source
from explorer.hardware import MAIN_GPUS

SAXPY = Source(
    """__kernel void saxpy(__global float *y, __global const float *x, float a, int n) {
        int i = get_global_id(0);
        if (i < n) y[i] = a * x[i] + y[i];
    }"""
)
N = 512
X = np.arange(N, dtype=np.float32)
Y = np.ones(N, np.float32)


def saxpy(**changes):
    launch = {"gpu": "hd7970", "global_size": (N,), "local_size": (256,), "args": [Y, X, 2.0, N]}
    return explorer.run(SAXPY, **launch | changes)


def one_group(text, gpu, args, **keys):
    return explorer.run(Source(text), gpu=gpu, global_size=64, local_size=64, args=args, **keys)


def test_importing_the_package_loads_nothing_heavy():
    script = "import sys, explorer; print({'PySide6', 'numba', 'numpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


@pytest.mark.parametrize(("gpu", "waves", "megahertz"), [("HD 7970", 8, 925), ("rx-7900-xtx", 16, None)])
def test_result_fields(gpu, waves, megahertz):
    result = saxpy(gpu=gpu)
    np.testing.assert_array_equal(result.outputs["y"], 2 * X + 1, strict=True)
    assert result.outputs[0] is result.outputs["y"]
    assert (Y == 1).all()
    assert result.counters["SQ_WAVES"] == waves
    assert result.cycles / result.seconds == pytest.approx((megahertz or result.gpu.chip.clock_mhz) * 1e6)
    assert set(result.hit_rates) == ({"l1", "l2"} if megahertz else {"l0", "l1", "l2", "infinity_cache"})
    assert result.occupancy.limiter == "wave slots"
    assert result.instructions > waves and sum(result.stalls.values()) > 0
    assert result.printed == ""
    assert saxpy(gpu=gpu).cycles == result.cycles


def test_outputs_keep_dtype_and_shape():
    y = np.asfortranarray(np.arange(N).reshape(16, 32).astype(">f4"))
    output = saxpy(args={"n": N, "a": 2, "x": X.view(np.uint8), "y": y}).outputs["y"]
    np.testing.assert_array_equal(output, (3 * y).astype(">f4"), strict=True)


def test_an_array_passed_twice_is_one_buffer():
    result = saxpy(args=[X, X[:], 2.0, N])
    assert list(result.outputs) == ["y"]
    np.testing.assert_array_equal(result.outputs["x"], 3 * X)


def test_overrides_change_the_chip():
    assert saxpy(overrides={"memory.latency_ns": 2000}).cycles > saxpy().cycles + 1000


def test_a_functional_run_has_outputs_but_no_time():
    result = saxpy(mode="functional", local_size=None)
    np.testing.assert_array_equal(result.outputs[0], 2 * X + 1)
    for field in ("cycles", "seconds", "hit_rates", "counters", "stalls"):
        with pytest.raises(ExplorerError, match="functional"):
            getattr(result, field)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"args": [Y, X, 2.0]}, r"saxpy\(y, x, a, n\) takes 4 arguments, not 3"),
        ({"args": None}, "takes 4 arguments, not 0"),
        ({"args": {"y": Y, "x": X, "a": 2.0}}, "needs a value for n"),
        ({"args": {"y": Y, "xs": X, "a": 2.0, "n": N}}, "no argument 'xs'. Did you mean 'x'"),
        ({"args": [Y, 3.0, 2.0, N]}, "argument 'x'.*a pointer takes an array"),
        ({"args": [Y, X, X, N]}, "argument 'a'.*one number"),
        ({"args": [Y, X, 2.0, 1.5]}, "argument 'n'.*not a whole number"),
        ({"args": [Y, X, 2.0, 2**31]}, "outside int's range"),
        ({"args": [Y, Local(4), 2.0, N]}, "only a __local pointer"),
        ({"args": [np.array([None]), X, 2.0, N]}, "Python objects"),
        ({"global_size": (1000,)}, "nearest that would do: 1024 or 768"),
        ({"global_size": (0,)}, "less than 1"),
        ({"global_size": (1, 1, 1, 1)}, "1 to 3 dimensions"),
        ({"global_size": None}, "global_size is missing"),
        ({"global_size": (2**40,)}, "limit"),
        ({"local_size": (16, 16)}, "fewer dimensions"),
        ({"global_size": 2048, "local_size": 2048}, "allows at most"),
        ({"kernel": "saxpi"}, "Did you mean 'saxpy'"),
        ({"gpu": "mi101"}, "Did you mean 'mi100'"),
        ({"overrides": {"l2.sise": 1}}, "Did you mean 'l2.size'"),
        ({"symbols": {"w": X}}, "no variable 'w'"),
        ({"parameters": {"n": 1}}, "no parameter 'n'"),
        ({"mode": "estimated"}, "Did you mean 'estimate'"),
        ({"mode": "time"}, "Did you mean 'timed'"),
        ({"max_cycles": 0}, "max_cycles"),
        ({"options": [3]}, "list of texts"),
    ],
)
def test_a_bad_call_is_refused(changes, message):
    with pytest.raises(ExplorerError, match=message):
        saxpy(**changes)


def test_asking_for_a_scalars_output_is_refused():
    outputs = saxpy().outputs
    assert "a" not in outputs
    with pytest.raises(ExplorerError, match="The buffers are: y, x"):
        outputs[2]


def test_numpys_default_type_gets_a_warning():
    with pytest.warns(UserWarning, match="'x' points to float, but its array is float64"):
        saxpy(args=[Y, np.zeros(N), 2.0, N])


def test_a_bare_kernel_gets_a_guessed_launch():
    with pytest.warns(UserWarning, match="guesses"):
        result = explorer.run(SAXPY, mode="functional")
    inputs = result.prepared.workload.buffers
    np.testing.assert_allclose(result.outputs["y"], 2 * inputs["x"] + inputs["y"], rtol=1e-6)


def test_assembly_runs_on_the_chip_that_it_names():
    assembly = Source(saxpy(gpu="mi100").prepared.workload.dispatches[0].program.listing.text)
    result = explorer.run(assembly, global_size=N, local_size=256, args=[Y, X, 2.0, N])
    assert result.gpu.key == "mi100"
    np.testing.assert_array_equal(result.outputs[0], 2 * X + 1)


def test_an_interrupt_stops_a_run():
    def interrupt(share, activity):
        if activity.startswith("Running"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        saxpy(on_progress=interrupt)


MIXED = """typedef struct { char tag; float2 scale; int add[2]; } Settings;
__kernel void k(__global float *out, Settings s, int3 v, short h, __local float *scratch) {
    int i = get_local_id(0);
    scratch[i] = i * s.scale.y + s.add[1] + s.tag + v.z + h;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = scratch[63 - i];
}"""
SETTINGS = np.dtype(
    {"names": ["tag", "scale", "add"], "formats": ["i1", "2f4", "2i4"], "offsets": [0, 8, 16]}
)


@pytest.mark.parametrize("gpu", MAIN_GPUS)
@pytest.mark.parametrize(
    "settings",
    [{"tag": -1, "scale": [9, 0.5], "add": [9, 100]}, np.array((-1, [9, 0.5], [9, 100]), SETTINGS)],
)
def test_structs_vectors_and_local_pointers(gpu, settings):
    result = one_group(MIXED, gpu, [np.zeros(64, "f4"), settings, np.int32([9, 9, 1000]), -20, Local(256)])
    np.testing.assert_array_equal(result.outputs["out"], np.arange(64)[::-1] * 0.5 + 1079)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"tag": 1, "scale": 1}, "needs a value for add"),
        ({"tag": 1, "scales": 1, "add": 1}, "Did you mean 'scale'"),
        ({"tag": 1, "scale": [1, 2, 3], "add": 1}, "field 'scale': it takes 2 numbers"),
        (bytes(17), "has 24 bytes"),
    ],
)
def test_a_bad_struct_is_refused(settings, message):
    with pytest.raises(ExplorerError, match=message):
        one_group(MIXED, "mi100", [Y, settings, [1, 2, 3], 0, Local(256)])


HIP = """#include <hip/hip_runtime.h>
__constant__ float weights[2];
__device__ int visits = 5;
struct View { float *data; int n; };
template <int STEP> __global__ void k(View view) {
    extern __shared__ float staged[];
    staged[threadIdx.x] = threadIdx.x * weights[1];
    __syncthreads();
    if (threadIdx.x < view.n) view.data[threadIdx.x] = staged[63 - threadIdx.x];
    atomicAdd(&visits, STEP);
}"""


@pytest.mark.parametrize("gpu", ["mi100", "rx7900xtx"])
def test_hip_templates_symbols_and_pointer_fields(gpu):
    view = {"data": np.zeros(60, "f4"), "n": 60}
    result = one_group(HIP, gpu, [view], kernel="k<2>", dynamic_lds=256, symbols={"weights": [1, 3]})
    np.testing.assert_array_equal(result.outputs["view.data"], 3 * np.arange(63, 3, -1))
    assert result.symbols["visits"].tolist() == [5 + 2 * 64]
    assert result.outputs["weights"].tolist() == [1, 3]


def test_an_unset_variable_gets_a_warning():
    with pytest.warns(UserWarning, match="'weights' is not set"):
        result = one_group(HIP, "mi100", [{"data": Y, "n": 1}], kernel="k<2>", dynamic_lds=256)
    assert [warning.line for warning in result.warnings] == [2]


def test_printf():
    text = '__kernel void k() { if (get_global_id(0) == 7) printf("item %d of %s\\n", 7, "many"); }'
    assert one_group(text, "mi100", []).printed == "item 7 of many\n"
