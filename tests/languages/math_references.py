"""Each math function in long double, with its ULP limit from section 7.4 of the OpenCL 1.2 specification."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

WIDE = np.longdouble
PI = 4 * np.arctan(WIDE(1))


@dataclass(frozen=True)
class Function:
    expression: str
    reference: Callable
    ulps: float
    domain: tuple = (-10, 10)  # where most of its inputs lie; the rest are anywhere
    floor: float = 0  # errors count in ULP of at least this magnitude


def sinpi(x):
    turn = np.fmod(abs(x), 2)
    whole = np.rint(turn)
    return (np.sin(PI * (turn - whole)) * (-1) ** whole + 0) * np.copysign(1, x)


def cospi(x):
    turn = np.fmod(abs(x), 2)
    return np.sin(PI * (0.5 - np.minimum(turn, 2 - turn)))


def powr(x, y):
    undefined = (x < 0) | np.isnan(x) | np.isnan(y) | ((x == 1) & np.isinf(y))
    return np.where(undefined | ((y == 0) & ((x == 0) | np.isinf(x))), np.nan, abs(x) ** y)


def rootn(x, n):
    root = abs(x) ** (1 / n)
    return np.where(n % 2 == 1, np.copysign(root, x), np.where((x < 0) | (n == 0), np.nan, root))


def from_python(function, at_error):
    """NumPy lacks these. Python's are good to a few ULP of a double, well within their limit of 16."""

    def each(*values):
        try:
            return function(*map(float, values))
        except (ValueError, OverflowError):
            return at_error(*map(float, values))

    return lambda *arrays: np.vectorize(each, otypes=[WIDE])(*arrays)


def gamma_at_error(x):
    return math.nan if x <= -1 else math.copysign(math.inf, x)


def fract(x):
    return np.where((x == 0) | np.isinf(x), np.copysign(0, x), x - np.floor(x))


def logb(x):
    return np.where(np.isfinite(x) & (x != 0), np.frexp(x)[1] - 1, np.log2(abs(x)))


def by_magnitude(x, y, prefer, tie):
    return np.where(prefer(abs(x), abs(y)), x, np.where(prefer(abs(y), abs(x)), y, tie(x, y)))


UNIT, POSITIVE = (-1, 1), (0, 4)

# x and y are reals and n an int. FIRST is what a function returns, and SECOND what it stores.
FUNCTIONS = [
    Function("acos(x)", np.arccos, 4, UNIT),
    Function("asin(x)", np.arcsin, 4, UNIT),
    Function("atan(x)", np.arctan, 5, (-3, 3)),
    Function("atan2(x, y)", np.arctan2, 6),
    Function("acospi(x)", lambda x: np.arccos(x) / PI, 5, UNIT),
    Function("asinpi(x)", lambda x: np.arcsin(x) / PI, 5, UNIT),
    Function("atanpi(x)", lambda x: np.arctan(x) / PI, 5, (-3, 3)),
    Function("atan2pi(x, y)", lambda x, y: np.arctan2(x, y) / PI, 6),
    Function("sin(x)", np.sin, 4),
    Function("cos(x)", np.cos, 4),
    Function("tan(x)", np.tan, 5),
    Function("FIRST(real, sincos, x)", np.sin, 4, (-2e5, 2e5)),
    Function("SECOND(real, sincos, x)", np.cos, 4, (-2e12, 2e12)),
    Function("sinpi(x)", sinpi, 4),
    Function("cospi(x)", cospi, 4),
    Function("tanpi(x)", lambda x: sinpi(x) / cospi(x), 6),
    Function("sinh(x)", np.sinh, 4, (-3, 3)),
    Function("cosh(x)", np.cosh, 4, (-90, 90)),
    Function("tanh(x)", np.tanh, 5, (-2, 2)),
    Function("asinh(x)", np.arcsinh, 4, (-2, 2)),
    Function("acosh(x)", np.arccosh, 4, (1, 2)),
    Function("atanh(x)", np.arctanh, 5, UNIT),
    Function("exp(x)", np.exp, 3, (-110, 90)),
    Function("exp2(x)", np.exp2, 3, (-1100, 1100)),
    Function("exp10(x)", lambda x: WIDE(10) ** x, 3, (-50, 40)),
    Function("expm1(x)", np.expm1, 3, (-2, 2)),
    Function("log(x)", np.log, 3, POSITIVE),
    Function("log2(x)", np.log2, 3, POSITIVE),
    Function("log10(x)", np.log10, 3, POSITIVE),
    Function("log1p(x)", np.log1p, 2, UNIT),
    Function("sqrt(x)", np.sqrt, 3, POSITIVE),
    Function("rsqrt(x)", lambda x: 1 / np.sqrt(x), 2, POSITIVE),
    Function("cbrt(x)", np.cbrt, 2),
    Function("hypot(x, y)", np.hypot, 4),
    Function("pow(x, y)", np.power, 16, (0, 25)),
    Function("pow(x, (real)2)", np.square, 0.5),
    Function("powr(x, y)", powr, 16, (0, 140)),
    Function("pown(x, n)", np.power, 16, (-2, 2)),
    Function("rootn(x, n)", rootn, 16),
    Function("erf(x)", from_python(math.erf, None), 16, (-3, 3)),
    Function("erfc(x)", from_python(math.erfc, None), 16, (-2, 28)),
    Function("tgamma(x)", from_python(math.gamma, gamma_at_error), 16, (-40, 40)),
    # The specification sets lgamma no limit.
    Function("lgamma(x)", from_python(math.lgamma, lambda x: math.inf), 32, (-20, 20), floor=1),
    Function("fmod(x, y)", np.fmod, 0),
    Function("remainder(x, y)", from_python(math.remainder, lambda x, y: math.nan), 0),
    Function("ceil(x)", np.ceil, 0),
    Function("floor(x)", np.floor, 0),
    Function("rint(x)", np.rint, 0),
    Function("trunc(x)", np.trunc, 0),
    Function("round(x)", lambda x: np.copysign(np.floor(abs(x)) + (abs(x) % 1 >= 0.5), x), 0),
    Function("FIRST(real, fract, x)", fract, 1),  # it stops short of 1
    Function("SECOND(real, fract, x)", np.floor, 0),
    Function("FIRST(real, modf, x)", lambda x: np.modf(x)[0], 0),
    Function("SECOND(real, modf, x)", np.trunc, 0),
    Function("FIRST(int, frexp, x)", lambda x: np.frexp(x)[0], 0),
    Function("SECOND(int, frexp, x)", lambda x: np.frexp(x)[1], 0),
    Function("logb(x)", logb, 0),
    Function("ldexp(x, n)", lambda x, n: np.ldexp(x, n.astype(np.int32)), 0.5),
    Function("fabs(x)", np.abs, 0),
    Function("fdim(x, y)", lambda x, y: np.where(x <= y, 0, x - y), 0.501),
    Function("fmax(x, y) + 0", lambda x, y: np.fmax(x, y) + 0, 0),  # either zero will do
    Function("fmin(x, y) + 0", lambda x, y: np.fmin(x, y) + 0, 0),
    Function("maxmag(x, y) + 0", lambda x, y: by_magnitude(x, y, np.greater, np.fmax) + 0, 0),
    Function("minmag(x, y) + 0", lambda x, y: by_magnitude(x, y, np.less, np.fmin) + 0, 0),
    Function("degrees(x)", np.degrees, 2),
    Function("radians(x)", np.radians, 2),
]

HALF_PRECISION = [
    Function(f"half_{function.expression}", function.reference, 8192, function.domain)
    for function in FUNCTIONS
    if function.expression.partition("(")[0]
    in ("cos", "sin", "tan", "exp", "exp2", "exp10", "log", "log2", "log10", "powr", "sqrt", "rsqrt")
]
