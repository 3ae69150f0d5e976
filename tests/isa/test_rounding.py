"""The four rounding modes, against exact fractions."""

from fractions import Fraction

import numpy as np
import pytest

from tests.isa import r600_harness
from tests.isa.harness import GFX600, GFX908, GFX1100, check
from tests.isa.values import (
    DOWN,
    F16,
    F32,
    F64,
    I16,
    I32,
    NEAREST,
    TO_ZERO,
    U16,
    U32,
    UP,
    combinations,
    floats,
    flushed,
    fused,
    random_bits,
    rounded,
)

MODES = pytest.mark.parametrize("mode", [NEAREST, UP, DOWN, TO_ZERO])


def operands(dtype):
    """Edge values, values of any size, values of like sizes, and sums that all but cancel."""
    edges = [each[::7] for each in combinations(*[floats(dtype)] * 3)]
    a, b, c = np.random.default_rng(3).normal(size=(3, 256)).astype(dtype)
    tiny = dtype(np.finfo(dtype).tiny)
    parts = (edges, random_bits(dtype, (3, 512)), (a, b, c), (a, b, -(a * b)), (a * tiny, b, c * tiny))
    return [np.concatenate(each) for each in zip(*parts, strict=True)]


def added(a, b, mode):
    return fused(a, np.ones_like(a), b, mode)


def multiplied(a, b, mode):
    return fused(a, b, np.copysign(0, a * b).astype(a.dtype), mode)


def scaled(values, dtype, mode, powers=None):
    def one(value, power):
        return (
            rounded(Fraction(value) * Fraction(2) ** power, dtype, mode) if 0 < abs(value) < np.inf else value
        )

    return np.array(list(map(one, values.tolist(), powers or [0] * len(values))), dtype)


def setting(mode, dtype):
    """The other field gets another mode, which must not matter."""
    single, double = (mode, 3 - mode) if dtype == F32 else (3 - mode, mode)
    return {"float_round_mode_32": single, "float_round_mode_16_64": double}


@MODES
@pytest.mark.parametrize("dtype", [F16, F32, F64])
def test_arithmetic(dtype, mode):
    a, b, c = operands(dtype)
    t, span = f"f{8 * a.itemsize}", 3 * np.finfo(dtype).maxexp
    powers = np.random.default_rng(4).integers(-span, span, len(a)).astype(I32)
    r, x, y, z = (f"v[{n}:{n + 1}]" if dtype == F64 else f"v{n}" for n in (8, 0, 2, 4))
    cases = {
        f"v_add_{t} {r}, {x}, {y}": added(a, b, mode),
        f"v_mul_{t} {r}, {x}, {y}": multiplied(a, b, mode),
        f"v_fma_{t} {r}, {x}, {y}, {z}": fused(a, b, c, mode),
        f"v_ldexp_{t} {r}, {x}, v6": scaled(a, dtype, mode, powers.tolist()),
        f"v_fract_{t} {r}, {x}": np.minimum(added(a, -np.floor(a), mode), np.nextafter(dtype(1), dtype(0))),
    }
    if dtype != F64:
        cases[f"v_sub_{t} v8, v0, v2"] = cases[f"v_subrev_{t} v8, v2, v0"] = added(a, -b, mode)
    if dtype != F16:
        cases[f"s_mov_b64 vcc, 0\nv_div_fmas_{t} {r}, {x}, {y}, {z}"] = fused(a, b, c, mode)
    if dtype == F32:
        cases["v_mov_b32 v8, v4\nv_fmac_f32 v8, v0, v2"] = fused(a, b, c, mode)
        product = flushed(multiplied(flushed(a), flushed(b), mode))
        cases["v_mad_f32 v8, v0, v2, v4"] = flushed(added(product, flushed(c), mode))
        cases["v_mul_legacy_f32 v8, v0, v2"] = np.where((a == 0) | (b == 0), F32(0), multiplied(a, b, mode))
    if dtype == F16:
        cases["v_pk_fma_f16 v8, v0, v2, v4"] = fused(a, b, c, mode)
    check(GFX908, cases, descriptor=setting(mode, dtype), v0=a, v2=b, v4=c, v6=powers)


@MODES
def test_a_scaled_quotient_is_rounded_once(mode):
    """With VCC set, a quotient below 2 is scaled by 2 ** -64, here into the denormals."""
    a, b, c = (np.random.default_rng(8).normal(size=(3, 64)) * [[2.0**-70], [1], [2.0**-70]]).astype(F32)
    exact = (
        Fraction(x) * Fraction(y) + Fraction(z)
        for x, y, z in zip(*(v.tolist() for v in (a, b, c)), strict=True)
    )
    cases = {
        "s_mov_b64 vcc, -1\nv_div_fmas_f32 v8, v0, v1, v2": F32(
            [rounded(x / 2**64, F32, mode) for x in exact]
        )
    }
    check(GFX908, cases, descriptor=setting(mode, F32), v0=a, v1=b, v2=c)


@MODES
def test_conversions(mode):
    words = np.concatenate([random_bits(U32, 250), U32([0, 1, 2**24 + 1, 2**31, 2**32 - 1, 65535])])
    cases = {
        f"v_cvt_f32_{t} v8, v0": scaled(words.view(d), F32, mode) for t, d in (("u32", U32), ("i32", I32))
    }
    check(GFX908, cases, descriptor=setting(mode, F32), v0=words)

    rng = np.random.default_rng(5)
    doubles = np.concatenate([floats(F64), rng.normal(size=237) * 2.0 ** rng.integers(-160, 135, 237)])
    singles = np.concatenate([floats(F32), rng.normal(size=237) * 2.0 ** rng.integers(-28, 19, 237)]).astype(
        F32
    )
    cases = {
        "v_cvt_f32_f64 v8, v[2:3]": scaled(doubles, F32, mode),
        "v_cvt_f16_f32 v8, v1": scaled(singles, F16, mode),
        "v_cvt_f16_u16 v8, v0": scaled(words.astype(U16), F16, mode),
        "v_cvt_f16_i16 v8, v0": scaled(words.astype(I16), F16, mode),
    }
    check(GFX908, cases, descriptor=setting(mode, F64), v0=words, v1=singles, v2=doubles)


@pytest.mark.parametrize(
    ("gpu", "choose"),
    [
        (GFX600, "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 2), {}"),
        (GFX908, "s_mov_b32 s8, {}\ns_setreg_b32 hwreg(HW_REG_MODE, 0, 4), s8"),
        (GFX1100, "s_round_mode {}"),
    ],
)
def test_a_kernel_changes_its_mode(gpu, choose):
    a, b = np.random.default_rng(6).normal(size=(2, 64)).astype(F32)
    modes = (UP, NEAREST, TO_ZERO, DOWN)
    check(gpu, {f"{choose.format(m)}\nv_mul_f32 v8, v0, v1": multiplied(a, b, m) for m in modes}, v0=a, v1=b)


@MODES
def test_terascale_sets_the_modes_from_the_next_bundle_on(mode):
    a, b = np.random.default_rng(7).normal(size=(2, 64)).astype(F32)
    code = f"""SET_MODE {mode}, {3 - mode},
               MUL_IEEE * T3.Y, T2.X, T2.Y,
               MUL_IEEE * T3.X, T2.X, T2.Y,
               FLT32_TO_FLT64 T4.X, T2.X,
               FLT32_TO_FLT64 T4.Y, 0.0,
               MOV * T4.Z, 1,
               ADD_64 T3.Z, T4.Y, literal.x,
               ADD_64 * T3.W, T4.X, T4.Z,
               {0x3E10_0000}(0.14), 0(0.0)"""
    small = np.full(64, 0x3E10_0000_0000_0001, np.uint64).view(F64)
    low, high = added(a.astype(F64), small, 3 - mode).view(U32).reshape(-1, 2).T.copy()
    r600_harness.check(code, [multiplied(a, b, mode), a * b, low, high], [a, b])
