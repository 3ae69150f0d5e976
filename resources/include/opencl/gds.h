// The global data share, as 32-bit counters that are named by number. No part of OpenCL: see docs/opencl.md.
#pragma once

#ifdef __AMDGCN__

typedef __attribute__((address_space(2))) uint *__gds_pointer;

// clang's own builtins for these two take only pointers to LDS.
uint __gds_append(__gds_pointer, bool) __asm("llvm.amdgcn.ds.append.p2");
uint __gds_consume(__gds_pointer, bool) __asm("llvm.amdgcn.ds.consume.p2");

#define __GDS_COUNTER(number) ((__gds_pointer)(4 * (number)))

// How many of these lanes, or of the active ones, lie below this one.
__BUILTIN uint __gds_rank(ulong lanes) {
    return __builtin_amdgcn_mbcnt_hi(lanes >> 32, __builtin_amdgcn_mbcnt_lo(lanes, 0));
}
__BUILTIN uint __gds_rank(void) { return __gds_rank(__builtin_amdgcn_read_exec()); }

// As atomic_inc and atomic_dec, with one instruction a wave. All its lanes must name the same counter.
__BUILTIN uint gds_append(uint counter) { return __gds_append(__GDS_COUNTER(counter), false) + __gds_rank(); }
__BUILTIN uint gds_consume(uint counter) { return __gds_consume(__GDS_COUNTER(counter), false) - __gds_rank(); }

// M0's high half is the counter's address.
uint __gds_ordered_add(__gds_pointer m0, uint amount, uint order, uint scope, bool is_volatile, uint index,
                       bool releases, bool is_done) __asm("llvm.amdgcn.ds.ordered.add");
#if defined __GFX10__ || defined __GFX11__
#define __GDS_ONE_DWORD (1 << 24)
#else
#define __GDS_ONE_DWORD 0
#endif

// The whole wave calls this once. Places are given out in the order of the waves, and then of their lanes.
__BUILTIN uint gds_ordered_append(uint counter, bool wants_place) {
    ulong wanting = __builtin_amdgcn_uicmp(wants_place, 0, 33); // 33: not equal
    uint first = __gds_ordered_add(__GDS_COUNTER(counter << 16), __builtin_popcountl(wanting), 0, 0, false,
                                   __GDS_ONE_DWORD, true, true);
    return __builtin_amdgcn_readfirstlane(first) + __gds_rank(wanting);
}

// LLVM crashes on GDS atomics for RDNA.
#if defined __GFX10__ || defined __GFX11__
#define __GDS_ATOMIC(name, operation) \
    uint name(uint counter, uint value) __attribute__((unavailable("LLVM builds no GDS atomics for RDNA")));
#else
#define __GDS_ATOMIC(name, operation)                                                            \
    __BUILTIN uint name(uint counter, uint value) {                                              \
        __asm("" : "+v"(value)); /* else adding 0 becomes an atomic load, which LLVM lacks */   \
        return __scoped_atomic_##operation(__GDS_COUNTER(counter), value, __ATOMIC_RELAXED,      \
                                           __MEMORY_SCOPE_DEVICE);                               \
    }
#endif

#else

// explorer/compiler/r600/returning.py builds these.
#define __GDS_ATOMIC(name, operation)                                        \
    uint __##name(uint address, uint value) __asm("__r600_" #name);          \
    __BUILTIN uint name(uint counter, uint value) { return __##name(4 * counter, value); }

#endif

__GDS_ATOMIC(gds_add, fetch_add)
__GDS_ATOMIC(gds_sub, fetch_sub)
__GDS_ATOMIC(gds_min, fetch_min)
__GDS_ATOMIC(gds_max, fetch_max)
__GDS_ATOMIC(gds_and, fetch_and)
__GDS_ATOMIC(gds_or, fetch_or)
__GDS_ATOMIC(gds_xor, fetch_xor)
__GDS_ATOMIC(gds_xchg, exchange_n)

#ifdef __R600__

__BUILTIN uint gds_append(uint counter) { return gds_add(counter, 1); }
__BUILTIN uint gds_consume(uint counter) { return gds_sub(counter, 1); }

uint __gds_ordered(uint address, uint wants_place) __asm("__r600_gds_ordered");
__BUILTIN uint gds_ordered_append(uint counter, bool wants_place) {
    return __gds_ordered(4 * counter, wants_place);
}

#endif
