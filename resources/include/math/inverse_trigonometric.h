// asin, acos, atan and atan2. Each is worked out in the caller's unit: `radian` and `right_angle` are the
// sizes of those angles in it.

// asin(a) up to a half. Above, acos(a) / 2, which is asin(sqrt((1 - a) / 2)).
__MATH real __math_small_asin(real a) {
    real square = __math_pick(a > 0.5f, __math_mad(a, (real)-0.5f, (real)0.5f), a * a);
    real sine = __math_pick(a > 0.5f, __math_sqrt(square), a);
    return __math_mad(sine * square, __math_asin_series(square), sine);
}

__MATH real __math_asin_in(real x, real radian, real right_angle) {
    real a = __math_fabs(x), angle = __math_small_asin(a);
    real outer = __math_mad(angle, -2 * radian, right_angle);
    return __math_copysign(__math_pick(a > 0.5f, outer, angle * radian), x);
}

__MATH real __math_acos_in(real x, real radian, real right_angle) {
    real a = __math_fabs(x), angle = __math_copysign(__math_small_asin(a), x);
    real outer = __math_mad(angle, 2 * radian, __math_pick(x < 0, 2 * right_angle, 0));
    return __math_pick(a > 0.5f, outer, __math_mad(angle, -radian, right_angle));
}

// atan(ratio) for a ratio up to 1; or, if `steep`, the angle that it leaves of a right angle.
__MATH real __math_first_quadrant(real ratio, bool steep, real radian, real right_angle) {
    real square = ratio * ratio, angle = __math_mad(ratio * square, __math_atan_series(square), ratio);
    return __math_pick(steep, __math_mad(angle, -radian, right_angle), angle * radian);
}

__MATH real __math_atan_in(real x, real radian, real right_angle) {
    real a = __math_fabs(x), ratio = __math_pick(a > 1, __math_inverse(a), a);
    return __math_copysign(__math_first_quadrant(ratio, a > 1, radian, right_angle), x);
}

__MATH real __math_atan2_in(real y, real x, real radian, real right_angle) {
    real rise = __math_fabs(y), run = __math_fabs(x);
    bool steep = rise > run;
    real smaller = __math_pick(steep, run, rise), larger = __math_pick(steep, rise, run);
#ifdef __R600__
    // Its division multiplies by a reciprocal, which would underflow.
    real scale = __math_pick(larger > 0x1p96f, 0x1p-32f, 1);
    smaller *= scale;
    larger *= scale;
#endif
    real angle = __math_first_quadrant(smaller / larger, steep, radian, right_angle);
    angle = __math_pick(rise == run, __math_pick(rise == 0, 0, right_angle / 2), angle);
    return __math_copysign(__math_pick(__math_is_negative(x), 2 * right_angle - angle, angle), y);
}

#define __IN_RADIANS (real)1, __PI / 2
#define __IN_HALF_TURNS __INVERSE_PI, (real)0.5f

__MATH real __math_asin(real x) { return __math_asin_in(x, __IN_RADIANS); }
__MATH real __math_acos(real x) { return __math_acos_in(x, __IN_RADIANS); }
__MATH real __math_atan(real x) { return __math_atan_in(x, __IN_RADIANS); }
__MATH real __math_atan2(real y, real x) { return __math_atan2_in(y, x, __IN_RADIANS); }
__MATH real __math_asinpi(real x) { return __math_asin_in(x, __IN_HALF_TURNS); }
__MATH real __math_acospi(real x) { return __math_acos_in(x, __IN_HALF_TURNS); }
__MATH real __math_atanpi(real x) { return __math_atan_in(x, __IN_HALF_TURNS); }
__MATH real __math_atan2pi(real y, real x) { return __math_atan2_in(y, x, __IN_HALF_TURNS); }
