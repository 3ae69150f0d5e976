/* printf, for OpenCL C and HIP. LLVM turns each call into a record in space from __printf_alloc;
   explorer/compiler/printf.py turns the records into text.

   The buffer starts with two dwords: the bytes asked for, and the calls that did not fit. */
#pragma once

#ifdef __HIP__
#define __PRINTF_FUNCTION extern "C" __attribute__((device))
#define __PRINTF_GLOBAL __attribute__((address_space(1)))
#define __PRINTF_CONSTANT __attribute__((address_space(4)))
__PRINTF_FUNCTION int printf(const char *format, ...);
#else
#define __PRINTF_FUNCTION
#define __PRINTF_GLOBAL __global
#define __PRINTF_CONSTANT __constant
int printf(__constant const char *format, ...) __attribute__((format(printf, 1, 2)));
#endif

#if !defined(__R600__) && (defined(__HIP__) || defined(__USES_printf) || !defined(__ONLY_USED))
__PRINTF_FUNCTION __attribute__((always_inline)) __PRINTF_GLOBAL char *__printf_alloc(unsigned bytes) {
  const unsigned header = 8, capacity = (1u << 20) - header;
  /* hidden_printf_buffer's place among the implicit arguments of code object version 5 and later. */
  const __PRINTF_CONSTANT unsigned long *implicit =
      (const __PRINTF_CONSTANT unsigned long *)__builtin_amdgcn_implicitarg_ptr();
  __PRINTF_GLOBAL unsigned *counts = (__PRINTF_GLOBAL unsigned *)implicit[72 / 8];
  /* A full buffer is left alone, so that the count never wraps. */
  unsigned start = __atomic_load_n(counts, __ATOMIC_RELAXED);
  if (start <= capacity) start = __atomic_fetch_add(counts, bytes, __ATOMIC_RELAXED);
  if (start + bytes <= capacity) return (__PRINTF_GLOBAL char *)counts + header + start;
  __atomic_fetch_add(counts + 1, 1u, __ATOMIC_RELAXED);
  return 0;
}
#endif
