"""Packed 16-bit arithmetic, mixed precision and float dot products."""

import numpy as np
import pytest

from tests.isa.harness import GFX908, GFX1030, GFX1100, UNTOUCHED, check
from tests.isa.values import (
    F16,
    F32,
    I16,
    U16,
    U32,
    bfloat,
    combinations,
    floats,
    fused,
    halves,
    highest,
    random_bits,
    saturated,
)


@pytest.mark.parametrize("gpu", [GFX908, GFX1100])
def test_packed_floats(gpu):
    a, b = combinations(floats(F16), floats(F16))
    c, d = np.random.default_rng(1).normal(size=(2, len(a))).astype(F16)
    cases = {
        "v_pk_add_f16 v8, v0, v1": halves(a + b, c + d),
        "v_pk_mul_f16 v8, v0, v1 op_sel:[1,0] op_sel_hi:[0,1]": halves(c * b, a * d),
        "v_pk_max_f16 v8, v0, v1 neg_lo:[1,0] neg_hi:[0,1]": halves(highest(-a, b), highest(c, -d)),
        "v_pk_fma_f16 v8, v0, v1, v0": halves(fused(a, b, a), fused(c, d, c)),
        "v_pk_mul_f16 v8, v0, 2.0 op_sel_hi:[1,0]": halves(a * 2, c * 2),
        "v_pk_add_f16 v8, v0, 1.0": halves(a + 1, c),
        "v_pk_add_f16 v8, v1, v1 op_sel:[1,1] clamp": halves(*[(d + d).clip(0, 1)] * 2),
        "v_mov_b32 v8, v0\nv_pk_fmac_f16 v8, v0, v1": halves(fused(a, b, a), fused(c, d, c)),
    }
    # The low half is compared as a float, so that NaNs agree, and the high half after a shift.
    split = {
        f"{code}\nv_lshrrev_b32 v9, 16, v8": word.view(F16).reshape(-1, 2).T for code, word in cases.items()
    }
    check(gpu, split, v0=halves(a, c), v1=halves(b, d))


def test_packed_integers():
    a, b, c = random_bits(U16, (3, 128))
    p, q = a.view(I16), b.view(I16)
    cases = {
        "v_pk_add_u16 v8, v0, v1": a + b,
        "v_pk_sub_i16 v8, v0, v1 clamp": saturated(lambda x, y: x - y, I16, p, q),
        "v_pk_mad_u16 v8, v0, v1, v2": a * b + c,
        "v_pk_mul_lo_u16 v8, v0, v1": a * b,
        "v_pk_min_i16 v8, v0, v1": np.minimum(p, q),
        "v_pk_ashrrev_i16 v8, v0, v1": q >> (p & 15),
        "v_pk_lshlrev_b16 v8, 3, v1 op_sel_hi:[0,1]": b << 3,
        "v_pk_add_u16 v8, v0, -1": a - 1,
        "v_pk_add_u16 v8, v0, 0x00070005": a + np.tile(U16([5, 7]), 64),
    }
    words = {code: each.view(U32) for code, each in cases.items()}
    check(GFX1030, words, v0=a.view(U32), v1=b.view(U32), v2=c.view(U32))


def test_mixed_precision():
    low, high = np.random.default_rng(1).normal(size=(2, 64)).astype(F16)
    single = np.random.default_rng(2).normal(size=64).astype(F32)
    x, y = low.astype(F32), high.astype(F32)
    rounded = fused(x, single, y).astype(F16).view(U16).astype(U32)
    cases = {
        "v_fma_mix_f32 v8, v1, v1, v1": fused(single, single, single),
        "v_fma_mix_f32 v8, -v0, v1, |v0| op_sel:[1,0,0] op_sel_hi:[1,0,1]": fused(-y, single, abs(x)),
        "v_fma_mix_f32 v8, v0, 2.0, 0.5 op_sel_hi:[1,1,0] clamp": (x * 2 + 0.5).clip(0, 1),
        "v_fma_mixlo_f16 v8, v0, v1, v0 op_sel:[0,0,1] op_sel_hi:[1,0,1]": rounded | UNTOUCHED & 0xFFFF0000,
        "v_fma_mixhi_f16 v8, v0, v1, v0 op_sel:[0,0,1] op_sel_hi:[1,0,1]": rounded << 16 | UNTOUCHED & 0xFFFF,
    }
    check(GFX908, cases, v0=halves(low, high), v1=single)


def test_float_dot_products():
    """Small whole numbers, as the guides do not say how the sums round."""
    a, b, c, d, e = np.random.default_rng(1).integers(1, 10, (5, 32)).astype(F32)
    total = a * c + b * d + e
    cases = {
        "v_dot2_f32_f16 v8, v0, v1, v2": total,
        "v_dot2_f32_f16 v8, v0, v1, v2 neg_lo:[1,0,1] neg_hi:[0,0,1]": -a * c + b * d - e,
        "v_dot2_f32_f16 v8, v0, 2.0, v2 op_sel_hi:[1,0,1]": 2 * a + 2 * b + e,
        "v_dot2_f32_f16 v8, v0, v1, v2 op_sel:[1,0,0]": b * c + b * d + e,
        "v_dot2_f32_f16 v8, v0, v1, v2 clamp": np.ones(32, F32),
        "v_mov_b32 v8, v2\nv_dot2acc_f32_f16 v8, v0, v1": total,
        "v_cvt_f16_f32 v9, v2\nv_dot2_f16_f16 v8, v0, v1, v9": total.astype(F16),
        "v_dot2_f32_bf16 v8, v3, v4, v2": total,
        "v_mov_b32 v8, v2\nv_dual_dot2acc_f32_bf16 v8, v3, v4 :: v_dual_mov_b32 v9, 0": total,
        "v_dot2_bf16_bf16 v8, v3, v4, v2 op_sel:[0,0,1,0]": bfloat(total),
        "v_dot2_bf16_bf16 v8, v3, v4, 1.0": bfloat(total - e + 1),
    }
    pairs = [halves(convert(x), convert(y)) for convert in (F16, bfloat) for x, y in ((a, b), (c, d))]
    check(GFX1100, cases, v0=pairs[0], v1=pairs[1], v2=e, v3=pairs[2], v4=pairs[3])
