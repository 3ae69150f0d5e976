"""Shuffles and votes, against their definitions in the HIP and CUDA programming guides."""

import numpy as np
import pytest

import explorer

WAVES = [("hd5870", 64, []), ("hd7970", 64, []), ("mi100", 64, []), ("rx7900xtx", 32, [])]
WAVES.append(("rx7900xtx", 64, ["-mwavefrontsize64"]))
DATA = np.random.default_rng(2).integers(0, 1000, 256, np.int32)
INDEX = np.arange(256)


def run(header, expressions, gpu, options, dtype=np.int64):
    """One row of results for each expression of `x`, from two blocks of 16 by 8 threads."""
    stores = "".join(f"out[{row} * 256 + i] = {text};" for row, text in enumerate(expressions))
    text = f"""{header}
    __global__ void k(const int* in, long long* out) {{
        int i = blockIdx.y * 128 + threadIdx.y * 16 + threadIdx.x, x = in[i];
        {stores}
    }}"""
    args = [DATA, np.zeros((len(expressions), 256), dtype)]
    launch = {"global_size": (16, 16), "local_size": (16, 8), "options": options, "mode": "functional"}
    return explorer.run(explorer.Source(text), gpu, args=args, **launch).outputs["out"]


def ballots(votes, width):
    masks = (votes.reshape(-1, width).astype(np.uint64) << np.arange(width, dtype=np.uint64)).sum(axis=1)
    return np.repeat(masks, width)


@pytest.mark.parametrize(("gpu", "wave", "options"), WAVES)
def test_shuffles(gpu, wave, options):
    lane = INDEX % wave
    cases = {
        "warpSize": np.full(256, wave),
        "__shfl(x, 5)": DATA[INDEX - lane + 5],
        "__shfl(x, x, 8)": DATA[INDEX // 8 * 8 + DATA % 8],
        "__shfl_up(x, 3)": DATA[np.where(lane >= 3, INDEX - 3, INDEX)],
        "__shfl_down(x, 3, 16)": DATA[np.where(INDEX % 16 < 13, INDEX + 3, INDEX)],
        "__shfl_xor(x, warpSize - 1)": DATA[INDEX ^ (wave - 1)],
        "__shfl_xor_sync(~0ull, (long long)x << 30, 1)": DATA[INDEX ^ 1].astype(np.int64) << 30,
    }
    np.testing.assert_array_equal(
        run("#include <hip/hip_runtime.h>", cases, gpu, options), list(cases.values())
    )


@pytest.mark.parametrize(("gpu", "wave", "options"), WAVES[1:])
def test_votes(gpu, wave, options):
    cases = {
        "__ballot(x & 1)": ballots(DATA & 1, wave),
        "__any(i == 70)": ballots(INDEX == 70, wave) != 0,
        "__all(i != 70)": ballots(INDEX == 70, wave) == 0,
    }
    out = run("#include <hip/hip_runtime.h>", cases, gpu, options, np.uint64)
    np.testing.assert_array_equal(out, np.array(list(cases.values()), np.uint64))


@pytest.mark.parametrize(("gpu", "wave", "options"), WAVES[:4])
def test_cuda_source_has_warps_of_32(gpu, wave, options):
    header = """#include <cooperative_groups.h>
    namespace cg = cooperative_groups;
    __device__ int total(int x) {
        for (int step = warpSize / 2; step; step /= 2) x += __shfl_down_sync(0xffffffff, x, step);
        return __shfl_sync(0xffffffff, x, 0);
    }"""
    cases = {
        "total(x)": np.repeat(DATA.reshape(-1, 32).sum(axis=1), 32),
        "cg::tiled_partition<16>(cg::this_thread_block()).shfl(x, 2)": DATA[INDEX // 16 * 16 + 2],
        "cg::this_thread_block().thread_rank()": INDEX % 128,
    }
    if gpu != "hd5870":
        cases["__ballot_sync(0xffffffff, x & 1)"] = ballots(DATA & 1, 32)
    np.testing.assert_array_equal(run(header, cases, gpu, options), list(cases.values()))


@pytest.mark.parametrize(("gpu", "wave", "options"), WAVES[:4])
def test_only_the_lane_that_is_read_needs_a_value(gpu, wave, options):
    header = """__device__ int leaders(const int* in, int i) {
        int value;
        if (i % 32 == 0) value = in[i];
        return __shfl_sync(0xffffffff, value, 0) + (i % 32 == 0);
    }"""
    (out,) = run(header, ["leaders(in, i)"], gpu, options)
    np.testing.assert_array_equal(out, DATA[INDEX // 32 * 32] + (INDEX % 32 == 0))


@pytest.mark.parametrize(("gpu", "wave", "options"), WAVES[:4])
def test_a_tile_reduces_and_scans(gpu, wave, options):
    header = """#include <cooperative_groups/reduce.h>
    #include <cooperative_groups/scan.h>
    namespace cg = cooperative_groups;
    #define TILE(n) cg::tiled_partition<n>(cg::this_thread_block())"""
    eights, warps = DATA.reshape(-1, 8), DATA.reshape(-1, 32)
    cases = {
        "cg::reduce(TILE(32), x, cg::plus<int>())": np.repeat(warps.sum(axis=1), 32),
        "cg::reduce(TILE(8), x, cg::less<int>())": np.repeat(eights.min(axis=1), 8),
        "cg::inclusive_scan(TILE(8), x, cg::greater<int>())": np.maximum.accumulate(eights, axis=1).ravel(),
        "cg::exclusive_scan(TILE(32), x)": warps.cumsum(axis=1).ravel() - DATA,
    }
    np.testing.assert_array_equal(run(header, cases, gpu, options), list(cases.values()))


@pytest.mark.parametrize(
    ("header", "mask", "width"),
    [
        ("__device__ long golden = 0x9e3779b97f4a7c15, none = -1l;", "0xffffffff", 32),
        ("#define ALL 0xffffffffu\n#define SEED 0x123456789abcdef", "ALL", 32),
        ("", "0xffffffffffffffff", 64),
        ("#define ALL ~0ull", "ALL", 64),
        ("constexpr unsigned long all{0xffffffffffffffff};", "all", 64),
    ],
)
def test_only_a_mask_decides_how_wide_cudas_warps_are(header, mask, width):
    (out,) = run(header, [f"__shfl_sync({mask}, x, 0)"], "mi100", [])
    np.testing.assert_array_equal(out, DATA[INDEX // width * width])


@pytest.mark.parametrize(("gpu", "wave", "options"), WAVES[:4])
def test_a_warp_reduces_and_matches(gpu, wave, options):
    warps = DATA.reshape(-1, 32)
    same = (warps[:, :, None] % 5 == warps[:, None, :] % 5) @ (1 << np.arange(32))
    cases = {
        "__reduce_add_sync(0xffffffff, x)": np.repeat(warps.sum(axis=1), 32),
        "__reduce_min_sync(0xffffffff, x - 500)": np.repeat(warps.min(axis=1), 32) - 500,
        "i & 1 ? __reduce_max_sync(0xaaaaaaaa, x) : 0": np.repeat(warps[:, 1::2].max(axis=1), 32)
        * (INDEX & 1),
        "__match_any_sync(0xffffffff, x % 5)": same.ravel(),
    }
    np.testing.assert_array_equal(run("", cases, gpu, options), list(cases.values()))
