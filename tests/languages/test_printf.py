import re

import numpy as np
import pytest

import explorer

GPUS = ["hd7970", "mi100", "rx7900xtx"]


def printed(text, gpu, args=(), threads=1, **more):
    launch = {"global_size": threads, "local_size": min(threads, 64), "mode": "functional"}
    return explorer.run(explorer.Source(text), gpu, args=list(args), **launch, **more).printed


@pytest.mark.parametrize("gpu", GPUS)
def test_opencl_values(gpu):
    text = r"""kernel void k(global float4* f, long n) {
        printf("%s: %d%% 'é' \"\\\t", "four", -7);
        printf("%.2v4hlf %v3hd %#v2hhx\n", *f, (short3)(1, -2, 3), (uchar2)(250, 11));
        printf("%ld %.12f %8.1e|%-*c|%s\n", n, 0.1, f->y, 3, 'x', n > 0 ? "yes" : "no");
    }"""
    assert printed(text, gpu, [np.float32([1, 2.5, -3, 4]), 2**40]) == (
        "four: -7% 'é' \"\\\t1.00,2.50,-3.00,4.00 1,-2,3 0xfa,0xb\n"
        "1099511627776 0.100000000000  2.5e+00|x  |yes\n"
    )


@pytest.mark.parametrize("gpu", GPUS)
def test_hip_prints_from_each_thread_that_calls(gpu):
    text = r"""#include <cstdio>
    __global__ void k(const char* name) {
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i % 3 == 0) std::printf("%s %03d %g %zu\n", name, i, i * 0.5f, sizeof(long));
    }"""
    lines = printed(text, gpu, [np.frombuffer(b"lane\0", np.int8)], 192).splitlines()
    assert sorted(lines) == [f"lane {i:03} {i / 2:g} 8" for i in range(0, 192, 3)]


def test_a_full_buffer_counts_what_it_lost():
    text = r'kernel void k() { for (int i = 0; i < 4; i++) printf("%v16ld\n", (long16)(7)); }'
    *lines, note = printed(text, "mi100", threads=2048).splitlines()
    kept = (2**20 - 8) // (4 + 128)
    assert lines == [",".join("7" * 16)] * kept
    assert re.search(rf"full: {4 * 2048 - kept} more", note)


def test_a_format_must_be_a_literal():
    with pytest.raises(explorer.ExplorerError, match=r":2:2: .*string literal"):
        printed(
            "__global__ void k(const char* format) {\n printf(format, 1); }", "mi100", [np.zeros(1, np.int8)]
        )
