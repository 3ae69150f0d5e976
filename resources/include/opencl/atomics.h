// Atomics on global and local memory. They order nothing else, and return the old value.
#pragma once

#define __ATOMIC_SPACES(macro, ...) \
    macro(__global, __MEMORY_SCOPE_DEVICE, __VA_ARGS__) macro(__local, __MEMORY_SCOPE_WRKGRP, __VA_ARGS__)

#define __ATOMIC_UPDATE(space, scope, T, name, operation)                                 \
    __BUILTIN T name(volatile space T *p, T value) {                                      \
        return __scoped_atomic_##operation((space T *)p, value, __ATOMIC_RELAXED, scope); \
    }
#define __ATOMIC_COUNT(space, scope, T, name, operation)                              \
    __BUILTIN T name(volatile space T *p) {                                           \
        return __scoped_atomic_##operation((space T *)p, 1, __ATOMIC_RELAXED, scope); \
    }
#define __ATOMIC_COMPARE(space, scope, T, name, operation)                                   \
    __BUILTIN T name(volatile space T *p, T expected, T value) {                             \
        __scoped_atomic_##operation((space T *)p, &expected, value, false, __ATOMIC_RELAXED, \
                                    __ATOMIC_RELAXED, scope);                                \
        return expected;                                                                     \
    }
#define __ATOMIC(T, S, U, name, form, operation) __ATOMIC_SPACES(form, T, name, operation)

#ifdef cl_khr_int64_base_atomics
#define __ATOM_TYPES(macro, ...) __INTS(macro, __VA_ARGS__) __LONGS(macro, __VA_ARGS__)
#else
#define __ATOM_TYPES __INTS
#endif

// The atom_ spellings come from the extensions to OpenCL 1.0, which include 64-bit forms.
#define __BOTH_SPELLINGS(name, form, operation)                \
    __DEFINE(atomic_##name, __INTS, __ATOMIC, form, operation) \
    __DEFINE(atom_##name, __ATOM_TYPES, __ATOMIC, form, operation)

__BOTH_SPELLINGS(add, __ATOMIC_UPDATE, fetch_add)
__BOTH_SPELLINGS(sub, __ATOMIC_UPDATE, fetch_sub)
__BOTH_SPELLINGS(min, __ATOMIC_UPDATE, fetch_min)
__BOTH_SPELLINGS(max, __ATOMIC_UPDATE, fetch_max)
__BOTH_SPELLINGS(and, __ATOMIC_UPDATE, fetch_and)
__BOTH_SPELLINGS(or, __ATOMIC_UPDATE, fetch_or)
__BOTH_SPELLINGS(xor, __ATOMIC_UPDATE, fetch_xor)
__BOTH_SPELLINGS(xchg, __ATOMIC_UPDATE, exchange_n)
__BOTH_SPELLINGS(inc, __ATOMIC_COUNT, fetch_add)
__BOTH_SPELLINGS(dec, __ATOMIC_COUNT, fetch_sub)
__BOTH_SPELLINGS(cmpxchg, __ATOMIC_COMPARE, compare_exchange_n)

// The counters of cl_ext_atomic_counters_32 are ordinary words of global memory here.
typedef volatile __global unsigned *counter32_t;

#define __ATOMIC_FLOAT_EXCHANGE(space, scope, T, name, operation)                                      \
    __BUILTIN T name(volatile space T *p, T value) {                                                   \
        int old = __scoped_atomic_##operation((space int *)p, as_int(value), __ATOMIC_RELAXED, scope); \
        return as_float(old);                                                                          \
    }
__DEFINE(atomic_xchg, __FLOAT, __ATOMIC, __ATOMIC_FLOAT_EXCHANGE, exchange_n)
__DEFINE(atom_xchg, __FLOAT, __ATOMIC, __ATOMIC_FLOAT_EXCHANGE, exchange_n)
