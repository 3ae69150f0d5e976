// Exact remainders, by long division.

// a mod b for magnitudes, and the low bits of the quotient.
__MATH real __math_divide_exactly(real a, real b, unsigned *quotient) {
    *quotient = 0;
    if (!(a < __INFINITY && b > 0)) return __NOT_A_NUMBER;
    if (a < b) return a;

    int a_exponent, b_exponent;
    real rest = __math_frexp(a, &a_exponent), divisor = __math_frexp(b, &b_exponent);
    real inverse = __math_inverse(divisor);
    int bits_left = a_exponent - b_exponent;
    // Few enough bits at a time that the estimated digit leaves |rest| < divisor, which fma holds exactly.
    const int digit_bits = __BY_TYPE(18, 31);
    do {
        int bits = bits_left < digit_bits ? bits_left : digit_bits, digit;
        rest = __math_scale(rest, bits);
        rest = __math_fma(-__math_nearest_product(rest, inverse, &digit), divisor, rest);
        *quotient = (*quotient << bits) + digit;
        bits_left -= bits;
    } while (bits_left > 0);

    *quotient -= rest < 0;
    return __math_scale(__math_pick(rest < 0, rest + divisor, rest), b_exponent);
}

__MATH real __math_fmod(real x, real y) {
    unsigned quotient;
    return __math_copysign(__math_divide_exactly(__math_fabs(x), __math_fabs(y), &quotient), x);
}

__MATH real __math_remquo(real x, real y, int *low_quotient) {
    unsigned quotient;
    real b = __math_fabs(y), rest = __math_divide_exactly(__math_fabs(x), b, &quotient);
    bool round_up = 2 * rest > b || (2 * rest == b && quotient % 2);
    int magnitude = (quotient + round_up) & 0x7f;
    *low_quotient = __math_is_negative(x) == __math_is_negative(y) ? magnitude : -magnitude;
    return __math_times_sign(__math_pick(round_up, rest - b, rest), x);
}

__MATH real __math_remainder(real x, real y) {
    int quotient;
    return __math_remquo(x, y, &quotient);
}
