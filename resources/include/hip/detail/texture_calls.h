// Arrays and texture objects, for host_calls.h. explorer/programs/hip/textures.py reads these structs.

#define __ARRAY __API(Array_t)
#define __CHANNELS __API(ChannelFormatDesc)
typedef struct __API(Array) *__ARRAY;
typedef const struct __API(Array) *__API(Array_const_t);
typedef struct __API(MipmappedArray) *__API(MipmappedArray_t);
enum : unsigned { __API(ArrayDefault), __API(ArrayLayered), __API(ArraySurfaceLoadStore), __API(ArrayTextureGather) = 8 };

enum __API(ChannelFormatKind) {
    __API(ChannelFormatKindSigned), __API(ChannelFormatKindUnsigned), __API(ChannelFormatKindFloat), __API(ChannelFormatKindNone)
};
struct __CHANNELS { int x, y, z, w; __API(ChannelFormatKind) f; };
inline __CHANNELS __API(CreateChannelDesc)(int x, int y, int z, int w, __API(ChannelFormatKind) kind) { return {x, y, z, w, kind}; }
template <class T> __CHANNELS __API(CreateChannelDesc)() {
    using Channel = typename __hip::channels<T>::type;
    constexpr int bits = 8 * sizeof(Channel), count = __hip::channels<T>::count;
    constexpr int kind = !__is_integral(Channel) ? 2 : __is_unsigned(Channel);
    return {bits, bits * (count > 1), bits * (count > 2), bits * (count > 3), __API(ChannelFormatKind)(kind)};
}
inline __CHANNELS __API(CreateChannelDescHalf)() { return {16, 0, 0, 0, __API(ChannelFormatKindFloat)}; }
inline __CHANNELS __API(CreateChannelDescHalf2)() { return {16, 16, 0, 0, __API(ChannelFormatKindFloat)}; }
inline __CHANNELS __API(CreateChannelDescHalf4)() { return {16, 16, 16, 16, __API(ChannelFormatKindFloat)}; }

inline __STATUS __API(MallocArray)(__ARRAY *to, const __CHANNELS *format, size_t width, size_t height = 0, unsigned flags = 0) {
    return __SEND(MallocArray, to, format, width, height, 0, flags, 1);
}
__CALL(Malloc3DArray, (__ARRAY *to, const __CHANNELS *format, __API(Extent) size, unsigned flags = 0),
       to, format, size.width, size.height, size.depth, flags, 1)
__CALL(MallocMipmappedArray,
       (__API(MipmappedArray_t) *to, const __CHANNELS *format, __API(Extent) size, unsigned levels, unsigned flags = 0),
       to, format, size.width, size.height, size.depth, flags, levels)
__CALL(GetMipmappedArrayLevel, (__ARRAY *to, const __API(MipmappedArray) *array, unsigned level), to, array, level)
__CALL(FreeArray, (__ARRAY array), array)
__CALL(FreeMipmappedArray, (__API(MipmappedArray_t) array), array)
__CALL(GetChannelDesc, (__CHANNELS *format, __API(Array_const_t) array), format, array)
__CALL(ArrayGetInfo, (__CHANNELS *format, __API(Extent) *size, unsigned *flags, __ARRAY array), format, size, flags, array)

// Each copy comes with and without a stream. Across a row, offsets and widths are in bytes.
#define __COPY(name, parameters, ...)                    \
    __CALL(name, (__UNWRAPPED parameters), __VA_ARGS__)  \
    __CALL(name##Async, (__UNWRAPPED parameters, __STREAM stream = 0), __VA_ARGS__, stream)
__COPY(MemcpyToArray, (__ARRAY to, size_t x, size_t y, const void *from, size_t bytes, __KIND kind), to, x, y, from, bytes, kind)
__COPY(MemcpyFromArray, (void *to, __API(Array_const_t) from, size_t x, size_t y, size_t bytes, __KIND kind),
       to, from, x, y, bytes, kind)
__COPY(Memcpy2DToArray, (__ARRAY to, size_t x, size_t y, const void *from, size_t pitch, size_t width, size_t height, __KIND kind),
       to, x, y, from, pitch, width, height, kind)
__COPY(Memcpy2DFromArray,
       (void *to, size_t pitch, __API(Array_const_t) from, size_t x, size_t y, size_t width, size_t height, __KIND kind),
       to, pitch, from, x, y, width, height, kind)
__CALL(Memcpy2DArrayToArray,
       (__ARRAY to, size_t to_x, size_t to_y, __API(Array_const_t) from, size_t x, size_t y, size_t width, size_t height,
        __KIND = __API(MemcpyDeviceToDevice)),
       to, to_x, to_y, from, x, y, width, height)
#undef __COPY

enum __API(ResourceType) {
    __API(ResourceTypeArray), __API(ResourceTypeMipmappedArray), __API(ResourceTypeLinear), __API(ResourceTypePitch2D)
};
struct __API(ResourceDesc) {
    __API(ResourceType) resType;
    union {
        struct { __ARRAY array; } array;
        struct { __API(MipmappedArray_t) mipmap; } mipmap;
        struct { void *devPtr; __CHANNELS desc; size_t sizeInBytes; } linear;
        struct { void *devPtr; __CHANNELS desc; size_t width, height, pitchInBytes; } pitch2D;
    } res;
};
enum __API(TextureAddressMode) {
    __API(AddressModeWrap), __API(AddressModeClamp), __API(AddressModeMirror), __API(AddressModeBorder)
};
enum __API(TextureFilterMode) { __API(FilterModePoint), __API(FilterModeLinear) };
enum __API(TextureReadMode) { __API(ReadModeElementType), __API(ReadModeNormalizedFloat) };
struct __API(TextureDesc) {
    __API(TextureAddressMode) addressMode[3];
    __API(TextureFilterMode) filterMode;
    __API(TextureReadMode) readMode;
    int sRGB;
    float borderColor[4];
    int normalizedCoords;
    unsigned maxAnisotropy;
    __API(TextureFilterMode) mipmapFilterMode;
    float mipmapLevelBias, minMipmapLevelClamp, maxMipmapLevelClamp;
    int disableTrilinearOptimization, seamlessCubemap;
};
__CALL(CreateTextureObject,
       (__API(TextureObject_t) *to, const __API(ResourceDesc) *resource, const __API(TextureDesc) *texture, const void *view),
       to, resource, texture, view)
__CALL(DestroyTextureObject, (__API(TextureObject_t) texture), texture)
__CALL(GetTextureObjectResourceDesc, (__API(ResourceDesc) *to, __API(TextureObject_t) texture), to, texture)
__CALL(GetTextureObjectTextureDesc, (__API(TextureDesc) *to, __API(TextureObject_t) texture), to, texture)
