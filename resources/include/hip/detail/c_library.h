// The parts of the C library, besides math and printf, that kernels may call.
#pragma once

__DEVICE void *memcpy(void *to, const void *from, size_t bytes) { return __builtin_memcpy(to, from, bytes); }
__DEVICE void *memset(void *to, int value, size_t bytes) { return __builtin_memset(to, value, bytes); }
// Placement, which allocates nothing.
inline __device__ void *operator new(size_t, void *place) noexcept { return place; }
inline __device__ void *operator new[](size_t, void *place) noexcept { return place; }
inline __device__ void operator delete(void *, void *) noexcept {}
inline __device__ void operator delete[](void *, void *) noexcept {}

#ifdef __R600__
// LLVM has no trap for r600, so assertions are not checked there.
__DEVICE void __trap() {}
#else
// A bare s_trap: __builtin_trap also talks to the queue's trap handler, and none is simulated.
__DEVICE void __trap() { __builtin_debugtrap(); }
#endif
__DEVICE long long clock64() { return __builtin_readcyclecounter(); }
__DEVICE long long clock() { return clock64(); }
__DEVICE void abort() { __trap(); }
__DEVICE void __assert_fail(const char *condition, const char *file, int line, const char *function) { __trap(); }
