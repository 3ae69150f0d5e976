"""The library compiles in full, and to the instructions that a reader of the listing expects."""

import itertools
import re

import pytest

from explorer.compiler import Source, compile_source
from tests.languages.expressions import INTEGERS

PROBES = """
#define PROBE(name, T, statement) \\
    kernel void name(global T *p, local T *l) { \\
        uint i = get_local_id(0); T x = p[i], y = p[i + 99]; statement; }
PROBE(multiply_add, uint, p[i] = mad24(x, y, i))
PROBE(root, float, p[i] = native_rsqrt(x))
PROBE(power, float, p[i] = native_exp2(x))
PROBE(square, float, p[i] = pow(x, 2.0f))
PROBE(local_barrier, int, p[i] = l[i] = y; barrier(CLK_LOCAL_MEM_FENCE); l[i + 99] = l[x])
PROBE(global_barrier, int, p[i] = l[i] = y; barrier(CLK_GLOBAL_MEM_FENCE); l[i + 99] = l[x])
"""


def instructions(processor, kernel):
    text = compile_source(Source(PROBES, "opencl"), processor).text
    body = re.search(rf"(?ms)^{kernel}:.*?^\.Lfunc_end", text)[0]
    return [re.sub(r"_e(32|64)$", "", name) for name in re.findall(r"(?m)^\s+([a-zA-Z]\w+)", body)]


@pytest.mark.parametrize("processor", ["gfx600", "gfx908", "gfx1100"])
@pytest.mark.parametrize(
    ("kernel", "only"), [("root", "v_rsq_f32"), ("power", "v_exp_f32"), ("square", "v_mul_f32")]
)
def test_one_float_instruction_on_amdgcn(processor, kernel, only):
    assert [name for name in instructions(processor, kernel) if name.endswith("_f32")] == [only]


@pytest.mark.parametrize(
    ("kernel", "only"), [("root", "RECIPSQRT_IEEE"), ("power", "EXP_IEEE"), ("square", "MUL_IEEE")]
)
def test_one_float_instruction_on_r600(kernel, only):
    assert [name for name in instructions("cypress", kernel) if name.endswith("_IEEE")] == [only]


@pytest.mark.parametrize("processor", ["gfx600", "gfx908", "gfx1100"])
def test_mad24_uses_the_24_bit_multiplier(processor):
    assert "v_mad_u32_u24" in instructions(processor, "multiply_add")


def test_a_barrier_fences_only_the_memory_that_it_names():
    assert "buffer_gl0_inv" in instructions("gfx1100", "global_barrier")
    assert "buffer_gl0_inv" not in instructions("gfx1100", "local_barrier")


def test_every_spelling_of_a_conversion_load_or_store_exists():
    widths, modes = ("", 2, 3, 4, 8, 16), ("", "_rte", "_rtz", "_rtp", "_rtn")
    lines = []
    for n, mode in itertools.product(widths, modes):
        forms = [*itertools.product(INTEGERS, ("", "_sat")), ("float", ""), ("double", "")]
        lines += [f"as_{t}{n}(convert_{t}{n}{sat}{mode}((short{n})1));" for t, sat in forms]
        lines += [f"vstore{a}_half{n}{mode}(vload{a}_half{n}(0, h), 0, h);" for a in ("", "a")]
    lines += [f"vstore{n}(vload{n}(0, p), 0, p);" for n in widths[1:]]
    text = "\n".join(
        ["static void unused(global half *h, local long *p) {", *lines, "}", "kernel void k() {}"]
    )
    assert compile_source(Source(text, "opencl"), "gfx908").kernel().name == "k"
