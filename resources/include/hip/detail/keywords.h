// HIP's keywords, and the few type traits that our headers need.
#pragma once

#define __HIP_PLATFORM_AMD__ 1
#define HIP_VERSION_MAJOR 6
#define HIP_VERSION_MINOR 4

#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __host__ __attribute__((host))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#ifdef __HIP_DEVICE_COMPILE__
#define __managed__ __device__
#else
#define __managed__ __device__ __attribute__((section("managed"))) // the runtime keeps these in step
#endif
#define __grid_constant__
#define __forceinline__ inline __attribute__((always_inline))
#define __align__(bytes) __attribute__((aligned(bytes)))
#define HIP_DYNAMIC_SHARED(type, name) extern __shared__ type name[];

#define __BOUND_THREADS(threads) __attribute__((amdgpu_flat_work_group_size(1, threads)))
#define __BOUND_WAVES(threads, waves) __BOUND_THREADS(threads) __attribute__((amdgpu_waves_per_eu(waves)))
#define __THIRD(first, second, third, ...) third
#ifdef __CUDACC__
// CUDA's second number counts blocks on a multiprocessor, which has no counterpart here.
#define __launch_bounds__(threads, ...) __BOUND_THREADS(threads)
#else
#define __launch_bounds__(...) __THIRD(__VA_ARGS__, __BOUND_WAVES, __BOUND_THREADS, )(__VA_ARGS__)
#endif

#define __DEVICE static inline __device__ __attribute__((always_inline))
#define __ANYWHERE inline __host__ __device__ __attribute__((always_inline))
// As templates, these give way to a source's own function of the same name.
#define __DEVICE_DEFAULT template <class = void> __DEVICE
#define __ANYWHERE_DEFAULT template <class = void> __ANYWHERE

typedef __SIZE_TYPE__ size_t;
typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;

namespace __hip {
template <bool, class T = void> struct enable {};
template <class T> struct enable<true, T> { using type = T; };
template <bool condition, class T = void> using only_if = typename enable<condition, T>::type;
// A parameter of this type converts its argument, and takes no part in deduction.
template <class T> using exactly = only_if<true, T>;
template <class... T> using if_numbers = only_if<((__is_arithmetic(T) || __is_enum(T)) && ...), int>;
} // namespace __hip
