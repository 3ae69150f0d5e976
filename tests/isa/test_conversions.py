"""Conversions and packing, against NumPy's casts."""

import numpy as np

from tests.isa.harness import GFX908, GFX1100, check
from tests.isa.values import F16, F32, F64, I16, I32, U16, U32, floats, flushed, halves, integers, random_bits

TIES = [
    0.49999997,
    1.5,
    -1.5,
    3.5,
    254.5,
    256,
    2049,
    2051,
    65519,
    65520,
    32768,
    -32769,
    2**31,
    -(2**31),
    2**32,
]
singles = np.concatenate([floats(F32), np.array([*TIES, 2.0**-25, 3 * 2.0**-25], F32), random_bits(F32, 988)])
every_half = np.arange(0, 65536, 31).astype(U16).view(F16)


def truncated(values, dtype):
    """Toward zero and saturating, with NaN as 0."""
    limits = np.iinfo(dtype)
    return np.clip(np.nan_to_num(values.astype(F64)), limits.min, limits.max).astype(dtype)


def test_from_single():
    wide = singles.astype(F64)
    cases = {
        "v_cvt_i32_f32 v8, v0": truncated(singles, I32),
        "v_cvt_u32_f32 v8, v0": truncated(singles, U32),
        "v_cvt_flr_i32_f32 v8, v0": truncated(np.floor(wide), I32),
        "v_cvt_rpi_i32_f32 v8, v0": truncated(np.floor(wide + 0.5), I32),
        "v_cvt_f16_f32 v8, v0": singles.astype(F16),
        "v_cvt_f64_f32 v[8:9], v0": wide,
    }
    check(GFX908, cases, v0=singles)


def test_from_double():
    doubles = np.concatenate(
        [floats(F64), [2**31 - 0.5, 2**32 - 0.5, 1 + 2.0**-24], singles * F64(1.0000001)]
    )
    cases = {
        "v_cvt_i32_f64 v8, v[0:1]": truncated(doubles, I32),
        "v_cvt_u32_f64 v8, v[0:1]": truncated(doubles, U32),
        "v_cvt_f32_f64 v8, v[0:1]": doubles.astype(F32),
    }
    check(GFX908, cases, v0=doubles)


def test_from_half():
    values = np.concatenate([floats(F16), every_half])
    wide = np.nan_to_num(values.astype(F64))
    cases = {
        "v_cvt_f32_f16 v8, v0": values.astype(F32),
        "v_cvt_i16_f16 v8, v0": truncated(values, I16),
        "v_cvt_u16_f16 v8, v0": truncated(values, U16),
        "v_cvt_norm_i16_f16 v8, v0": np.rint(wide.clip(-1, 1) * 32767).astype(I16),
        "v_cvt_norm_u16_f16 v8, v0": np.rint(wide.clip(0, 1) * 65535).astype(U16),
    }
    check(GFX908, cases, v0=values)


def test_half_conversions_follow_the_mode_of_halves():
    values = floats(F16)
    for mode_32, mode_16, expected in ((0, 3, values), (3, 0, flushed(values))):
        cases = {"v_cvt_f32_f16 v8, v0": expected.astype(F32), "v_cvt_f16_f32 v8, v1": expected}
        descriptor = {"float_denorm_mode_32": mode_32, "float_denorm_mode_16_64": mode_16}
        check(GFX908, cases, v0=values, v1=values.astype(F32), descriptor=descriptor)


def test_from_integers():
    words = np.concatenate([integers(U32), np.array([2**24 + 1, 2**24 + 3], U32), random_bits(U32, 200)])
    cases = {
        "v_cvt_f32_u32 v8, v0": words.astype(F32),
        "v_cvt_f32_i32 v8, v0": words.view(I32).astype(F32),
        "v_cvt_f64_u32 v[8:9], v0": words.astype(F64),
        "v_cvt_f64_i32 v[8:9], v0": words.view(I32).astype(F64),
        "v_cvt_f16_u16 v8, v0": words.astype(U16).astype(F16),
        "v_cvt_f16_i16 v8, v0": words.astype(I16).astype(F16),
        "v_cvt_i32_i16 v8, v0": words.astype(I16).astype(I32),
        "v_cvt_u32_u16 v8, v0": words & 0xFFFF,
        "v_cvt_off_f32_i4 v8, v0": np.r_[0:8, -8:0].astype(F32)[words & 15] / 16,
        "v_sat_pk_u8_i16 v8, v0": words.view(I16).clip(0, 255).astype(np.uint8).view(U16),
        "v_cvt_pk_u16_u32 v8, v0, 7": words.clip(0, 65535) | 7 << 16,
        "v_cvt_pk_i16_i32 v8, 0, v0": words.view(I32).clip(-32768, 32767) << 16,
    }
    cases |= {f"v_cvt_f32_ubyte{n} v8, v0": (words >> 8 * n & 255).astype(F32) for n in range(4)}
    check(GFX1100, cases, v0=words)


def test_packing():
    x = singles[~np.isnan(singles)]
    y = x[::-1].copy()

    def toward_zero(values):
        nearest = values.astype(F16)
        return np.where(abs(nearest) > abs(values), np.nextafter(nearest, F16(0)), nearest)

    def pair(convert):
        return halves(convert(x), convert(y))

    cases = {
        "v_cvt_pk_rtz_f16_f32 v8, v0, v1": pair(toward_zero),
        "v_cvt_pk_i16_f32 v8, v0, v1": pair(lambda each: truncated(each, I16)),
        "v_cvt_pk_u16_f32 v8, v0, v1": pair(lambda each: truncated(each, U16)),
        "v_cvt_pk_norm_i16_f32 v8, v0, v1": pair(
            lambda each: np.rint(each.clip(-1, 1) * F64(32767)).astype(I16)
        ),
        "v_cvt_pk_norm_u16_f32 v8, v0, v1": pair(
            lambda each: np.rint(each.clip(0, 1) * F64(65535)).astype(U16)
        ),
        "v_cvt_pk_u8_f32 v8, v0, 2, -1": np.rint(x).clip(0, 255).astype(U32) << 16 | 0xFF00FFFF,
        "v_pack_b32_f16 v8, v2, -v2": halves(x.astype(F16), -x.astype(F16)),
    }
    check(GFX1100, cases, v0=x, v1=y, v2=x.astype(F16))
