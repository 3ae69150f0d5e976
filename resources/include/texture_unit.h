// The texture unit's instructions, for OpenCL's images and HIP's textures. An image or a sampler is the address
// of its descriptors, which explorer/engine/setup/descriptors.py lays out.
#pragma once

#include "math/core.h"

typedef float __float4 __attribute__((ext_vector_type(4)));
typedef int __int4 __attribute__((ext_vector_type(4)));
typedef int __int8 __attribute__((ext_vector_type(8)));
#ifdef __OPENCL_C_VERSION__
#define __DESCRIPTOR __constant
#define __INTRINSIC
#else
#define __DESCRIPTOR const __attribute__((address_space(4)))
#define __INTRINSIC extern "C" __attribute__((device))
#endif
typedef __DESCRIPTOR int *__header;

// A header's dwords, and the kinds of image.
enum { __CHANNEL_TYPE = 8, __CHANNEL_ORDER, __WIDTH, __HEIGHT, __SAMPLER, __INTEGER_VIEW = 16, __SLICES = 24, __LEVELS };
enum { __1d, __2d, __3d, __1darray, __2darray };

// In all three, the coordinates are x, y, z and the level. An array of lines has its layer in y.
#ifdef __R600__

// explorer/compiler/r600/images.py turns these into instructions.
__INTRINSIC __float4 __r600_sample(int image, int integers, int sampler, __float4 at) __attribute__((pure, nomerge));
__INTRINSIC __float4 __r600_load(int image, int integers, __float4 at) __attribute__((pure, nomerge));
__INTRINSIC void __r600_store(int image, int integers, __int4 texel, __int4 at) __attribute__((nomerge));

__MATH __float4 __sample(int kind, __header image, int integers, __header sampler, __float4 at) {
    return __r600_sample((__UINTPTR_TYPE__)image, integers, (__UINTPTR_TYPE__)sampler, at);
}
__MATH __float4 __load_texel(int kind, __header image, int integers, __int4 at) {
    return __r600_load((__UINTPTR_TYPE__)image, integers, __builtin_bit_cast(__float4, at));
}
__MATH void __store_texel(int kind, __header image, int integers, __int4 at, __float4 texel) {
    __r600_store((__UINTPTR_TYPE__)image, integers, __builtin_bit_cast(__int4, texel), at);
}

#else

#define __AXES_1(x, y, z) x
#define __AXES_2(x, y, z) x, y
#define __AXES_3(x, y, z) x, y, z
#define __EACH_KIND(macro) \
    macro(1d, __AXES_1) macro(2d, __AXES_2) macro(3d, __AXES_3) macro(1darray, __AXES_2) macro(2darray, __AXES_3)

#define __DECLARE(kind, axes)                                                                                     \
    __INTRINSIC __float4 __sample_##kind(int, axes(float, float, float), float, __int8, __int4, bool, int, int)   \
        __asm("llvm.amdgcn.image.sample.l." #kind ".v4f32.f32.v8i32.v4i32");                                      \
    __INTRINSIC __float4 __load_##kind(int, axes(int, int, int), int, __int8, int, int)                           \
        __asm("llvm.amdgcn.image.load.mip." #kind ".v4f32.i32.v8i32");                                            \
    __INTRINSIC void __store_##kind(__float4, int, axes(int, int, int), int, __int8, int, int)                    \
        __asm("llvm.amdgcn.image.store.mip." #kind ".v4f32.i32.v8i32");
__EACH_KIND(__DECLARE)

__MATH __int8 __view(__header image, int integers) { return *(__DESCRIPTOR __int8 *)(image + __INTEGER_VIEW * integers); }

__MATH __float4 __sample(int kind, __header image, int integers, __header sampler, __float4 at) {
    const __int8 view = __view(image, integers);
    const __int4 state = *(__DESCRIPTOR __int4 *)sampler;
#define __CASE(name, axes) \
    if (kind == __##name) return __sample_##name(15, axes(at.x, at.y, at.z), at.w, view, state, false, 0, 0);
    __EACH_KIND(__CASE)
#undef __CASE
    return 0;
}
__MATH __float4 __load_texel(int kind, __header image, int integers, __int4 at) {
#define __CASE(name, axes) \
    if (kind == __##name) return __load_##name(15, axes(at.x, at.y, at.z), at.w, __view(image, integers), 0, 0);
    __EACH_KIND(__CASE)
#undef __CASE
    return 0;
}
__MATH void __store_texel(int kind, __header image, int integers, __int4 at, __float4 texel) {
#define __CASE(name, axes) \
    if (kind == __##name) __store_##name(texel, 15, axes(at.x, at.y, at.z), at.w, __view(image, integers), 0, 0);
    __EACH_KIND(__CASE)
#undef __CASE
}

#endif

// A descriptor is at most 16,384 texels wide, so a longer line is described as rows of that many.
__MATH __int4 __in_rows(__header image, int index) {
    const __int4 at = {index & 16383, (unsigned)index < (unsigned)image[__WIDTH] ? index >> 14 : -1, 0, 0};
    return at;
}

#ifndef __ONLY_BASIC_MATH
// The level at which the longer of two steps, in normalised coordinates, is one texel.
__MATH float __level_for(__header image, __float4 across, __float4 down) {
    const __float4 size = {(float)image[__WIDTH], (float)image[__HEIGHT], (float)image[__SLICES], 0};
    across *= size, down *= size;
    across *= across, down *= down;
    return 0.5f * __math_log2(__builtin_fmaxf(across.x + across.y + across.z, down.x + down.y + down.z));
}
#endif
