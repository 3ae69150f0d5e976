// Functions whose results are exact: signs, rounding, and a number's parts.

__MATH real __math_fabs(real x) { return __builtin_elementwise_abs(x); }
__MATH real __math_copysign(real x, real y) { return __builtin_elementwise_copysign(x, y); }
__MATH real __math_fmax(real x, real y) { return __builtin_elementwise_max(x, y); }
__MATH real __math_fmin(real x, real y) { return __builtin_elementwise_min(x, y); }
__MATH real __math_round(real x) { return __builtin_elementwise_round(x); }
__MATH real __math_trunc(real x) { return __builtin_elementwise_trunc(x); }
__MATH real __math_ldexp(real x, int n) { return __builtin_elementwise_ldexp(x, n); }

#if __WORD_BITS == 64 && defined(__GFX6__)
// GCN 1 cannot round doubles, and LLVM's substitutes lose the sign of zero and the floor of tiny negatives.
__MATH real __math_floor(real x) { return __math_trunc(x) - (x < __math_trunc(x) ? (real)1 : 0); }
__MATH real __math_ceil(real x) { return -__math_floor(-x); }
__MATH real __math_rint(real x) { return __math_copysign(__builtin_elementwise_rint(x), x); }
#else
__MATH real __math_floor(real x) { return __builtin_elementwise_floor(x); }
__MATH real __math_ceil(real x) { return __builtin_elementwise_ceil(x); }
__MATH real __math_rint(real x) { return __builtin_elementwise_rint(x); }
#endif

// Both arms are computed first, so LLVM keeps the lanes together where `?:` would often branch.
__MATH real __math_pick(bool condition, real yes, real no) { return condition ? yes : no; }

__MATH bool __math_is_negative(real x) { return __math_bits(x) >> (__WORD_BITS - 1); }

// x times the sign of y.
__MATH real __math_times_sign(real x, real y) {
    return __math_from_bits(__math_bits(x) ^ (__math_bits(y) & (word)1 << (__WORD_BITS - 1)));
}

// The integer nearest x * y, for |x * y| < 2^(__FRACTION_BITS - 1), and its low 32 bits. Adding a large
// constant rounds the product and leaves the integer in the sum's lowest bits.
__MATH real __math_nearest_product(real x, real y, int *low_bits) {
    __MATH_AS_WRITTEN
    real shifter = __CONSTANT(0x1.8p23, 0x1.8p52), sum = __math_mad(x, y, shifter);
    *low_bits = (int)(__math_bits(sum) - __math_bits(shifter));
    return sum - shifter;
}

__MATH real __math_fdim(real x, real y) { return __math_pick(x <= y, 0, x - y); }

__MATH real __math_maxmag(real x, real y) {
    real a = __math_fabs(x), b = __math_fabs(y);
    return __math_pick(a > b, x, __math_pick(b > a, y, __math_fmax(x, y)));
}

__MATH real __math_minmag(real x, real y) {
    real a = __math_fabs(x), b = __math_fabs(y);
    return __math_pick(a < b, x, __math_pick(b < a, y, __math_fmin(x, y)));
}

__MATH real __math_modf(real x, real *whole) {
    *whole = __math_trunc(x);
    return __math_copysign(__math_pick(__builtin_isinf(x), 0, x - *whole), x);
}

__MATH real __math_fract(real x, real *whole) {
    *whole = __math_floor(x);
    real fraction = __math_pick(x != x, x, __math_fmin(x - *whole, 1 - __EPSILON / 2));
    return __math_pick(x == 0 || __builtin_isinf(x), __math_copysign((real)0, x), fraction);
}

__MATH int __math_ilogb(real x) {
    int exponent;
    __math_frexp(x, &exponent);
    exponent = x == 0 ? -__INT_MAX__ - 1 : exponent - 1;
    return __builtin_isfinite(x) ? exponent : __INT_MAX__;
}

__MATH real __math_logb(real x) {
    real finite = __math_pick(x == 0, -__INFINITY, __math_ilogb(x));
    return __math_pick(__builtin_isfinite(x), finite, __math_fabs(x));
}

__MATH real __math_nextafter(real x, real y) {
    real next = __math_from_bits(__math_bits(x) + ((x < y) == (x > 0) ? 1 : -1));
    next = __math_pick(x == 0, __math_times_sign(__math_from_bits((word)1), y), next);
    return __math_pick(x != x || y != y, x + y, __math_pick(x == y, y, next));
}
