// sin, cos and tan, in radians and in half turns.

// The remainder of a large a, counted in quarter turns, by Payne and Hanek's method. a is an integer m times
// a power of two, so only a window of 2/pi's digits matters: earlier ones add only whole turns.
__MATH real __math_reduce_large(real a, int *quadrant) {
    __MATH_AS_WRITTEN
    word bits = __math_bits(a), leading = (word)1 << __FRACTION_BITS, m = (bits & (leading - 1)) | leading;
    int exponent = (int)(bits >> __FRACTION_BITS) - __BY_TYPE(127, 1023) - __FRACTION_BITS;
    unsigned start = exponent - 2 + __WORD_BITS, first = start / __WORD_BITS;
    word window[3];
    _Pragma("unroll") for (int i = 0; i < 3; i++) {
        word left = __TWO_OVER_PI_DIGITS[first + i], right = __TWO_OVER_PI_DIGITS[first + i + 1];
        window[i] = __builtin_elementwise_fshl(left, right, (word)start);
    }

    // Two words of the product: two bits of quadrant, and then the fraction.
    word carried = __math_high_product(m, window[2]), low = m * window[1] + carried;
    word high = m * window[0] + __math_high_product(m, window[1]) + (low < carried);
    *quadrant = (high + ((word)1 << (__WORD_BITS - 3))) >> (__WORD_BITS - 2);
    high -= (word)*quadrant << (__WORD_BITS - 2);
    word negative = -(high >> (__WORD_BITS - 1));
    high ^= negative;
    low ^= negative;

    real top = high & ~(word)0x7ff;
    real rest = __math_mad((real)low, __CONSTANT(0x1p-32, 0x1p-64), (real)(int)(high & 0x7ff));
    real angle = __math_fma(top, __HALF_PI.high, __math_mad(rest, __HALF_PI.high, top * __HALF_PI.low));
    angle = __math_pick(a < __INFINITY, angle * __CONSTANT(0x1p-30, 0x1p-62), __NOT_A_NUMBER);
    return __math_pick(negative, -angle, angle);
}

// The angle within about pi/4 of zero that differs from |x| by `quadrant` quarter turns.
__MATH real __math_reduce(real x, int *quadrant) {
    real a = __math_fabs(x);
    if (__builtin_expect(a >= __CONSTANT(0x1p17, 0x1p40), 0)) return __math_reduce_large(a, quadrant);
    // Cody and Waite's method, with pi/2 in three parts.
    real turns = __math_nearest_product(a, 2 * __INVERSE_PI, quadrant);
    real angle = __math_fma(-turns, __HALF_PI.low, __math_fma(-turns, __HALF_PI.high, a));
    return __math_mad(turns, __CONSTANT(0x1.ee59dap-50, 0x1.f1976b7ed8fbcp-110), angle);
}

// The same for |x| half turns.
__MATH real __math_reduce_half_turns(real x, int *quadrant) {
    real a = __math_fabs(x), within_turn = __math_mad(__math_floor(a / 2), (real)-2, a);
    real quarter_turns = __math_nearest_product(within_turn, (real)2, quadrant);
    return __math_mad(quarter_turns, (real)-0.5f, within_turn) * __PI;
}

// sin(angle + quadrant pi/2) for a reduced angle. The next quadrant gives the cosine.
__MATH real __math_sine(real angle, int quadrant) {
    real square = angle * angle;
    real sine = __math_mad(angle * square, __math_sin_series(square), angle);
    real cosine = __math_mad(square, __math_cos_series(square), (real)1);
    word sign = (word)(quadrant & 2) << (__WORD_BITS - 2);
    return __math_from_bits(__math_bits(__math_pick(quadrant & 1, cosine, sine)) ^ sign);
}

__MATH real __math_sincos(real x, real *cosine) {
#if __WORD_BITS == 32 && defined(__FAST_RELAXED_MATH__)
    *cosine = __math_native_cos(x);
    return __math_native_sin(x);
#else
    int quadrant;
    real angle = __math_reduce(x, &quadrant);
    *cosine = __math_sine(angle, quadrant + 1);
    return __math_times_sign(__math_sine(angle, quadrant), x);
#endif
}

__MATH real __math_sin(real x) {
    real cosine;
    return __math_sincos(x, &cosine);
}

__MATH real __math_cos(real x) {
    real cosine;
    __math_sincos(x, &cosine);
    return cosine;
}

__MATH real __math_tan(real x) {
    real cosine, sine = __math_sincos(x, &cosine);
    return __math_pick(x == 0, x, __math_quotient(sine, cosine));
}

// Adding zero turns the minus zeros of the far quadrants into the plus zeros that OpenCL specifies.
__MATH real __math_sinpi(real x) {
    int quadrant;
    real angle = __math_reduce_half_turns(x, &quadrant);
    return __math_times_sign(__math_sine(angle, quadrant) + 0, x);
}

__MATH real __math_cospi(real x) {
    int quadrant;
    real angle = __math_reduce_half_turns(x, &quadrant);
    return __math_sine(angle, quadrant + 1) + 0;
}

__MATH real __math_tanpi(real x) { return __math_sinpi(x) / __math_cospi(x); }
