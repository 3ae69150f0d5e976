#pragma once

#include "detail/small_floats.h"

typedef __bf16 __hip_bfloat16, hip_bfloat16, __nv_bfloat16, nv_bfloat16;
typedef HIP_vector_type<__bf16, 2> __hip_bfloat162, __nv_bfloat162, nv_bfloat162;
__SMALL_CONVERSIONS(bfloat16, __hip_bfloat16, __hip_bfloat162)
