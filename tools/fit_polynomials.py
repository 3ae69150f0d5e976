"""Writes the math library's polynomials and its digits of 2/pi. Needs mpmath: `pip install mpmath`."""

import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import mpmath as mp

FOLDER = Path(__file__).resolve().parent.parent / "resources" / "include" / "math"
mp.mp.dps = 80


@dataclass(frozen=True)
class Series:
    name: str
    meaning: str
    function: Callable[[mp.mpf], mp.mpf]
    interval: tuple[float, float]
    float_terms: int
    double_terms: int


def odd_tail(function: Callable[[mp.mpf], mp.mpf]) -> Callable[[mp.mpf], mp.mpf]:
    """P, where function(x) = x + x^3 P(x^2)."""
    return lambda z: (function(mp.sqrt(z)) / mp.sqrt(z) - 1) / z


def scaled_erfc(t: mp.mpf) -> mp.mpf:
    u = (t + 1) / 2
    x = 3 / u - 3
    return mp.erfc(x) * mp.exp(x * x) / u


def stirling_tail(z: mp.mpf) -> mp.mpf:
    x = 1 / mp.sqrt(z)
    return (mp.loggamma(x) - (x - 0.5) * mp.log(x) + x - mp.log(2 * mp.pi) / 2) * x


ODD = "(x) = x + x^3 P(x^2)"
SERIES = [
    Series("exp", "exp(x) = 1 + x + x^2 P(x)", lambda x: (mp.expm1(x) - x) / x**2, (-0.3467, 0.3468), 6, 11),
    Series(
        "log",
        "atanh(x) = x + x^3 / 3 + x^5 P(x^2)",
        lambda z: (odd_tail(mp.atanh)(z) - mp.mpf(1) / 3) / z,
        (0, 0.0295),
        3,
        8,
    ),
    Series("sin", "sin" + ODD, odd_tail(mp.sin), (0, 0.64), 3, 6),
    Series("cos", "cos(x) = 1 + x^2 P(x^2)", lambda z: (mp.cos(mp.sqrt(z)) - 1) / z, (0, 0.64), 4, 7),
    Series("asin", "asin" + ODD, odd_tail(mp.asin), (0, 0.25), 5, 13),
    Series("atan", "atan" + ODD, odd_tail(mp.atan), (0, 1), 9, 21),
    Series("sinh", "sinh" + ODD, odd_tail(mp.sinh), (0, 1), 4, 7),
    Series("tanh", "tanh" + ODD, odd_tail(mp.tanh), (0, 0.3907), 5, 12),
    Series("erf", "erf(x) = x + x P(x^2)", lambda z: mp.erf(mp.sqrt(z)) / mp.sqrt(z) - 1, (0, 1), 7, 12),
    Series("erfc", "erfc(x) = exp(-x^2) u P(2u - 1), where u = 3 / (3 + x)", scaled_erfc, (-0.82, 1), 10, 23),
    Series(
        "gamma", "1 / gamma(1 + x) = 1 + x P(x)", lambda x: (mp.rgamma(1 + x) - 1) / x, (-0.5, 0.5001), 8, 15
    ),
    Series(
        "stirling",
        "log gamma(x) = (x - 1/2) log x - x + log(2 pi) / 2 + P(1 / x^2) / x",
        stirling_tail,
        (0, 1 / 64),
        2,
        6,
    ),
]


def listed(opening: str, items: list[str], closing: str) -> str:
    return textwrap.fill(
        opening + ", ".join(items) + closing, 110, subsequent_indent="    ", break_on_hyphens=False
    )


def polynomial(series: Series, terms: int, digits: int, suffix: str) -> str:
    """Interpolation at Chebyshev's nodes comes within a bit or so of the best polynomial."""
    coefficients, error = mp.chebyfit(series.function, series.interval, terms, error=True)
    low, high = series.interval
    items = [f"{float(coefficient):.{digits - 1}e}{suffix}" for coefficient in coefficients]
    comment = f"// {series.meaning}\n// P is within {float(error):.1e} on [{low}, {high}].\n"
    return comment + listed(f"__MATH_POLYNOMIAL(__math_{series.name}_series, ", items, ")")


def two_over_pi(name: str, bits: int, words: int) -> str:
    scaled = [int(mp.floor(mp.ldexp(2 / mp.pi, bits * word))) % 2**bits for word in range(words)]
    items = [f"0x{word:0{bits // 4}x}" for word in scaled]
    comment = "// The binary digits of 2/pi, after one word for its integer part.\n"
    return comment + listed(f"__MATH_TABLE word __math_two_over_pi_{name}[] = {{", items, "};")


def write(name: str, polynomials: list[str], bits: int, words: int) -> None:
    with mp.workprec(bits * (words + 1)):
        table = two_over_pi(name, bits, words)
    heading = "// Written by tools/fit_polynomials.py. Coefficients run from the highest power down."
    (FOLDER / f"{name}_tables.h").write_text("\n\n".join([heading, *polynomials, table]) + "\n")


if __name__ == "__main__":
    write("float", [polynomial(series, series.float_terms, 9, "f") for series in SERIES], 32, 8)
    write("double", [polynomial(series, series.double_terms, 17, "L") for series in SERIES], 64, 20)
