// What the algorithms ask of the hardware for floats, and the native functions, which are little more.

#ifdef __OPENCL_C_VERSION__
#define __MATH_REINTERPRET(T, x) __builtin_astype(x, T)
#define __MATH_INTRINSIC __attribute__((const))
#else
#define __MATH_REINTERPRET(T, x) __builtin_bit_cast(T, x)
#define __MATH_INTRINSIC __attribute__((const, device))
#endif

__MATH unsigned __math_bits(float x) { return __MATH_REINTERPRET(unsigned, x); }
__MATH float __math_from_bits(unsigned bits) { return __MATH_REINTERPRET(float, bits); }
__MATH unsigned __math_high_product(unsigned x, unsigned y) { return (__UINT64_TYPE__)x * y >> 32; }

__MATH __UINT64_TYPE__ __math_high_product(__UINT64_TYPE__ x, __UINT64_TYPE__ y) {
    __UINT64_TYPE__ x0 = (unsigned)x, x1 = x >> 32, y0 = (unsigned)y, y1 = y >> 32;
    __UINT64_TYPE__ middle = x1 * y0 + (x0 * y0 >> 32);
    return x1 * y1 + (middle >> 32) + ((x0 * y1 + (unsigned)middle) >> 32);
}

// fma rounds once; mad is whichever is faster.
#if defined(__NO_FMA__) || !defined(__HAS_FMAF__) && !defined(__HIP__)
#include "software_fma.h"
__MATH float __math_mad(float x, float y, float z) { return x * y + z; }
#else
__MATH float __math_fma(float x, float y, float z) { return __builtin_elementwise_fma(x, y, z); }
__MATH float __math_mad(float x, float y, float z) { return __builtin_elementwise_fma(x, y, z); }
#endif

#ifdef __R600__

__MATH_INTRINSIC float __r600_rsqrt(float) __asm("llvm.r600.recipsqrt.ieee.f32");

__MATH float __math_native_rsqrt(float x) { return __r600_rsqrt(x); }
__MATH float __math_native_sqrt(float x) { return __builtin_elementwise_sqrt(x); }
__MATH float __math_native_recip(float x) { return 1 / x; }
__MATH float __math_native_exp2(float x) { return __builtin_elementwise_exp2(x); }
__MATH float __math_native_log2(float x) { return __builtin_elementwise_log2(x); }
__MATH float __math_rsqrt(float x) { return __r600_rsqrt(x); }

// LLVM's square root is the reciprocal of rsq, which misses perfect squares. One Newton step finds them.
__MATH float __math_sqrt(float x) {
    float inverse = __r600_rsqrt(x), root = x * inverse;
    float refined = __math_mad(__math_mad(-root, root, x), 0.5f * inverse, root);
    return x == 0 || x == __builtin_inff() ? x : refined;
}

// Denormals count as zero.
__MATH float __math_frexp(float x, int *exponent) {
    unsigned bits = __math_bits(x), field = bits >> 23 & 0xff;
    bool normal = field - 1 < 0xfe;
    *exponent = normal ? (int)field - 126 : 0;
    return normal ? __math_from_bits((bits & 0x807fffff) | 0x3f000000) : x;
}

// ldexp for |n| <= 252, in a quarter of the instructions that any n takes on this chip.
__MATH float __math_scale(float x, int n) {
    return x * __math_from_bits(((n >> 1) + 127u) << 23) * __math_from_bits((n - (n >> 1) + 127u) << 23);
}

#else

__MATH float __math_native_rsqrt(float x) { return __builtin_amdgcn_rsqf(x); }
__MATH float __math_native_sqrt(float x) { return __builtin_amdgcn_sqrtf(x); }
__MATH float __math_native_recip(float x) { return __builtin_amdgcn_rcpf(x); }
__MATH float __math_native_exp2(float x) { return __builtin_amdgcn_exp2f(x); }
__MATH float __math_native_log2(float x) { return __builtin_amdgcn_logf(x); }

// The instruction takes no denormals. The compiler knows whether the kernel keeps them.
__MATH float __math_rsqrt(float x) {
    bool denormal = __builtin_canonicalizef(0x1p-149f) != 0 && x < 0x1p-126f;
    return denormal ? __builtin_amdgcn_rsqf(x * 0x1p24f) * 0x1p12f : __builtin_amdgcn_rsqf(x);
}

__MATH float __math_sqrt(float x) { return __builtin_elementwise_sqrt(x); }
__MATH float __math_frexp(float x, int *exponent) {
    *exponent = __builtin_amdgcn_frexp_expf(x);
    return __builtin_isinf(x) ? x : __builtin_amdgcn_frexp_mantf(x);  // GCN 1 gives NaN for infinity
}
__MATH float __math_scale(float x, int n) { return __builtin_elementwise_ldexp(x, n); }

#endif

__MATH float __math_native_divide(float x, float y) { return x * __math_native_recip(y); }
__MATH float __math_native_exp(float x) { return __math_native_exp2(x * 1.44269504f); }
__MATH float __math_native_exp10(float x) { return __math_native_exp2(x * 3.32192809f); }
__MATH float __math_native_log(float x) { return __math_native_log2(x) * 0.693147181f; }
__MATH float __math_native_log10(float x) { return __math_native_log2(x) * 0.301029996f; }
__MATH float __math_native_powr(float x, float y) { return __math_native_exp2(y * __math_native_log2(x)); }
__MATH float __math_native_sin(float x) { return __builtin_elementwise_sin(x); }
__MATH float __math_native_cos(float x) { return __builtin_elementwise_cos(x); }
__MATH float __math_native_tan(float x) {
    return __math_native_divide(__math_native_sin(x), __math_native_cos(x));
}

// For a divisor of moderate size, or zero or infinity.
__MATH float __math_inverse(float x) { return __math_native_recip(x); }

// Almost correctly rounded, for finite operands and a divisor of moderate size.
__MATH float __math_quotient(float x, float y) {
    float inverse = __math_inverse(y), estimate = x * inverse;
    return __math_fma(__math_fma(-estimate, y, x), inverse, estimate);
}
