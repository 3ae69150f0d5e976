// threadIdx, blockIdx, blockDim and gridDim. They are objects, not macros: host code often reuses the names.
#pragma once

#ifdef __R600__
#define __R600_READS(axis)                                                                \
    __device__ unsigned __thread_##axis() __asm("llvm.r600.read.tidig." #axis);           \
    __device__ unsigned __bare_block_##axis() __asm("llvm.r600.read.tgid." #axis);        \
    __device__ unsigned __threads_##axis() __asm("llvm.r600.read.local.size." #axis);     \
    __device__ unsigned __blocks_##axis() __asm("llvm.r600.read.ngroups." #axis);
__R600_READS(x) __R600_READS(y) __R600_READS(z)
#define __READ_threadIdx(axis, index) __thread_##axis()
// LLVM cannot place a bare group id in a vector; the mask makes it an ordinary value.
#define __READ_blockIdx(axis, index) (__bare_block_##axis() & 0x7fffffff)
#define __READ_blockDim(axis, index) __threads_##axis()
#define __READ_gridDim(axis, index) __blocks_##axis()
#else
#define __READ_threadIdx(axis, index) __builtin_amdgcn_workitem_id_##axis()
#define __READ_blockIdx(axis, index) __builtin_amdgcn_workgroup_id_##axis()
#define __READ_blockDim(axis, index) __builtin_amdgcn_workgroup_size_##axis()
// The hidden arguments start with the three block counts.
#define __READ_gridDim(axis, index) \
    ((__attribute__((address_space(4))) const unsigned *)__builtin_amdgcn_implicitarg_ptr())[index]
#endif

#define __AXIS(name, axis, index)                                         \
    __declspec(property(get = __get_##axis)) unsigned axis;               \
    __DEVICE unsigned __get_##axis() { return __READ_##name(axis, index); }
#define __COORDINATES(name)                                                                           \
    struct __##name##_t {                                                                             \
        __AXIS(name, x, 0) __AXIS(name, y, 1) __AXIS(name, z, 2)                                      \
        __device__ __forceinline__ operator dim3() const { return {x, y, z}; }                        \
        __device__ __forceinline__ operator uint3() const { return {x, y, z}; }                       \
    };                                                                                                \
    static constexpr __##name##_t name{};
__COORDINATES(threadIdx) __COORDINATES(blockIdx) __COORDINATES(blockDim) __COORDINATES(gridDim)

__DEVICE unsigned __thread_rank() { return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x; }

#define hipThreadIdx_x threadIdx.x
#define hipThreadIdx_y threadIdx.y
#define hipThreadIdx_z threadIdx.z
#define hipBlockIdx_x blockIdx.x
#define hipBlockIdx_y blockIdx.y
#define hipBlockIdx_z blockIdx.z
#define hipBlockDim_x blockDim.x
#define hipBlockDim_y blockDim.y
#define hipBlockDim_z blockDim.z
#define hipGridDim_x gridDim.x
#define hipGridDim_y gridDim.y
#define hipGridDim_z gridDim.z
