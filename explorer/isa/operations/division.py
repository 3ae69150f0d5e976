"""The helpers of the correctly rounded division sequence, and of f64 range reduction."""

from math import inf, nan

from explorer.isa.formula import F16, F32, F64, I32, U64, Expr, Type, cases, constant, greatest, where
from explorer.isa.operations.float_parts import biased_exponent, fma, is_nan, ldexp, with_sign_of
from explorer.isa.operations.table import define, uniform


def scale_step(type_: Type) -> float:
    return 2.0**64 if type_ == F32 else 2.0**128


def _scale(value: Expr, denominator: Expr, numerator: Expr) -> tuple[Expr, Expr]:
    """`value`, moved clear of the denormals, and whether the quotient must be moved back.

    Cards go by the exponent fields alone, unlike the ISA guides' pseudocode. These are the limits that AMD
    measured on gfx1100 (ROCm/rocm-systems, pull request 11613).
    """
    t = value.type
    up, down = value * scale_step(t), value / scale_step(t)
    top, bottom, far = biased_exponent(numerator), biased_exponent(denominator), 96 if t == F32 else 768
    huge_quotient, tiny_quotient = top - bottom >= far, bottom - top >= far
    huge_denominator, is_denominator = bottom >= 2 * t.bias - 1, value == denominator
    scaled = cases(
        ((numerator == 0) | (denominator == 0), nan),
        (huge_quotient, where(is_denominator, up, value)),
        (tiny_quotient & huge_denominator, where(is_denominator, down, value)),
        (tiny_quotient, where(is_denominator, value, up)),
        (huge_denominator, down),
        ((bottom == 0) | (top <= t.fraction_bits + 1), up),
        default=value,
    )
    return scaled, huge_quotient | tiny_quotient


def _fma_and_unscale(a: Expr, b: Expr, quotient: Expr, was_scaled: Expr) -> Expr:
    t = a.type
    step = scale_step(t)
    tiniest = t.smallest_normal * 2.0**-t.fraction_bits
    rounded = fma(a, b, quotient)
    small = rounded / step
    # A denormal result is rounded once: a tie that the first rounding made is settled by what it dropped.
    excess, dropped = rounded - small * step, fma(a, b, quotient - rounded)
    false_tie = (abs(excess) == tiniest * step / 2) & (dropped != 0) & ((dropped > 0) == (excess > 0))
    small = where(false_tie, small + with_sign_of(tiniest, excess), small)
    return where(was_scaled, where(abs(quotient) >= 2.0, rounded * step, small), rounded)


def _fix_up(quotient: Expr, denominator: Expr, numerator: Expr) -> Expr:
    t = quotient.type
    underflow = biased_exponent(numerator) - biased_exponent(denominator) < -(t.bias + t.fraction_bits)
    size = cases(
        ((denominator == 0) | (abs(numerator) == inf), inf),
        ((abs(denominator) == inf) | (numerator == 0) | underflow, 0.0),
        (is_nan(quotient), inf),
        default=abs(quotient),
    )
    undefined = (abs(numerator) == abs(denominator)) & ((numerator == 0) | (abs(numerator) == inf))
    return cases(
        (is_nan(numerator), numerator),
        (is_nan(denominator), denominator),
        (undefined, nan),
        default=with_sign_of(size, (numerator.bits ^ denominator.bits).view(t)),
    )


for _t, _timing in ((F32, "fma"), (F64, "fp64_fma")):
    define(f"v_div_scale_{_t}", f"{uniform(_t, 3)} bool", _scale, _timing)
    define(f"v_div_fmas_{_t}", f"{_t} {_t} {_t} vcc:bool -> {_t}", _fma_and_unscale, _timing, "kept")
    define(f"v_div_fixup_{_t}", uniform(_t, 3), _fix_up, _timing)
define("v_div_fixup_f16", uniform(F16, 3), _fix_up)


def _two_over_pi(bits: int) -> int:
    """Its first binary digits, by Machin's formula."""
    one = 1 << bits + 64

    def arctangent_of_inverse(n: int) -> int:
        return sum((-1) ** k * (one // (n ** (2 * k + 1) * (2 * k + 1))) for k in range(bits // 4))

    return (one << bits + 1) // (16 * arctangent_of_inverse(5) - 4 * arctangent_of_inverse(239))


def _digits_of_two_over_pi(angle: Expr, segment: Expr) -> Expr:
    """The 53 digits that matter for one segment of a large angle's reduction."""
    known_bits, word_count = 1201, 21
    digits = _two_over_pi(known_bits) << 64 * word_count - known_bits
    words = [digits >> 64 * (word_count - 1 - index) & (1 << 64) - 1 for index in range(word_count)]
    exponent = biased_exponent(angle)
    skipped = (segment & 31).to(I32) * 53 + greatest(exponent - 1077, 0)
    first, second = (
        cases(*((skipped >> 6 == n, word) for n, word in enumerate(words[ahead:])), default=constant(0, U64))
        for ahead in (0, 1)
    )
    window = first.call("fshl", second, (skipped & 63).to(U64))
    return ldexp((window >> 11).to(F64), where(exponent >= 1968, 128, 0).to(I32) - 53 - skipped)


define("v_trig_preop_f64", "f64 u32 -> f64", _digits_of_two_over_pi, "fp64_fma")
