"""TeraScale's ALU operations and the rules of a bundle."""

import operator

import numpy as np

from tests.isa.harness import Near
from tests.isa.r600_harness import CAYMAN, check
from tests.isa.values import (
    F16,
    F32,
    F64,
    I32,
    I64,
    U32,
    U64,
    combinations,
    exact,
    floats,
    flushed,
    fused,
    highest,
    integers,
    lowest,
)

LANE = np.arange(64, dtype=U32)
TESTS = {"E": operator.eq, "GT": operator.gt, "GE": operator.ge, "NE": operator.ne}


def check_operations(inputs, by_sources):
    """`by_sources` holds the operations of one source, of two and of three. Four share a run."""
    cases = [
        (name, ", ".join(("T2.X", "T2.Y", "T2.Z")[:count]), expected)
        for count, group in enumerate(by_sources, 1)
        for name, expected in group.items()
    ]
    for start in range(0, len(cases), 4):
        batch = cases[start : start + 4]
        lines = [
            f"{name} * T3.{channel}, {sources},"
            for (name, sources, _), channel in zip(batch, "XYZW", strict=False)
        ]
        check("\n".join(lines), [expected for *_, expected in batch], inputs)


def test_integers():
    a, b, c = combinations(*[integers(U32)] * 3)
    p, q = a.view(I32), b.view(I32)
    unary = {
        "NOT_INT": ~a,
        "BCNT_INT": np.bitwise_count(a).astype(U32),
        "FFBH_UINT": exact(lambda x: f"{x:032b}".find("1"), I32, a),
        "FFBL_INT": exact(lambda x: f"{x:032b}"[::-1].find("1"), I32, a),
        "INT_TO_FLT": p.astype(F32),
        "UINT_TO_FLT": a.astype(F32),
        "RECIP_UINT": exact(lambda x: 2**32 // x if x > 1 else -1, U32, a),
    }
    binary = {
        "ADD_INT": a + b,
        "SUB_INT": a - b,
        "ADDC_UINT": (a.astype(U64) + b >> 32).astype(U32),
        "SUBB_UINT": (a < b).astype(U32),
        "MULLO_INT": a * b,
        "MULHI": (a.astype(U64) * b >> 32).astype(U32),
        "MULHI_INT": (p.astype(I64) * q >> 32).astype(I32),
        "MUL_UINT24": (a & 0xFFFFFF) * (b & 0xFFFFFF),
        "MIN_INT": np.minimum(p, q),
        "MAX_UINT": np.maximum(a, b),
        "XOR_INT": a ^ b,
        "LSHL": a << b % 32,
        "LSHR": a >> b % 32,
        "ASHR": p >> (q & 31),
        "SETGT_UINT": -(a > b).astype(I32),
        "SETGE_UINT": -(a >= b).astype(I32),
    }
    binary |= {f"SET{name}_INT": -test(p, q).astype(I32) for name, test in TESTS.items()}
    ternary = {f"CND{name}_INT": np.where(TESTS[name](p, 0), b, c) for name in ("E", "GT", "GE")} | {
        "BFE_UINT": a >> b % 32 & (U32(1) << c % 32) - 1,
        "BFI_INT": a & b | ~a & c,
        "BIT_ALIGN_INT": ((a.astype(U64) << 32 | b) >> c % 32).astype(U32),
        "MULADD_UINT24": (a & 0xFFFFFF) * (b & 0xFFFFFF) + c,
    }
    check_operations((a, b, c), (unary, binary, ternary))


def test_floats_flush_denormals():
    inputs = combinations(floats(F32), floats(F32), np.array([-6.25, 1e-40, -1 - 2.0**-22], F32))
    a, b, c = map(flushed, inputs)
    wide = a.astype(F64)
    approximations = {
        "RECIP_IEEE": 1 / wide,
        "RECIPSQRT_IEEE": 1 / np.sqrt(wide),
        "EXP_IEEE": np.exp2(wide),
        "LOG_IEEE": np.log2(wide),
    }
    unary = {name: Near(flushed(each.astype(F32))) for name, each in approximations.items()} | {
        "MOV": inputs[0],
        "FLOOR": np.floor(a),
        "RNDNE": np.rint(a),
        "FLT_TO_INT": np.nan_to_num(wide).clip(-(2**31), 2**31 - 1).astype(I32),
        "FLT_TO_UINT": np.nan_to_num(wide).clip(0, 2**32 - 1).astype(U32),
    }
    binary = {
        "ADD": flushed(a + b),
        "MUL_IEEE": flushed(a * b),
        "MUL": flushed(np.where((a == 0) | (b == 0), 0, a * b)),
        "MAX": np.where(a >= b, a, b),
        "MIN_DX10": lowest(a, b),
        "MAX_DX10": highest(a, b),
    }
    for name, test in TESTS.items():
        binary |= {f"SET{name}": test(a, b).astype(F32), f"SET{name}_DX10": -test(a, b).astype(I32)}
    ternary = {f"CND{name}": np.where(TESTS[name](a, 0), *inputs[1:]) for name in ("E", "GT", "GE")}
    ternary |= {"MULADD_IEEE": flushed(flushed(a * b) + c), "FMA": flushed(fused(a, b, c))}
    check_operations(inputs, (unary, binary, ternary))


def test_halves_keep_their_denormals():
    values = floats(F16)
    code = "FLT16_TO_FLT32 * T3.X, T2.X,\nFLT32_TO_FLT16 * T3.Y, PV.X,"
    check(code, [values.astype(F32), values], [values.view(np.uint16).astype(U32)])


def test_modifiers_and_constants():
    a = np.array([-3, -0.25, 0.125, 7], F32)
    code = """ADD T3.X, -T2.X, -|T2.X|,
              MUL_IEEE_SAT T3.Y, T2.X, -1.0,
              ADD T3.Z * 4.0, T2.X, 0.5,
              MULADD_IEEE * T3.W, T2.X, literal.y, -literal.z,
              0(0.000000e+00), 1077936128(3.000000e+00)
              -1073741824(-2.000000e+00), 0(0.000000e+00)"""
    check(code, [-a - abs(a), (-a).clip(0, 1), (a + 0.5) * 4, a * 3 + 2], [a])


def test_a_bundle_reads_before_it_writes():
    code = """MOV T3.X, T2.X,
              MOV * T3.Y, T2.Y,
              MOV T3.X, T3.Y,
              MOV T3.Y, T3.X,
              ADD_INT T3.Z, T3.X, PV.Y,
              MULLO_INT * T3.W, PV.X, T3.Y,"""
    check(code, [LANE + 9, LANE, 2 * LANE + 9, LANE * (LANE + 9)], [LANE, LANE + 9])


def test_pv_and_ps_hold_the_last_bundles_results():
    code = """ADD_INT T4.X (MASKED), T2.X, 1,
              ADD_INT T4.W, T2.X, T2.X,
              SUB_INT * T5.X, 0.0, T2.X,
              MOV T3.X, PS,
              MOV T3.Y, PV.X,
              MULLO_INT * T4.Z (MASKED), PV.W, PV.W,
              MOV * T3.Z, PS,"""
    check(code, [-LANE, LANE + 1, 4 * LANE * LANE], [LANE])


def test_cayman_repeats_an_operation_over_its_four_slots():
    code = """MULLO_INT T2.X (MASKED), T2.Y, T2.Y,
              MULLO_INT T2.Y, T2.Y, T2.Y,
              MULLO_INT T2.Z (MASKED), T2.Y, T2.Y,
              MULLO_INT * T2.W (MASKED), T2.Y, T2.Y,
              MOV T3.X, T2.X,
              MOV T3.Y, T2.Y,
              MOV * T3.Z, PV.W,"""
    check(code, [LANE + 1, LANE * LANE, LANE * LANE], [LANE + 1, LANE], CAYMAN)


def test_a_dot_product_spans_four_slots():
    a, b = LANE.astype(F32), np.full(64, 3, F32)
    code = """DOT4 T3.X (MASKED), T2.X, T2.X,
              DOT4 T3.Y, T2.X, -T2.Y,
              DOT4 T3.Z (MASKED), T2.Y, 0.5,
              DOT4 * T3.W (MASKED), 1.0, 1.0,
              MOV * T3.Z, PV.X,"""
    check(code, [a * 0, *[a * a - a * b + 2.5] * 2], [a, b])


def test_predicates_choose_lanes():
    code = """PRED_SETGT_INT * Pred,PredicateBit (MASKED), T2.X, literal.x,
              9(1.261169e-44), 0(0.000000e+00)
              MOV T3.X, T2.X, Pred_sel_one
              MOV * T3.Y, T2.X, Pred_sel_zeroBS:VEC_201"""
    check(code, [LANE * (LANE > 9), LANE * (LANE <= 9)], [LANE])


def test_each_lane_indexes_its_own_register():
    code = """MOV * T5.Z, literal.x,
              50(7.006492e-44), 0(0.000000e+00)
              MOV * T6.Z, literal.x,
              60(8.407791e-44), 0(0.000000e+00)
              MOVA_INT * AR.x (MASKED), T2.X,
              MOV T3.X, T(5 + AR.x).Z+,
              MOV * T(5 + AR.x).Z+, T0.X,
              MOV T3.Y, T5.Z,
              MOV * T3.Z, T6.Z,"""
    odd = LANE % 2
    check(code, [50 + 10 * odd, np.where(odd, 50, LANE), np.where(odd, LANE, 60)], [odd])
