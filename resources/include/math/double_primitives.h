// What the algorithms ask of the hardware for doubles. LLVM expands each of these correctly rounded.

__MATH word __math_bits(double x) { return __MATH_REINTERPRET(word, x); }
__MATH double __math_from_bits(word bits) { return __MATH_REINTERPRET(double, bits); }

__MATH double __math_fma(double x, double y, double z) { return __builtin_elementwise_fma(x, y, z); }
__MATH double __math_mad(double x, double y, double z) { return __builtin_elementwise_fma(x, y, z); }
__MATH double __math_inverse(double x) { return 1 / x; }
__MATH double __math_quotient(double x, double y) { return x / y; }
__MATH double __math_sqrt(double x) { return __builtin_elementwise_sqrt(x); }
__MATH double __math_rsqrt(double x) { return 1 / __math_sqrt(x); }
__MATH double __math_scale(double x, int n) { return __builtin_elementwise_ldexp(x, n); }

__MATH double __math_frexp(double x, int *exponent) {
    *exponent = __builtin_amdgcn_frexp_exp(x);
    return __builtin_isinf(x) ? x : __builtin_amdgcn_frexp_mant(x);  // GCN 1 gives NaN for infinity
}
