// Barriers and memory fences.
#pragma once

typedef uint cl_mem_fence_flags;
#define CLK_LOCAL_MEM_FENCE 1
#define CLK_GLOBAL_MEM_FENCE 2

#ifdef __R600__

void __r600_group_barrier(void) __asm("llvm.r600.group.barrier") __attribute__((convergent));
#define __group_barrier __r600_group_barrier

// LLVM has no fence for r600. A wave's accesses stay in order there, so only the compiler needs restraint.
#define __FENCE(order, flags) \
    if (flags) __asm volatile("" ::: "memory")
#define __BARRIER_FENCE(order, flags)

#else

#define __group_barrier __builtin_amdgcn_s_barrier

// Naming one address space spares the waits, and the cache invalidation, that only the other needs.
#define __FENCE(order, flags)                                                                     \
    if (flags == CLK_LOCAL_MEM_FENCE) __builtin_amdgcn_fence(order, "workgroup", "local");        \
    else if (flags == CLK_GLOBAL_MEM_FENCE) __builtin_amdgcn_fence(order, "workgroup", "global"); \
    else if (flags) __builtin_amdgcn_fence(order, "workgroup")
#define __BARRIER_FENCE __FENCE

#endif

__BUILTIN __attribute__((convergent)) void barrier(cl_mem_fence_flags flags) {
    __BARRIER_FENCE(__ATOMIC_RELEASE, flags);
    __group_barrier();
    __BARRIER_FENCE(__ATOMIC_ACQUIRE, flags);
}

__BUILTIN void mem_fence(cl_mem_fence_flags flags) { __FENCE(__ATOMIC_ACQ_REL, flags); }
__BUILTIN void read_mem_fence(cl_mem_fence_flags flags) { __FENCE(__ATOMIC_ACQUIRE, flags); }
__BUILTIN void write_mem_fence(cl_mem_fence_flags flags) { __FENCE(__ATOMIC_RELEASE, flags); }
