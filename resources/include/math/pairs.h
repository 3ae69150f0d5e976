// Arithmetic at twice the precision: a number is high + low, where low is about high's rounding error.

typedef struct {
    real high, low;
} pair;

__MATH pair __math_pair(real high, real low) {
    pair result = {high, low};
    return result;
}

// Adding minus zero changes nothing, so the compiler drops the arithmetic on this low part.
__MATH pair __math_pair(real x) { return __math_pair(x, -(real)0); }
__MATH pair __math_negated(pair x) { return __math_pair(-x.high, -x.low); }

#define __PAIR_CONSTANT(float_high, float_low, double_high, double_low) \
    __math_pair(__CONSTANT(float_high, double_high), __CONSTANT(float_low, double_low))
#define __LN_2 __PAIR_CONSTANT(0x1.62e43p-1, -0x1.05c61p-29, 0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56)
#define __LN_10 __PAIR_CONSTANT(0x1.26bb1cp1, -0x1.12aabap-25, 0x1.26bb1bbb55516p1, -0x1.f48ad494ea3e9p-53)
#define __LOG2_E __PAIR_CONSTANT(0x1.715476p0, 0x1.4ae0cp-26, 0x1.71547652b82fep0, 0x1.777d0ffda0d24p-56)
#define __LOG10_E __PAIR_CONSTANT(0x1.bcb7b2p-2, -0x1.5b235ep-27, 0x1.bcb7b1526e50ep-2, 0x1.95355baaafad3p-57)
#define __HALF_PI __PAIR_CONSTANT(0x1.921fb6p0, -0x1.777a5cp-25, 0x1.921fb54442d18p0, 0x1.1a62633145c07p-54)
#define __ONE_THIRD \
    __PAIR_CONSTANT(0x1.555556p-2, -0x1.555556p-27, 0x1.5555555555555p-2, 0x1.5555555555555p-56)

// Exactly x + y, if x is zero or its exponent is at least y's.
__MATH pair __math_ordered_sum(real x, real y) {
    __MATH_AS_WRITTEN
    real sum = x + y;
    return __math_pair(sum, y - (sum - x));
}

// Exactly x + y.
__MATH pair __math_sum(real x, real y) {
    __MATH_AS_WRITTEN
    real sum = x + y, share_of_y = sum - x;
    return __math_pair(sum, (x - (sum - share_of_y)) + (y - share_of_y));
}

__MATH pair __math_ordered_sum(pair x, pair y) {
    __MATH_AS_WRITTEN
    pair sum = __math_ordered_sum(x.high, y.high);
    return __math_pair(sum.high, sum.low + (x.low + y.low));
}

// Exactly x * y.
__MATH pair __math_product(real x, real y) {
    __MATH_AS_WRITTEN
    real product = x * y;
    return __math_pair(product, __math_fma(x, y, -product));
}

__MATH pair __math_product(pair x, real y) {
    pair product = __math_product(x.high, y);
    return __math_pair(product.high, __math_mad(x.low, y, product.low));
}

__MATH pair __math_product(pair x, pair y) {
    pair product = __math_product(x, y.high);
    return __math_pair(product.high, __math_mad(x.high, y.low, product.low));
}

// For a divisor of moderate size.
__MATH pair __math_quotient(pair x, pair y) {
    __MATH_AS_WRITTEN
    real inverse = __math_inverse(y.high), estimate = x.high * inverse;
    real remainder = __math_mad(-estimate, y.low, __math_fma(-estimate, y.high, x.high) + x.low);
    return __math_pair(estimate, remainder * inverse);
}

__MATH real __math_rounded(pair x) {
    __MATH_AS_WRITTEN
    return x.high + x.low;
}
