"""The transcendental unit. Series in f64 give every host the same, nearly correctly rounded, results."""

from collections.abc import Callable, Sequence
from math import factorial, inf, log, nan, tau

from explorer.isa.formula import F16, F32, F64, I32, Expr, Type, cases, clip, where
from explorer.isa.operations.float_parts import frexp, is_nan, power_of_two, with_sign_of
from explorer.isa.operations.table import define, uniform


def _polynomial(x: Expr, coefficients: Sequence[float]) -> Expr:
    total = x.like(coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        total = total * x + coefficient
    return total


def _exp2(x: Expr) -> Expr:
    bounded = clip(x, -200.0, 200.0)
    whole = bounded.call("rint")
    series = _polynomial((bounded - whole) * log(2), [1 / factorial(n) for n in range(10)])
    return where(is_nan(x), x, series * power_of_two(whole.to(I32), F64))


def _log2(x: Expr) -> Expr:
    mantissa, exponent = frexp(x)
    low = mantissa < 0.5**0.5
    centred = where(low, mantissa * 2.0, mantissa)
    ratio = (centred - 1.0) / (centred + 1.0)
    series = _polynomial(ratio * ratio, [2 / log(2) / (2 * n + 1) for n in range(7)])
    finite = ratio * series + (exponent - low.to(I32)).to(F64)
    return cases((x == 0, -inf), (x < 0, nan), (~(x < inf), x), default=finite)


def _sine_of_quarter(turns: Expr) -> Expr:
    angle = turns * tau
    return angle * _polynomial(angle * angle, [(-1) ** n / factorial(2 * n + 1) for n in range(8)])


def _sin(turns: Expr) -> Expr:
    part = where(turns == 0, turns, turns - turns.call("rint"))
    return _sine_of_quarter(where(abs(part) > 0.25, with_sign_of(0.5, part) - part, part))


def _cos(turns: Expr) -> Expr:
    return _sine_of_quarter(0.25 - abs(turns - turns.call("rint")))


def _in_f64(function: Callable[[Expr], Expr]) -> Callable[[Expr], Expr]:
    return lambda x: function(x.to(F64)).to(x.type)


_ROOTS: dict[str, Callable[[Expr], Expr]] = {
    "rcp": lambda x: 1.0 / x,
    "sqrt": lambda x: x.call("sqrt"),
    "rsq": _in_f64(lambda x: 1.0 / x.call("sqrt")),
}
for _name, _formula in _ROOTS.items():
    define(f"v_{_name}_f64", uniform(F64, 1), _formula, "fp64_transcendental")
for _name, _formula in (_ROOTS | {"exp": _in_f64(_exp2), "log": _in_f64(_log2)}).items():
    define(f"v_{_name}_f16", uniform(F16, 1), _formula, "transcendental")
    define(f"v_{_name}_f32", uniform(F32, 1), _formula, "transcendental", "flushed")
for _type in (F16, F32):
    define(f"v_sin_{_type}", uniform(_type, 1), _in_f64(_sin), "transcendental")
    define(f"v_cos_{_type}", uniform(_type, 1), _in_f64(_cos), "transcendental")


def _define_finite(name: str, type_: Type, plain: Callable[[Expr], Expr], instead: float) -> None:
    """A form that gives a number where the plain one gives an infinity."""

    def formula(x: Expr) -> Expr:
        value = plain(x)
        return where(abs(value) == inf, with_sign_of(instead, value), value)

    if type_ == F64:
        define(name, uniform(F64, 1), formula, "fp64_transcendental")
    else:
        define(name, uniform(F32, 1), formula, "transcendental", "flushed")


for _name in ("rcp", "rsq"):
    _define_finite(f"v_{_name}_legacy_f32", F32, _ROOTS[_name], 0.0)
    for _type in (F32, F64):
        _define_finite(f"v_{_name}_clamp_{_type}", _type, _ROOTS[_name], _type.largest)
define(
    "v_log_clamp_f32",
    uniform(F32, 1),
    lambda x: where(x == 0, -F32.largest, _in_f64(_log2)(x)),
    "transcendental",
    "flushed",
)
