// <math.h> for kernels, over the math core that OpenCL shares. Each function is a template, so that an unused one
// costs no time and a source's own definition takes precedence.
#pragma once

#ifdef __R600__
// The core has no doubles for r600. A call that survives optimisation is reported as the compiler's limit.
template <class... Rest> __device__ double __double_math(double, Rest...);
#define __DOUBLE_CORE(name) __double_math
#else
#define __DOUBLE_CORE(name) __math_##name
#endif

// `parameters` and `arguments` are in terms of T, and the result is too.
#define __AT(Type, name, core, Result, parameters, arguments)                                            \
    template <class T = Type, __hip::only_if<__is_same(T, Type), int> = 0> __DEVICE Result name parameters { \
        return core arguments;                                                                           \
    }
#define __T __hip::exactly<T>
#define __FUNCTION(name, ...)                      \
    __AT(float, name##f, __math_##name, __VA_ARGS__) \
    __AT(float, name, __math_##name, __VA_ARGS__)    \
    __AT(double, name, __DOUBLE_CORE(name), __VA_ARGS__)

// As in C++, integers and mixed arguments are taken as doubles.
#define __UNARY(name)                                                                                    \
    __FUNCTION(name, T, (__T x), (x))                                                                    \
    template <class X, __hip::only_if<__is_integral(X), int> = 0> __DEVICE double name(X x) { return name(double(x)); }
#define __MIXED(name)                                                                                    \
    template <class X, class Y, __hip::if_numbers<X, Y> = 0,                                             \
              __hip::only_if<!__is_same(X, Y) || __is_integral(X), int> = 0>                             \
    __DEVICE auto name(X x, Y y) {                                                                       \
        using Common = decltype(x + y);                                                                  \
        if constexpr (__is_same(Common, float)) return name(float(x), float(y));                         \
        else return name(double(x), double(y));                                                          \
    }
#define __BINARY(name) __FUNCTION(name, T, (__T x, __T y), (x, y)) __MIXED(name)

__UNARY(acos) __UNARY(acosh) __UNARY(asin) __UNARY(asinh) __UNARY(atan) __UNARY(atanh) __UNARY(cbrt)
__UNARY(ceil) __UNARY(cos) __UNARY(cosh) __UNARY(cospi) __UNARY(erf) __UNARY(erfc) __UNARY(exp) __UNARY(exp2)
__UNARY(exp10) __UNARY(expm1) __UNARY(fabs) __UNARY(floor) __UNARY(lgamma) __UNARY(log) __UNARY(log2)
__UNARY(log10) __UNARY(log1p) __UNARY(logb) __UNARY(rint) __UNARY(round) __UNARY(rsqrt) __UNARY(sin)
__UNARY(sinh) __UNARY(sinpi) __UNARY(sqrt) __UNARY(tan) __UNARY(tanh) __UNARY(tgamma) __UNARY(trunc)
__BINARY(atan2) __BINARY(copysign) __BINARY(fdim) __BINARY(fmax) __BINARY(fmin) __BINARY(fmod) __BINARY(hypot)
__BINARY(nextafter) __BINARY(pow) __BINARY(remainder)
__FUNCTION(fma, T, (__T x, __T y, __T z), (x, y, z))
__FUNCTION(ilogb, int, (__T x), (x))
__FUNCTION(ldexp, T, (__T x, int exponent), (x, exponent))
__FUNCTION(frexp, T, (__T x, int *exponent), (x, exponent))
__FUNCTION(modf, T, (__T x, __T *whole), (x, whole))
__FUNCTION(remquo, T, (__T x, __T y, int *quotient), (x, y, quotient))

// Functions that are one expression of the others.
#define __DERIVED(name, Result, parameters, expression)       \
    __AT(float, name##f, , Result, parameters, (expression))  \
    __AT(float, name, , Result, parameters, (expression))     \
    __AT(double, name, , Result, parameters, (expression))
__DERIVED(nearbyint, T, (__T x), rint(x))
__DERIVED(lrint, long, (__T x), rint(x))
__DERIVED(llrint, long long, (__T x), rint(x))
__DERIVED(lround, long, (__T x), round(x))
__DERIVED(llround, long long, (__T x), round(x))
__DERIVED(scalbn, T, (__T x, int exponent), ldexp(x, exponent))
__DERIVED(rcbrt, T, (__T x), 1 / cbrt(x))
__DERIVED(rhypot, T, (__T x, __T y), 1 / hypot(x, y))
__DERIVED(norm3d, T, (__T x, __T y, __T z), hypot(hypot(x, y), z))
__DERIVED(rnorm3d, T, (__T x, __T y, __T z), 1 / norm3d(x, y, z))
__DERIVED(norm4d, T, (__T x, __T y, __T z, __T w), hypot(hypot(x, y), hypot(z, w)))
__DERIVED(normcdf, T, (__T x), erfc(x * T(-0.70710678118654752440L)) / 2)
__DERIVED(sincos, void, (__T x, __T *sine, __T *cosine), void((*sine = sin(x), *cosine = cos(x))))
__DERIVED(sincospi, void, (__T x, __T *sine, __T *cosine), void((*sine = sinpi(x), *cosine = cospi(x))))

// The fast forms: one hardware instruction each, with its reduced accuracy.
#define __FAST(name, core, ...) __AT(float, name, __math_##core, T, __VA_ARGS__)
#define __FAST_UNARY(name) __FAST(__##name##f, native_##name, (__T x), (x))
__FAST_UNARY(sin) __FAST_UNARY(cos) __FAST_UNARY(tan) __FAST_UNARY(exp) __FAST_UNARY(exp2) __FAST_UNARY(exp10)
__FAST_UNARY(log) __FAST_UNARY(log2) __FAST_UNARY(log10)
__FAST(__powf, native_powr, (__T x, __T y), (x, y))
__FAST(__fdividef, native_divide, (__T x, __T y), (x, y))
__FAST(__frsqrt_rn, rsqrt, (__T x), (x))
__FAST(__fmaf_rn, fma, (__T x, __T y, __T z), (x, y, z))
__AT(double, __fma_rn, fma, T, (__T x, __T y, __T z), (x, y, z))
__AT(float, fdividef, , T, (__T x, __T y), (x / y))
__AT(float, __saturatef, fmin, T, (__T x), (fmax(x, T(0)), T(1)))
__AT(float, __sincosf, void, void, (__T x, __T *sine, __T *cosine), ((*sine = __sinf(x), *cosine = __cosf(x))))

// These are plain functions, so that they beat std::min's template under `using namespace std`.
#define __INTEGER_EXTREMES(T)                              \
    __DEVICE T min(T x, T y) { return x < y ? x : y; }     \
    __DEVICE T max(T x, T y) { return x > y ? x : y; }
#define __FLOAT_BASICS(T)                                                    \
    __DEVICE T min(T x, T y) { return __builtin_elementwise_minnum(x, y); }  \
    __DEVICE T max(T x, T y) { return __builtin_elementwise_maxnum(x, y); }  \
    __DEVICE T abs(T x) { return __builtin_elementwise_abs(x); }             \
    __DEVICE bool isnan(T x) { return __builtin_isnan(x); }                  \
    __DEVICE bool isinf(T x) { return __builtin_isinf(x); }                  \
    __DEVICE bool isfinite(T x) { return __builtin_isfinite(x); }            \
    __DEVICE bool signbit(T x) { return __builtin_signbit(x); }
__INTEGER_EXTREMES(int) __INTEGER_EXTREMES(long) __INTEGER_EXTREMES(long long)
__INTEGER_EXTREMES(unsigned) __INTEGER_EXTREMES(unsigned long) __INTEGER_EXTREMES(unsigned long long)
__FLOAT_BASICS(float) __FLOAT_BASICS(double)

#define __MIXED_EXTREME(name)                                                                 \
    template <class X, class Y, __hip::if_numbers<X, Y> = 0, __hip::only_if<!__is_same(X, Y), int> = 0> \
    __DEVICE auto name(X x, Y y) { return name(decltype(x + y)(x), decltype(x + y)(y)); }
__MIXED_EXTREME(min) __MIXED_EXTREME(max)
template <class X, class Y, __hip::if_numbers<X, Y> = 0> __host__ auto min(X x, Y y) -> decltype(x + y) {
    return y < x || x != x ? y : x;
}
template <class X, class Y, __hip::if_numbers<X, Y> = 0> __host__ auto max(X x, Y y) -> decltype(x + y) {
    return x < y || x != x ? y : x;
}
template <class = void> __host__ float rsqrtf(float x) { return 1 / __builtin_sqrtf(x); }
template <class = void> __host__ double rsqrt(double x) { return 1 / __builtin_sqrt(x); }
__DEVICE unsigned umin(unsigned x, unsigned y) { return min(x, y); }
__DEVICE unsigned umax(unsigned x, unsigned y) { return max(x, y); }

__DEVICE int abs(int x) { return x < 0 ? -x : x; }
__DEVICE long abs(long x) { return x < 0 ? -x : x; }
__DEVICE long long abs(long long x) { return x < 0 ? -x : x; }
__DEVICE long labs(long x) { return abs(x); }
__DEVICE long long llabs(long long x) { return abs(x); }
__DEVICE float nanf(const char *) { return __builtin_nanf(""); }
__DEVICE double nan(const char *) { return __builtin_nan(""); }
