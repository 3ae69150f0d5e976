// The error and gamma functions.

__MATH real __math_positive_erfc(real a) {
    real vanishes = __BY_TYPE(11, 28);
    a = __math_pick(a > vanishes, vanishes, a);
    real u = __math_quotient((real)3, 3 + a);
    real factor = u * __math_erfc_series(__math_mad(u, (real)2, (real)-1));
    return factor * __math_shifted_exp(__math_product(-a, a), 0);
}

__MATH real __math_erfc(real x) {
    real tail = __math_positive_erfc(__math_fabs(x));
    return __math_pick(x == 0, 1, __math_pick(x < 0, 2 - tail, tail));
}

__MATH real __math_erf(real x) {
    real a = __math_fabs(x);
    real magnitude = a < 1 ? __math_mad(a, __math_erf_series(a * a), a) : 1 - __math_positive_erfc(a);
    return __math_copysign(magnitude, x);
}

// Stirling's series serves from here on; nearer zero, gamma(x + 1) = x gamma(x) leads to a polynomial.
#define __STIRLING_FROM 8

// gamma(x) for a small x that is not a pole.
__MATH real __math_small_gamma(real x) {
    real offset = x - __math_rint(x), product = 1;
    for (real factor = x - 1; factor >= offset + 0.5f; factor -= 1) product *= factor;
    for (real factor = x; factor < offset + 0.5f; factor += 1) product *= factor;
    real inverse_at_offset = __math_mad(offset, __math_gamma_series(offset), (real)1);
    return x > 0.5f ? __math_quotient(product, inverse_at_offset) : 1 / (product * inverse_at_offset);
}

// log gamma(a) for a large, finite a, as (a - 1/2)(log a - 1) + (log(2 pi) - 1) / 2 + the series.
__MATH pair __math_stirling(real a) {
    pair logarithm = __math_ordered_sum(__math_log_pair(__math_pair(a), true), __math_pair((real)-1));
    real inverse = __math_inverse(a), series = __math_stirling_series(inverse * inverse);
    real rest = __math_mad(inverse, series, __REAL(0.41893853320467274178));
    return __math_ordered_sum(__math_product(logarithm, a - 0.5f), __math_pair(rest));
}

__MATH bool __math_is_gamma_pole(real x) { return x <= 0 && __math_trunc(x) == x; }

// gamma(x) gamma(-x), for negative x.
__MATH real __math_gamma_reflection(real x) { return __PI / (-x * __math_sinpi(x)); }

__MATH real __math_tgamma(real x) {
    if (__math_is_gamma_pole(x)) return x == 0 ? __math_copysign(__INFINITY, x) : __NOT_A_NUMBER;
    if (__math_fabs(x) < __STIRLING_FROM) return __math_small_gamma(x);
    if (x > 1 / __EPSILON) return __INFINITY;

    // The reflection can lift a reciprocal that would underflow back into range.
    const int headroom = __BY_TYPE(24, 53);
    pair logarithm = __math_stirling(__math_fabs(x));
    if (x < 0) logarithm = __math_negated(logarithm);
    real power = __math_shifted_exp(logarithm, x < 0 ? headroom : 0);
    return x < 0 ? __math_scale(power * __math_gamma_reflection(x), -headroom) : power;
}

__MATH real __math_lgamma_r(real x, int *sign) {
    real a = __math_fabs(x), whole = __math_rint(x);
    bool pole = __math_is_gamma_pole(x);
    *sign = pole || x != x ? 0 : x < 0 && __math_sinpi(x) < 0 ? -1 : 1;
    if (pole || a == __INFINITY) return __INFINITY;

    if (whole == 1 || whole == 2) {
        // Beside the zeros at 1 and 2, gamma(x) - 1 must be found without cancellation.
        real offset = x - whole, series = __math_gamma_series(offset);
        real excess = __math_quotient(offset * (whole - 1 - series), __math_mad(offset, series, (real)1));
        return __math_log1p(excess) + 0;
    }
    if (a < __EPSILON) return -__math_log(a);
    if (a < __STIRLING_FROM) return __math_log(__math_fabs(__math_small_gamma(x)));

    real large = __math_rounded(__math_stirling(a));
    if (x < 0) return __math_log(__math_fabs(__math_gamma_reflection(x))) - large;
    return large != large && x == x ? __INFINITY : large;  // a pair's overflow is NaN
}

__MATH real __math_lgamma(real x) {
    int sign;
    return __math_lgamma_r(x, &sign);
}
