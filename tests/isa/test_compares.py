"""Every vector compare, into VCC and into EXEC."""

import operator

import numpy as np
import pytest

from tests.isa.harness import GFX600, GFX908, GFX1100, check
from tests.isa.values import F16, F32, F64, I16, I32, I64, U16, U32, U64, combinations, floats, integers

ORDERINGS = {name: getattr(operator, name) for name in ("lt", "eq", "le", "gt", "ge")}


def relations(a, b):
    table = {name: test(a, b) for name, test in ORDERINGS.items()} | {"f": np.zeros(len(a), bool)}
    if a.dtype.kind != "f":
        return table | {"ne": a != b, "t": ~table["f"]}
    table |= {"lg": (a < b) | (a > b), "o": ~np.isnan(a) & ~np.isnan(b)}
    return table | {{"o": "u", "f": "tru"}.get(name, f"n{name}"): ~each for name, each in table.items()}


def operands(dtype):
    """The type's name, and two registers of its width."""
    dtype = np.dtype(dtype)
    return f"{dtype.kind}{8 * dtype.itemsize}", *(
        ("v[0:1]", "v[2:3]") if dtype.itemsize == 8 else ("v0", "v2")
    )


@pytest.mark.parametrize("dtype", [F16, F32, F64, I16, I32, I64, U16, U32, U64])
def test_compares(dtype):
    a, b = combinations(*[floats(dtype) if np.dtype(dtype).kind == "f" else integers(dtype)] * 2)
    suffix, x, y = operands(dtype)
    cases = {}
    for name, expected in relations(a, b).items():
        cases[f"v_cmp_{name}_{suffix} vcc, {x}, {y}"] = expected
        cases[f"v_cmpx_{name}_{suffix} vcc, {x}, {y}"] = {"vcc": expected, "exec": expected}
    check(GFX908, cases, v0=a, v2=b)


@pytest.mark.parametrize("dtype", [F16, F32, F64])
def test_classes(dtype):
    info, bits = np.finfo(dtype), f"u{np.dtype(dtype).itemsize}"
    signalling = (np.array([np.inf], dtype).view(bits) + 1).view(dtype)
    rest = [np.nan, -np.inf, -info.tiny, -info.tiny / 2, -0.0, 0, info.smallest_subnormal, info.max, np.inf]
    members = np.concatenate([signalling, np.array(rest, dtype)])
    member, asked = combinations(np.arange(10), np.arange(10))
    suffix, x, _ = operands(dtype)
    cases = {f"v_cmp_class_{suffix} vcc, {x}, v2": member == asked}
    check(GFX908, cases, v0=members[member], v2=(1 << asked).astype(U32))


@pytest.mark.parametrize(("lanes", "vcc"), [(32, "vcc_lo"), (64, "vcc")])
def test_rdna_cmpx_writes_only_exec(lanes, vcc):
    lane = np.arange(lanes, dtype=U32)
    code = f"v_cmp_gt_u32 {vcc}, 3, v0\nv_cmpx_lt_u32 9, v0\nv_cmpx_ne_u32 v0, 20"
    check(GFX1100, {code: {"vcc": lane < 3, "exec": (lane > 9) & (lane != 20)}}, v0=lane, lanes=lanes)


def test_inactive_lanes_compare_false_and_keep_their_registers():
    lane = np.arange(64, dtype=U32)
    odd = "v_mov_b32 v8, 0\ns_mov_b64 vcc, -1\ns_mov_b32 exec_lo, 0xaaaaaaaa\ns_mov_b32 exec_hi, exec_lo\n"
    cases = {
        odd + "v_cmps_tru_f32 vcc, v0, v0": lane % 2 == 1,
        odd + "v_sub_i32 v8, vcc, 0, v0": {"v8": -lane * (lane % 2), "vcc": lane % 2 == 1},
        "v_cmp_lt_u32 s[4:5], 40, v0\nv_cndmask_b32 v8, 5, v0, s[4:5]": np.where(lane > 40, lane, 5),
    }
    check(GFX600, cases, v0=lane)
