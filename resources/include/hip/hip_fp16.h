#pragma once

#include "detail/small_floats.h"

typedef _Float16 __half, half;
typedef HIP_vector_type<__half, 2> __half2, half2;
__SMALL_CONVERSIONS(half, __half, __half2)
