"""The scalar unit."""

from collections.abc import Callable
from functools import reduce
from operator import or_

from explorer.isa.formula import I32, I64, U32, U64, Expr, Type, greatest, least, where
from explorer.isa.operations.bit_parts import (
    extract,
    field_mask,
    leading_sign_bits,
    leading_zeros,
    set_bits,
    trailing_zeros,
)
from explorer.isa.operations.compares import ORDERINGS
from explorer.isa.operations.conversions import pack
from explorer.isa.operations.integers import add_with_carry, subtract_with_borrow
from explorer.isa.operations.table import define, define_step, uniform

_LOGIC: dict[str, Callable[[Expr, Expr], Expr]] = {
    "and": lambda a, b: a & b,
    "or": lambda a, b: a | b,
    "xor": lambda a, b: a ^ b,
    "nand": lambda a, b: ~(a & b),
    "nor": lambda a, b: ~(a | b),
    "xnor": lambda a, b: ~(a ^ b),
    "andn2": lambda a, b: a & ~b,
    "orn2": lambda a, b: a | ~b,
    "andn1": lambda a, b: ~a & b,
    "orn1": lambda a, b: ~a | b,
}


def _define_flagged(name: str, signature: str, formula: Callable[..., Expr]) -> None:
    """SCC tells whether the result is other than zero."""

    def flagged(*sources: Expr) -> tuple[Expr, Expr]:
        result = formula(*sources)
        return result, result != 0

    define(name, f"{signature} scc:bool", flagged)


def _define_exec_forms(name: str, logic: Callable[[Expr, Expr], Expr], t: Type) -> None:
    signature = f"{t} exec:{t} -> {t} exec:{t} scc:bool"
    define(f"s_{name}_saveexec_b{t.bits}", signature, lambda a, old: (old, logic(a, old), logic(a, old) != 0))
    if name.startswith("andn"):
        define(
            f"s_{name}_wrexec_b{t.bits}", signature, lambda *both: (*[logic(*both)] * 2, logic(*both) != 0)
        )


def _any_in_quads(a: Expr) -> Expr:
    return (a | a >> 1 | a >> 2 | a >> 3) & 0x1111111111111111


def _define_bitwise(t: Type) -> None:
    b, signed = f"b{t.bits}", t.signed
    for name, logic in _LOGIC.items():
        _define_flagged(f"s_{name}_{b}", uniform(t, 2), logic)
        _define_exec_forms(name, logic, t)
    define(f"s_mov_{b}", uniform(t, 1), lambda a: a)
    define(f"s_cmov_{b}", f"{t} result:{t} scc:bool -> {t}", lambda a, old, scc: where(scc, a, old))
    define(f"s_cselect_{b}", f"{t} {t} scc:bool -> {t}", lambda a, other, scc: where(scc, a, other))
    define(f"s_brev_{b}", uniform(t, 1), lambda a: a.call("bitreverse"))
    define(f"s_bfm_{b}", f"u32 u32 -> {t}", lambda width, offset: field_mask(width.to(t), offset))
    define(f"s_ff0_i32_{b}", f"{t} -> u32", lambda a: trailing_zeros(~a))
    define(f"s_ff1_i32_{b}", f"{t} -> u32", trailing_zeros)
    define(f"s_flbit_i32_{b}", f"{t} -> u32", leading_zeros)
    define(f"s_flbit_i32_{signed}", f"{signed} -> u32", leading_sign_bits)
    define(f"s_bitset0_{b}", f"u32 result:{t} -> {t}", lambda n, old: old & ~(1 << n.to(t)))
    define(f"s_bitset1_{b}", f"u32 result:{t} -> {t}", lambda n, old: old | 1 << n.to(t))
    define(f"s_bitcmp0_{b}", f"{t} u32 -> scc:bool", lambda a, n: a >> n & 1 == 0)
    define(f"s_bitcmp1_{b}", f"{t} u32 -> scc:bool", lambda a, n: a >> n & 1 == 1)
    _define_flagged(f"s_not_{b}", uniform(t, 1), lambda a: ~a)
    _define_flagged(f"s_wqm_{b}", uniform(t, 1), lambda a: _any_in_quads(a) * 15)
    _define_flagged(
        f"s_quadmask_{b}",
        uniform(t, 1),
        lambda a: reduce(or_, [(_any_in_quads(a) >> 4 * quad & 1) << quad for quad in range(t.bits // 4)]),
    )
    _define_flagged(f"s_bcnt0_i32_{b}", f"{t} -> u32", lambda a: set_bits(~a))
    _define_flagged(f"s_bcnt1_i32_{b}", f"{t} -> u32", set_bits)
    _define_flagged(f"s_lshl_{b}", f"{t} u32 -> {t}", lambda a, n: a << n)
    _define_flagged(f"s_lshr_{b}", f"{t} u32 -> {t}", lambda a, n: a >> n)
    _define_flagged(f"s_ashr_{signed}", f"{signed} u32 -> {signed}", lambda a, n: a >> n)
    for each in (t, signed):
        _define_flagged(f"s_bfe_{each}", f"{each} u32 -> {each}", lambda a, f: extract(a, f, f >> 16 & 127))


def _shift_and_add(shift: int) -> Callable[[Expr, Expr], tuple[Expr, Expr]]:
    def formula(a: Expr, b: Expr) -> tuple[Expr, Expr]:
        total = (a.to(U64) << shift) + b.to(U64)
        return total, total >> 32 != 0

    return formula


def _with_overflow(exact: Expr) -> tuple[Expr, Expr]:
    return exact, exact != exact.to(I32).to(I64)


for _t in (U32, U64):
    _define_bitwise(_t)
for _t in (U32, I32, U64):
    for _name, _test in (ORDERINGS | {"lg": lambda a, b: a != b}).items():
        define(f"s_cmp_{_name}_{_t}", f"{_t} {_t} -> scc:bool", _test)
for _t, _wide in ((U32, U64), (I32, I64)):
    define(f"s_min_{_t}", f"{uniform(_t, 2)} scc:bool", lambda a, b: (least(a, b), a < b))
    define(f"s_max_{_t}", f"{uniform(_t, 2)} scc:bool", lambda a, b: (greatest(a, b), a >= b))
    define(f"s_mul_hi_{_t}", uniform(_t, 2), lambda a, b, wide=_wide: a.to(wide) * b.to(wide) >> 32)
for _shift in (1, 2, 3, 4):
    define(f"s_lshl{_shift}_add_u32", "u32 u32 -> u32 scc:bool", _shift_and_add(_shift))

define("s_add_u32", "u32 u32 -> u32 scc:bool", _shift_and_add(0))
define("s_sub_u32", "u32 u32 -> u32 scc:bool", lambda a, b: (a - b, a < b))
define("s_addc_u32", "u32 u32 scc:bool -> u32 scc:bool", add_with_carry)
define("s_subb_u32", "u32 u32 scc:bool -> u32 scc:bool", subtract_with_borrow)
define("s_add_i32", "i32 i32 -> i32 scc:bool", lambda a, b: _with_overflow(a.to(I64) + b.to(I64)))
define("s_sub_i32", "i32 i32 -> i32 scc:bool", lambda a, b: _with_overflow(a.to(I64) - b.to(I64)))
define("s_mul_i32", uniform(I32, 2), lambda a, b: a * b)
_define_flagged("s_abs_i32", uniform(I32, 1), abs)
_define_flagged("s_absdiff_i32", uniform(I32, 2), lambda a, b: abs(a - b))
define("s_sext_i32_i8", uniform(I32, 1), lambda a: a << 24 >> 24)
define("s_sext_i32_i16", uniform(I32, 1), lambda a: a << 16 >> 16)
define("s_pack_ll_b32_b16", uniform(U32, 2), pack)
define("s_pack_lh_b32_b16", uniform(U32, 2), lambda a, b: pack(a, b >> 16))
define("s_pack_hl_b32_b16", uniform(U32, 2), lambda a, b: pack(a >> 16, b))
define("s_pack_hh_b32_b16", uniform(U32, 2), lambda a, b: pack(a >> 16, b >> 16))
define(
    "s_bitreplicate_b64_b32",
    "u32 -> u64",
    lambda a: reduce(or_, [(a.to(U64) >> bit & 1) * 3 << 2 * bit for bit in range(32)]),
)

define_step("s_insert_b32", uniform(U32, 4), lambda old, new, shift, mask: old & ~mask | new << shift & mask)
define_step("s_field_b32", uniform(U32, 3), lambda a, shift, mask: a >> shift & mask)
define_step("s_lane_mask_b64", "u32 u32 -> u64", lambda lane, wrap: 1 << (lane & wrap).to(U64))
