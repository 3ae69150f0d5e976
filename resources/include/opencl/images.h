// Images and samplers, with cl_khr_3d_image_writes and cl_khr_mipmap_image.
#pragma once

#include "../texture_unit.h"

#define CLK_NORMALIZED_COORDS_FALSE 0
#define CLK_NORMALIZED_COORDS_TRUE 1
#define CLK_ADDRESS_NONE 0
#define CLK_ADDRESS_CLAMP_TO_EDGE 2
#define CLK_ADDRESS_CLAMP 4
#define CLK_ADDRESS_REPEAT 6
#define CLK_ADDRESS_MIRRORED_REPEAT 8
#define CLK_FILTER_NEAREST 0x10
#define CLK_FILTER_LINEAR 0x20

#define CLK_R 0x10B0
#define CLK_A 0x10B1
#define CLK_RG 0x10B2
#define CLK_RA 0x10B3
#define CLK_RGB 0x10B4
#define CLK_RGBA 0x10B5
#define CLK_BGRA 0x10B6
#define CLK_ARGB 0x10B7
#define CLK_INTENSITY 0x10B8
#define CLK_LUMINANCE 0x10B9
#define CLK_Rx 0x10BA
#define CLK_RGx 0x10BB
#define CLK_RGBx 0x10BC
#define CLK_SNORM_INT8 0x10D0
#define CLK_SNORM_INT16 0x10D1
#define CLK_UNORM_INT8 0x10D2
#define CLK_UNORM_INT16 0x10D3
#define CLK_UNORM_SHORT_565 0x10D4
#define CLK_UNORM_SHORT_555 0x10D5
#define CLK_UNORM_INT_101010 0x10D6
#define CLK_SIGNED_INT8 0x10D7
#define CLK_SIGNED_INT16 0x10D8
#define CLK_SIGNED_INT32 0x10D9
#define CLK_UNSIGNED_INT8 0x10DA
#define CLK_UNSIGNED_INT16 0x10DB
#define CLK_UNSIGNED_INT32 0x10DC
#define CLK_HALF_FLOAT 0x10DD
#define CLK_FLOAT 0x10DE

// clang calls this for a sampler that the source spells out.
#ifdef __R600__
static inline __attribute__((always_inline, nodebug)) __constant void *__translate_sampler_initializer(int bits) {
    return (__constant void *)bits;
}
#else
#define __STATE(wrap, counts_texels, linear) {wrap * 0111 | counts_texels << 15, 0xFFF000, linear * 0x500000 | 1 << 26, 0}
#define __WRAP(wrap, linear) __STATE(wrap, 1, linear), __STATE(wrap, 0, linear)
#define __FILTER(linear) {__WRAP(2, linear), __WRAP(2, linear), __WRAP(6, linear), __WRAP(0, linear), __WRAP(1, linear)}
static __constant int4 __samplers[2][16] = {__FILTER(0), __FILTER(1)};
static inline __attribute__((always_inline, nodebug)) __constant void *__translate_sampler_initializer(int bits) {
    return &__samplers[bits >> 5 & 1][bits & 15];
}
#endif

#define __HEADER(image) __builtin_astype(image, __header)

// From each type of coordinate to the texture unit's four.
#define __FOUR(T)                                                              \
    __BUILTIN T##4 __four(T at, T level) { return (T##4)(at, 0, 0, level); }   \
    __BUILTIN T##4 __four(T##2 at, T level) { return (T##4)(at, 0, level); }   \
    __BUILTIN T##4 __four(T##4 at, T level) { return (T##4)(at.xyz, level); }
__FOUR(int)
__FOUR(float)

// Each kind of image, with the width of its coordinates and of their gradients.
#define __SAMPLED_IMAGES(macro, ...)                                                                          \
    macro(image1d_t, __1d, , , __VA_ARGS__) macro(image1d_array_t, __1darray, 2, , __VA_ARGS__)               \
    macro(image2d_t, __2d, 2, 2, __VA_ARGS__) macro(image2d_array_t, __2darray, 4, 2, __VA_ARGS__)            \
    macro(image3d_t, __3d, 4, 4, __VA_ARGS__)
#if __OPENCL_C_VERSION__ >= 200
#define __ALSO_READ_WRITE(macro, access, ...) macro(access, __VA_ARGS__) macro(read_write, __VA_ARGS__)
#else
#define __ALSO_READ_WRITE(macro, access, ...) macro(access, __VA_ARGS__)
#endif

// `T` is what the function takes or gives, and `Raw` what the unit does.
#define __TEXEL(T, Raw, bits) __builtin_convertvector(__builtin_astype(bits, Raw), T)
#define __BITS_OF(Raw, texel) __builtin_astype(__builtin_convertvector(texel, Raw), float4)

#define __LOAD(access, Image, kind, n, name, T, Raw, integers)                                  \
    __BUILTIN T name(access Image image, int##n at) {                                           \
        return __TEXEL(T, Raw, __load_texel(kind, __HEADER(image), integers, __four(at, 0)));   \
    }
#define __LOAD_BUFFER(access, name, T, Raw, integers)                                                            \
    __BUILTIN T name(access image1d_buffer_t image, int at) {                                                    \
        return __TEXEL(T, Raw, __load_texel(__2d, __HEADER(image), integers, __in_rows(__HEADER(image), at)));   \
    }
#define __READS_OF(Image, kind, n, g, name, T, Raw, integers)                                                      \
    __ALSO_READ_WRITE(__LOAD, read_only, Image, kind, n, name, T, Raw, integers)                                   \
    __BUILTIN T name(read_only Image image, sampler_t sampler, float##n at, float level) {                         \
        return __TEXEL(T, Raw, __sample(kind, __HEADER(image), integers, __HEADER(sampler), __four(at, level)));   \
    }                                                                                                              \
    __BUILTIN T name(read_only Image image, sampler_t sampler, float##n at) { return name(image, sampler, at, 0.0f); } \
    __BUILTIN T name(read_only Image image, sampler_t sampler, int##n at) {                                        \
        const float4 whole = (float4)(__builtin_convertvector(__four(at, 0).xyz, float3), 0);                      \
        return __TEXEL(T, Raw, __sample(kind, __HEADER(image), integers, __HEADER(sampler), whole));               \
    }                                                                                                              \
    __BUILTIN T name(read_only Image image, sampler_t sampler, float##n at, float##g across, float##g down) {      \
        return name(image, sampler, at, __level_for(__HEADER(image), __four(across, 0.0f), __four(down, 0.0f)));   \
    }
#define __READS(...) __SAMPLED_IMAGES(__READS_OF, __VA_ARGS__) __ALSO_READ_WRITE(__LOAD_BUFFER, read_only, __VA_ARGS__)

#define __STORE(access, Image, kind, n, name, T, Raw, integers)                                      \
    __BUILTIN void name(access Image image, int##n at, T texel) {                                    \
        __store_texel(kind, __HEADER(image), integers, __four(at, 0), __BITS_OF(Raw, texel));        \
    }
#define __STORE_BUFFER(access, name, T, Raw, integers)                                                           \
    __BUILTIN void name(access image1d_buffer_t image, int at, T texel) {                                        \
        __store_texel(__2d, __HEADER(image), integers, __in_rows(__HEADER(image), at), __BITS_OF(Raw, texel));   \
    }
#define __WRITES_OF(Image, kind, n, g, ...) __ALSO_READ_WRITE(__STORE, write_only, Image, kind, n, __VA_ARGS__)
#define __WRITES(...) __SAMPLED_IMAGES(__WRITES_OF, __VA_ARGS__) __ALSO_READ_WRITE(__STORE_BUFFER, write_only, __VA_ARGS__)

#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable
__IF_USED(read_imagef, __READS)(read_imagef, float4, float4, 0)
__IF_USED(read_imagei, __READS)(read_imagei, int4, int4, 1)
__IF_USED(read_imageui, __READS)(read_imageui, uint4, uint4, 1)
__IF_USED(write_imagef, __WRITES)(write_imagef, float4, float4, 0)
__IF_USED(write_imagei, __WRITES)(write_imagei, int4, int4, 1)
__IF_USED(write_imageui, __WRITES)(write_imageui, uint4, uint4, 1)
#ifdef cl_khr_fp16
__IF_USED(read_imageh, __READS)(read_imageh, half4, float4, 0)
__IF_USED(write_imageh, __WRITES)(write_imageh, half4, float4, 0)
#endif

#define __QUERY_AS(access, Image, name, T, ...) \
    __BUILTIN T name(access Image image) { const __header words = __HEADER(image); return (T)(__VA_ARGS__); }
#define __QUERY(...) __QUERY_AS(read_only, __VA_ARGS__) __ALSO_READ_WRITE(__QUERY_AS, write_only, __VA_ARGS__)
#define __OF_PLANES(...) __QUERY(image2d_t, __VA_ARGS__) __QUERY(image2d_array_t, __VA_ARGS__)
#define __OF_ROWS(...) __OF_PLANES(__VA_ARGS__) __QUERY(image3d_t, __VA_ARGS__)
#define __OF_ARRAYS(...) __QUERY(image1d_array_t, __VA_ARGS__) __QUERY(image2d_array_t, __VA_ARGS__)
#define __OF_ALL(...) \
    __OF_ROWS(__VA_ARGS__) __QUERY(image1d_t, __VA_ARGS__) __QUERY(image1d_array_t, __VA_ARGS__) __QUERY(image1d_buffer_t, __VA_ARGS__)

__IF_USED(get_image_width, __OF_ALL)(get_image_width, int, words[__WIDTH])
__IF_USED(get_image_height, __OF_ROWS)(get_image_height, int, words[__HEIGHT])
__IF_USED(get_image_depth, __QUERY)(image3d_t, get_image_depth, int, words[__SLICES])
__IF_USED(get_image_array_size, __OF_ARRAYS)(get_image_array_size, size_t, words[__SLICES])
__IF_USED(get_image_channel_data_type, __OF_ALL)(get_image_channel_data_type, int, words[__CHANNEL_TYPE])
__IF_USED(get_image_channel_order, __OF_ALL)(get_image_channel_order, int, words[__CHANNEL_ORDER])
__IF_USED(get_image_num_mip_levels, __OF_ALL)(get_image_num_mip_levels, int, words[__LEVELS])
__IF_USED(get_image_dim, __OF_PLANES)(get_image_dim, int2, words[__WIDTH], words[__HEIGHT])
__IF_USED(get_image_dim, __QUERY)(image3d_t, get_image_dim, int4, words[__WIDTH], words[__HEIGHT], words[__SLICES], 0)
