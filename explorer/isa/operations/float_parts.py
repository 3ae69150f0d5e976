"""Building blocks for floating-point formulas."""

from math import inf

from explorer.isa.formula import F32, F64, I32, U16, U32, U64, Expr, Term, Type, cases, clip, least, where


def is_nan(x: Expr) -> Expr:
    return x != x


def is_special(x: Expr) -> Expr:
    """Zero, infinite or NaN."""
    return ~((abs(x) > 0) & (abs(x) < inf))


def with_sign_of(magnitude: Term, sign: Expr) -> Expr:
    return sign.like(magnitude).call("copysign", sign)


def flushed(x: Expr, smallest_normal: float) -> Expr:
    return where(abs(x) < smallest_normal, with_sign_of(0.0, x), x)


def fma(a: Expr, b: Term, c: Term) -> Expr:
    return a.call("fma", b, c)


def minimum(a: Expr, b: Expr) -> Expr:
    """A number wins over NaN, and -0 is below +0."""
    return cases((a == b, (a.bits | b.bits).view(a.type)), ((a < b) | is_nan(b), a), default=b)


def maximum(a: Expr, b: Expr) -> Expr:
    return cases((a == b, (a.bits & b.bits).view(a.type)), ((a > b) | is_nan(b), a), default=b)


def biased_exponent(x: Expr) -> Expr:
    return (abs(x).bits >> x.type.fraction_bits).to(I32)


def power_of_two(exponent: Expr, type_: Type) -> Expr:
    return ((exponent + type_.bias).to(type_.unsigned) << type_.fraction_bits).view(type_)


def frexp(x: Expr) -> tuple[Expr, Expr]:
    """A mantissa in [0.5, 1) and its exponent; special values keep themselves and 0."""
    tiny = abs(x) < x.type.smallest_normal
    normal = where(tiny, x * 2.0**64, x)
    exponent = biased_exponent(normal) - (x.type.bias - 1) - where(tiny, 64, 0).to(I32)
    fraction = normal.bits & (1 << x.type.fraction_bits) - 1
    mantissa = with_sign_of((fraction | x.like(0.5).bits).view(x.type), x)
    return where(is_special(x), x, mantissa), where(is_special(x), 0, exponent)


def ldexp(x: Expr, power: Expr) -> Expr:
    if x.type == F32:
        return (x.to(F64) * power_of_two(clip(power, -400, 400), F64)).to(F32)
    mantissa, exponent = frexp(x)
    total = clip(exponent + clip(power, -4000, 4000), -1200, 1200)
    # The first product is exact, so only the second rounds.
    return mantissa * power_of_two(total >> 1, F64) * power_of_two(total - (total >> 1), F64)


def from_half(bits: Expr) -> Expr:
    """An f16's bits as an f64."""
    magnitude = (bits & 0x7FFF).to(U32) << 13
    finite = magnitude.view(F32) * 2.0**112
    value = where(magnitude >= 0x7C00 << 13, magnitude | 0x7F800000, finite.bits)
    return (value | (bits & 0x8000).to(U32) << 16).view(F32).to(F64)


def to_half(x: Expr, rounding: str = "rint") -> Expr:
    """An f64 rounded to an f16's bits."""
    size = least(abs(x), 65536.0)
    exponent = clip(biased_exponent(size) - F64.bias, -14, 16)
    steps = (size * power_of_two(10 - exponent, F64)).call(rounding).to(I32)
    overflow = where((abs(x) == inf) | (rounding == "rint"), 0x7C00, 0x7BFF).to(I32)
    magnitude = where(is_nan(x), 0x7E00, least((exponent + 14 << 10) + steps, overflow))
    return magnitude.to(U16) | (x.view(U64) >> 48).to(U16) & 0x8000


def to_integer(x: Expr, type_: Type) -> Expr:
    """Toward zero, saturating; NaN becomes 0."""
    return cases(
        (is_nan(x), 0),
        (x >= float(type_.highest + 1), type_.highest),
        (x <= float(type_.lowest), type_.lowest),
        default=x.to(type_),
    )
