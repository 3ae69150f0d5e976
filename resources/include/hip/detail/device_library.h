// ROCm's device library under its own names, for source that calls it directly. They have C linkage, since such
// source often declares them itself.
#pragma once

#define __LIBRARY extern "C" inline __device__ __attribute__((always_inline))

// `arguments` are those of our function of the same name. A half is worked out as a float.
#define __OCML_AT(name, suffix, T, Wide, parameters, arguments) \
    __LIBRARY T __ocml_##name##_##suffix parameters(T) { return name arguments(Wide); }
#define __OCML(name, parameters, arguments)                        \
    __OCML_AT(name, f16, _Float16, float, parameters, arguments)   \
    __OCML_AT(name, f32, float, float, parameters, arguments)      \
    __OCML_AT(name, f64, double, double, parameters, arguments)
#define __ONE(T) (T x)
#define __ONE_AS(T) (T(x))
#define __TWO(T) (T x, T y)
#define __TWO_AS(T) (T(x), T(y))
#define __THREE(T) (T x, T y, T z)
#define __THREE_AS(T) (T(x), T(y), T(z))
#define __SCALED(T) (T x, int exponent)
#define __SCALED_AS(T) (T(x), exponent)
#define __OCML_1(name) __OCML(name, __ONE, __ONE_AS)
#define __OCML_2(name) __OCML(name, __TWO, __TWO_AS)

__OCML_1(acos) __OCML_1(acosh) __OCML_1(asin) __OCML_1(asinh) __OCML_1(atan) __OCML_1(atanh) __OCML_1(cbrt)
__OCML_1(ceil) __OCML_1(cos) __OCML_1(cosh) __OCML_1(cospi) __OCML_1(erf) __OCML_1(erfc) __OCML_1(exp) __OCML_1(exp2)
__OCML_1(exp10) __OCML_1(expm1) __OCML_1(fabs) __OCML_1(floor) __OCML_1(lgamma) __OCML_1(log) __OCML_1(log2)
__OCML_1(log10) __OCML_1(log1p) __OCML_1(logb) __OCML_1(nearbyint) __OCML_1(rcbrt) __OCML_1(rint) __OCML_1(round)
__OCML_1(rsqrt) __OCML_1(sin) __OCML_1(sinh) __OCML_1(sinpi) __OCML_1(sqrt) __OCML_1(tan) __OCML_1(tanh)
__OCML_1(tgamma) __OCML_1(trunc)
__OCML_2(atan2) __OCML_2(copysign) __OCML_2(fdim) __OCML_2(fmax) __OCML_2(fmin) __OCML_2(fmod) __OCML_2(hypot)
__OCML_2(pow) __OCML_2(remainder)
__OCML(ldexp, __SCALED, __SCALED_AS)
__OCML_AT(fma, f32, float, float, __THREE, __THREE_AS) __OCML_AT(fma, f64, double, double, __THREE, __THREE_AS)

#define __OCML_TEST(name)                                                   \
    __LIBRARY int __ocml_##name##_f16(_Float16 x) { return name(float(x)); } \
    __LIBRARY int __ocml_##name##_f32(float x) { return name(x); }           \
    __LIBRARY int __ocml_##name##_f64(double x) { return name(x); }
__OCML_TEST(isfinite) __OCML_TEST(isinf) __OCML_TEST(isnan) __OCML_TEST(signbit)

#define __OCML_NATIVE(name) __LIBRARY float __ocml_native_##name##_f32(float x) { return __math_native_##name(x); }
__OCML_NATIVE(cos) __OCML_NATIVE(exp) __OCML_NATIVE(exp2) __OCML_NATIVE(exp10) __OCML_NATIVE(log) __OCML_NATIVE(log2)
__OCML_NATIVE(log10) __OCML_NATIVE(rsqrt) __OCML_NATIVE(sin) __OCML_NATIVE(sqrt)

#define __OCKL_AXES(name, value, beyond)                                                  \
    __LIBRARY size_t __ockl_get_##name(unsigned axis) {                                   \
        return axis == 0 ? value(x) : axis == 1 ? value(y) : axis == 2 ? value(z) : beyond; \
    }
#define __LOCAL_ID(axis) threadIdx.axis
#define __GROUP_ID(axis) blockIdx.axis
#define __LOCAL_SIZE(axis) blockDim.axis
#define __GROUPS(axis) gridDim.axis
__OCKL_AXES(local_id, __LOCAL_ID, 0) __OCKL_AXES(group_id, __GROUP_ID, 0)
__OCKL_AXES(local_size, __LOCAL_SIZE, 1) __OCKL_AXES(num_groups, __GROUPS, 1)
__LIBRARY size_t __ockl_get_global_id(unsigned axis) {
    return __ockl_get_group_id(axis) * __ockl_get_local_size(axis) + __ockl_get_local_id(axis);
}
__LIBRARY size_t __ockl_get_global_size(unsigned axis) { return __ockl_get_num_groups(axis) * __ockl_get_local_size(axis); }

__LIBRARY unsigned __ockl_clz_u32(unsigned x) { return __clz(x); }
__LIBRARY unsigned __ockl_ctz_u32(unsigned x) { return __builtin_ctzg(x, 32); }
__LIBRARY unsigned __ockl_popcount_u32(unsigned x) { return __popc(x); }
__LIBRARY int __ockl_mul24_i32(int x, int y) { return __mul24(x, y); }
__LIBRARY unsigned __ockl_mul24_u32(unsigned x, unsigned y) { return __umul24(x, y); }
__LIBRARY int __ockl_mul_hi_i32(int x, int y) { return __mulhi(x, y); }
__LIBRARY unsigned __ockl_mul_hi_u32(unsigned x, unsigned y) { return __umulhi(x, y); }

// The lanes that are active take part.
__LIBRARY unsigned __ockl_lane_u32() { return __lane_id(); }
__LIBRARY unsigned __ockl_activelane_u32() { return __popcll(__present() & __lanemask_lt()); }
__LIBRARY bool __ockl_wfany_i32(int predicate) { return __any(predicate); }
__LIBRARY bool __ockl_wfall_i32(int predicate) { return __all(predicate); }
#define __OCKL_REDUCTION(name, suffix, T) \
    __LIBRARY T __ockl_wfred_##name##_##suffix(T x) { return __reduce_##name##_sync(__whole_warp, x); }
#define __OCKL_ARITHMETIC(suffix, T) \
    __OCKL_REDUCTION(add, suffix, T) __OCKL_REDUCTION(min, suffix, T) __OCKL_REDUCTION(max, suffix, T)
#define __OCKL_INTEGER(suffix, T) \
    __OCKL_ARITHMETIC(suffix, T) __OCKL_REDUCTION(and, suffix, T) __OCKL_REDUCTION(or, suffix, T) __OCKL_REDUCTION(xor, suffix, T)
__OCKL_ARITHMETIC(f32, float) __OCKL_ARITHMETIC(f64, double)
__OCKL_INTEGER(i32, int) __OCKL_INTEGER(u32, unsigned) __OCKL_INTEGER(i64, long) __OCKL_INTEGER(u64, unsigned long)
