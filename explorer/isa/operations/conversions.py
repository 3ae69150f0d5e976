"""Conversions between number formats, and packing."""

from explorer.isa.formula import F32, F64, I16, I32, TYPES, U8, U16, U32, Expr, Type, clip, where
from explorer.isa.operations.float_parts import is_nan, to_half, to_integer
from explorer.isa.operations.table import define, define_step


def _define_conversion(target: Type, source: Type) -> None:
    def convert(value: Expr) -> Expr:
        if not target.is_float:
            return to_integer(value, target)
        return value.to(F32 if target == F32 else F64)

    timing = "fp64_add" if F64 in (target, source) else "convert"
    define(f"v_cvt_{target}_{source}", f"{source} -> {target}", convert, timing)


for _pair in ("f32 i32", "f32 u32", "f64 i32", "f64 u32", "f64 f32", "f32 f16", "f16 i16", "f16 u16"):
    _first, _second = (TYPES[name] for name in _pair.split())
    _define_conversion(_first, _second)
    _define_conversion(_second, _first)

for _byte in range(4):
    define(f"v_cvt_f32_ubyte{_byte}", "u32 -> f32", lambda a, n=_byte: (a >> 8 * n & 255).to(I32).to(F32))


def pack(low: Expr, high: Expr) -> Expr:
    return low.to(U16).to(U32) | high.to(U32) << 16


def _normalised(value: Expr, type_: Type) -> Expr:
    bounded = where(is_nan(value), 0.0, clip(value, -1.0 if type_ == I16 else 0.0, 1.0))
    return (bounded.to(F64) * float(type_.highest)).call("rint").to(I32)


def _insert_byte(value: Expr, byte: Expr, word: Expr) -> Expr:
    return word & ~(255 << byte * 8) | to_integer(value.call("rint"), U8).to(U32) << byte * 8


def to_bfloat(value: Expr) -> Expr:
    return where(is_nan(value), 0x7FC0, value.bits + 0x7FFF + (value.bits >> 16 & 1) >> 16)


define("v_cvt_flr_i32_f32", "f32 -> i32", lambda a: to_integer(a.call("floor"), I32), "convert")
define(
    "v_cvt_rpi_i32_f32", "f32 -> i32", lambda a: to_integer((a.to(F64) + 0.5).call("floor"), I32), "convert"
)
define("v_cvt_off_f32_i4", "i32 -> f32", lambda a: (a << 28 >> 28).to(F32) / 16.0, "convert")
define("v_cvt_i32_i16", "i16 -> i32", lambda a: a.to(I32))
define("v_cvt_u32_u16", "u16 -> u32", lambda a: a.to(U32))
define_step("v_cvt_bf16_f32", "f32 -> u32", to_bfloat, denormals="kept")
define_step("v_widen_f16", "f16 -> f32", lambda a: a.to(F32), denormals="kept")
define("v_cvt_pk_u8_f32", "f32 u32 u32 -> u32", _insert_byte)
define("v_cvt_pkaccum_u8_f32", "f32 u32 result:u32 -> u32", _insert_byte)
define("v_cvt_pk_u16_u32", "u32 u32 -> u32", lambda *halves: pack(*(clip(h, 0, 65535) for h in halves)))
define("v_cvt_pk_i16_i32", "i32 i32 -> u32", lambda *halves: pack(*(clip(h, -32768, 32767) for h in halves)))
define(
    "v_cvt_pkrtz_f16_f32",
    "f32 f32 -> u32",
    lambda *halves: pack(*(to_half(h.to(F64), "trunc") for h in halves)),
)
define("v_pack_b32_f16", "f16 f16 -> u32", lambda a, b: pack(to_half(a), to_half(b)))
define_step("v_pack_b32_b16", "u16 u16 -> u32", pack)
define("v_sat_pk_u8_i16", "i32 -> u16", lambda a: clip(a << 16 >> 16, 0, 255) | clip(a >> 16, 0, 255) << 8)
for _t in (I16, U16):
    define(
        f"v_cvt_pk_{_t}_f32", "f32 f32 -> u32", lambda a, b, t=_t: pack(to_integer(a, t), to_integer(b, t))
    )
    define(f"v_cvt_norm_{_t}_f16", f"f16 -> {_t}", lambda a, t=_t: _normalised(a, t))
    for _source in ("f16", "f32"):
        define(
            f"v_cvt_pknorm_{_t}_{_source}",
            f"{_source} {_source} -> u32",
            lambda a, b, t=_t: pack(_normalised(a, t), _normalised(b, t)),
        )
