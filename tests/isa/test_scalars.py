"""The scalar unit and SCC, against Python's integers. Each wave takes one combination of edge values."""

import operator

import numpy as np
import pytest

from tests.isa.harness import GFX600, GFX908, GFX1100, check
from tests.isa.values import I32, I64, U32, U64, combinations, exact, integers, signed

LOGIC = {
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "nand": lambda a, b: ~(a & b),
    "nor": lambda a, b: ~(a | b),
    "xnor": lambda a, b: ~(a ^ b),
    "andn2": lambda a, b: a & ~b,
    "orn2": lambda a, b: a | ~b,
}
SET_SCC, CLEAR_SCC = "s_cmp_eq_u32 0, 0\n", "s_cmp_eq_u32 0, 1\n"


def result(value, scc=None):
    """Most instructions set SCC if their result is not zero."""
    return {"s8": value, "scc": value != 0 if scc is None else scc}


def test_arithmetic():
    a, b = combinations(integers(U32), integers(U32))
    x, y, p, q = a.astype(I64), b.astype(I64), a.view(I32).astype(I64), b.view(I32).astype(I64)

    def carrying(total):
        return result(total.astype(U32), total >> 32 != 0)

    def overflowing(total):
        return result(total.astype(I32), total != total.astype(I32))

    cases = {
        "s_add_u32 s8, s0, s1": carrying(x + y),
        "s_sub_u32 s8, s0, s1": carrying(x - y),
        SET_SCC + "s_addc_u32 s8, s0, s1": carrying(x + y + 1),
        SET_SCC + "s_subb_u32 s8, s0, s1": carrying(x - y - 1),
        CLEAR_SCC + "s_subb_u32 s8, s0, s1": carrying(x - y),
        "s_lshl3_add_u32 s8, s0, s1": carrying(8 * x + y),
        "s_add_i32 s8, s0, s1": overflowing(p + q),
        "s_sub_i32 s8, s0, s1": overflowing(p - q),
        "s_mov_b32 s8, s0\ns_addk_i32 s8, 0x8000": overflowing(p - 32768),
        "s_mov_b32 s8, s0\ns_mulk_i32 s8, 0xfffd": {"s8": (p * -3).astype(I32)},
        SET_SCC + "s_mul_i32 s8, s0, s1": result(a * b, a == a),
        "s_mul_hi_u32 s8, s0, s1": {"s8": exact(lambda m, n: m * n >> 32, U32, a, b)},
        "s_mul_hi_i32 s8, s0, s1": {"s8": (p * q >> 32).astype(I32)},
        "s_min_i32 s8, s0, s1": result(np.minimum(p, q).astype(I32), p < q),
        "s_max_u32 s8, s0, s1": result(np.maximum(a, b), a >= b),
        "s_abs_i32 s8, s0": result(abs(p).astype(U32)),
        "s_absdiff_i32 s8, s0, s1": result(abs((p - q).astype(I32))),
        "s_sext_i32_i8 s8, s0": {"s8": a.astype(np.int8).astype(I32)},
        "s_sext_i32_i16 s8, s0": {"s8": a.astype(np.int16).astype(I32)},
        "s_pack_ll_b32_b16 s8, s0, s1": {"s8": a & 0xFFFF | b << 16},
        "s_pack_lh_b32_b16 s8, s0, s1": {"s8": a & 0xFFFF | b & 0xFFFF0000},
        "s_pack_hl_b32_b16 s8, s0, s1": {"s8": a >> 16 | b << 16},
        "s_pack_hh_b32_b16 s8, s0, s1": {"s8": a >> 16 | b & 0xFFFF0000},
        "s_bitreplicate_b64_b32 s[8:9], s0": {"s8": exact(lambda m: 3 * int(f"{m:b}", 4), U64, a)},
        "s_cmp_lt_u32 s0, s1\ns_cselect_b32 s8, s0, 5": {"s8": np.where(a < b, a, 5)},
        "s_movk_i32 s8, 0xfff0\ns_cmp_lt_u32 s0, s1\ns_cmovk_i32 s8, 9": {"s8": np.where(a < b, I32(9), -16)},
    }
    check(GFX1100, cases, s0=a, s1=b)


@pytest.mark.parametrize(("gpu", "bits"), [(GFX600, 32), (GFX600, 64), (GFX1100, 32), (GFX1100, 64)])
def test_bit_manipulation(gpu, bits):
    word, whole, d, x, y = (
        (U32, I32, "s8", "s0", "s2") if bits == 32 else (U64, I64, "s[8:9]", "s[0:1]", "s[2:3]")
    )
    a, b = combinations(integers(word), integers(word))
    n = (b % bits).astype(word)

    def of_digits(function, dtype=I32):
        return exact(lambda number: function(f"{number:0{bits}b}"), dtype, a)

    def by_quads(one, zero):
        return lambda text: int(
            "".join(one if "1" in text[at : at + 4] else zero for at in range(0, bits, 4)), 2
        )

    cases = {f"s_{name}_b{bits} {d}, {x}, {y}": result(logic(a, b)) for name, logic in LOGIC.items()}
    cases |= {
        f"s_not_b{bits} {d}, {x}": result(~a),
        f"s_lshl_b{bits} {d}, {x}, s2": result(a << n),
        f"s_lshr_b{bits} {d}, {x}, s2": result(a >> n),
        f"s_ashr_i{bits} {d}, {x}, s2": result(a.view(whole) >> n.view(whole)),
        f"s_bfm_b{bits} {d}, s0, s2": {"s8": (word(1) << a % bits) - 1 << n},
        f"s_brev_b{bits} {d}, {x}": {"s8": of_digits(lambda text: int(text[::-1], 2), word)},
        f"s_bcnt0_i32_b{bits} s8, {x}": result(of_digits(lambda text: text.count("0"))),
        f"s_bcnt1_i32_b{bits} s8, {x}": result(of_digits(lambda text: text.count("1"))),
        f"s_ff1_i32_b{bits} s8, {x}": {"s8": of_digits(lambda text: text[::-1].find("1"))},
        f"s_flbit_i32_b{bits} s8, {x}": {"s8": of_digits(lambda text: text.find("1"))},
        f"s_flbit_i32{'_i64' * (bits == 64)} s8, {x}": {
            "s8": of_digits(lambda text: text.find("10"[int(text[0])]))
        },
        f"s_wqm_b{bits} {d}, {x}": result(of_digits(by_quads("1111", "0000"), word)),
        f"s_quadmask_b{bits} {d}, {x}": result(of_digits(by_quads("1", "0"), word)),
        f"s_mov_b{bits} {d}, {x}\ns_bitset0_b{bits} {d}, s2": {"s8": a & ~(1 << n)},
        f"s_mov_b{bits} {d}, {x}\ns_bitset1_b{bits} {d}, s2": {"s8": a | 1 << n},
        f"s_bitcmp0_b{bits} {x}, s2": {"scc": a >> n & 1 == 0},
        f"s_bitcmp1_b{bits} {x}, s2": {"scc": a >> n & 1 == 1},
        f"s_bfe_u{bits} {d}, {x}, 0x00005": result(a * 0),
        f"s_bfe_u{bits} {d}, {x}, 0xc001c": result(a >> 28 & 0xFFF),
        f"s_bfe_i{bits} {d}, {x}, 0xc0014": result(exact(lambda number: signed(number >> 20, 12), whole, a)),
        f"s_bfe_i{bits} {d}, {x}, 0x200000": result(a.astype(I32).astype(whole)),
    }
    check(gpu, cases, s0=a, s2=b)


def test_compares():
    a, b = combinations(integers(U64), integers(U64))
    cases = {"s_cmp_eq_u64 s[0:1], s[2:3]": {"scc": a == b}, "s_cmp_lg_u64 s[0:1], 0": {"scc": a != 0}}
    for name in ("lt", "eq", "le", "gt", "ge", "lg"):
        test = getattr(operator, name.replace("lg", "ne"))
        for kind, dtype, extended in (("u32", U32, 0xFFFE), ("i32", I32, -2)):
            cases[f"s_cmp_{name}_{kind} s0, s2"] = {"scc": test(a.astype(dtype), b.astype(dtype))}
            cases[f"s_cmpk_{name}_{kind} s0, 0xfffe"] = {"scc": test(a.astype(dtype), extended)}
    check(GFX908, cases, s0=a, s2=b)


@pytest.mark.parametrize(("lanes", "word"), [(32, U32), (64, U64)])
def test_saving_exec(lanes, word):
    a, old = combinations(integers(word)[:6], integers(word)[:6])
    d, x, y, exec_ = ("s8", "s0", "s2", "exec_lo") if lanes == 32 else ("s[8:9]", "s[0:1]", "s[2:3]", "exec")
    forms = {f"{name}_saveexec": (old, logic(a, old)) for name, logic in LOGIC.items()}
    forms |= {"andn1_saveexec": (old, ~a & old), "orn1_saveexec": (old, ~a | old)}
    forms |= {"andn1_wrexec": (~a & old, ~a & old), "andn2_wrexec": (a & ~old, a & ~old)}
    cases = {
        f"s_mov_b{lanes} {exec_}, {y}\ns_{name}_b{lanes} {d}, {x}": {"s8": kept, "s80": new, "scc": new != 0}
        for name, (kept, new) in forms.items()
    }
    check(GFX1100, cases, s0=a, s2=old, lanes=lanes)


def test_constants_take_their_operands_width():
    cases = {
        "s_mov_b64 s[8:9], -7": {"s8": np.array([-7], I64)},
        "s_mov_b64 s[8:9], 0x80000000": {"s8": np.array([2**31], U64)},
        "s_mov_b64 s[8:9], -4.0": {"s8": np.array([-4.0])},
        "s_mov_b32 s8, 0.15915494": {"s8": np.array([0x3E22F983], U32)},
        "s_mov_b64 s[8:9], 0.15915494309189532": {"s8": np.array([0x3FC45F306DC9C882], U64)},
        "v_max_f16 v8, 0.15915494, 0": np.array([0x3118], np.uint16),
        "v_add_f64 v[8:9], 0x40240000, 0": np.array([10.0]),
        "v_add_f32 v8, 3, 0": np.array([3], U32),
        "v_add_nc_u16 v8, -2, 0": np.array([-2], np.int16),
    }
    check(GFX1100, cases)
