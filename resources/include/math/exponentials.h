// exp and its relatives.

// Well past overflow and underflow, yet small enough to reduce. NaN stays.
__MATH pair __math_limit_exponent(pair x) {
    real limit = __BY_TYPE(140, 800);
    bool beyond = __math_fabs(x.high) > limit;
    return __math_pair(__math_pick(beyond, __math_copysign(limit, x.high), x.high),
                       __math_pick(beyond, -(real)0, x.low));
}

// p, where exp(x) = 2^n (1 + p).
__MATH real __math_exp_parts(pair x, int *n) {
    __MATH_AS_WRITTEN
    x = __math_limit_exponent(x);
    real whole = __math_nearest_product(x.high, __LOG2_E.high, n);
    real rest = __math_fma(-whole, __LN_2.high, x.high) + __math_mad(-whole, __LN_2.low, x.low);
    return __math_mad(rest * rest, __math_exp_series(rest), rest);
}

// exp(x) 2^shift, with no overflow or underflow in between.
__MATH real __math_shifted_exp(pair x, int shift) {
    __MATH_AS_WRITTEN
    int n;
#if __WORD_BITS == 32
    x = __math_limit_exponent(x);
    real whole = __math_nearest_product(x.high, __LOG2_E.high, &n);
    real rest = __math_mad(x.high, __LOG2_E.low, __math_fma(x.high, __LOG2_E.high, -whole));
    real power = __math_native_exp2(__math_mad(x.low, __LOG2_E.high, rest));
#else
    real power = 1 + __math_exp_parts(x, &n);
#endif
    return __math_scale(power, n + shift);
}

// LLVM expands the float functions well, except that on r600 it spends most of exp on a general ldexp.
#if __WORD_BITS == 32
__MATH real __math_exp2(real x) { return __builtin_elementwise_exp2(x); }
#else
__MATH real __math_exp2(real x) { return __math_shifted_exp(__math_product(__LN_2, x), 0); }
#endif
#if __WORD_BITS == 32 && !defined(__R600__)
__MATH real __math_exp(real x) { return __builtin_elementwise_exp(x); }
__MATH real __math_exp10(real x) { return __builtin_elementwise_exp10(x); }
#else
__MATH real __math_exp(real x) { return __math_shifted_exp(__math_pair(x), 0); }
__MATH real __math_exp10(real x) { return __math_shifted_exp(__math_product(__LN_10, x), 0); }
#endif

__MATH real __math_expm1(real x) {
    int n;
    real p = __math_exp_parts(__math_pair(x), &n);
    // Half of 2^n (1 + p) - 1, since 2^n alone may overflow where the result does not.
    real half_power = __math_scale((real)1, n - 1);
    real result = 2 * __math_mad(half_power, p, half_power - 0.5f);
    result = __math_pick(half_power == __INFINITY, half_power, result);
    return __math_pick(__math_fabs(x) >= __EPSILON / 4, result, x);
}
