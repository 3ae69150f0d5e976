// convert_<type><n>[_sat][_rte|_rtz|_rtp|_rtn], from every type.
#pragma once

// ---- To integers: round, then saturate or wrap.

#define __INTEGER_IS_WHOLE(T, S, U, ...) __BUILTIN T __whole(T x, int mode) { return x; }
#define __REAL_TO_WHOLE(T, S, U, ...)                              \
    __BUILTIN T __whole(T x, int mode) {                           \
        if (mode == __to_nearest) return __math_rint(__wide(x));   \
        if (mode == __to_positive) return __math_ceil(__wide(x));  \
        if (mode == __to_negative) return __math_floor(__wide(x)); \
        return x; /* the cast that follows truncates */            \
    }
__INTEGERS(__INTEGER_IS_WHOLE)
__REALS(__REAL_TO_WHOLE)

// The power of two just above an integer type's range: exact as a float, unlike its highest value.
#define __BEYOND(T) (2.0f * (float)(__HIGHEST(T) / 2 + 1))

// Each bound is first brought within the source's range, so that the comparison is in the source's type.
#define __SATURATE_INTEGER(T, S, U, D)                                                       \
    __BUILTIN D __saturate_##D(T x) {                                                        \
        T low = (long)__LOWEST(D) > (long)__LOWEST(T) ? (T)__LOWEST(D) : __LOWEST(T);        \
        T high = (ulong)__HIGHEST(D) < (ulong)__HIGHEST(T) ? (T)__HIGHEST(D) : __HIGHEST(T); \
        return __builtin_elementwise_min(__builtin_elementwise_max(x, low), high);           \
    }
#define __SATURATE_REAL(T, S, U, D)                             \
    __BUILTIN D __saturate_##D(T x) {                           \
        D result = x;                                           \
        result = x > (float)__LOWEST(D) ? result : __LOWEST(D); \
        result = x >= __BEYOND(D) ? __HIGHEST(D) : result;      \
        return x == x ? result : 0;                             \
    }
#define __SATURATIONS(D) __INTEGERS(__SATURATE_INTEGER, D) __REALS(__SATURATE_REAL, D)
__SATURATIONS(char) __SATURATIONS(uchar) __SATURATIONS(short) __SATURATIONS(ushort)
__SATURATIONS(int) __SATURATIONS(uint) __SATURATIONS(long) __SATURATIONS(ulong)

#define __TO_WRAPPED(D, x, mode) (D) __whole(x, mode)
#define __TO_SATURATED(D, x, mode) __saturate_##D(__whole(x, mode))

// ---- To floating point: round to nearest, then move to the neighbour if that went the wrong way.

#define __ROUND_INTEGER(T, S, U, D, Bits)                                                       \
    __BUILTIN D __round_to_##D(T x, int mode) {                                                 \
        D nearest = x;                                                                          \
        T back = __saturate_##T(nearest);                                                       \
        bool above = back > x || nearest >= __BEYOND(T);                                        \
        bool below = back < x || nearest < (float)__LOWEST(T);                                  \
        return as_##D((Bits)(as_##Bits(nearest) + __rounding_step(mode, x < 0, above, below))); \
    }
#define __ROUND_REAL(T, S, U, D, Bits)                                     \
    __BUILTIN D __round_to_##D(T x, int mode) {                            \
        D nearest = x;                                                     \
        int step = __rounding_step(mode, x < 0, nearest > x, nearest < x); \
        return as_##D((Bits)(as_##Bits(nearest) + step));                  \
    }
#define __ROUNDINGS(D, Bits) __INTEGERS(__ROUND_INTEGER, D, Bits) __REALS(__ROUND_REAL, D, Bits)

#define __TO_REAL(D, x, mode) __round_to_##D(x, mode)

// ---- The public names.

#define __CONVERT_SCALAR(T, S, U, name, D, n, how, mode) __BUILTIN D name(T x) { return how(D, x, mode); }
#define __CONVERT_VECTOR(T, S, U, name, D, n, how, mode) \
    __BUILTIN D##n name(T##n x) __LANEWISE(D, n, how(D, x[i], mode))

#define __CONVERT_MODES(form, stem, ...)                              \
    __DEFINE(stem, __NUMBERS, form, __VA_ARGS__, __to_default)        \
    __DEFINE(stem##_rte, __NUMBERS, form, __VA_ARGS__, __to_nearest)  \
    __DEFINE(stem##_rtz, __NUMBERS, form, __VA_ARGS__, __to_zero)     \
    __DEFINE(stem##_rtp, __NUMBERS, form, __VA_ARGS__, __to_positive) \
    __DEFINE(stem##_rtn, __NUMBERS, form, __VA_ARGS__, __to_negative)
#define __CONVERT_WIDTH(n, D, suffix, how) \
    __CONVERT_MODES(__CONVERT_VECTOR, convert_##D##n##suffix, D, n, how)
#define __CONVERSIONS(D, suffix, how) \
    __CONVERT_MODES(__CONVERT_SCALAR, convert_##D##suffix, D, , how) __WIDTHS(__CONVERT_WIDTH, D, suffix, how)
#define __INTEGER_CONVERSIONS(D) __CONVERSIONS(D, , __TO_WRAPPED) __CONVERSIONS(D, _sat, __TO_SATURATED)
#define __REAL_CONVERSIONS(D, Bits) __ROUNDINGS(D, Bits) __CONVERSIONS(D, , __TO_REAL)

__INTEGER_CONVERSIONS(char) __INTEGER_CONVERSIONS(uchar)
__INTEGER_CONVERSIONS(short) __INTEGER_CONVERSIONS(ushort)
__INTEGER_CONVERSIONS(int) __INTEGER_CONVERSIONS(uint)
__INTEGER_CONVERSIONS(long) __INTEGER_CONVERSIONS(ulong)
__REAL_CONVERSIONS(float, int)
#ifdef cl_khr_fp64
__REAL_CONVERSIONS(double, long)
#endif
#ifdef cl_khr_fp16
__REAL_CONVERSIONS(half, short)
#endif
