// Reads through texture objects. A read of floats gets a texture's integers as fractions.
#pragma once

#include "../../texture_unit.h"

typedef struct __hip_texture *hipTextureObject_t;
typedef hipTextureObject_t cudaTextureObject_t;

namespace __hip {
template <class T> struct channels { using type = T; static constexpr unsigned count = 1; };
template <class T, unsigned N> struct channels<HIP_vector_type<T, N>> { using type = T; static constexpr unsigned count = N; };
template <class T> constexpr bool reads_integers = __is_integral(typename channels<T>::type);

__DEVICE __header header_of(hipTextureObject_t texture) { return (__header)texture; }

template <class T> __DEVICE T texel(__float4 bits) {
    T value;
    const __int4 whole = __builtin_bit_cast(__int4, bits);
    auto *parts = (typename channels<T>::type *)&value;
    _Pragma("unroll") for (unsigned i = 0; i < channels<T>::count; i++)
        if constexpr (reads_integers<T>) parts[i] = whole[i];
        else parts[i] = bits[i];
    return value;
}

template <class T> __DEVICE T sample(int kind, hipTextureObject_t texture, __float4 at) {
#ifdef __R600__
    const __header sampler = header_of(texture);
#else
    const __header sampler = header_of(texture) + __SAMPLER;
#endif
    return texel<T>(__sample(kind, header_of(texture), reads_integers<T>, sampler, at));
}
} // namespace __hip

#define __UNWRAPPED(...) __VA_ARGS__
#define __TEXTURE_READ(name, parameters, arguments, kind, ...)                                        \
    template <class T> __DEVICE T name(hipTextureObject_t texture, __UNWRAPPED parameters) {          \
        return __hip::sample<T>(kind, texture, __float4{__VA_ARGS__});                                \
    }                                                                                                 \
    template <class T> __DEVICE void name(T *result, hipTextureObject_t texture, __UNWRAPPED parameters) { \
        *result = name<T>(texture, __UNWRAPPED arguments);                                            \
    }

__TEXTURE_READ(tex1D, (float x), (x), __1d, x, 0, 0, 0)
__TEXTURE_READ(tex2D, (float x, float y), (x, y), __2d, x, y, 0, 0)
__TEXTURE_READ(tex3D, (float x, float y, float z), (x, y, z), __3d, x, y, z, 0)
__TEXTURE_READ(tex1DLayered, (float x, int layer), (x, layer), __1darray, x, (float)layer, 0, 0)
__TEXTURE_READ(tex2DLayered, (float x, float y, int layer), (x, y, layer), __2darray, x, y, (float)layer, 0)
__TEXTURE_READ(tex1DLod, (float x, float level), (x, level), __1d, x, 0, 0, level)
__TEXTURE_READ(tex2DLod, (float x, float y, float level), (x, y, level), __2d, x, y, 0, level)
__TEXTURE_READ(tex3DLod, (float x, float y, float z, float level), (x, y, z, level), __3d, x, y, z, level)
__TEXTURE_READ(tex1DGrad, (float x, float across, float down), (x, across, down), __1d, x, 0, 0,
               __level_for(__hip::header_of(texture), __float4{across}, __float4{down}))
__TEXTURE_READ(tex2DGrad, (float x, float y, float2 across, float2 down), (x, y, across, down), __2d, x, y, 0,
               __level_for(__hip::header_of(texture), __float4{across.x, across.y}, __float4{down.x, down.y}))

template <class T> __DEVICE T tex1Dfetch(hipTextureObject_t texture, int index) {
    const __header image = __hip::header_of(texture);
    return __hip::texel<T>(__load_texel(__2d, image, __hip::reads_integers<T>, __in_rows(image, index)));
}
template <class T> __DEVICE void tex1Dfetch(T *result, hipTextureObject_t texture, int index) {
    *result = tex1Dfetch<T>(texture, index);
}
