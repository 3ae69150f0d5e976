// The hyperbolic functions and their inverses.

__MATH real __math_half_exp(real a) { return __math_shifted_exp(__math_pair(a), -1); }

__MATH real __math_cosh(real x) {
    real rising = __math_half_exp(__math_fabs(x));
    return __math_mad(__math_inverse(rising), (real)0.25f, rising);
}

__MATH real __math_sinh(real x) {
    real a = __math_fabs(x), rising = __math_half_exp(a);
    real near_zero = __math_mad(a * (a * a), __math_sinh_series(a * a), a);
    real beyond = __math_mad(__math_inverse(rising), (real)-0.25f, rising);
    return __math_copysign(__math_pick(a < 1, near_zero, beyond), x);
}

__MATH real __math_tanh(real x) {
    real a = __math_fabs(x);
    real near_zero = __math_mad(a * (a * a), __math_tanh_series(a * a), a);
    real beyond = __math_mad(__math_inverse(__math_exp(2 * a) + 1), (real)-2, (real)1);
    return __math_copysign(__math_pick(a < 0.625f, near_zero, beyond), x);
}

// log(1 + t); but for a huge a, where t has overflowed or soon would, log(2 a).
__MATH real __math_log1p_or_huge(real t, real a) {
    bool huge = a > 1 / __EPSILON;
    return __math_log1p(__math_pick(huge, a, t)) + __math_pick(huge, __LN_2.high, 0);
}

__MATH real __math_asinh(real x) {
    real a = __math_fabs(x), hypotenuse = __math_sqrt(__math_mad(a, a, (real)1));
    return __math_copysign(__math_log1p_or_huge(a + __math_quotient(a * a, 1 + hypotenuse), a), x);
}

__MATH real __math_acosh(real x) {
    real t = x - 1, result = __math_log1p_or_huge(t + __math_sqrt(__math_mad(t, t, 2 * t)), x);
    return __math_pick(x < 1, __NOT_A_NUMBER, result);
}

__MATH real __math_atanh(real x) {
    real a = __math_fabs(x), result = __math_log1p(2 * a * __math_inverse(1 - a)) / 2;
    return __math_copysign(__math_pick(a > 1, __NOT_A_NUMBER, result), x);
}
