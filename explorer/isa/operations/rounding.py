"""Forms of the operations that round as MODE says. Each takes MODE as one more source.

A form finds the nearest result, and then on which side of it the exact one lies. So the host's own rounding
mode plays no part.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from explorer.isa.formula import F16, F32, F64, I32, U32, Expr, Type, cases, clip, constant, greatest, where
from explorer.isa.operations.division import scale_step
from explorer.isa.operations.float_parts import (
    flushed,
    fma,
    frexp,
    from_half,
    ldexp,
    power_of_two,
    to_half,
    with_sign_of,
)
from explorer.isa.operations.table import OPERATIONS, Operation, Parameter

_UP, _DOWN, _TO_ZERO = 1, 2, 3
_NEGLIGIBLE = -300  # a term so many binary places below the other counts only by its sign
_BELOW_ALL_EXPONENTS = -5000

DIRECTED: dict[str, Operation] = {}  # by the name of the form that rounds to nearest


def _exact_sum(a: Expr, b: Expr) -> tuple[Expr, Expr]:
    """The nearest sum, and what it leaves out (Knuth)."""
    total = a + b
    part = total - a
    return total, (a - (total - part)) + (b - part)


def _narrow_shortfall(a: Expr, b: Expr, c: Expr, power: Expr, nearest: Expr) -> Expr:
    """For f16 and f32, whose products are exact in f64."""
    scale = power_of_two(clip(power, -400, 400), F64)
    total, rest = _exact_sum(a * b * scale, c * scale)
    return total - nearest + rest


def _wide_shortfall(a: Expr, b: Expr, c: Expr, power: Expr, nearest: Expr) -> Expr:
    """The error of a fused multiply-add (Boldo and Muller), with the terms moved clear of the denormals."""
    (a, a_power), (b, b_power), (c, c_power) = frexp(a), frexp(b), frexp(c)
    product_power = where(a * b == 0, _BELOW_ALL_EXPONENTS, a_power + b_power)
    c_power = where(c == 0, _BELOW_ALL_EXPONENTS, c_power)
    top = greatest(product_power, c_power)
    a = a * power_of_two(greatest(product_power - top, _NEGLIGIBLE), F64)
    c = c * power_of_two(greatest(c_power - top, _NEGLIGIBLE), F64)
    lesser, least_part = _exact_sum(c, fma(a, b, -(a * b)))
    total, rest = _exact_sum(a * b, lesser)
    return total - ldexp(nearest, -top - clip(power, -4000, 4000)) + rest + least_part


@dataclass(frozen=True, eq=False)
class _Rounding:
    type: Type  # of the result
    direction: Expr

    def settle(self, nearest: Expr, a: Expr, b: Expr, c: Expr, power: Expr | None = None) -> Expr:
        """(a * b + c) * 2 ** power, given the result that rounding to nearest has."""
        t, direction = self.type, self.direction
        bits = to_half(nearest.to(F64)) if t == F16 else nearest.bits
        nearest = from_half(bits) if t == F16 else nearest.to(F64)
        a, b, c = a.to(F64), b.to(F64), c.to(F64)
        find = _wide_shortfall if t == F64 else _narrow_shortfall
        shortfall = find(a, b, c, constant(0, I32) if power is None else power, nearest)
        is_negative, sign = bits.view(t.signed) < 0, 1 << t.bits - 1
        rises = (shortfall > 0) & ((direction == _UP) | (direction == _TO_ZERO) & is_negative)
        falls = (shortfall < 0) & ((direction == _DOWN) | (direction == _TO_ZERO) & ~is_negative)
        cancels = (nearest == 0) & (shortfall == 0) & (((a * b).bits | c.bits).view(F64.signed) < 0)
        bits = cases(
            (rises | falls, where(rises ^ is_negative, bits + 1, bits - 1)),
            (cancels & (direction == _DOWN), sign),
            default=bits,
        )
        return from_half(bits) if t == F16 else bits.view(t)

    def fma(self, a: Expr, b: Expr, c: Expr) -> Expr:
        return self.settle(fma(a, b, c), a, b, c)

    def add(self, a: Expr, b: Expr) -> Expr:
        return self.settle(a + b, a, a.like(1.0), b)

    def multiply(self, a: Expr, b: Expr) -> Expr:
        return self.settle(a * b, a, b, with_sign_of(0.0, a * b))

    def legacy_multiply(self, a: Expr, b: Expr) -> Expr:
        return where((a == 0) | (b == 0), 0.0, self.multiply(a, b))

    def legacy_fma(self, a: Expr, b: Expr, c: Expr) -> Expr:
        return where((a == 0) | (b == 0), c, self.fma(a, b, c))

    def mad(self, a: Expr, b: Expr, c: Expr) -> Expr:
        return self.add(flushed(self.multiply(a, b), self.type.smallest_normal), c)

    def legacy_mad(self, a: Expr, b: Expr, c: Expr) -> Expr:
        return self.add(flushed(self.legacy_multiply(a, b), self.type.smallest_normal), c)

    def convert(self, a: Expr) -> Expr:
        exact = a.to(F64)
        nearest = exact.to(F32) if self.type == F32 else exact
        return self.settle(nearest, exact, exact.like(1.0), with_sign_of(0.0, exact))

    def ldexp(self, a: Expr, power: Expr) -> Expr:
        return self.settle(ldexp(a, power.to(I32)), a, a.like(1.0), with_sign_of(0.0, a), power.to(I32))

    def fract(self, a: Expr) -> Expr:
        rest, below_one = self.add(a, -a.call("floor")), 1 - 2.0 ** -(self.type.fraction_bits + 1)
        return where(rest > below_one, below_one, rest)

    def fma_and_unscale(self, a: Expr, b: Expr, quotient: Expr, was_scaled: Expr) -> Expr:
        nearest = OPERATIONS[f"v_div_fmas_{self.type}"].formula(a, b, quotient, was_scaled)
        assert isinstance(nearest, Expr)
        step = constant(int(scale_step(self.type)).bit_length() - 1, I32)
        power = where(was_scaled, where(abs(quotient) >= 2.0, step, -step), 0)
        return self.settle(nearest, a, b, quotient, power)


def _with_mode(rule: Callable[..., Expr], type_: Type, first_bit: int, *sources: Expr) -> Expr:
    return rule(_Rounding(type_, sources[-1] >> first_bit & 3), *sources[:-1])


def _direct(name: str, rule: Callable[..., Expr]) -> None:
    plain = OPERATIONS[name]
    # A conversion from f64 follows the mode of doubles, which is the one that LLVM sets for it.
    is_single = plain.results[0].type == F32 and plain.sources[0].type != F64
    DIRECTED[name] = OPERATIONS[f"{name}_directed"] = Operation(
        f"{name}_directed",
        2 * len(OPERATIONS),
        (*plain.sources, Parameter(U32)),
        plain.results,
        partial(_with_mode, rule, plain.results[0].type, 0 if is_single else 2),
        plain.timing,
        plain.denormals,
        is_step=True,
    )


_RULES: dict[str, Callable[..., Expr]] = {
    "add": _Rounding.add,
    "sub": lambda rounding, a, b: rounding.add(a, -b),
    "subrev": lambda rounding, a, b: rounding.add(b, -a),
    "mul": _Rounding.multiply,
    "mul_legacy": _Rounding.legacy_multiply,
    "ldexp": _Rounding.ldexp,
    "fract": _Rounding.fract,
    "div_fmas": _Rounding.fma_and_unscale,
    **dict.fromkeys(("fma", "fmac"), _Rounding.fma),
    **dict.fromkeys(("fma_legacy", "fmac_legacy"), _Rounding.legacy_fma),
    **dict.fromkeys(("mad", "mac"), _Rounding.mad),
    **dict.fromkeys(("mad_legacy", "mac_legacy"), _Rounding.legacy_mad),
}
for _stem, _rule in _RULES.items():
    for _type in (F16, F32, F64):
        if f"v_{_stem}_{_type}" in OPERATIONS:
            _direct(f"v_{_stem}_{_type}", _rule)
for _types in ("f32_i32", "f32_u32", "f32_f64", "f16_f32", "f16_i16", "f16_u16"):
    _direct(f"v_cvt_{_types}", _Rounding.convert)
