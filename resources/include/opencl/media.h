// cl_amd_media_ops and cl_amd_media_ops2. Kernels that test for them, hashes above all, expect to find them.
#pragma once

#ifndef cl_amd_media_ops
#define cl_amd_media_ops 1
#endif

__BUILTIN uint __byte(uint x, int index) { return x >> 8 * index & 0xff; }
__BUILTIN uint __difference(uint x, uint y) { return x > y ? x - y : y - x; }

// The sum of the bytes' absolute differences; if `masked`, without those where `reference` is zero.
__BUILTIN uint __byte_differences(uint x, uint reference, bool masked) {
    uint sum = 0;
    __EACH_LANE(4) {
        if (!masked || __byte(reference, i)) sum += __difference(__byte(x, i), __byte(reference, i));
    }
    return sum;
}

// The same without a mask, and added to `sum`, in one instruction. See explorer/compiler/r600/sad.py.
#if defined __AMDGCN__
#define __sad_bytes __builtin_amdgcn_sad_u8
#elif defined __NO_FMA__
#define __sad_bytes(x, y, sum) (__byte_differences(x, y, false) + (sum))
#else
uint __sad_bytes(uint x, uint y, uint sum) __asm("__r600_sad") __attribute__((const));
#endif

// The differences at four byte offsets of x, each added to one 16-bit part of `sums`.
__BUILTIN ulong __sliding_differences(ulong x, uint reference, ulong sums, bool masked) {
    ushort4 parts = as_ushort4(sums);
    __EACH_LANE(4) parts[i] += __byte_differences((uint)(x >> 8 * i), reference, masked);
    return as_ulong(parts);
}

__BUILTIN uint __byte_averages(uint x, uint y, uint round_up) {
    uchar4 averages;
    __EACH_LANE(4) averages[i] = (__byte(x, i) + __byte(y, i) + (__byte(round_up, i) & 1)) >> 1;
    return as_uint(averages);
}

#define __BIT_FIELD(T, S, U, ...)                           \
    __BUILTIN T __bit_field(T x, uint offset, uint width) { \
        offset &= 31;                                       \
        width &= 31;                                        \
        if (width == 0) return 0;                           \
        if (offset + width >= 32) return x >> offset;       \
        return x << (32 - offset - width) >> (32 - width);  \
    }
__INTS(__BIT_FIELD)

#define __UINT(macro, ...) macro(uint, int, uint, __VA_ARGS__)
#define __INTS_AND_FLOAT(macro, ...) __INTS(macro, __VA_ARGS__) __FLOAT(macro, __VA_ARGS__)
#define __UNPACK(T, S, U, name, index) __FUNCTION_1(float, name, uint, __byte(x, index))
#define __EXTRACT(T, S, U, name, ...) __FUNCTION_3(T, name, T, uint, uint, __bit_field(x, y, z))
#define __SLIDING(T, S, U, name, masked) \
    __FUNCTION_3(ulong, name, ulong, uint, ulong, __sliding_differences(x, y, z, masked))

__DEFINE(amd_bitalign, __UINT, __TERNARY, __builtin_elementwise_fshr(x, y, z))
__DEFINE(amd_bytealign, __UINT, __TERNARY, __builtin_elementwise_fshr(x, y, z * 8))
__DEFINE(amd_lerp, __UINT, __TERNARY, __byte_averages(x, y, z))
__DEFINE(amd_sad, __UINT, __TERNARY, __sad_bytes(x, y, z))
__DEFINE(amd_sadhi, __UINT, __TERNARY, (__sad_bytes(x, y, 0) << 16) + z)
__DEFINE(amd_msad, __UINT, __TERNARY, __byte_differences(x, y, true) + z)
__DEFINE(amd_sadw, __UINT, __TERNARY,
         __difference(x & 0xffff, y & 0xffff) + __difference(x >> 16, y >> 16) + z)
__DEFINE(amd_sadd, __UINT, __TERNARY, __difference(x, y) + z)
__DEFINE(amd_qsad, __UINT, __SLIDING, false)
__DEFINE(amd_mqsad, __UINT, __SLIDING, true)
__DEFINE(amd_bfm, __UINT, __BINARY, ((1u << x) - 1) << y)
__DEFINE(amd_bfe, __INTS, __EXTRACT)
__DEFINE(amd_min3, __INTS_AND_FLOAT, __TERNARY, __lesser(__lesser(x, y), z))
__DEFINE(amd_max3, __INTS_AND_FLOAT, __TERNARY, __greater(__greater(x, y), z))
__DEFINE(amd_median3, __INTS_AND_FLOAT, __TERNARY, __greater(__lesser(x, y), __lesser(__greater(x, y), z)))
__DEFINE(amd_unpack0, __UINT, __UNPACK, 0)
__DEFINE(amd_unpack1, __UINT, __UNPACK, 1)
__DEFINE(amd_unpack2, __UINT, __UNPACK, 2)
__DEFINE(amd_unpack3, __UINT, __UNPACK, 3)

#ifdef __USES_amd_pack
__BUILTIN uint amd_pack(float4 x) {
    uchar4 bytes;
    __EACH_LANE(4) bytes[i] = __saturate_uchar(__math_rint(x[i]));
    return as_uint(bytes);
}
#endif

__BUILTIN uint amd_sad4(uint4 x, uint4 y, uint sum) {
    __EACH_LANE(4) sum = __sad_bytes(x[i], y[i], sum);
    return sum;
}
