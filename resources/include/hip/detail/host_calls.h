// The part of the runtime that HIP and CUDA spell alike. host_api.h includes it once for each.

#define __STATUS __API(Error_t)
#define __STREAM __API(Stream_t)
#define __EVENT __API(Event_t)
#define __KIND __API(MemcpyKind)
#define __SEND(name, ...) __STATUS(__hip::call(__API_NAME(name) __VA_OPT__(, ) __VA_ARGS__))
// A call with the words that it sends; and a hint, which can change no result here.
#define __CALL(name, parameters, ...) inline __STATUS __API(name) parameters { return __SEND(name, __VA_ARGS__); }
#define __HINT(name, parameters) inline __STATUS __API(name) parameters { return __SEND(CheckFault); }

#define __ERROR(name, number, text) __API(name) = number,
typedef enum __ERROR_TAG { __ERRORS(__ERROR) } __STATUS;
#undef __ERROR
inline const char *__API(GetErrorName)(__STATUS error) {
#define __ERROR(name, number, text) error == number ? __API_NAME(name):
    return __ERRORS(__ERROR) "unrecognized error code";
#undef __ERROR
}
inline const char *__API(GetErrorString)(__STATUS error) {
#define __ERROR(name, number, text) error == number ? text:
    return __ERRORS(__ERROR) "unrecognized error code";
#undef __ERROR
}
inline __STATUS __API(GetLastError)() { return __STATUS(__hipLastError(1)); }
inline __STATUS __API(PeekAtLastError)() { return __STATUS(__hipLastError(0)); }

typedef ihipStream_t *__STREAM;
typedef ihipEvent_t *__EVENT;
enum __KIND {
    __API(MemcpyHostToHost), __API(MemcpyHostToDevice), __API(MemcpyDeviceToHost), __API(MemcpyDeviceToDevice),
    __API(MemcpyDefault)
};
enum : unsigned {
    __API(StreamNonBlocking) = 1,
    __API(EventDefault) = 0, __API(EventBlockingSync) = 1, __API(EventDisableTiming) = 2,
    __API(HostAllocDefault) = 0, __API(HostAllocPortable) = 1, __API(HostAllocMapped) = 2, __API(HostAllocWriteCombined) = 4,
    __API(HostRegisterDefault) = 0, __API(HostRegisterPortable) = 1, __API(HostRegisterMapped) = 2,
    __API(MemAttachGlobal) = 1, __API(MemAttachHost) = 2, __API(MemAttachSingle) = 4,
    __API(DeviceScheduleAuto) = 0, __API(DeviceScheduleSpin) = 1, __API(DeviceScheduleYield) = 2,
    __API(DeviceScheduleBlockingSync) = 4, __API(DeviceBlockingSync) = 4, __API(DeviceMapHost) = 8,
};
constexpr int __API(CpuDeviceId) = -1, __API(InvalidDeviceId) = -2;

// The device.
enum __API(ComputeMode) {
    __API(ComputeModeDefault), __API(ComputeModeExclusive), __API(ComputeModeProhibited), __API(ComputeModeExclusiveProcess)
};
enum __API(FuncCache) {
    __API(FuncCachePreferNone), __API(FuncCachePreferShared), __API(FuncCachePreferL1), __API(FuncCachePreferEqual)
};
enum __API(SharedMemConfig) {
    __API(SharedMemBankSizeDefault), __API(SharedMemBankSizeFourByte), __API(SharedMemBankSizeEightByte)
};
enum __API(Limit) { __API(LimitStackSize), __API(LimitPrintfFifoSize), __API(LimitMallocHeapSize) };
__CALL(GetDeviceCount, (int *count), count)
__CALL(GetDevice, (int *device), device)
__CALL(SetDevice, (int device), device)
__CALL(DeviceSynchronize, ())
__CALL(DeviceReset, ())
__CALL(MemGetInfo, (size_t *unused, size_t *total), unused, total)
__CALL(RuntimeGetVersion, (int *version), version)
__CALL(DeviceCanAccessPeer, (int *can, int device, int peer), can, device, peer)
__CALL(DeviceEnablePeerAccess, (int peer, unsigned flags), peer, flags)
__CALL(DeviceDisablePeerAccess, (int peer), peer)
inline __STATUS __API(DriverGetVersion)(int *version) { return __SEND(RuntimeGetVersion, version); }
inline __STATUS __API(ThreadSynchronize)() { return __SEND(DeviceSynchronize); }
inline __STATUS __API(ThreadExit)() { return __SEND(DeviceReset); }
inline __STATUS __API(DeviceGetSharedMemConfig)(__API(SharedMemConfig) *config) {
    return *config = __API(SharedMemBankSizeFourByte), __API(Success);
}
__HINT(SetDeviceFlags, (unsigned))
__HINT(DeviceSetCacheConfig, (__API(FuncCache)))
__HINT(DeviceSetSharedMemConfig, (__API(SharedMemConfig)))
__HINT(DeviceSetLimit, (__API(Limit), size_t))
__HINT(ProfilerStart, ())
__HINT(ProfilerStop, ())
inline __STATUS __API(GetDeviceProperties)(__DEVICE_PROPERTIES *properties, int device) {
    if (properties) *properties = {};
    __STATUS status = __SEND(GetDeviceProperties, properties, device); // the two names, which come first
#define __FIELD(type, field, hip, cuda) __SEND(DeviceGetAttribute, &properties->field, sizeof(type), #field, device);
    if (!status) { __PROPERTIES(__FIELD) __SIZE_PROPERTIES(__FIELD) }
#undef __FIELD
    return status;
}
inline __STATUS __API(DeviceGetAttribute)(int *value, __DEVICE_ATTRIBUTE attribute, int device) {
#define __FIELD(type, field, hip, cuda) #field,
    const char *fields[] = {__PROPERTIES(__FIELD) __SIZE_PROPERTIES(__FIELD)};
#undef __FIELD
    const char *field = unsigned(attribute) < sizeof fields / sizeof *fields ? fields[attribute] : 0;
    return __SEND(DeviceGetAttribute, value, sizeof(int), field, device);
}

// Memory.
enum __API(MemoryType) { __API(MemoryTypeUnregistered), __API(MemoryTypeHost), __API(MemoryTypeDevice), __API(MemoryTypeManaged) };
enum __API(MemoryAdvise) {
    __API(MemAdviseSetReadMostly) = 1, __API(MemAdviseUnsetReadMostly), __API(MemAdviseSetPreferredLocation),
    __API(MemAdviseUnsetPreferredLocation), __API(MemAdviseSetAccessedBy), __API(MemAdviseUnsetAccessedBy)
};
struct __API(PointerAttributes) { __API(MemoryType) type; int device; void *devicePointer, *hostPointer; };
template <class T> __CALL(Malloc, (T **to, size_t bytes), to, bytes)
template <class T> __CALL(MallocAsync, (T **to, size_t bytes, __STREAM stream), to, bytes, stream)
template <class T> __CALL(MallocManaged, (T **to, size_t bytes, unsigned = 1), to, bytes)
template <class T> __CALL(MallocHost, (T **to, size_t bytes, unsigned = 0), to, bytes)
template <class T> __CALL(HostAlloc, (T **to, size_t bytes, unsigned), to, bytes)
template <class T> __CALL(MallocPitch, (T **to, size_t *pitch, size_t width, size_t height), to, pitch, width, height)
template <class T> __CALL(HostGetDevicePointer, (T **to, void *memory, unsigned), to, memory)
__CALL(Free, (void *memory), memory)
__CALL(FreeAsync, (void *memory, __STREAM stream), memory, stream)
__CALL(FreeHost, (void *memory), memory)
__CALL(HostRegister, (void *memory, size_t bytes, unsigned), memory, bytes)
__CALL(HostUnregister, (void *memory), memory)
__CALL(PointerGetAttributes, (__API(PointerAttributes) *attributes, const void *memory), attributes, memory)
__HINT(MemPrefetchAsync, (const void *, size_t, int, __STREAM = 0))
__HINT(MemAdvise, (const void *, size_t, __API(MemoryAdvise), int))
__HINT(StreamAttachMemAsync, (__STREAM, const void *, size_t = 0, unsigned = 4))

__CALL(Memcpy, (void *to, const void *from, size_t bytes, __KIND kind), to, from, bytes, kind)
__CALL(MemcpyAsync, (void *to, const void *from, size_t bytes, __KIND kind, __STREAM stream = 0), to, from, bytes, kind, stream)
#define __PEERS void *to, int to_device, const void *from, int from_device, size_t bytes
__CALL(MemcpyPeer, (__PEERS), to, to_device, from, from_device, bytes)
__CALL(MemcpyPeerAsync, (__PEERS, __STREAM stream = 0), to, to_device, from, from_device, bytes, stream)
#define __RECTANGLE void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width, size_t height, __KIND kind
__CALL(Memcpy2D, (__RECTANGLE), to, to_pitch, from, from_pitch, width, height, kind)
__CALL(Memcpy2DAsync, (__RECTANGLE, __STREAM stream = 0), to, to_pitch, from, from_pitch, width, height, kind, stream)
__CALL(Memset, (void *to, int value, size_t bytes), to, value, bytes)
__CALL(MemsetAsync, (void *to, int value, size_t bytes, __STREAM stream = 0), to, value, bytes, stream)
__CALL(Memset2D, (void *to, size_t pitch, int value, size_t width, size_t height), to, pitch, value, width, height)
__CALL(Memset2DAsync, (void *to, size_t pitch, int value, size_t width, size_t height, __STREAM stream = 0),
       to, pitch, value, width, height, stream)

// A variable is given as itself, or by its address. The runtime gets both readings, and takes the one that it knows.
#define __SYMBOL(symbol) &symbol, __hip::as_address(symbol)
template <class T> __CALL(GetSymbolAddress, (void **to, const T &symbol), to, __SYMBOL(symbol))
template <class T> __CALL(GetSymbolSize, (size_t *to, const T &symbol), to, __SYMBOL(symbol))
#define __TO_SYMBOL const T &symbol, const void *from, size_t bytes, size_t offset = 0, __KIND kind = __API(MemcpyHostToDevice)
#define __FROM_SYMBOL void *to, const T &symbol, size_t bytes, size_t offset = 0, __KIND kind = __API(MemcpyDeviceToHost)
template <class T> __CALL(MemcpyToSymbol, (__TO_SYMBOL), __SYMBOL(symbol), from, bytes, offset, kind)
template <class T> __CALL(MemcpyToSymbolAsync, (__TO_SYMBOL, __STREAM stream = 0), __SYMBOL(symbol), from, bytes, offset, kind, stream)
template <class T> __CALL(MemcpyFromSymbol, (__FROM_SYMBOL), to, __SYMBOL(symbol), bytes, offset, kind)
template <class T> __CALL(MemcpyFromSymbolAsync, (__FROM_SYMBOL, __STREAM stream = 0), to, __SYMBOL(symbol), bytes, offset, kind, stream)

struct __API(Extent) { size_t width, height, depth; };
struct __API(Pos) { size_t x, y, z; };
struct __API(PitchedPtr) { void *ptr; size_t pitch, xsize, ysize; };
struct __API(Memcpy3DParms) {
    void *srcArray;
    __API(Pos) srcPos;
    __API(PitchedPtr) srcPtr;
    void *dstArray;
    __API(Pos) dstPos;
    __API(PitchedPtr) dstPtr;
    __API(Extent) extent;
    __KIND kind;
};
#define __MAKER_OF(type) make_##type
#define __MAKER(type) inline type __MAKER_OF(type)
__MAKER(__API(Extent))(size_t width, size_t height, size_t depth) { return {width, height, depth}; }
__MAKER(__API(Pos))(size_t x, size_t y, size_t z) { return {x, y, z}; }
__MAKER(__API(PitchedPtr))(void *memory, size_t pitch, size_t width, size_t height) { return {memory, pitch, width, height}; }
inline __STATUS __API(Malloc3D)(__API(PitchedPtr) *to, __API(Extent) size) {
    *to = {0, 0, size.width, size.height};
    return __API(MallocPitch)(&to->ptr, &to->pitch, size.width, size.height * size.depth);
}
inline __STATUS __API(Memset3D)(__API(PitchedPtr) to, int value, __API(Extent) size) {
    __STATUS status = {};
    for (size_t z = 0; z < size.depth && !status; z++)
        status = __API(Memset2D)((char *)to.ptr + z * to.ysize * to.pitch, to.pitch, value, size.width, size.height);
    return status;
}
inline __STATUS __API(Memcpy3D)(const __API(Memcpy3DParms) *copy) {
    if (copy->srcArray || copy->dstArray) return __SEND(Memcpy3DWithArray, copy);
    __STATUS status = {};
    for (size_t z = 0; z < copy->extent.depth && !status; z++) {
        auto start = [z](__API(PitchedPtr) in, __API(Pos) at) {
            return (char *)in.ptr + ((at.z + z) * in.ysize + at.y) * in.pitch + at.x;
        };
        status = __API(Memcpy2D)(start(copy->dstPtr, copy->dstPos), copy->dstPtr.pitch, start(copy->srcPtr, copy->srcPos),
                                 copy->srcPtr.pitch, copy->extent.width, copy->extent.height, copy->kind);
    }
    return status;
}

#include "texture_calls.h"

// Streams and events. Work has its effect before its call returns, so a callback's turn has always come.
typedef void (*__API(StreamCallback_t))(__STREAM, __STATUS, void *);
typedef void (*__API(HostFn_t))(void *);
__CALL(StreamCreate, (__STREAM *stream), stream)
inline __STATUS __API(StreamCreateWithFlags)(__STREAM *stream, unsigned flags) { return __SEND(StreamCreate, stream, flags); }
inline __STATUS __API(StreamCreateWithPriority)(__STREAM *stream, unsigned flags, int priority) {
    return __SEND(StreamCreate, stream, flags, priority);
}
__CALL(StreamGetPriority, (__STREAM stream, int *priority), stream, priority)
__CALL(StreamGetFlags, (__STREAM stream, unsigned *flags), stream, flags)
__CALL(StreamGetDevice, (__STREAM stream, int *device), stream, device)
__CALL(DeviceGetStreamPriorityRange, (int *least, int *greatest), least, greatest)
__CALL(StreamDestroy, (__STREAM stream), stream)
__CALL(StreamSynchronize, (__STREAM stream), stream)
__CALL(StreamQuery, (__STREAM stream), stream)
__CALL(StreamWaitEvent, (__STREAM stream, __EVENT event, unsigned = 0), stream, event)
inline __STATUS __API(StreamAddCallback)(__STREAM stream, __API(StreamCallback_t) callback, void *data, unsigned) {
    __STATUS status = __SEND(StreamCheck, stream);
    if (status != __API(ErrorInvalidResourceHandle)) callback(stream, status, data);
    return status;
}
inline __STATUS __API(LaunchHostFunc)(__STREAM stream, __API(HostFn_t) function, void *data) {
    __STATUS status = __SEND(StreamCheck, stream);
    if (!status) function(data);
    return status;
}
__CALL(EventCreate, (__EVENT *event, unsigned flags = 0), event, flags)
inline __STATUS __API(EventCreateWithFlags)(__EVENT *event, unsigned flags) { return __SEND(EventCreate, event, flags); }
__CALL(EventDestroy, (__EVENT event), event)
__CALL(EventRecord, (__EVENT event, __STREAM stream = 0), event, stream)
__CALL(EventSynchronize, (__EVENT event), event)
__CALL(EventQuery, (__EVENT event), event)
__CALL(EventElapsedTime, (float *milliseconds, __EVENT start, __EVENT stop), milliseconds, start, stop)

// Kernels.
enum __API(FuncAttribute) { __API(FuncAttributeMaxDynamicSharedMemorySize) = 8, __API(FuncAttributePreferredSharedMemoryCarveout) };
struct __API(FuncAttributes) {
    size_t sharedSizeBytes, constSizeBytes, localSizeBytes;
    int maxThreadsPerBlock, numRegs, maxDynamicSharedSizeBytes, ptxVersion, binaryVersion;
};
extern "C" hipError_t hipLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments, size_t shared, hipStream_t stream);
template <class F>
__STATUS __API(LaunchKernel)(F *kernel, dim3 grid, dim3 block, void **arguments, size_t shared = 0, __STREAM stream = 0) {
    return __STATUS(hipLaunchKernel((const void *)kernel, grid, block, arguments, shared, stream));
}
template <class F> __STATUS __API(LaunchCooperativeKernel)(F *kernel, dim3 grid, dim3 block, void **arguments,
                                                          size_t shared = 0, __STREAM stream = 0) {
    return __STATUS(hipLaunchKernel((const void *)kernel, grid, block, arguments, shared, stream));
}
template <class F> __CALL(FuncGetAttributes, (__API(FuncAttributes) *attributes, F kernel), attributes, kernel)
template <class F> __HINT(FuncSetAttribute, (F, __API(FuncAttribute), int))
template <class F> __HINT(FuncSetCacheConfig, (F, __API(FuncCache)))
template <class F> __HINT(FuncSetSharedMemConfig, (F, __API(SharedMemConfig)))
template <class F>
__CALL(OccupancyMaxActiveBlocksPerMultiprocessor, (int *blocks, F kernel, int threads, size_t shared), blocks, kernel, threads, shared)
template <class F>
__CALL(OccupancyMaxPotentialBlockSize, (int *blocks, int *threads, F kernel, size_t shared = 0, int most = 0),
       blocks, threads, kernel, shared, most)

#undef __API
#undef __API_NAME
#undef __ERROR_TAG
#undef __DEVICE_PROPERTIES
#undef __DEVICE_ATTRIBUTE
