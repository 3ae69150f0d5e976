"""Vector moves, logic, shifts and bit fields."""

from functools import reduce
from operator import or_

from explorer.isa.formula import I32, U16, U32, U64, Expr, cases, where
from explorer.isa.operations.bit_parts import (
    extract,
    field_mask,
    leading_sign_bits,
    leading_zeros,
    set_bits,
    trailing_zeros,
)
from explorer.isa.operations.table import define, define_step, uniform


def _join(high: Expr, low: Expr) -> Expr:
    return high.to(U64) << 32 | low.to(U64)


def _permute_bytes(high: Expr, low: Expr, selectors: Expr) -> Expr:
    def byte_at(selector: Expr) -> Expr:
        word = where(where(selector < 8, selector & 4, selector & 2) == 0, low, high)
        sign = 0 - (word >> (selector & 1) * 16 + 15 & 1)
        return cases(
            (selector > 12, 255), (selector == 12, 0), (selector > 7, sign), default=word >> selector * 8
        )

    return reduce(or_, [(byte_at(selectors >> start & 255) & 255) << start for start in (0, 8, 16, 24)])


for _t in (U16, U32):
    _b = f"b{_t.bits}"
    define(f"v_mov_{_b}", uniform(_t, 1), lambda a: a)
    define(f"v_not_{_b}", uniform(_t, 1), lambda a: ~a)
    define(f"v_and_{_b}", uniform(_t, 2), lambda a, b: a & b)
    define(f"v_or_{_b}", uniform(_t, 2), lambda a, b: a | b)
    define(f"v_xor_{_b}", uniform(_t, 2), lambda a, b: a ^ b)
    define(f"v_cndmask_{_b}", f"{_t} {_t} bool -> {_t}", lambda a, b, chosen: where(chosen, b, a))

for _t in (U16, U32, U64):
    _timing = "integer64" if _t == U64 else "simple"
    _count = U16 if _t == U16 else U32
    for _name, _suffix, _value, _shift in (
        ("lshl", f"b{_t.bits}", _t, Expr.__lshift__),
        ("lshr", f"b{_t.bits}", _t, Expr.__rshift__),
        ("ashr", f"i{_t.bits}", _t.signed, Expr.__rshift__),
    ):
        define(f"v_{_name}_{_suffix}", f"{_value} {_count} -> {_value}", _shift, _timing)
        define(
            f"v_{_name}rev_{_suffix}",
            f"{_count} {_value} -> {_value}",
            lambda count, value, shift=_shift: shift(value, count),
            _timing,
        )

define("v_xnor_b32", uniform(U32, 2), lambda a, b: ~(a ^ b))
define("v_or3_b32", uniform(U32, 3), lambda a, b, c: a | b | c)
define("v_xor3_b32", uniform(U32, 3), lambda a, b, c: a ^ b ^ c)
define("v_and_or_b32", uniform(U32, 3), lambda a, b, c: a & b | c)
define("v_lshl_or_b32", uniform(U32, 3), lambda a, n, c: a << n | c)
define("v_bfe_u32", uniform(U32, 3), lambda a, offset, width: extract(a, offset, width & 31))
define("v_bfe_i32", uniform(I32, 3), lambda a, offset, width: extract(a, offset, width & 31))
define("v_bfi_b32", uniform(U32, 3), lambda mask, a, b: mask & a | ~mask & b)
define("v_bfm_b32", uniform(U32, 2), field_mask)
define("v_bfrev_b32", uniform(U32, 1), lambda a: a.call("bitreverse"))
define("v_alignbit_b32", uniform(U32, 3), lambda high, low, n: _join(high, low) >> (n & 31))
define("v_alignbyte_b32", uniform(U32, 3), lambda high, low, n: _join(high, low) >> (n & 3) * 8)
define("v_perm_b32", uniform(U32, 3), _permute_bytes)
define("v_ffbh_u32", uniform(U32, 1), leading_zeros)
define("v_ffbh_i32", "i32 -> u32", leading_sign_bits)
define("v_ffbl_b32", uniform(U32, 1), trailing_zeros)
define("v_bcnt_u32_b32", uniform(U32, 2), lambda a, b: set_bits(a) + b)
define(
    "v_mbcnt_lo_u32_b32",
    "u32 u32 lane:u32 -> u32",
    lambda mask, total, lane: set_bits(where(lane < 32, mask & (1 << lane) - 1, mask)) + total,
)
define(
    "v_mbcnt_hi_u32_b32",
    "u32 u32 lane:u32 -> u32",
    lambda mask, total, lane: set_bits(where(lane < 32, 0, mask & (1 << lane) - 1)) + total,
)

define_step("v_change_sign_b32", uniform(U32, 3), lambda a, keep, flip: a & keep ^ flip)
define_step("v_insert_b32", uniform(U32, 4), lambda old, new, shift, mask: old & ~mask | new << shift & mask)
