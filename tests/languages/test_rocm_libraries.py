"""Debian's rocPRIM, unchanged, and ROCm's device library by its own names, against NumPy."""

import os
from pathlib import Path

import numpy as np
import pytest

import explorer

INSTALLED = Path("/usr/include")  # ROCm's own HIP headers are here too
VALUES = np.random.default_rng(0).integers(-1000, 1000, 512, dtype=np.int32)

PRIMITIVES = """
#include <rocprim/rocprim.hpp>
__global__ void k(const int *in, int *sorted, int *scanned, int *sums, int *largest) {
    using Sort = rocprim::block_radix_sort<int, 256, 1>;
    using Scan = rocprim::block_scan<int, 256>;
    using Sum = rocprim::block_reduce<int, 256>;
    using Warp = rocprim::warp_reduce<int, warpSize>;
    __shared__ Sort::storage_type sort;
    __shared__ Scan::storage_type scan;
    __shared__ Sum::storage_type sum;
    __shared__ Warp::storage_type warps[256 / warpSize];
    int i = blockIdx.x * 256 + threadIdx.x, keys[] = {in[i]}, result;
    Sort().sort(keys, sort);
    sorted[i] = keys[0];
    Scan().inclusive_scan(in[i], scanned[i], scan);
    Sum().reduce(in[i], result, sum);
    if (threadIdx.x == 0) sums[blockIdx.x] = result;
    Warp().reduce(in[i], result, warps[threadIdx.x / warpSize], rocprim::maximum<int>());
    if (i % warpSize == 0) largest[i / warpSize] = result;
}"""


def run(text, gpu, args, **more):
    source = explorer.Source(text, language="hip")
    return explorer.run(source, gpu, global_size=512, local_size=256, args=args, mode="functional", **more)


@pytest.mark.parametrize(("gpu", "lanes"), [("mi100", 64), ("rx7900xtx", 32)])
def test_rocprims_block_and_warp_primitives(gpu, lanes):
    if not (INSTALLED / "rocprim").is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("librocprim-dev is not installed")
    empty = [np.zeros(size, np.int32) for size in (512, 512, 2, 512 // lanes)]
    # Debian's version is older than RDNA 3, so it is told that this is RDNA 2.
    options = [f"-I{INSTALLED}", *["-D__gfx1030__"] * (gpu == "rx7900xtx")]
    outputs = run(PRIMITIVES, gpu, [VALUES, *empty], options=options).outputs
    blocks = VALUES.reshape(2, 256)
    np.testing.assert_array_equal(outputs["sorted"], np.sort(blocks).ravel())
    np.testing.assert_array_equal(outputs["scanned"], blocks.cumsum(axis=1).ravel())
    np.testing.assert_array_equal(outputs["sums"], blocks.sum(axis=1))
    np.testing.assert_array_equal(outputs["largest"], VALUES.reshape(-1, lanes).max(axis=1))


@pytest.mark.parametrize("gpu", ["mi100", "rx7900xtx"])
def test_a_library_may_return_what_only_some_lanes_have_set(gpu, tmp_path):
    """As hipCUB's reductions do. The other lanes must still skip the branch."""
    (tmp_path / "hipcub").mkdir()
    (tmp_path / "hipcub" / "pairs.hpp").write_text("""
    __device__ inline int pair_sum(const int *values) {
        int sum;
        if (threadIdx.x < 128) sum = values[2 * threadIdx.x] + values[2 * threadIdx.x + 1];
        return sum;
    }""")
    text = """#include <hipcub/pairs.hpp>
    __global__ void k(const int *in, int *sums) {
        sums[blockIdx.x * 256 + threadIdx.x] = pair_sum(in + blockIdx.x * 256);
    }"""
    sums = run(text, gpu, [VALUES, np.zeros(512, np.int32)], options=[f"-I{tmp_path}"]).outputs["sums"]
    np.testing.assert_array_equal(sums.reshape(2, 256)[:, :128], VALUES.reshape(2, 128, 2).sum(axis=2))


@pytest.mark.parametrize(("gpu", "lanes"), [("hd5870", 64), ("mi100", 64), ("rx7900xtx", 32)])
def test_the_device_library_by_name(gpu, lanes):
    text = """
    extern "C" __device__ float __ocml_tanh_f32(float);
    __global__ void k(const int *in, float *curve, int *sums) {
        size_t i = __ockl_get_global_id(0);
        curve[i] = __ocml_tanh_f32(__ocml_ldexp_f32(in[i], -9));
        sums[i] = __ockl_wfred_add_i32(in[i]) + __ockl_lane_u32();
    }"""
    outputs = run(text, gpu, [VALUES, np.zeros(512, np.float32), np.zeros(512, np.int32)]).outputs
    np.testing.assert_allclose(outputs["curve"], np.tanh(VALUES / 512), rtol=1e-6)
    waves = VALUES.reshape(-1, lanes)
    np.testing.assert_array_equal(outputs["sums"], (waves.sum(axis=1)[:, None] + np.arange(lanes)).ravel())


def test_an_object_is_made_in_place():
    text = """#include <new>
    struct Twice { int value; __device__ Twice(int x) : value(2 * x) {} };
    __global__ void k(int *data) { int *at = data + blockIdx.x * 256 + threadIdx.x; new (at) Twice(*at); }"""
    np.testing.assert_array_equal(run(text, "mi100", [VALUES]).outputs[0], 2 * VALUES)
