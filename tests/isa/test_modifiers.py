"""Signs, clamp and omod, SDWA, halves of registers, and dual issue."""

import numpy as np
import pytest

from tests.isa.harness import GFX600, GFX908, GFX1030, GFX1100, UNTOUCHED, check
from tests.isa.values import F16, F32, F64, I32, U16, U32, combinations, floats, halves, random_bits

OLD_LOW, OLD_HIGH = (np.full(64, half, U16) for half in (UNTOUCHED & 0xFFFF, UNTOUCHED >> 16))
SELECTS = {f"BYTE_{n}": (8 * n, 8) for n in range(4)} | {
    "WORD_0": (0, 16),
    "WORD_1": (16, 16),
    "DWORD": (0, 32),
}


def clamped(values):
    return np.where(values > 0, np.minimum(values, 1), 0).astype(values.dtype)


@pytest.mark.parametrize(
    ("dtype", "name", "d", "x", "y"),
    [
        (F16, "f16", "v8", "v0", "v2"),
        (F32, "f32", "v8", "v0", "v2"),
        (F64, "f64", "v[8:9]", "v[0:1]", "v[2:3]"),
    ],
)
def test_signs_and_clamp(dtype, name, d, x, y):
    a, b = combinations(floats(dtype), floats(dtype))
    cases = {
        f"v_add_{name} {d}, -{x}, |{y}|": -a + abs(b),
        f"v_mul_{name} {d}, -|{x}|, neg(2.0)": abs(a) * 2,
        f"v_mul_{name} {d}, {x}, |-0.5|": a / 2,
        f"v_mul_{name} {d}, {x}, {y} clamp": clamped(a * b),
        f"v_cmp_lt_{name} vcc, |{x}|, -{y}": abs(a) < -b,
        f"v_cmp_class_{name} vcc, -{x}, 4": a == np.inf,
        f"v_cmp_class_{name} vcc, 1.0, v4": np.ones(1, bool),
    }
    check(GFX908, cases, v0=a, v2=b, v4=np.array([0x100], U32))


def test_clamp_passes_nan_without_dx10_clamp():
    a = floats(F32)
    cases = {"v_mul_f32 v8, v0, 1.0 clamp": np.where(np.isnan(a), a, clamped(a))}
    check(GFX908, cases, v0=a, descriptor={"dx10_clamp": 0})


@pytest.mark.parametrize(("ieee", "denormals", "applies"), [(0, 0, True), (1, 0, False), (0, 3, False)])
def test_omod_applies_only_outside_ieee_mode_with_denormals_flushed(ieee, denormals, applies):
    a = np.array([-0.0, 0.375, -3, np.inf], F32)
    cases = {
        f"v_mul_f32 v8, v0, 1.0 {modifier}": a * factor + 0 if applies else a
        for modifier, factor in (("mul:2", 2), ("mul:4", 4), ("div:2", 0.5))
    }
    cases["v_mul_f32 v8, v0, 1.0 clamp mul:2"] = clamped(a * (1 + applies))
    check(GFX600, cases, v0=a, descriptor={"ieee_mode": ieee, "float_denorm_mode_32": denormals})


@pytest.mark.parametrize("gpu", [GFX908, GFX1030])
def test_sdwa_selects(gpu):
    a, b = random_bits(U32, (2, 64))
    cases = {}
    for select, (first, width) in SELECTS.items():
        top, mask = a << 32 - first - width, U32((1 << width) - 1 << first)
        for source, field in (("v0", top >> 32 - width), ("sext(v0)", top.view(I32) >> 32 - width)):
            cases[f"v_xor_b32_sdwa v8, v1, {source} src1_sel:{select}"] = field.view(U32) ^ b
        placed, extended = a << first & mask, (a << 32 - width).view(I32) >> 32 - width << first
        for unused, expected in (
            ("PAD", placed),
            ("SEXT", extended),
            ("PRESERVE", placed | ~mask & UNTOUCHED),
        ):
            cases[f"v_mov_b32_sdwa v8, v0 dst_sel:{select} dst_unused:UNUSED_{unused}"] = expected
    check(gpu, cases, v0=a, v1=b)


def test_sdwa_with_halves_compares_and_carries():
    low, high = np.random.default_rng(1).normal(size=(2, 64)).astype(F16)
    a, b = halves(low, high), random_bits(U32, 64)
    into_high = "dst_sel:WORD_1 dst_unused:UNUSED_PRESERVE"
    cases = {
        f"v_add_f16_sdwa v8, -v0, |v0| {into_high} src0_sel:WORD_1": halves(OLD_LOW, abs(low) - high),
        f"v_mul_f16_sdwa v8, v0, 2.0 clamp {into_high}": halves(OLD_LOW, clamped(low * 2)),
        "v_cvt_f32_f16_sdwa v8, v0 src0_sel:WORD_1": high.astype(F32),
        "v_cmp_lt_u32_sdwa vcc, v0, v1 src0_sel:BYTE_2 src1_sel:BYTE_0": a >> 16 & 255 < b & 255,
        "v_sub_co_u32_sdwa v8, vcc, v0, v1 src0_sel:BYTE_0 src1_sel:BYTE_3": {
            "v8": (a & 255) - (b >> 24),
            "vcc": a & 255 < b >> 24,
        },
    }
    check(GFX908, cases, v0=a, v1=b)


def test_op_sel_chooses_halves():
    low, high = random_bits(U16, (2, 64))
    cases = {
        "v_mad_u16 v8, v0, v0, v0 op_sel:[1,0,1,0]": halves(high * low + high, OLD_HIGH),
        "v_mad_u16 v8, v0, v0, v0 op_sel:[0,0,0,1]": halves(OLD_LOW, low * low + low),
        "v_sub_i16 v8, v0, v0 op_sel:[0,1,1]": halves(OLD_LOW, low - high),
        "v_mad_u32_u16 v8, v0, v0, 1 op_sel:[1,1,0,0]": high.astype(U32) ** 2 + 1,
        "v_mad_legacy_u16 v8, v0, v0, v0": (low * low + low).astype(U32),
    }
    check(GFX908, cases, v0=halves(low, high))


def test_true16_names_halves():
    low, high = np.random.default_rng(1).integers(-40, 40, (2, 64)).astype(F16)
    word = halves(low, high)
    cases = {
        "v_mov_b16 v8.h, v0.l": halves(OLD_LOW, low),
        "v_sub_f16 v8.l, v0.h, v0.l": halves(high - low, OLD_HIGH),
        "v_fma_f16 v8.h, -v0.h, |v0.l|, 1.0": halves(OLD_LOW, 1 - high * abs(low)),
        "v_mov_b32 v8, v0\nv_fmac_f16 v8.h, v0.l, v0.l": halves(low, low * low + high),
        "v_mov_b32 v8, v0\nv_fmac_f16_e64 v8.h, v0.h, 2.0": halves(low, high * 2 + high),
        "v_cvt_f32_f16 v8, v0.h": high.astype(F32),
        "v_cvt_f16_f32 v8.h, 0.5": halves(OLD_LOW, np.full(64, 0.5, F16)),
        "v_cmp_lt_f16 vcc_lo, v0.l, v0.h": low < high,
        "v_cmp_lt_f16 vcc_lo, v0.l, v0.h\nv_cndmask_b16 v8.h, v0.l, v0.h, vcc_lo": halves(
            OLD_LOW, np.fmax(low, high)
        ),
        "v_and_b16 v8.l, 0xff00, v0.h": halves(high.view(U16) & 0xFF00, OLD_HIGH),
        "v_pack_b32_f16 v8, v0.h, v0.l": halves(high, low),
        "v_mov_b32 v8, v0\nv_swap_b16 v8.l, v8.h": halves(high, low),
        "v_alignbit_b32 v8, 0, v0, v1.h": word >> 3,
    }
    check(GFX1100, cases, v0=word, v1=np.full(64, 0x30001, U32))


def test_both_halves_of_a_dual_issue_read_before_either_writes():
    a, b = np.random.default_rng(1).integers(-99, 99, (2, 32)).astype(F32)
    start = "v_dual_mov_b32 v8, v0 :: v_dual_mov_b32 v9, v1\n"
    cases = {
        start + "v_dual_mov_b32 v8, v9 :: v_dual_mov_b32 v9, v8": np.array([b, a]),
        start + "v_dual_fmac_f32 v8, v9, v1 :: v_dual_sub_f32 v9, v8, v0": np.array([a + b * b, a - a]),
        "v_dual_fmaak_f32 v8, v0, v1, 0x40400000 :: v_dual_mul_f32 v9, 0x40400000, v0": np.array(
            [a * b + 3, 3 * a]
        ),
        "v_cmp_lt_f32 vcc_lo, v0, v1\nv_dual_cndmask_b32 v8, v0, v1 :: v_dual_lshlrev_b32 v9, 1, v0": {
            "v8": np.maximum(a, b),
            "v9": a.view(U32) << 1,
        },
    }
    check(GFX1100, cases, v0=a, v1=b)
