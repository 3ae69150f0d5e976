"""Floating-point arithmetic in 16, 32 and 64 bits, against NumPy and exact fractions."""

import numpy as np
import pytest

from tests.isa.harness import GFX600, GFX908, GFX1030, GFX1100, Near, check
from tests.isa.values import (
    F16,
    F32,
    F64,
    I16,
    I32,
    combinations,
    floats,
    flushed,
    fused,
    highest,
    lowest,
    random_bits,
)

FLUSH = {"float_denorm_mode_32": 0, "float_denorm_mode_16_64": 0}
WIDTHS = pytest.mark.parametrize("dtype", [F16, F32, F64])


def spell(dtype, code):
    """`d`, `a`, `b` and `c` become registers of the type's width, and `#` its name."""
    for name, first in (("d", 8), ("a", 0), ("b", 2), ("c", 4)):
        code = code.replace(f" {name},", f" v[{first}:{first + (dtype == F64)}],")
    return code.replace("#", f"f{np.finfo(dtype).bits}").removesuffix(",")


@WIDTHS
@pytest.mark.parametrize("flushes", [False, True])
def test_arithmetic_follows_the_denormal_mode(dtype, flushes):
    inputs = combinations(floats(dtype), floats(dtype))
    mode = flushed if flushes else np.asarray
    a, b = map(mode, inputs)
    cases = {
        "v_add_# d, a, b,": a + b,
        "v_mul_# d, a, b,": a * b,
        "v_min_# d, a, b,": lowest(a, b),
        "v_max_# d, a, b,": highest(a, b),
        "v_floor_# d, a,": np.floor(a),
        "v_ceil_# d, a,": np.ceil(a),
        "v_trunc_# d, a,": np.trunc(a),
        "v_rndne_# d, a,": np.rint(a),
        "v_fract_# d, a,": np.minimum(a - np.floor(a), np.nextafter(dtype(1), dtype(0))),
        "v_frexp_mant_# d, a,": np.frexp(a)[0],
    }
    if dtype != F64:
        cases |= {"v_sub_# d, a, b,": a - b, "v_subrev_# d, a, b,": b - a}
    cases = {spell(dtype, code): mode(expected) for code, expected in cases.items()}
    check(GFX908, cases, v0=inputs[0], v2=inputs[1], descriptor=FLUSH if flushes else None)


@WIDTHS
def test_exponents(dtype):
    info, whole = np.finfo(dtype), I16 if dtype == F16 else I32
    limits = np.iinfo(whole)
    powers = [0, 1, -1, -3, info.minexp, info.minexp - info.nmant, 2 * info.maxexp, limits.min, limits.max]
    a, power = combinations(floats(dtype), np.array(powers, whole))
    cases = {
        spell(dtype, "v_ldexp_# d, a, v2"): np.ldexp(a, power),
        spell(dtype, f"v_frexp_exp_i{limits.bits}_# v8, a,"): np.where(
            np.isfinite(a), np.frexp(a)[1], 0
        ).astype(whole),
    }
    check(GFX908, cases, v0=a, v2=power)


def cancelling(dtype):
    """Edge values, then sums that keep only what rounding the product would lose."""
    edges = combinations(*[floats(dtype)[[0, 2, 4, 5, 7, 8, 9, 12, 15, 18]]] * 3)
    x, y = np.random.default_rng(1).uniform(1, 2, (2, 200)).astype(dtype)
    return [np.concatenate(parts) for parts in zip(edges, (x, y, -(x * y)), strict=True)]


@WIDTHS
def test_fma_rounds_once(dtype):
    a, b, c = cancelling(dtype)
    expected = fused(a, b, c)
    cases = {spell(dtype, "v_fma_# d, a, b, c,"): expected}
    if dtype != F64:
        three, literal = np.full_like(a, 3), hex(dtype(3).view(f"u{a.itemsize}"))
        cases |= {
            spell(dtype, "v_mov_b32 d, v4\nv_fmac_# d, a, b,"): expected,
            spell(dtype, f"v_fmaak_# d, a, b, {literal}"): fused(a, b, three),
            spell(dtype, f"v_fmamk_# d, a, {literal}, c,"): fused(a, three, c),
        }
    check(GFX1030, cases, v0=a, v2=b, v4=c)


@pytest.mark.parametrize("dtype", [F16, F32])
def test_mad_rounds_twice_and_always_flushes(dtype):
    inputs = cancelling(dtype)
    a, b, c = map(flushed, inputs)
    expected, literal = flushed(flushed(a * b) + c), hex(dtype(3).view(f"u{a.itemsize}"))
    cases = {
        spell(dtype, "v_mad_# d, a, b, c,"): expected,
        spell(dtype, "v_mov_b32 d, v4\nv_mac_# d, a, b,"): expected,
        spell(dtype, f"v_madak_# d, a, b, {literal}"): flushed(a * b) + 3,
        spell(dtype, f"v_madmk_# d, a, {literal}, c,"): flushed(a * 3 + c),
    }
    check(GFX908, cases, v0=inputs[0], v2=inputs[1], v4=inputs[2])


def test_legacy_forms_take_zero_times_anything_as_zero():
    a, b, c = cancelling(F32)
    zero = (a == 0) | (b == 0)
    once = np.where(zero, c, fused(a, b, c))
    cases = {
        "v_mul_dx9_zero_f32 v8, v0, v1": np.where(zero, 0, a * b),
        "v_fma_dx9_zero_f32 v8, v0, v1, v2": once,
        "v_mov_b32 v8, v2\nv_fmac_dx9_zero_f32 v8, v0, v1": once,
    }
    check(GFX1100, cases, v0=a, v1=b, v2=c)
    x, y, z = map(flushed, (a, b, c))
    twice = flushed(flushed(np.where((x == 0) | (y == 0), 0, x * y)) + z)
    cases = {
        "v_mad_legacy_f32 v8, v0, v1, v2": twice,
        "v_mov_b32 v8, v2\nv_mac_legacy_f32 v8, v0, v1": twice,
        "v_min_legacy_f32 v8, v0, v1": np.where(a < b, a, b),
        "v_max_legacy_f32 v8, v0, v1": np.where(a >= b, a, b),
    }
    check(GFX600, cases, v0=a, v1=b, v2=c)


@pytest.mark.parametrize("dtype", [F16, F32])
def test_three_way_minima(dtype):
    a, b, c = combinations(*[np.array([-np.inf, -2, 0, 1, 3, np.nan], dtype)] * 3)
    least = np.fmin(np.fmin(a, b), c)
    cases = {
        "v_min3_# d, a, b, c,": least,
        "v_max3_# d, a, b, c,": np.fmax(np.fmax(a, b), c),
        "v_med3_# d, a, b, c,": np.where(np.isnan([a, b, c]).any(0), least, np.sort([a, b, c], 0)[1]),
        "v_minmax_# d, a, b, c,": np.fmax(np.fmin(a, b), c),
        "v_maxmin_# d, a, b, c,": np.fmin(np.fmax(a, b), c),
    }
    check(GFX1100, {spell(dtype, code): each for code, each in cases.items()}, v0=a, v2=b, v4=c)


@WIDTHS
def test_transcendentals_are_within_one_ulp(dtype):
    """Their f32 forms flush denormals in every mode."""
    spread = np.random.default_rng(1).uniform(-20, 20, 500).astype(dtype)
    given = np.concatenate([floats(dtype), spread, random_bits(dtype, 500)])
    mode = flushed if dtype == F32 else np.asarray
    x = mode(given).astype(F64)
    functions = {"rcp": 1 / x, "sqrt": np.sqrt(x), "rsq": 1 / np.sqrt(x)}
    if dtype != F64:
        functions |= {"exp": np.exp2(x), "log": np.log2(x)}
    cases = {spell(dtype, f"v_{name}_# d, a,"): Near(mode(y.astype(dtype))) for name, y in functions.items()}
    check(GFX908, cases, v0=given)


@pytest.mark.parametrize("dtype", [F16, F32])
def test_sine_and_cosine_take_turns(dtype):
    turns = np.random.default_rng(1).uniform(-3, 3, 500).astype(dtype)
    turns = turns[turns * 4 % 1 != 0]
    angle = 2 * np.pi * turns.astype(F64)
    sine, cosine = spell(dtype, "v_sin_# d, a,"), spell(dtype, "v_cos_# d, a,")
    check(
        GFX908, {sine: Near(np.sin(angle).astype(dtype)), cosine: Near(np.cos(angle).astype(dtype))}, v0=turns
    )
    # The examples of the RDNA 3 guide, and the quarters.
    special = np.array([-np.inf, np.finfo(dtype).min, -0.0, 0.25, np.inf, np.nan], dtype)
    cases = {
        sine: np.array([np.nan, 0, -0.0, 1, np.nan, np.nan], dtype),
        cosine: np.array([np.nan, 1, 1, 0, np.nan, np.nan], dtype),
    }
    check(GFX1100, cases, v0=special)


def test_forms_that_avoid_infinity():
    x = np.array([0, -0.0, 4, np.inf], F32)
    most, double_most = np.finfo(F32).max, np.finfo(F64).max
    cases = {
        "v_rcp_clamp_f32 v8, v0": np.array([most, -most, 0.25, 0], F32),
        "v_rsq_clamp_f32 v8, v0": np.array([most, -most, 0.5, 0], F32),
        "v_rcp_legacy_f32 v8, v0": np.array([0, -0.0, 0.25, 0], F32),
        "v_log_clamp_f32 v8, v0": np.array([-most, -most, 2], F32),
        "v_rsq_clamp_f64 v[8:9], v[2:3]": np.array([double_most, -double_most, 0.5, 0]),
    }
    check(GFX600, cases, v0=x, v2=x.astype(F64))


def test_cube_map_coordinates():
    """One point on each face, by the table in OpenGL's specification."""
    x, y, z = np.array([[5, 1, 2], [-5, 1, 2], [1, 5, 2], [1, -5, 2], [1, 2, 5], [1, 2, -5]], F32).T
    cases = {
        "v_cubeid_f32 v8, v0, v1, v2": np.arange(6, dtype=F32),
        "v_cubesc_f32 v8, v0, v1, v2": np.array([-2, 2, 1, 1, 1, -1], F32),
        "v_cubetc_f32 v8, v0, v1, v2": np.array([-1, -1, 2, -2, -2, -2], F32),
        "v_cubema_f32 v8, v0, v1, v2": np.array([10, -10] * 3, F32),
        "v_mullit_f32 v8, v0, v1, v2": np.where(z > 0, x * y, np.finfo(F32).min),
    }
    check(GFX1100, cases, v0=x, v1=y, v2=z)


def test_mode_register_switches_denormals_while_running():
    tiny = np.array([1e-40], F32)
    cases = {
        "s_denorm_mode 12\nv_add_f32 v8, v0, v0": tiny * 0,
        "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 2), 3\nv_add_f32 v8, v0, v0": tiny * 2,
        "s_getreg_b32 s8, hwreg(HW_REG_MODE, 4, 6)": {"s8": np.array([0b111111], I32)},
    }
    check(GFX1100, cases, v0=tiny)
