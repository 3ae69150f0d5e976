// Scalar math for OpenCL C and HIP.
#pragma once

#ifdef __OPENCL_C_VERSION__
#define __MATH static inline __attribute__((overloadable, always_inline, nodebug))
#else
#define __MATH static inline __attribute__((device, always_inline, nodebug))
#endif

__MATH unsigned long __math_high_product(unsigned long x, unsigned long y) {
    unsigned long x0 = (unsigned)x, x1 = x >> 32, y0 = (unsigned)y, y1 = y >> 32;
    unsigned long middle = x1 * y0 + (x0 * y0 >> 32);
    return x1 * y1 + (middle >> 32) + ((x0 * y1 + (unsigned)middle) >> 32);
}

#define __LOWERED(T, name, builtin) __MATH T __math_##name(T x) { return __builtin_elementwise_##builtin(x); }
#define __EXACT(T)                                                                                     \
    __LOWERED(T, sqrt, sqrt) __LOWERED(T, fabs, abs) __LOWERED(T, floor, floor) __LOWERED(T, ceil, ceil) \
    __LOWERED(T, rint, rint) __LOWERED(T, trunc, trunc) __LOWERED(T, round, round)                     \
    __MATH T __math_rsqrt(T x) { return 1 / __math_sqrt(x); }                                          \
    __MATH T __math_fma(T x, T y, T z) { return __builtin_elementwise_fma(x, y, z); }                  \
    __MATH T __math_ldexp(T x, int n) { return __builtin_elementwise_ldexp(x, n); }                    \
    __MATH T __math_copysign(T x, T y) { return __builtin_elementwise_copysign(x, y); }
__EXACT(float)
#ifndef __R600__
__EXACT(double)
#endif
__LOWERED(float, exp, exp) __LOWERED(float, exp2, exp2) __LOWERED(float, log, log) __LOWERED(float, log2, log2)
__LOWERED(float, native_sin, sin) __LOWERED(float, native_cos, cos) __LOWERED(float, native_sqrt, sqrt)
__LOWERED(float, native_exp, exp) __LOWERED(float, native_log, log)
__MATH float __math_native_rsqrt(float x) { return __math_rsqrt(x); }
__MATH float __math_fract(float x, float *whole) {
    *whole = __math_floor(x);
    return __builtin_elementwise_min(x - *whole, 0x1.fffffep-1f);
}
