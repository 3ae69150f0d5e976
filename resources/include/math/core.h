// Scalar math for OpenCL C and HIP: `__math_<name>`, overloaded for float and double, within OpenCL's ULP
// limits and with C's special values. They assume that exp2, log2, rcp, rsq and sqrt are good to 1 ULP.
#pragma once

#ifdef __OPENCL_C_VERSION__
#define __MATH static inline __attribute__((overloadable, always_inline, nodebug))
#define __MATH_TABLE static __constant
#else
#define __MATH static inline __attribute__((device, always_inline, nodebug))
#define __MATH_TABLE static constexpr
#endif

// Opens a function that relies on each of its roundings, whatever the compiler's options allow elsewhere.
#define __MATH_AS_WRITTEN _Pragma("clang fp reassociate(off) contract(off)")

// Defines `real name(real x)` by Horner's rule.
#define __MATH_POLYNOMIAL(name, ...)                                                         \
    __MATH real name(real x) {                                                               \
        const real coefficients[] = {__VA_ARGS__};                                           \
        real sum = coefficients[0];                                                          \
        _Pragma("unroll") for (unsigned i = 1; i < sizeof(coefficients) / sizeof(real); i++) \
            sum = __math_mad(sum, x, coefficients[i]);                                       \
        return sum;                                                                          \
    }

// Each algorithm is written once, for the type `real`, whose bits are a `word`.
#define real float
#define word unsigned int
#define pair __math_float_pair
#define __BY_TYPE(for_float, for_double) for_float
#define __REAL(constant) constant##f
#include "float_primitives.h"
#ifndef __ONLY_BASIC_MATH
#include "float_tables.h"
#endif
#include "algorithms.h"

#ifndef __R600__
#define real double
#define word __UINT64_TYPE__
#define pair __math_double_pair
#define __BY_TYPE(for_float, for_double) for_double
#define __REAL(constant) ((double)constant##L)  // the suffix withstands -cl-single-precision-constant
#include "double_primitives.h"
#ifndef __ONLY_BASIC_MATH
#include "double_tables.h"
#endif
#include "algorithms.h"
#endif
