// A fused multiply-add in integers, for the r600 chips that have none. Denormals count as zero.

__MATH int __math_exponent_field(float x) { return __math_bits(x) >> 23 & 0xff; }
__MATH __UINT64_TYPE__ __math_significand(float x) { return (__math_bits(x) & 0x7fffff) | 0x800000; }

// Bits shifted out leave a trace in the lowest, which is all that rounding needs of them.
__MATH __INT64_TYPE__ __math_aligned(__UINT64_TYPE__ magnitude, int shift, bool negative) {
    shift = shift < 63 ? shift : 63;
    __UINT64_TYPE__ kept = magnitude >> shift;
    kept |= kept << shift != magnitude;
    return negative ? -kept : kept;
}

__MATH float __math_fma(float x, float y, float z) {
    // Both terms get their top bit at 60 or 61.
    int product_exponent = __math_exponent_field(x) + __math_exponent_field(y) - 2 * 150 - 14;
    int addend_exponent = __math_exponent_field(z) - 150 - 37;
    int exponent = product_exponent > addend_exponent ? product_exponent : addend_exponent;
    __UINT64_TYPE__ product = __math_significand(x) * __math_significand(y) << 14;
    __INT64_TYPE__ sum = __math_aligned(product, exponent - product_exponent, (x < 0) != (y < 0)) +
                         __math_aligned(__math_significand(z) << 37, exponent - addend_exponent, z < 0);
    float fused = __builtin_elementwise_ldexp((float)sum, exponent);

    bool ordinary_product = __builtin_isnormal(x) && __builtin_isnormal(y);
    float otherwise = ordinary_product && __builtin_isinf(z) ? z : x * y + z;
    return ordinary_product && __builtin_isnormal(z) ? fused : otherwise;
}
