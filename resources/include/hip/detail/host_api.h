// The runtime's API, under both its hip and its cuda names. Only `gpu-explorer exec` runs it: each call goes
// by name to explorer/programs/hip/runtime.py, with its arguments as words.
#pragma once

struct ihipStream_t;
struct ihipEvent_t;
struct __hip_uuid { char bytes[16]; };

extern "C" int __hipCall(const char *name, unsigned count, const unsigned long *words);
extern "C" int __hipLastError(int clears);
namespace __hip {
template <class... Words> int call(const char *name, Words... words) {
    const unsigned long list[] = {(unsigned long)words..., 0};
    return __hipCall(name, sizeof...(words), list);
}
template <class T> const void *as_address(const T &value) {
    if constexpr (__is_pointer(T)) return (const void *)value;
    else return 0;
}
} // namespace __hip

// The name, the number and the words of each error. HIP and CUDA agree on the numbers.
#define __ERRORS(X)                                                                                        \
    X(Success, 0, "no error") X(ErrorInvalidValue, 1, "invalid argument")                                  \
    X(ErrorMemoryAllocation, 2, "out of memory") X(ErrorInitializationError, 3, "initialization error")    \
    X(ErrorInvalidConfiguration, 9, "invalid configuration argument")                                      \
    X(ErrorInvalidPitchValue, 12, "invalid pitch argument") X(ErrorInvalidSymbol, 13, "invalid device symbol") \
    X(ErrorInvalidDevicePointer, 17, "invalid device pointer")                                             \
    X(ErrorInvalidMemcpyDirection, 21, "invalid copy direction for memcpy")                                \
    X(ErrorInvalidChannelDescriptor, 20, "invalid channel descriptor")                                     \
    X(ErrorInvalidFilterSetting, 26, "linear filtering needs texels that are read as floats")              \
    X(ErrorInvalidNormSetting, 27, "these texels cannot be read as normalized floats")                     \
    X(ErrorInsufficientDriver, 35, "the driver is too old for the runtime")                                \
    X(ErrorInvalidDeviceFunction, 98, "invalid device function") X(ErrorNoDevice, 100, "no device is detected") \
    X(ErrorInvalidDevice, 101, "invalid device ordinal") X(ErrorUnsupportedLimit, 215, "limit is not supported") \
    X(ErrorInvalidResourceHandle, 400, "invalid resource handle") X(ErrorNotReady, 600, "device not ready") \
    X(ErrorIllegalAddress, 700, "an illegal memory access was encountered")                                \
    X(ErrorLaunchOutOfResources, 701, "too many resources requested for launch")                           \
    X(ErrorLaunchTimeout, 702, "the launch timed out and was terminated")                                  \
    X(ErrorPeerAccessAlreadyEnabled, 704, "peer access is already enabled")                                \
    X(ErrorPeerAccessNotEnabled, 705, "peer access has not been enabled")                                  \
    X(ErrorAssert, 710, "device-side assert triggered")                                                    \
    X(ErrorHostMemoryAlreadyRegistered, 712, "part or all of the requested memory range is already mapped") \
    X(ErrorHostMemoryNotRegistered, 713, "pointer does not correspond to a registered memory region")      \
    X(ErrorLaunchFailure, 719, "unspecified launch failure") X(ErrorNotSupported, 801, "operation not supported") \
    X(ErrorUnknown, 999, "unknown error")

// A device's numbers: the type and name of the field, then the attribute's name in HIP and in CUDA.
// An attribute with no field in the real headers gets one here all the same.
#define __PROPERTIES(X)                                                                                    \
    X(size_t, totalGlobalMem, TotalGlobalMem, TotalGlobalMem)                                              \
    X(size_t, totalConstMem, TotalConstantMemory, TotalConstantMemory)                                     \
    X(size_t, sharedMemPerBlock, MaxSharedMemoryPerBlock, MaxSharedMemoryPerBlock)                         \
    X(size_t, sharedMemPerBlockOptin, SharedMemPerBlockOptin, MaxSharedMemoryPerBlockOptin)                \
    X(size_t, sharedMemPerMultiprocessor, SharedMemPerMultiprocessor, MaxSharedMemoryPerMultiprocessor)    \
    X(size_t, maxSharedMemoryPerMultiProcessor, MaxSharedMemoryPerMultiprocessor, SharedPerMultiprocessor) \
    X(size_t, reservedSharedMemPerBlock, ReservedSharedMemPerBlock, ReservedSharedMemoryPerBlock)          \
    X(size_t, memPitch, MaxPitch, MaxPitch) X(size_t, textureAlignment, TextureAlignment, TextureAlignment) \
    X(int, regsPerBlock, MaxRegistersPerBlock, MaxRegistersPerBlock)                                       \
    X(int, regsPerMultiprocessor, MaxRegistersPerMultiprocessor, MaxRegistersPerMultiprocessor)            \
    X(int, warpSize, WarpSize, WarpSize) X(int, maxThreadsPerBlock, MaxThreadsPerBlock, MaxThreadsPerBlock) \
    X(int, maxThreadsPerMultiProcessor, MaxThreadsPerMultiProcessor, MaxThreadsPerMultiProcessor)          \
    X(int, maxBlocksPerMultiProcessor, MaxBlocksPerMultiProcessor, MaxBlocksPerMultiprocessor)             \
    X(int, multiProcessorCount, MultiprocessorCount, MultiProcessorCount)                                  \
    X(int, major, ComputeCapabilityMajor, ComputeCapabilityMajor)                                          \
    X(int, minor, ComputeCapabilityMinor, ComputeCapabilityMinor)                                          \
    X(int, clockRate, ClockRate, ClockRate) X(int, clockInstructionRate, ClockInstructionRate, InstructionRate) \
    X(int, memoryClockRate, MemoryClockRate, MemoryClockRate)                                              \
    X(int, memoryBusWidth, MemoryBusWidth, GlobalMemoryBusWidth) X(int, l2CacheSize, L2CacheSize, L2CacheSize) \
    X(int, computeMode, ComputeMode, ComputeMode) X(int, integrated, Integrated, Integrated)               \
    X(int, ECCEnabled, EccEnabled, EccEnabled) X(int, tccDriver, TccDriver, TccDriver)                     \
    X(int, canMapHostMemory, CanMapHostMemory, CanMapHostMemory)                                           \
    X(int, unifiedAddressing, UnifiedAddressing, UnifiedAddressing)                                        \
    X(int, managedMemory, ManagedMemory, ManagedMemory)                                                    \
    X(int, concurrentManagedAccess, ConcurrentManagedAccess, ConcurrentManagedAccess)                      \
    X(int, pageableMemoryAccess, PageableMemoryAccess, PageableMemoryAccess)                               \
    X(int, concurrentKernels, ConcurrentKernels, ConcurrentKernels)                                        \
    X(int, deviceOverlap, DeviceOverlap, GpuOverlap) X(int, asyncEngineCount, AsyncEngineCount, AsyncEngineCount) \
    X(int, kernelExecTimeoutEnabled, KernelExecTimeout, KernelExecTimeout)                                 \
    X(int, cooperativeLaunch, CooperativeLaunch, CooperativeLaunch)                                        \
    X(int, cooperativeMultiDeviceLaunch, CooperativeMultiDeviceLaunch, CooperativeMultiDeviceLaunch)       \
    X(int, memoryPoolsSupported, MemoryPoolsSupported, MemoryPoolsSupported)                               \
    X(int, isMultiGpuBoard, IsMultiGpuBoard, IsMultiGpuBoard) X(int, isLargeBar, IsLargeBar, IsLargeBar)   \
    X(int, gcnArch, GcnArch, GcnArch)                                                                      \
    X(int, asicRevision, AsicRevision, AsicRevision) X(int, pciBusID, PciBusId, PciBusId)                  \
    X(int, pciDeviceID, PciDeviceId, PciDeviceId) X(int, pciDomainID, PciDomainID, PciDomainId)
#define __SIZE_PROPERTIES(X)                                                                               \
    X(int, maxThreadsDim[0], MaxBlockDimX, MaxBlockDimX) X(int, maxGridSize[0], MaxGridDimX, MaxGridDimX)  \
    X(int, maxThreadsDim[1], MaxBlockDimY, MaxBlockDimY) X(int, maxGridSize[1], MaxGridDimY, MaxGridDimY)  \
    X(int, maxThreadsDim[2], MaxBlockDimZ, MaxBlockDimZ) X(int, maxGridSize[2], MaxGridDimZ, MaxGridDimZ)

#define __FIELD(type, field, hip, cuda) type field;
struct hipDeviceProp_t {
    char name[256], gcnArchName[256];
    __hip_uuid uuid;
    int maxThreadsDim[3], maxGridSize[3];
    __PROPERTIES(__FIELD)
};
struct cudaDeviceProp : hipDeviceProp_t {};
#undef __FIELD

#define __ATTRIBUTE(type, field, hip, cuda) hipDeviceAttribute##hip,
typedef enum hipDeviceAttribute_t { __PROPERTIES(__ATTRIBUTE) __SIZE_PROPERTIES(__ATTRIBUTE) } hipDeviceAttribute_t;
#undef __ATTRIBUTE
#define __ATTRIBUTE(type, field, hip, cuda) cudaDevAttr##cuda,
enum cudaDeviceAttr { __PROPERTIES(__ATTRIBUTE) __SIZE_PROPERTIES(__ATTRIBUTE) };
#undef __ATTRIBUTE

#define __API(name) hip##name
#define __API_NAME(name) "hip" #name
#define __ERROR_TAG hipError_t
#define __DEVICE_PROPERTIES hipDeviceProp_t
#define __DEVICE_ATTRIBUTE hipDeviceAttribute_t
#include "host_calls.h"
#define __API(name) cuda##name
#define __API_NAME(name) "cuda" #name
#define __ERROR_TAG cudaError
#define __DEVICE_PROPERTIES cudaDeviceProp
#define __DEVICE_ATTRIBUTE cudaDeviceAttr
#include "host_calls.h"

// What only HIP has.
typedef void *hipDeviceptr_t;
typedef int hipDevice_t;
typedef hipFuncCache hipFuncCache_t;
typedef hipPointerAttributes hipPointerAttribute_t;
constexpr hipError_t hipErrorOutOfMemory = hipErrorMemoryAllocation, hipErrorNotInitialized = hipErrorInitializationError,
                     hipErrorInvalidHandle = hipErrorInvalidResourceHandle, hipErrorLaunchTimeOut = hipErrorLaunchTimeout;
constexpr unsigned hipHostMallocDefault = 0, hipHostMallocPortable = 1, hipHostMallocMapped = 2,
                   hipHostMallocWriteCombined = 4, hipHostMallocCoherent = 1u << 30, hipHostMallocNonCoherent = 1u << 31;
template <class T> hipError_t hipHostMalloc(T **to, size_t bytes, unsigned flags = 0) { return hipHostAlloc(to, bytes, flags); }
inline hipError_t hipHostFree(void *memory) { return hipFreeHost(memory); }
inline hipError_t hipInit(unsigned) { return hipSuccess; }
inline int hipGetStreamDeviceId(hipStream_t stream) {
    int device = -1;
    return hipStreamGetDevice(stream, &device), device;
}
inline hipError_t hipMemcpyWithStream(void *to, const void *from, size_t bytes, hipMemcpyKind kind, hipStream_t stream) {
    hipError_t status = hipMemcpyAsync(to, from, bytes, kind, stream);
    return status ? status : hipStreamSynchronize(stream);
}
#define __DIRECTED_COPY(name, kind)                                                                            \
    inline hipError_t name(void *to, const void *from, size_t bytes) { return hipMemcpy(to, from, bytes, kind); } \
    inline hipError_t name##Async(void *to, const void *from, size_t bytes, hipStream_t stream) {              \
        return hipMemcpyAsync(to, from, bytes, kind, stream);                                                  \
    }
__DIRECTED_COPY(hipMemcpyHtoD, hipMemcpyHostToDevice)
__DIRECTED_COPY(hipMemcpyDtoH, hipMemcpyDeviceToHost)
__DIRECTED_COPY(hipMemcpyDtoD, hipMemcpyDeviceToDevice)

// clang turns <<<...>>> into calls to this and to hipLaunchKernel.
extern "C" hipError_t __hipPushCallConfiguration(dim3 grid, dim3 block, size_t shared = 0, hipStream_t stream = 0);
extern "C" hipError_t hipConfigureCall(dim3 grid, dim3 block, size_t shared = 0, hipStream_t stream = 0);

#define hipStreamDefault 0 // a number in ROCm, and so a stream too
#define cudaStreamDefault 0
#define hipStreamLegacy ((hipStream_t)1)
#define cudaStreamLegacy hipStreamLegacy
#define hipStreamPerThread ((hipStream_t)2)
#define cudaStreamPerThread hipStreamPerThread
#define CUDART_CB
#define HIP_SYMBOL(name) name
#define HIP_KERNEL_NAME(...) __VA_ARGS__
#define hipLaunchKernelGGL(kernel, grid, block, shared, stream, ...) \
    kernel<<<grid, block, shared, stream>>>(__VA_ARGS__)

// Programs test these to learn that CUDA's runtime is there, and how new it is.
#ifdef __CUDACC__
#define __CUDA_RUNTIME_H__
#define __DRIVER_TYPES_H__
#define CUDART_VERSION 12000
#endif
