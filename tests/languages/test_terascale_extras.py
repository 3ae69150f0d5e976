"""What LLVM has no instruction for on TeraScale, from OpenCL and HIP."""

import numpy as np
import pytest

import explorer
from explorer.compiler import Source, compile_source

N = 256
INDEX = np.arange(N, dtype=np.uint32)
OLD, VALUE = np.random.default_rng(1).integers(0, 2**32, (2, N), np.uint32)


def outputs(text, gpu, *args, **options):
    return explorer.run(
        explorer.Source(text), gpu, global_size=N, local_size=64, args=list(args), **options
    ).outputs


@pytest.mark.parametrize("gpu", ["hd5870", "hd6970"])
def test_each_atomic_returns_the_old_value(gpu):
    signed = OLD.view(np.int32), VALUE.view(np.int32)
    updates = {
        "add(p, v)": OLD + VALUE,
        "sub(p, v)": OLD - VALUE,
        "inc(p)": OLD + 1,
        "and(p, v)": OLD & VALUE,
        "or(p, v)": OLD | VALUE,
        "xor(p, v)": OLD ^ VALUE,
        "min(p, v)": np.minimum(OLD, VALUE),
        "max(p, v)": np.maximum(OLD, VALUE),
        "min((global int *)p, (int)v)": np.minimum(*signed).view(np.uint32),
        "max((global int *)p, (int)v)": np.maximum(*signed).view(np.uint32),
        "xchg(p, v)": VALUE,
        "cmpxchg(p, *p ^ i % 2, v)": np.where(INDEX % 2, OLD, VALUE),
    }
    body = "".join(f"*old = atomic_{call}; p += {N}; old += {N};\n" for call in updates)
    text = f"""kernel void k(global uint *p, global uint *old, global uint *values) {{
        uint i = get_global_id(0), v = values[i]; p += i; old += i; {body} }}"""
    memory = np.tile(OLD, len(updates))
    found = outputs(text, gpu, memory, memory * 0, VALUE)
    assert np.array_equal(found[0], np.concatenate(list(updates.values())))
    assert np.array_equal(found[1], memory)


@pytest.mark.parametrize("level", ["-O1", "-O3"])
def test_tickets_are_taken_in_loops_and_branches(level):
    text = """kernel void k(global uint *owners, global uint *counters) {
        uint i = get_global_id(0), mine[5];
        for (uint k = 0; k < i % 5; k++)
            mine[k] = (i + k) % 3 ? 2 * atomic_inc(counters) : 2 * gds_add(9, 1) + 1;
        for (uint k = 0; k < i % 5; k++) owners[mine[k]] = 1 + 5 * i + k;
    }"""
    owners = outputs(text, "hd5870", np.zeros(4 * N, np.uint32), np.zeros(1, np.uint32), options=[level])[0]
    for tickets, is_global in ((owners[::2], True), (owners[1::2], False)):
        expected = [1 + 5 * i + k for i in range(N) for k in range(i % 5) if bool((i + k) % 3) == is_global]
        assert sorted(tickets[: len(expected)]) == expected and not tickets[len(expected) :].any()


def test_gds_answers_share_a_clause_with_other_fetches():
    text = """kernel void k(global uint *out, const global uint *restrict a, const global uint *restrict b) {
        uint i = get_global_id(0), first = a[i];
        gds_xchg(i, first);
        uint second = b[i], old = gds_max(i, i), third = a[255 - i];
        out[i] = (second + old ^ third) + gds_add(i, 0);
    }"""
    expected = (VALUE + OLD ^ OLD[::-1]) + np.maximum(OLD, INDEX)
    assert np.array_equal(outputs(text, "hd5870", INDEX * 0, OLD, VALUE)[0], expected)


def test_hip_adds_floats_in_a_loop_of_swaps():
    text = """__device__ unsigned tickets = 7;
    __global__ void k(unsigned *total, unsigned *out) {
        unsigned i = blockIdx.x * blockDim.x + threadIdx.x, old = 0, seen;
        do old = atomicCAS(total, seen = old, __float_as_uint(__uint_as_float(old) + i)); while (old != seen);
        out[atomicInc(&tickets, 1000) - 7] = i;
    }"""
    found = outputs(text, "hd5870", np.zeros(1, np.uint32), INDEX * 0)
    assert found[0].view(np.float32)[0] == INDEX.sum() and np.array_equal(np.sort(found[1]), INDEX)


SAD = """kernel void plain(global uint *x, global uint *y) {
    uint i = get_global_id(0);
    x[i] = amd_sad(x[i], 0x3f800000, amd_sad(x[i] ^ 0x80000000, y[i], amd_sad(0x01020304u, 0u, 0u)));
    y[i] = amd_sad(y[i], 0xffffffffu, 0x7f800001u);
}
kernel void fused(global uint *x, global uint *y) {
    uint i = get_global_id(0);
    x[i] = amd_sad(x[i], y[i], (uint)fma((float)i, (float)i, 2.0f));
}"""


def distance(a, b):
    b = np.full(N, b, np.uint32)
    return abs(a.view(np.uint8).astype(int) - b.view(np.uint8)).reshape(-1, 4).sum(axis=1)


@pytest.mark.parametrize("gpu", ["hd5870", "hd5770", "hd6970", "hd7970"])
def test_sad_is_right_whatever_its_sources_look_like_as_floats(gpu):
    expected = distance(OLD, 0x3F800000) + distance(OLD ^ 0x80000000, VALUE) + 10
    found = outputs(SAD, gpu, OLD, VALUE, kernel="plain")
    assert np.array_equal(found[0], expected)
    assert np.array_equal(found[1], distance(VALUE, 0xFFFFFFFF) + 0x7F800001)
    assert np.array_equal(
        outputs(SAD, gpu, OLD, VALUE, kernel="fused")[0], distance(OLD, VALUE) + INDEX**2 + 2
    )


def test_sad_is_one_instruction_unless_the_kernel_needs_fma():
    plain, fused = compile_source(Source(SAD, language="opencl"), "cypress").text.split("fused:")
    assert (plain.count("SAD_ACCUM_UINT"), plain.count("FMA")) == (4, 0)
    assert (fused.count("SAD_ACCUM_UINT"), fused.count("FMA")) == (0, 1)
