// The scalar and vector types, and reinterpretation between them.
#pragma once

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
typedef __SIZE_TYPE__ size_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t;
typedef __INTPTR_TYPE__ intptr_t;
typedef __UINTPTR_TYPE__ uintptr_t;

#define __VECTOR_TYPE(n, T) typedef T T##n __attribute__((ext_vector_type(n)));
#define __VECTOR_TYPES(T, S, U, ...) __WIDTHS(__VECTOR_TYPE, T)
__NUMBERS(__VECTOR_TYPES)

#define __BITS(T) ((int)sizeof(T) * 8)
#define __IS_SIGNED(T) ((T)-1 < 0)
#define __HIGHEST(T) ((T)(~0UL >> (64 - __BITS(T) + __IS_SIGNED(T))))
#define __LOWEST(T) ((T)~__HIGHEST(T))

// The type in which a function is computed: halves go through float.
__BUILTIN float __wide(float x) { return x; }
#ifdef cl_khr_fp64
__BUILTIN double __wide(double x) { return x; }
#endif
#ifdef cl_khr_fp16
__BUILTIN float __wide(half x) { return x; }
#endif

// The rounding modes of conversions and of vstore_half.
enum { __to_default, __to_nearest, __to_zero, __to_positive, __to_negative };

// What to add to the bits of a rounded number, which lies above or below the exact one, or neither.
__BUILTIN int __rounding_step(int mode, bool negative, bool above, bool below) {
    if (mode == __to_zero) return -(negative ? below : above);
    if (mode == __to_positive) return negative ? -below : below;
    if (mode == __to_negative) return negative ? above : -above;
    return 0;
}

// These are macros because a function would convert an argument of the wrong size instead of refusing it.
#define as_char(...) __builtin_astype((__VA_ARGS__), char)
#define as_char2(...) __builtin_astype((__VA_ARGS__), char2)
#define as_char3(...) __builtin_astype((__VA_ARGS__), char3)
#define as_char4(...) __builtin_astype((__VA_ARGS__), char4)
#define as_char8(...) __builtin_astype((__VA_ARGS__), char8)
#define as_char16(...) __builtin_astype((__VA_ARGS__), char16)
#define as_uchar(...) __builtin_astype((__VA_ARGS__), uchar)
#define as_uchar2(...) __builtin_astype((__VA_ARGS__), uchar2)
#define as_uchar3(...) __builtin_astype((__VA_ARGS__), uchar3)
#define as_uchar4(...) __builtin_astype((__VA_ARGS__), uchar4)
#define as_uchar8(...) __builtin_astype((__VA_ARGS__), uchar8)
#define as_uchar16(...) __builtin_astype((__VA_ARGS__), uchar16)
#define as_short(...) __builtin_astype((__VA_ARGS__), short)
#define as_short2(...) __builtin_astype((__VA_ARGS__), short2)
#define as_short3(...) __builtin_astype((__VA_ARGS__), short3)
#define as_short4(...) __builtin_astype((__VA_ARGS__), short4)
#define as_short8(...) __builtin_astype((__VA_ARGS__), short8)
#define as_short16(...) __builtin_astype((__VA_ARGS__), short16)
#define as_ushort(...) __builtin_astype((__VA_ARGS__), ushort)
#define as_ushort2(...) __builtin_astype((__VA_ARGS__), ushort2)
#define as_ushort3(...) __builtin_astype((__VA_ARGS__), ushort3)
#define as_ushort4(...) __builtin_astype((__VA_ARGS__), ushort4)
#define as_ushort8(...) __builtin_astype((__VA_ARGS__), ushort8)
#define as_ushort16(...) __builtin_astype((__VA_ARGS__), ushort16)
#define as_int(...) __builtin_astype((__VA_ARGS__), int)
#define as_int2(...) __builtin_astype((__VA_ARGS__), int2)
#define as_int3(...) __builtin_astype((__VA_ARGS__), int3)
#define as_int4(...) __builtin_astype((__VA_ARGS__), int4)
#define as_int8(...) __builtin_astype((__VA_ARGS__), int8)
#define as_int16(...) __builtin_astype((__VA_ARGS__), int16)
#define as_uint(...) __builtin_astype((__VA_ARGS__), uint)
#define as_uint2(...) __builtin_astype((__VA_ARGS__), uint2)
#define as_uint3(...) __builtin_astype((__VA_ARGS__), uint3)
#define as_uint4(...) __builtin_astype((__VA_ARGS__), uint4)
#define as_uint8(...) __builtin_astype((__VA_ARGS__), uint8)
#define as_uint16(...) __builtin_astype((__VA_ARGS__), uint16)
#define as_long(...) __builtin_astype((__VA_ARGS__), long)
#define as_long2(...) __builtin_astype((__VA_ARGS__), long2)
#define as_long3(...) __builtin_astype((__VA_ARGS__), long3)
#define as_long4(...) __builtin_astype((__VA_ARGS__), long4)
#define as_long8(...) __builtin_astype((__VA_ARGS__), long8)
#define as_long16(...) __builtin_astype((__VA_ARGS__), long16)
#define as_ulong(...) __builtin_astype((__VA_ARGS__), ulong)
#define as_ulong2(...) __builtin_astype((__VA_ARGS__), ulong2)
#define as_ulong3(...) __builtin_astype((__VA_ARGS__), ulong3)
#define as_ulong4(...) __builtin_astype((__VA_ARGS__), ulong4)
#define as_ulong8(...) __builtin_astype((__VA_ARGS__), ulong8)
#define as_ulong16(...) __builtin_astype((__VA_ARGS__), ulong16)
#define as_half(...) __builtin_astype((__VA_ARGS__), half)
#define as_half2(...) __builtin_astype((__VA_ARGS__), half2)
#define as_half3(...) __builtin_astype((__VA_ARGS__), half3)
#define as_half4(...) __builtin_astype((__VA_ARGS__), half4)
#define as_half8(...) __builtin_astype((__VA_ARGS__), half8)
#define as_half16(...) __builtin_astype((__VA_ARGS__), half16)
#define as_float(...) __builtin_astype((__VA_ARGS__), float)
#define as_float2(...) __builtin_astype((__VA_ARGS__), float2)
#define as_float3(...) __builtin_astype((__VA_ARGS__), float3)
#define as_float4(...) __builtin_astype((__VA_ARGS__), float4)
#define as_float8(...) __builtin_astype((__VA_ARGS__), float8)
#define as_float16(...) __builtin_astype((__VA_ARGS__), float16)
#define as_double(...) __builtin_astype((__VA_ARGS__), double)
#define as_double2(...) __builtin_astype((__VA_ARGS__), double2)
#define as_double3(...) __builtin_astype((__VA_ARGS__), double3)
#define as_double4(...) __builtin_astype((__VA_ARGS__), double4)
#define as_double8(...) __builtin_astype((__VA_ARGS__), double8)
#define as_double16(...) __builtin_astype((__VA_ARGS__), double16)
#define as_size_t(...) __builtin_astype((__VA_ARGS__), size_t)
#define as_ptrdiff_t(...) __builtin_astype((__VA_ARGS__), ptrdiff_t)
#define as_intptr_t(...) __builtin_astype((__VA_ARGS__), intptr_t)
#define as_uintptr_t(...) __builtin_astype((__VA_ARGS__), uintptr_t)
