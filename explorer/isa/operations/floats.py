"""Floating-point arithmetic."""

from explorer.isa.formula import F16, F32, F64, I32, U16, U32, Expr, Type, clip, where
from explorer.isa.operations.conversions import to_bfloat
from explorer.isa.operations.float_parts import (
    flushed,
    fma,
    frexp,
    from_half,
    is_nan,
    ldexp,
    maximum,
    minimum,
    to_half,
)
from explorer.isa.operations.table import define, define_step, uniform


def _median(a: Expr, b: Expr, c: Expr) -> Expr:
    middle = maximum(minimum(a, b), minimum(maximum(a, b), c))
    return where(is_nan(a) | is_nan(b) | is_nan(c), minimum(minimum(a, b), c), middle)


def _rounded_product(a: Expr, b: Expr, type_: Type) -> Expr:
    """The first half of an unfused multiply-add."""
    product = from_half(to_half(a * b)) if type_ == F16 else a * b
    return flushed(product, type_.smallest_normal)


def legacy_product(a: Expr, b: Expr) -> Expr:
    """Zero times anything, even infinity, is zero."""
    return where((a == 0) | (b == 0), 0.0, a * b)


def _legacy_mad(a: Expr, b: Expr, c: Expr) -> Expr:
    return flushed(legacy_product(a, b), F32.smallest_normal) + c


def _legacy_fma(a: Expr, b: Expr, c: Expr) -> Expr:
    return where((a == 0) | (b == 0), c, fma(a, b, c))


def _define_arithmetic(t: Type) -> None:
    add, multiply = ("fp64_add", "fp64_fma") if t == F64 else ("simple", "simple")
    fused = "fma" if t == F32 else multiply
    below_one = 1 - 2.0 ** -(t.fraction_bits + 1)
    power = "i16" if t == F16 else "i32"

    def fract(a: Expr) -> Expr:
        rest = a - a.call("floor")
        return where(rest > below_one, below_one, rest)

    define(f"v_add_{t}", uniform(t, 2), lambda a, b: a + b, add)
    define(f"v_mul_{t}", uniform(t, 2), lambda a, b: a * b, multiply)
    define(f"v_fma_{t}", uniform(t, 3), fma, fused)
    define(f"v_fmac_{t}", f"{t} {t} result:{t} -> {t}", fma, fused)
    define(f"v_min_{t}", uniform(t, 2), minimum, add)
    define(f"v_max_{t}", uniform(t, 2), maximum, add)
    define(f"v_fract_{t}", uniform(t, 1), fract, add)
    define(f"v_ldexp_{t}", f"{t} {power} -> {t}", lambda a, n: ldexp(a, n.to(I32)), add)
    define(f"v_frexp_mant_{t}", uniform(t, 1), lambda a: frexp(a)[0], add)
    define(f"v_frexp_exp_{power}_{t}", f"{t} -> {power}", lambda a: frexp(a)[1], add)
    define_step(f"v_clamp_{t}", uniform(t, 1), lambda a: clip(a, 0.0, 1.0), denormals="kept")
    for name, intrinsic in {"floor": "floor", "ceil": "ceil", "trunc": "trunc", "rndne": "rint"}.items():
        define(f"v_{name}_{t}", uniform(t, 1), lambda a, intrinsic=intrinsic: a.call(intrinsic), add)


def _define_short_forms(t: Type) -> None:
    def mad(a: Expr, b: Expr, c: Expr) -> Expr:
        return _rounded_product(a, b, t) + c

    define(f"v_sub_{t}", uniform(t, 2), lambda a, b: a - b)
    define(f"v_subrev_{t}", uniform(t, 2), lambda a, b: b - a)
    define(f"v_mad_{t}", uniform(t, 3), mad, denormals="flushed")
    define(f"v_mac_{t}", f"{t} {t} result:{t} -> {t}", mad, denormals="flushed")
    define(f"v_min3_{t}", uniform(t, 3), lambda a, b, c: minimum(minimum(a, b), c))
    define(f"v_max3_{t}", uniform(t, 3), lambda a, b, c: maximum(maximum(a, b), c))
    define(f"v_minmax_{t}", uniform(t, 3), lambda a, b, c: maximum(minimum(a, b), c))
    define(f"v_maxmin_{t}", uniform(t, 3), lambda a, b, c: minimum(maximum(a, b), c))
    define(f"v_med3_{t}", uniform(t, 3), _median)


for _type in (F16, F32, F64):
    _define_arithmetic(_type)
for _type in (F16, F32):
    _define_short_forms(_type)

define("v_mul_legacy_f32", uniform(F32, 2), legacy_product)
define("v_mad_legacy_f32", uniform(F32, 3), _legacy_mad, denormals="flushed")
define("v_mac_legacy_f32", "f32 f32 result:f32 -> f32", _legacy_mad, denormals="flushed")
define("v_fma_legacy_f32", uniform(F32, 3), _legacy_fma)
define("v_fmac_legacy_f32", "f32 f32 result:f32 -> f32", _legacy_fma)
define("v_min_legacy_f32", uniform(F32, 2), lambda a, b: where(a < b, a, b))
define("v_max_legacy_f32", uniform(F32, 2), lambda a, b: where(a >= b, a, b))


def _dot2_f16(a: Expr, b: Expr, total: Expr) -> Expr:
    low, high = (from_half((a >> shift).to(U16)) * from_half((b >> shift).to(U16)) for shift in (0, 16))
    return (low + high + total.to(F64)).to(total.type)


def _dot2_bf16(a: Expr, b: Expr, total: Expr) -> Expr:
    def value(bits: Expr) -> Expr:
        return bits.to(U32).view(F32).to(F64)

    low, high = value(a << 16) * value(b << 16), value(a & 0xFFFF0000) * value(b & 0xFFFF0000)
    return (low + high + total.to(F64)).to(F32)


define("v_dot2_f32_f16", "u32 u32 f32 -> f32", _dot2_f16)
define("v_dot2c_f32_f16", "u32 u32 result:f32 -> f32", _dot2_f16)
define("v_dot2_f16_f16", "u32 u32 f16 -> f16", _dot2_f16)
define("v_dot2_f32_bf16", "u32 u32 f32 -> f32", _dot2_bf16)
define("v_dot2c_f32_bf16", "u32 u32 result:f32 -> f32", _dot2_bf16)
define(
    "v_dot2_bf16_bf16",
    "u32 u32 u16 -> u16",
    lambda a, b, total: to_bfloat(_dot2_bf16(a, b, (total.to(U32) << 16).view(F32))),
)
