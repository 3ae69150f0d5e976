// Powers and roots.

// a^y for a >= 0, as exp(y log a). Zero times infinity in that product gives NaN.
__MATH real __math_power(real a, pair y) {
    pair logarithm = __math_log_pair(__math_pair(a), true);
    logarithm.high = __math_log_or_special(a, logarithm.high);
    return __math_shifted_exp(__math_product(logarithm, y), 0);
}

// Squares are so often written as powers that vendors' compilers, too, turn them into products.
#define __MATH_IS_TWO(y) (__builtin_constant_p(y) && y == 2)

__MATH real __math_powr(real x, real y) { return __math_power(x, __math_pair(y)); }

__MATH real __math_pow(real x, real y) {
    if (__MATH_IS_TWO(y)) return x * x;
    real a = __math_fabs(x);
    bool whole = __math_trunc(y) == y, odd = whole && __math_trunc(y / 2) != y / 2;
    real result = __math_pick(a == 1 && y == y, 1, __math_power(a, __math_pair(y)));
    result = __math_pick(odd, __math_copysign(result, x), result);
    result = __math_pick(x < 0 && a < __INFINITY && !whole, __NOT_A_NUMBER, result);
    return __math_pick(x == 1 || y == 0, 1, result);
}

__MATH real __math_pown(real x, int n) {
    if (__MATH_IS_TWO(n)) return x * x;
    pair y = __math_ordered_sum((real)(n & ~0xff), (real)(n & 0xff));
    real result = __math_power(__math_fabs(x), y);
    return __math_pick(n == 0, 1, __math_pick(n & 1, __math_copysign(result, x), result));
}

__MATH real __math_rootn(real x, int n) {
    real result = __math_power(__math_fabs(x), __math_quotient(__math_pair((real)1), __math_pair((real)n)));
    real even = __math_pick(x < 0 || n == 0, __NOT_A_NUMBER, result);
    return __math_pick(n & 1, __math_copysign(result, x), even);
}

__MATH real __math_cbrt(real x) {
    int exponent;
    real m = __math_frexp(__math_fabs(x), &exponent);
    int third = (unsigned)(exponent + 1200) * 21846 / 65536 - 400;  // rounds down, with no division
    m = __math_scale(m, exponent - 3 * third);

    real root = __math_native_exp2(__math_native_log2((float)m) * 0.333333333f);
    // Each of Newton's steps doubles the 21 correct bits.
    _Pragma("unroll") for (int step = 0; step < __BY_TYPE(1, 2); step++) {
        real square = root * root;
        root = __math_mad(__math_fma(-square, root, m), __math_inverse(3 * square), root);
    }
    return __math_pick(x != 0 && __builtin_isfinite(x), __math_copysign(__math_scale(root, third), x), x);
}

__MATH real __math_hypot(real x, real y) {
    int exponent;
    real larger = __math_fmax(__math_fabs(x), __math_fabs(y));
    __math_frexp(larger, &exponent);
    x = __math_scale(x, -exponent);
    y = __math_scale(y, -exponent);
    real length = __math_scale(__math_sqrt(__math_mad(x, x, y * y)), exponent);
    return __math_pick(larger == __INFINITY, larger, length);
}
