// Enough of the runtime for a whole program to parse, under both its hip and its cuda names. Host code is
// never run, so nothing here is defined. A host function that needs more than this is skipped.
#pragma once

#define __HOST_CALL(P, name) template <class... Arguments> P##Error_t P##name(Arguments &&...);
#define __HOST_API(P)                                                                                       \
    enum P##Error_t { P##Success, P##ErrorInvalidValue, P##ErrorMemoryAllocation, P##ErrorNotReady };       \
    enum P##MemcpyKind {                                                                                    \
        P##MemcpyHostToHost, P##MemcpyHostToDevice, P##MemcpyDeviceToHost, P##MemcpyDeviceToDevice, P##MemcpyDefault \
    };                                                                                                      \
    enum { P##StreamDefault, P##StreamNonBlocking, P##EventDefault, P##EventDisableTiming, P##HostMallocDefault }; \
    typedef struct __stream *P##Stream_t;                                                                   \
    typedef struct __event *P##Event_t;                                                                     \
    const char *P##GetErrorString(P##Error_t);                                                              \
    const char *P##GetErrorName(P##Error_t);                                                                \
    __HOST_CALL(P, Malloc) __HOST_CALL(P, MallocManaged) __HOST_CALL(P, MallocHost) __HOST_CALL(P, MallocPitch) \
    __HOST_CALL(P, HostMalloc) __HOST_CALL(P, HostAlloc) __HOST_CALL(P, HostFree) __HOST_CALL(P, FreeHost)  \
    __HOST_CALL(P, Free) __HOST_CALL(P, Memcpy) __HOST_CALL(P, MemcpyAsync) __HOST_CALL(P, Memcpy2D)        \
    __HOST_CALL(P, MemcpyHtoD) __HOST_CALL(P, MemcpyDtoH) __HOST_CALL(P, MemcpyToSymbol)                    \
    __HOST_CALL(P, MemcpyFromSymbol) __HOST_CALL(P, GetSymbolAddress) __HOST_CALL(P, Memset)                \
    __HOST_CALL(P, MemsetAsync) __HOST_CALL(P, MemGetInfo) __HOST_CALL(P, GetLastError)                     \
    __HOST_CALL(P, PeekAtLastError) __HOST_CALL(P, DeviceSynchronize) __HOST_CALL(P, DeviceReset)           \
    __HOST_CALL(P, SetDevice) __HOST_CALL(P, GetDevice) __HOST_CALL(P, GetDeviceCount)                      \
    __HOST_CALL(P, GetDeviceProperties) __HOST_CALL(P, StreamCreate) __HOST_CALL(P, StreamCreateWithFlags)  \
    __HOST_CALL(P, StreamDestroy) __HOST_CALL(P, StreamSynchronize) __HOST_CALL(P, StreamWaitEvent)         \
    __HOST_CALL(P, EventCreate) __HOST_CALL(P, EventCreateWithFlags) __HOST_CALL(P, EventDestroy)           \
    __HOST_CALL(P, EventRecord) __HOST_CALL(P, EventSynchronize) __HOST_CALL(P, EventElapsedTime)
__HOST_API(hip) __HOST_API(cuda)

typedef struct hipDeviceProp_t {
    char name[256], gcnArchName[256];
    size_t totalGlobalMem, sharedMemPerBlock, totalConstMem;
    int major, minor, warpSize, regsPerBlock, multiProcessorCount, clockRate, memoryClockRate, memoryBusWidth;
    int l2CacheSize, maxThreadsPerBlock, maxThreadsPerMultiProcessor, maxThreadsDim[3], maxGridSize[3];
} cudaDeviceProp;

// clang turns <<<...>>> into calls to these.
extern "C" hipError_t __hipPushCallConfiguration(dim3 grid, dim3 block, size_t shared = 0, hipStream_t stream = 0);
extern "C" hipError_t hipConfigureCall(dim3 grid, dim3 block, size_t shared = 0, hipStream_t stream = 0);
extern "C" hipError_t hipLaunchKernel(const void *, dim3, dim3, void **, size_t shared = 0, hipStream_t stream = 0);

#define HIP_SYMBOL(name) name
#define HIP_KERNEL_NAME(...) __VA_ARGS__
#define hipLaunchKernelGGL(kernel, grid, block, shared, stream, ...) \
    kernel<<<grid, block, shared, stream>>>(__VA_ARGS__)
