// The functions that half and bfloat16 have in common. Both types are the compiler's own, so operators and
// conversions need no help.
#pragma once

#include "../hip_runtime.h"

template <class T> using __if_small = __hip::only_if<__is_same(T, _Float16) || __is_same(T, __bf16), int>;
#define __SMALL template <class T, __if_small<T> = 0> __DEVICE
#define __PAIR HIP_vector_type<T, 2>

#define __SMALL_BINARY(name, expression)                                                       \
    __SMALL T name(T x, __hip::exactly<T> y) { return expression; }                            \
    __SMALL __PAIR name##2(__PAIR x, __PAIR y) { return {name(x.x, y.x), name(x.y, y.y)}; }
__SMALL_BINARY(__hadd, x + y) __SMALL_BINARY(__hsub, x - y) __SMALL_BINARY(__hmul, x * y)
__SMALL_BINARY(__hmin, __builtin_elementwise_minnum(x, y)) __SMALL_BINARY(__hmax, __builtin_elementwise_maxnum(x, y))
__SMALL T __hdiv(T x, __hip::exactly<T> y) { return x / y; }
__SMALL __PAIR __h2div(__PAIR x, __PAIR y) { return x / y; }
__SMALL T __hfma(T x, __hip::exactly<T> y, __hip::exactly<T> z) { return __builtin_elementwise_fma(x, y, z); }
__SMALL __PAIR __hfma2(__PAIR x, __PAIR y, __PAIR z) { return {__hfma(x.x, y.x, z.x), __hfma(x.y, y.y, z.y)}; }

#define __SMALL_COMPARISON(name, op)                                                           \
    __SMALL bool name(T x, __hip::exactly<T> y) { return x op y; }                             \
    __SMALL __PAIR name##2(__PAIR x, __PAIR y) { return {x.x op y.x, x.y op y.y}; }
__SMALL_COMPARISON(__heq, ==) __SMALL_COMPARISON(__hlt, <) __SMALL_COMPARISON(__hle, <=)
__SMALL_COMPARISON(__hgt, >) __SMALL_COMPARISON(__hge, >=)
__SMALL bool __hne(T x, __hip::exactly<T> y) { return x < y || x > y; }
__SMALL bool __hisnan(T x) { return x != x; }
__SMALL bool __hisinf(T x) { return isinf(float(x)); }

#define __SMALL_UNARY(name, pair_name, expression)                   \
    __SMALL T name(T x) { return expression; }                       \
    __SMALL __PAIR pair_name(__PAIR x) { return {name(x.x), name(x.y)}; }
#define __SMALL_MATH(name) __SMALL_UNARY(h##name, h2##name, name##f(x))
__SMALL_UNARY(__hneg, __hneg2, -x) __SMALL_UNARY(__habs, __habs2, __builtin_elementwise_abs(x))
__SMALL_UNARY(hrcp, h2rcp, 1 / float(x))
__SMALL_MATH(sqrt) __SMALL_MATH(rsqrt) __SMALL_MATH(sin) __SMALL_MATH(cos) __SMALL_MATH(tanh) __SMALL_MATH(exp)
__SMALL_MATH(exp2) __SMALL_MATH(exp10) __SMALL_MATH(log) __SMALL_MATH(log2) __SMALL_MATH(log10)
__SMALL_MATH(ceil) __SMALL_MATH(floor) __SMALL_MATH(rint) __SMALL_MATH(trunc)

// Each half of a pair is atomic by itself, as in CUDA.
__SMALL __PAIR atomicAdd(__PAIR *address, __PAIR value) {
    return {atomicAdd(&address->x, value.x), atomicAdd(&address->y, value.y)};
}

__SMALL float __low2float(__PAIR x) { return x.x; }
__SMALL float __high2float(__PAIR x) { return x.y; }
__SMALL __PAIR __lowhigh2highlow(__PAIR x) { return {x.y, x.x}; }

// `name` is how the conversions spell the type: half or bfloat16.
#define __SMALL_CONVERSIONS(name, T, T2)                                               \
    __ANYWHERE T __float2##name(float x) { return x; }                                 \
    __ANYWHERE T __float2##name##_rn(float x) { return x; }                            \
    __ANYWHERE T __double2##name(double x) { return x; }                               \
    __ANYWHERE float __##name##2float(T x) { return x; }                               \
    __ANYWHERE T __int2##name##_rn(int x) { return x; }                                \
    __ANYWHERE T __uint2##name##_rn(unsigned x) { return x; }                          \
    __DEVICE int __##name##2int_rn(T x) { return __float2int_rn(x); }                  \
    __DEVICE int __##name##2int_rz(T x) { return __float2int_rz(x); }                  \
    __ANYWHERE T2 make_##name##2(T x, T y) { return {x, y}; }                          \
    __ANYWHERE T2 __halves2##name##2(T x, T y) { return {x, y}; }                      \
    __ANYWHERE T2 __##name##2##name##2(T x) { return {x, x}; }                         \
    __ANYWHERE T2 __float2##name##2_rn(float x) { return {x, x}; }                     \
    __ANYWHERE T2 __floats2##name##2_rn(float x, float y) { return {x, y}; }           \
    __ANYWHERE T2 __float22##name##2_rn(float2 x) { return {x.x, x.y}; }               \
    __ANYWHERE float2 __##name##22float2(T2 x) { return {x.x, x.y}; }                  \
    __ANYWHERE T __low2##name(T2 x) { return x.x; }                                    \
    __ANYWHERE T __high2##name(T2 x) { return x.y; }                                   \
    __BIT_CAST(__##name##_as_short, T, short) __BIT_CAST(__##name##_as_ushort, T, ushort) \
    __BIT_CAST(__short_as_##name, short, T) __BIT_CAST(__ushort_as_##name, ushort, T)
