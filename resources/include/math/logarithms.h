// log and its relatives.

// log(x) for finite, positive x. With `precise` it has the ten or so further bits that a power needs.
//
// With x = 2^n m and m near 1, log(m) = 2 atanh(s), where s = (m - 1) / (m + 1).
__MATH pair __math_log_pair(pair x, bool precise) {
    __MATH_AS_WRITTEN
    int n;
    real m = __math_frexp(x.high, &n);
    bool small = m < 0.70710678f;
    m = __math_pick(small, 2 * m, m);
    n -= small;

    pair above_one = __math_pair(m - 1);
    if (!__builtin_constant_p(x.low) || x.low != 0)
        above_one = __math_ordered_sum(m - 1, __math_scale(x.low, -n));
    pair s = __math_quotient(above_one, __math_ordered_sum(__math_pair((real)2), above_one));

    pair atanh;
    if (precise) {
        pair square = __math_product(s, s);
        real rest = square.high * __math_log_series(square.high);
        pair factor = __math_ordered_sum(__ONE_THIRD, __math_pair(rest));
        atanh = __math_ordered_sum(s, __math_product(__math_product(square, s), factor));
    } else {
        real square = s.high * s.high;
        real factor = __math_mad(square, __math_log_series(square), __ONE_THIRD.high);
        atanh = __math_pair(s.high, __math_mad(square * s.high, factor, s.low));
    }
    return __math_ordered_sum(__math_product(__LN_2, (real)n), __math_pair(2 * atanh.high, 2 * atanh.low));
}

// A logarithm's value at x, given what it would be were x finite and positive.
__MATH real __math_log_or_special(real x, real ordinary) {
    real special = __math_pick(x == 0, -__INFINITY, __math_pick(x < 0, __NOT_A_NUMBER, x));
    return __math_pick(x > 0 && x < __INFINITY, ordinary, special);
}

#if __WORD_BITS == 32
__MATH real __math_log(real x) { return __builtin_elementwise_log(x); }
__MATH real __math_log2(real x) { return __builtin_elementwise_log2(x); }
__MATH real __math_log10(real x) { return __builtin_elementwise_log10(x); }
#else
__MATH real __math_log(real x) {
    return __math_log_or_special(x, __math_rounded(__math_log_pair(__math_pair(x), false)));
}
__MATH real __math_log_times(real x, pair factor) {
    pair logarithm = __math_log_pair(__math_pair(x), false);
    logarithm = __math_ordered_sum(logarithm.high, logarithm.low);
    return __math_log_or_special(x, __math_rounded(__math_product(logarithm, factor)));
}
__MATH real __math_log2(real x) { return __math_log_times(x, __LOG2_E); }
__MATH real __math_log10(real x) { return __math_log_times(x, __LOG10_E); }
#endif

__MATH real __math_log1p(real x) {
    pair sum = __math_sum((real)1, x);
    real result = __math_log_or_special(sum.high, __math_rounded(__math_log_pair(sum, false)));
    return __math_pick(__math_fabs(x) < __EPSILON / 4, x, result);
}
