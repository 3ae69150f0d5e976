// The integer functions. min, max and clamp are in common.h.
#pragma once

#define __NARROW_HIGH_PRODUCT(T, S, U, ...) \
    __BUILTIN T __high_product(T x, T y) { return (ulong)x * (ulong)y >> __BITS(T); }
#define __NARROW_SATURATED_MAD(T, S, U, ...)                                                        \
    __BUILTIN T __saturated_mad(T x, T y, T z) {                                                    \
        return __IS_SIGNED(T) ? __saturate_##T((long)x * y + z) : __saturate_##T((ulong)x * y + z); \
    }
__NARROW_INTEGERS(__NARROW_HIGH_PRODUCT)
__IF_USED(mad_sat, __NARROW_INTEGERS)(__NARROW_SATURATED_MAD)

__BUILTIN ulong __high_product(ulong x, ulong y) { return __math_high_product(x, y); }
__BUILTIN long __high_product(long x, long y) {
    return __math_high_product((ulong)x, (ulong)y) - (x < 0 ? y : 0) - (y < 0 ? x : 0);
}

__BUILTIN ulong __saturated_mad(ulong x, ulong y, ulong z) {
    return __high_product(x, y) ? ULONG_MAX : __builtin_elementwise_add_sat(x * y, z);
}
__BUILTIN long __saturated_mad(long x, long y, long z) {
    ulong low = (ulong)x * y + z;
    long high = __high_product(x, y) + (z >> 63) + (low < (ulong)z);
    return high == (long)low >> 63 ? low : high < 0 ? LONG_MIN : LONG_MAX;
}

#ifdef __R600__
// LLVM never uses this chip's 24-bit multiplier. Operands that do not fit may give any result.
__BUILTIN uint __product_24(uint x, uint y) { return x * y; }
__BUILTIN int __product_24(int x, int y) { return (uint)x * y; }
#else
// LLVM chooses the 24-bit instructions when it sees that the operands fit, and drops the masking.
__BUILTIN uint __product_24(uint x, uint y) { return (x & 0xffffff) * (y & 0xffffff); }
__BUILTIN int __product_24(int x, int y) { return (uint)(x << 8 >> 8) * (y << 8 >> 8); }
#endif

#define __ABS(T, S, U, name, ...) __FUNCTION_1(U, name, T, x < 0 ? -(U)x : x)
#define __ABS_DIFF(T, S, U, name, ...) __FUNCTION_2(U, name, T, T, x > y ? (U)x - (U)y : (U)y - (U)x)
#define __CLZ(T, S, U, name, ...) __FUNCTION_1(T, name, T, __builtin_clzg((U)x, __BITS(T)))
#define __CTZ(T, S, U, name, ...) __FUNCTION_1(T, name, T, __builtin_ctzg((U)x, __BITS(T)))
#define __POPCOUNT(T, S, U, name, ...) __FUNCTION_1(T, name, T, __builtin_popcountg((U)x))
#define __ROTATE(T, S, U, name, ...) __FUNCTION_2(T, name, T, T, __builtin_elementwise_fshl((U)x, (U)x, (U)y))
#define __MAD_HI(T, S, U, name, ...) __FUNCTION_3(T, name, T, T, T, (U)__high_product(x, y) + (U)z)

__DEFINE(abs, __INTEGERS, __ABS)
__DEFINE(abs_diff, __INTEGERS, __ABS_DIFF)
__DEFINE(add_sat, __INTEGERS, __BINARY, __builtin_elementwise_add_sat(x, y))
__DEFINE(sub_sat, __INTEGERS, __BINARY, __builtin_elementwise_sub_sat(x, y))
__DEFINE(hadd, __INTEGERS, __BINARY, (x & y) + ((x ^ y) >> 1))
__DEFINE(rhadd, __INTEGERS, __BINARY, (x | y) - ((x ^ y) >> 1))
__DEFINE(clz, __INTEGERS, __CLZ)
#if __OPENCL_C_VERSION__ >= 120
__DEFINE(popcount, __INTEGERS, __POPCOUNT)
#endif
#if __OPENCL_C_VERSION__ >= 200
__DEFINE(ctz, __INTEGERS, __CTZ)
#endif
__DEFINE(rotate, __INTEGERS, __ROTATE)
__DEFINE(mul_hi, __INTEGERS, __BINARY, __high_product(x, y))
__DEFINE(mad_hi, __INTEGERS, __MAD_HI)
__DEFINE(mad_sat, __INTEGERS, __TERNARY, __saturated_mad(x, y, z))
__DEFINE(mul24, __INTS, __BINARY, __product_24(x, y))
__DEFINE(mad24, __INTS, __TERNARY, (uint)__product_24(x, y) + z)

#define __UPSAMPLE(Wide, T, U) __FUNCTION_2(Wide, upsample, T, U, (Wide)x << __BITS(T) | y)
#define __UPSAMPLES()                                               \
    __UPSAMPLE(short, char, uchar) __UPSAMPLE(ushort, uchar, uchar) \
    __UPSAMPLE(int, short, ushort) __UPSAMPLE(uint, ushort, ushort) \
    __UPSAMPLE(long, int, uint) __UPSAMPLE(ulong, uint, uint)
__IF_USED(upsample, __UPSAMPLES)()
