// Every function for the type `real`. core.h includes this once for each type.

#define __FRACTION_BITS __BY_TYPE(23, 52)
#define __WORD_BITS __BY_TYPE(32, 64)
#define __CONSTANT(for_float, for_double) __BY_TYPE(__REAL(for_float), __REAL(for_double))
#define __EPSILON __CONSTANT(0x1p-23, 0x1p-52)
#define __INFINITY ((real)__builtin_inff())
#define __NOT_A_NUMBER ((real)__builtin_nanf(""))
#define __PI __REAL(3.14159265358979323846)
#define __INVERSE_PI __REAL(0.31830988618379067154)
#define __TWO_OVER_PI_DIGITS __BY_TYPE(__math_two_over_pi_float, __math_two_over_pi_double)

// The order matters: each part builds on those above it.
#include "basic.h"
#ifndef __ONLY_BASIC_MATH  // the rest is slow to parse, so a kernel that names none of it goes without
#include "pairs.h"
#include "remainders.h"
#include "exponentials.h"
#include "logarithms.h"
#include "powers.h"
#include "trigonometric.h"
#include "inverse_trigonometric.h"
#include "hyperbolic.h"
#include "special.h"
#endif

#undef real
#undef word
#undef pair
#undef __BY_TYPE
#undef __REAL
