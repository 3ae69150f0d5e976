"""LLVM's own division sequences must round correctly, which tests v_div_scale, _fmas and _fixup together."""

from fractions import Fraction

import numpy as np
import pytest

from explorer.compiler import Source, compile_source
from tests.isa.harness import GFX600, GFX908, GFX1100, check, difference, gpu_named, run, simulate
from tests.isa.values import F16, F32, F64, combinations, floats, flushed, random_bits

KERNEL = """#pragma OPENCL EXTENSION cl_khr_fp16 : enable
kernel void divide(global T* a, global T* b) { size_t i = get_global_id(0); a[i] /= b[i]; }"""


def hard_quotients(dtype):
    """Edge values, any bits, then quotients near the denormals and near overflow, some of them ties."""
    info, random, count = np.finfo(dtype), np.random.default_rng(1), 8192
    pairs = [combinations(floats(dtype), floats(dtype)), random_bits(dtype, (2, count))]
    for exponents in ((info.minexp - info.nmant - 3, info.minexp + 2), (info.maxexp - 3, info.maxexp + 2)):
        for digits in (3, info.nmant):
            x, y = 1 + random.integers(0, 2**digits, (2, count)) / 2**digits
            gap = random.integers(*exponents, count)
            top = gap // 2 + random.integers(-info.maxexp // 2, info.maxexp // 2, count)
            pairs.append([np.ldexp(x, top).astype(dtype), np.ldexp(y, top - gap).astype(dtype)])
    a, b = np.concatenate(pairs, axis=1)
    return a[: len(a) // 64 * 64], b[: len(a) // 64 * 64]


@pytest.mark.parametrize("gpu", [GFX600, GFX908, GFX1100])
@pytest.mark.parametrize(("name", "dtype"), [("half", F16), ("float", F32), ("double", F64)])
def test_division_is_correctly_rounded(gpu, name, dtype):
    a, b = hard_quotients(dtype)
    options = [f"-DT={name}", "-cl-fp32-correctly-rounded-divide-sqrt"]
    listing = compile_source(Source(KERNEL, language="opencl"), gpu_named(gpu).chip.processor, options)
    found, _ = simulate(gpu, listing, [a, b], len(a), 64)
    mode = flushed if (gpu, dtype) == (GFX600, F32) else np.asarray
    expected = mode(mode(a) / mode(b))
    assert not difference(
        found.view(f"u{min(a.itemsize, 4)}").reshape(len(a), -1).T, expected, {"a": a, "b": b}
    )


def test_fixup_gives_the_special_cases():
    a, b = combinations(*[np.array([0, -0.0, 2, -4, np.inf, -np.inf, np.nan], F32)] * 2)
    ordinary = np.isfinite(a / b) & (a / b != 0)
    expected = np.where(ordinary, np.copysign(F32(1), a / b), a / b)
    check(GFX908, {"v_div_fixup_f32 v8, 1.0, v1, v0": expected}, v0=a, v1=b)


def test_trig_preop_gives_the_digits_of_two_over_pi():
    digits = Fraction(0xA2F9836E4E441529FC2757D1F534DDC0DB6295993C439041, 2**192)  # as in fdlibm's table
    snippets = {f"v_trig_preop_f64 v[8:9], v[0:1], {segment}": ["v8", "v9"] for segment in range(3)}
    found, _ = run(GFX908, snippets, v0=np.array([1.0]))
    parts = [np.array([each["v8"][0], each["v9"][0]]).view(F64)[0] for each in found]
    assert 0 <= digits - sum(map(Fraction, parts)) < Fraction(1, 2**159)
