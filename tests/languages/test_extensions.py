"""AMD's media operations, and the atomics that only the amdgcn chips have, against NumPy."""

import numpy as np
import pytest

from tests.languages.devices import GPUS, WITH_DOUBLES, Launch
from tests.languages.expressions import Batch, Case, mixed_values


def media_results(x, y, z):
    def parts(words, bits):
        return (words >> np.arange(0, 32, bits)) % 2**bits

    def total(values):
        return values.sum(axis=1, keepdims=True)

    both = x.astype("u8") << np.uint64(32) | y.astype("u8")
    apart = abs(parts(x, 8) - parts(y, 8))
    return {
        "amd_bitalign(x, y, z)": both >> (z % 32).astype("u8"),
        "amd_bytealign(x, y, z)": both >> (z % 4 * 8).astype("u8"),
        "amd_lerp(x, y, z)": total((parts(x, 8) + parts(y, 8) + parts(z, 8) % 2) // 2 << np.arange(0, 32, 8)),
        "amd_sad(x, y, z)": total(apart) + z,
        "amd_sadhi(x, y, z)": total(apart) * 65536 + z,
        "amd_msad(x, y, z)": total(apart * (parts(y, 8) != 0)) + z,
        "amd_sad4((uint4)x, (uint4)(y, y, x, y), z)": 3 * total(apart) + z,
        "amd_sadw(x, y, z)": total(abs(parts(x, 16) - parts(y, 16))) + z,
        "amd_sadd(x, y, z)": abs(x - y) + z,
        "amd_qsad((ulong)x << 16, y, (ulong)z << 32) >> 32 & 0xffff": (total(apart) + z) % 65536,
        "amd_bfm(x, y)": (2 ** (x % 32) - 1) << y % 32,
        "amd_bfe(x, y, z)": (x >> y % 32) % 2 ** (z % 32),
        "amd_median3(x, y, z)": np.sort([x, y, z], axis=0)[1],
        "amd_max3(x, y, z) - amd_min3(x, y, z)": np.ptp([x, y, z], axis=0),
        "amd_pack((float4)(amd_unpack0(x), amd_unpack1(x), amd_unpack2(x), amd_unpack3(x)))": x,
    }


@pytest.mark.parametrize("gpu", GPUS)
def test_media_operations(gpu):
    rng = np.random.default_rng(10)
    inputs = [("uint", mixed_values("uint", rng)) for _ in range(3)]
    expected = media_results(*(values.astype("i8") for _, values in inputs))
    batch = Batch([Case("uint", text, inputs) for text in expected])
    assert batch.differences(batch.on(gpu), expected.values()) == []


ATOMICS = """
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
kernel void test(global const long *in, global long *wide, global int *counters, global int *queue) {
    local long sum;
    long value = in[get_global_id(0)];
    sum = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atom_add(&sum, value);
    atom_min(wide + 1, value);
    atom_max((global ulong *)wide + 2, (ulong)value);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) atom_add(wide, sum);

    if (value > 0) queue[atomic_inc(counters)] = get_global_id(0);
    int seen = 0, old;
    while ((old = atomic_cmpxchg(counters + 1, seen, seen + 3)) != seen) seen = old;
}
"""


@pytest.mark.parametrize("gpu", WITH_DOUBLES)
def test_wide_atomics_and_global_atomics_that_return(gpu):
    values = np.random.default_rng(11).integers(-(2**50), 2**50, 128)
    args = [values, np.zeros(3, "i8"), np.zeros(2, "i4"), np.zeros(128, "i4")]
    outputs = Launch(ATOMICS, args, (128,), (64,)).on(gpu)
    positive = np.flatnonzero(values > 0).tolist()
    assert outputs[1].tolist() == [values.sum(), values.min(), values[values < 0].max()]
    assert outputs[2].tolist() == [len(positive), 3 * 128]
    assert sorted(outputs[3][: len(positive)]) == positive


def test_an_atomic_counter_gives_each_work_item_its_own_number():
    text = """#pragma OPENCL EXTENSION cl_ext_atomic_counters_32 : enable
    kernel void test(counter32_t next, global uint *out) { out[get_global_id(0)] = atomic_inc(next); }"""
    outputs = Launch(text, [np.zeros(1, "u4"), np.zeros(128, "u4")], (128,), (64,)).on("hd7970")
    assert outputs[0] == 128 and sorted(outputs[1]) == list(range(128))
