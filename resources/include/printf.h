// printf, for OpenCL C and HIP. explorer/compiler/printf.py turns each call into a record, in space from
// __printf_alloc, and turns the records into text after the run.
//
// The buffer starts with two dwords: the bytes asked for, and the number of calls that did not fit.
#pragma once

#ifdef __HIP__
#define __PRINTF_GLOBAL __attribute__((address_space(1)))
#define __PRINTF_CONSTANT __attribute__((address_space(4))) const
#define __PRINTF_FUNCTION extern "C" __attribute__((device))
#define __PRINTF_TEXT const char *
#else
#define __PRINTF_GLOBAL __global
#define __PRINTF_CONSTANT __constant
#define __PRINTF_FUNCTION
#define __PRINTF_TEXT __constant const char *
#endif

__PRINTF_FUNCTION int printf(__PRINTF_TEXT format, ...) __attribute__((format(printf, 1, 2)));

#if !defined(__R600__) && (defined(__HIP__) || defined(__USES_printf))

__PRINTF_FUNCTION __attribute__((always_inline)) __PRINTF_GLOBAL char *__printf_alloc(unsigned bytes) {
    const unsigned header = 8, capacity = (1u << 20) - header;
    const unsigned buffer_argument = 72; // hidden_printf_buffer's offset among the hidden arguments
    __PRINTF_CONSTANT unsigned long *hidden = (__PRINTF_CONSTANT unsigned long *)__builtin_amdgcn_implicitarg_ptr();
    __PRINTF_GLOBAL unsigned *counts = (__PRINTF_GLOBAL unsigned *)hidden[buffer_argument / 8];
    // Once anything is lost the first count is left alone, so that it never wraps.
    if (!__scoped_atomic_load_n(counts + 1, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE)) {
        unsigned start = __scoped_atomic_fetch_add(counts, bytes, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
        if (start + bytes <= capacity) return (__PRINTF_GLOBAL char *)counts + header + start;
    }
    __scoped_atomic_fetch_add(counts + 1, 1u, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
    return 0;
}

__PRINTF_FUNCTION __attribute__((always_inline)) void __printf_string(
    __PRINTF_GLOBAL char *slot, __PRINTF_TEXT text, unsigned bytes) {
#pragma nounroll
    for (unsigned i = 0; i < bytes && text[i]; i++) slot[i] = text[i];
}

#endif
