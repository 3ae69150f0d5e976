"""Geometry, interpolation, integer results of math functions, and halves, against NumPy."""

import math

import numpy as np
import pytest

from tests.languages.devices import EACH_REAL, WITH_DOUBLES, Launch
from tests.languages.expressions import DTYPES, Batch, Case


def norm(v):
    return np.hypot.reduce(abs(v), axis=1, keepdims=True)


def smoothstep(low, high, x):
    t = ((x - low) / (high - low)).clip(0, 1)
    return t * t * (3 - 2 * t)


def approximate_cases(real):
    """(expression, lanes in, inputs, expected). Lengths neither overflow nor underflow on the way."""
    dtype = np.dtype(DTYPES[real])
    x, y, z = np.random.default_rng(6).uniform(0.25, 2, (3, 64, 4)).astype(dtype).astype("f8")
    scales = 2.0 ** np.linspace(np.finfo(dtype).minexp + 4, np.finfo(dtype).maxexp - 4, 64).round()[:, None]
    for lanes in (1, 2, 3, 4):
        a, b = x[:, :lanes], -y[:, :lanes]
        yield "dot(x, y)", [a, b], (a * b).sum(axis=1, keepdims=True)
        yield "length(x)", [b * scales], norm(b * scales)
        yield "distance(x, y)", [a, b], norm(a - b)
        yield "normalize(x)", [b * scales], b / norm(b)
    signs = np.array([[1, -1, 1]])
    yield "cross(x, y)", [x[:, :3], y[:, :3] * signs], np.cross(x[:, :3], y[:, :3] * signs)
    yield "cross(x, y).xw", [x, y * [1, -1, 1, 1]], np.cross(x[:, :3], y[:, :3] * signs)[:, :2] * [1, 0]
    yield "normalize(x)", [x * [np.inf, 1, -np.inf, 1]], x * 0 + [0.5**0.5, 0, -(0.5**0.5), 0]
    yield "normalize(x)", [x * 0], x * 0
    yield "mix(x, y, z.x / 2)", [x, y, z], x + (y - x) * z[:, :1] / 2
    yield "smoothstep(x.x / 8, y.x + 1, z)", [x, y, z], smoothstep(x[:, :1] / 8, y[:, :1] + 1, z)
    yield "clamp(x, y.x, y.x + 1)", [x, y], x.clip(y[:, :1], y[:, :1] + 1)
    yield "fmin(x, y.x) + max(x, y) + ldexp(x, 3)", [x, y], np.fmin(x, y[:, :1]) + np.fmax(x, y) + x * 8
    yield f"({{ {real}4 c, s = sincos(x, &c); s * 2 + c; }})", [x], np.sin(x) * 2 + np.cos(x)
    if real == "float":
        yield "fast_length(x)", [x], norm(x)
        yield "fast_distance(x, -y)", [x, y], norm(x + y)
        yield "fast_normalize(x)", [x], x / norm(x)


@pytest.mark.parametrize(("real", "gpu"), EACH_REAL)
def test_geometry_and_interpolation(real, gpu):
    def typed(values):
        return f"{real}{values.shape[1]}".removesuffix("1")

    rows = list(approximate_cases(real))
    cases = [Case(typed(wanted), text, [(typed(v), v) for v in inputs]) for text, inputs, wanted in rows]
    tolerance = 8 * np.finfo(DTYPES[real]).eps
    for case, (_, _, wanted), got in zip(cases, rows, Batch(cases).on(gpu), strict=True):
        absolute = 0 if case.expression == "length(x)" else tolerance
        np.testing.assert_allclose(got, wanted, rtol=tolerance, atol=absolute, err_msg=case.label)


@pytest.mark.parametrize(("real", "gpu"), EACH_REAL)
def test_integer_results(real, gpu):
    rng = np.random.default_rng(7)
    x, y = (rng.uniform(-30, 30, (2, 64)) * [[1], [1e-4]]).astype(DTYPES[real])
    x[:8], y[:8] = [0.5, 1.5, 2.5, -3.5, 7.5, -0.25, 6.5, 129.5], 1  # ties go to the even quotient
    quotients = [round((a - math.remainder(a, b)) / b) for a, b in zip(x.tolist(), y.tolist(), strict=True)]
    expected = {
        "({ int q; remquo(x, y, &q); q % 128; })": np.fmod(quotients, 128),
        "({ int sign; lgamma_r(x, &sign); sign; })": [np.sign(math.gamma(value)) for value in x.tolist()],
        "ilogb(x * y)": np.frexp(x * y)[1] - 1,
        "ilogb(x - x) == FP_ILOGB0 && ilogb(x * NAN) == FP_ILOGBNAN && ilogb(x * INFINITY) == INT_MAX": [1]
        * 64,
    }
    batch = Batch([Case("int", text, [(real, x), (real, y)]) for text in expected])
    assert batch.differences(batch.on(gpu), expected.values()) == []


HALF_STORAGE = """
kernel void test(global const real *in, global half *halves, global float *out) {
    uint i = get_global_id(0);
    global half *mine = halves + 12 * i;
    vstore_half(in[i], 0, mine);
    vstore_half_rtz(in[i], 1, mine);
    vstore_half2_rtp((real2)(in[i], -in[i]), 1, mine);
    vstorea_half3_rtn((real3)(in[i], -in[i], 1), 1, mine);
    vstore_half3_rte((real3)(2, in[i], 3), 3, mine);
    vstore4((float4)(vload_half(0, mine), vloada_half3(1, mine).x, vload_half3(3, mine).yz), i, out);
}
"""


@pytest.mark.parametrize(("real", "gpu"), EACH_REAL)
def test_halves_are_stored_in_each_rounding_mode(real, gpu):
    rng = np.random.default_rng(8)
    x = (rng.uniform(-2, 2, 256) * 2.0 ** rng.integers(-28, 18, 256)).astype(DTYPES[real])
    x[:8] = [0, 1, 1 + 2**-11, 1 + 3 * 2**-11, 1 + 2**-11 + 2**-40, 65519, 65520, np.inf]
    with np.errstate(over="ignore"):
        nearest = x.astype("f2")
        up = np.where(nearest < x, np.nextafter(nearest, np.float16(np.inf)), nearest)
        down = np.where(nearest > x, np.nextafter(nearest, np.float16(-np.inf)), nearest)
    one = np.ones(256)
    halves = [
        nearest,
        np.where(x < 0, up, down),
        up,
        -down,
        down,
        -up,
        one,
        0 * one,
        0 * one,
        2 * one,
        nearest,
        3 * one,
    ]

    args = [x, np.zeros((256, 12), "f2"), np.zeros((256, 4), "f4")]
    outputs = Launch(HALF_STORAGE.replace("real", real), args, (256,), (64,)).on(gpu)
    np.testing.assert_array_equal(outputs[1], np.stack(halves, axis=1))
    np.testing.assert_array_equal(outputs[2], np.stack([nearest, down, nearest, 3 * one], axis=1))


@pytest.mark.parametrize("gpu", WITH_DOUBLES)
def test_half_arithmetic(gpu):
    x, y = np.random.default_rng(9).uniform(0.1, 4, (2, 64, 2)).astype("f2")
    wide_x, wide_y = x.astype("f8"), y.astype("f8")
    expected = {
        "fma(x, y, x)": wide_x * wide_y + wide_x,
        "exp(x)": np.exp(wide_x),
        "pow(x, y)": wide_x**wide_y,
        "clamp(x, (half)1, (half)2)": wide_x.clip(1, 2),
        "normalize(x)": wide_x / norm(wide_x),
        "nextafter(x, y) - x": np.nextafter(x, y) - x,
        "convert_half2_rtp(convert_int2_rtp(x) + 2048) - (half)2048": np.ceil(np.ceil(wide_x) / 2) * 2,
    }
    cases = [Case("half2", text, [("half2", x), ("half2", y)]) for text in expected]
    results = Batch(cases, "#pragma OPENCL EXTENSION cl_khr_fp16 : enable").on(gpu)
    for (text, wanted), got in zip(expected.items(), results, strict=True):
        np.testing.assert_allclose(got, wanted, rtol=2**-10, err_msg=text)
