// Atomics order nothing else, and return the old value. As templates, they yield to a source's own versions.
#pragma once

#define __ATOMIC_UPDATE(name, scope, operation)                                   \
    template <class T> __DEVICE T name(T *address, __hip::exactly<T> value) {     \
        return __hip_atomic_##operation(address, value, __ATOMIC_RELAXED, scope); \
    }

#define __ATOMICS(suffix, scope)                                                                           \
    __ATOMIC_UPDATE(atomicAdd##suffix, scope, fetch_add)                                                   \
    __ATOMIC_UPDATE(atomicSub##suffix, scope, fetch_sub)                                                   \
    __ATOMIC_UPDATE(atomicMin##suffix, scope, fetch_min)                                                   \
    __ATOMIC_UPDATE(atomicMax##suffix, scope, fetch_max)                                                   \
    __ATOMIC_UPDATE(atomicAnd##suffix, scope, fetch_and)                                                   \
    __ATOMIC_UPDATE(atomicOr##suffix, scope, fetch_or)                                                     \
    __ATOMIC_UPDATE(atomicXor##suffix, scope, fetch_xor)                                                   \
    __ATOMIC_UPDATE(atomicExch##suffix, scope, exchange)                                                   \
    template <class T>                                                                                     \
    __DEVICE T atomicCAS##suffix(T *address, __hip::exactly<T> expected, __hip::exactly<T> value) {        \
        __hip_atomic_compare_exchange_strong(address, &expected, value, __ATOMIC_RELAXED, __ATOMIC_RELAXED, scope); \
        return expected;                                                                                   \
    }
__ATOMICS(, __HIP_MEMORY_SCOPE_AGENT)
__ATOMICS(_block, __HIP_MEMORY_SCOPE_WORKGROUP)
__ATOMICS(_system, __HIP_MEMORY_SCOPE_SYSTEM)
__ATOMIC_UPDATE(safeAtomicAdd, __HIP_MEMORY_SCOPE_AGENT, fetch_add)

// Asks for the hardware's float add, where there is one, although it flushes denormals.
template <class T> __DEVICE T unsafeAtomicAdd(T *address, __hip::exactly<T> value) {
    [[clang::atomic(no_remote_memory, no_fine_grained_memory, ignore_denormal_mode)]] {
        return __hip_atomic_fetch_add(address, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
    }
}

// These count between zero and `last`, and wrap around.
__DEVICE unsigned atomicInc(unsigned *address, unsigned last) {
    return __builtin_amdgcn_atomic_inc32(address, last, __ATOMIC_RELAXED, "agent");
}
__DEVICE unsigned atomicDec(unsigned *address, unsigned last) {
    return __builtin_amdgcn_atomic_dec32(address, last, __ATOMIC_RELAXED, "agent");
}
