// The HIP and CUDA kernel language. Every HIP source gets this header, whether it includes it or not.
#pragma once

#include "detail/keywords.h"

// Device functions come before the standard headers, so that <cmath> and its like put them in std too.
#include "../math/core.h"
#include "../printf.h"
#include "detail/vector_types.h"
#include "detail/coordinates.h"
#include "detail/atomics.h"
#include "detail/synchronization.h"
#include "detail/intrinsics.h"
#include "detail/rounding.h"
#include "detail/device_math.h"
#include "detail/warp.h"
#include "detail/textures.h"
#include "detail/c_library.h"
#include "detail/host_api.h"

#include <assert.h>
#include <float.h>
#include <limits.h>
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __DEVICE_LIBRARY
#include "detail/device_library.h"
#endif
#ifdef __ROCM_LIBRARIES
#include "detail/rocm_libraries.h"
#endif
