// The geometric functions, for up to four lanes.
#pragma once

#define __SHORT_WIDTHS(macro, ...) macro(2, __VA_ARGS__) macro(3, __VA_ARGS__) macro(4, __VA_ARGS__)

#define __DOT_PRODUCTS(T, S, U, ...)                                            \
    __BUILTIN T __dot(T x, T y) { return x * y; }                               \
    __BUILTIN T __dot(T##2 x, T##2 y) { return x.y * y.y + __dot(x.x, y.x); }   \
    __BUILTIN T __dot(T##3 x, T##3 y) { return x.z * y.z + __dot(x.xy, y.xy); } \
    __BUILTIN T __dot(T##4 x, T##4 y) { return x.w * y.w + __dot(x.xyz, y.xyz); }
__REALS(__DOT_PRODUCTS)

// A power of two by which to scale a vector if the sum of its squares overflows or loses precision.
__BUILTIN int __rescaling(float squares) { return squares < 0x1p-100f ? 100 : squares == INFINITY ? -66 : 0; }
#ifdef cl_khr_fp64
__BUILTIN int __rescaling(double squares) {
    return squares < (double)0x1p-960L ? 600 : squares == INFINITY ? -514 : 0;
}
#endif

#define __MEASURES(n, T)                                                           \
    __BUILTIN T __length(T##n x) {                                                 \
        int shift = __rescaling(__dot(x, x));                                      \
        if (__builtin_expect(shift == 0, 1)) return __math_sqrt(__dot(x, x));      \
        x *= __math_ldexp((T)1, shift);                                            \
        return __math_sqrt(__dot(x, x)) * __math_ldexp((T)1, -shift);              \
    }                                                                              \
    __BUILTIN T##n __normalize(T##n x) {                                           \
        int shift = __rescaling(__dot(x, x));                                      \
        if (__builtin_expect(shift == 0, 1)) return x * __math_rsqrt(__dot(x, x)); \
        x *= __math_ldexp((T)1, shift);                                            \
        if (__dot(x, x) == INFINITY) /* then only the infinite lanes count */      \
            __EACH_LANE(n) x[i] = __math_copysign((T)__builtin_isinf(x[i]), x[i]); \
        return __dot(x, x) == 0 ? x : x * __math_rsqrt(__dot(x, x));               \
    }
#define __SCALAR_MEASURES(T, S, U, ...)                                \
    __BUILTIN T __length(T x) { return __builtin_elementwise_abs(x); } \
    __BUILTIN T __normalize(T x) { return x > 0 ? 1 : x < 0 ? -1 : x; }
#define __VECTOR_MEASURES(T, S, U, ...) __SHORT_WIDTHS(__MEASURES, T)
#define __HALF_MEASURES(n, T)                                                                    \
    __BUILTIN T __length(T##n x) { return __length(__builtin_convertvector(x, float##n)); }      \
    __BUILTIN T##n __normalize(T##n x) {                                                         \
        return __builtin_convertvector(__normalize(__builtin_convertvector(x, float##n)), T##n); \
    }
__REALS(__SCALAR_MEASURES)
__FLOAT_AND_DOUBLE(__VECTOR_MEASURES)
#ifdef cl_khr_fp16
__SHORT_WIDTHS(__HALF_MEASURES, half)
#endif

#define __MEASURE_1(n, T, name, value) __BUILTIN T name(T##n x) { return value; }
#define __MEASURE_2(n, T, name, value) __BUILTIN T name(T##n x, T##n y) { return value; }
#define __DIRECTION(n, T, name, value) __BUILTIN T##n name(T##n x) { return value; }
#define __GEOMETRIC(T, S, U, name, form, value) form(, T, name, value) __SHORT_WIDTHS(form, T, name, value)

__DEFINE(dot, __REALS, __GEOMETRIC, __MEASURE_2, __dot(x, y))
__DEFINE(length, __REALS, __GEOMETRIC, __MEASURE_1, __length(x))
__DEFINE(distance, __REALS, __GEOMETRIC, __MEASURE_2, __length(x - y))
__DEFINE(normalize, __REALS, __GEOMETRIC, __DIRECTION, __normalize(x))
__DEFINE(fast_length, __FLOAT, __GEOMETRIC, __MEASURE_1, __math_native_sqrt(__dot(x, x)))
__DEFINE(fast_distance, __FLOAT, __GEOMETRIC, __MEASURE_2, __math_native_sqrt(__dot(x - y, x - y)))
__DEFINE(fast_normalize, __FLOAT, __GEOMETRIC, __DIRECTION,
         __dot(x, x) < FLT_MIN ? x : x * __math_native_rsqrt(__dot(x, x)))

#define __CROSS(T, S, U, ...)                                                      \
    __BUILTIN T##3 cross(T##3 x, T##3 y) { return x.yzx * y.zxy - x.zxy * y.yzx; } \
    __BUILTIN T##4 cross(T##4 x, T##4 y) { return (T##4)(cross(x.xyz, y.xyz), (T)0); }
__DEFINE(cross, __REALS, __CROSS)
