// The OpenCL C library, versions 1.0 to 3.0, for r600 and amdgcn. features.h says what is left out.
#pragma once

// The user's -W options are not about our code.
#pragma clang system_header

// Before version 1.2, `static` and printf's `...` are extensions.
#pragma OPENCL EXTENSION cl_clang_storage_class_specifiers : enable
#pragma OPENCL EXTENSION __cl_clang_variadic_functions : enable
#include "../printf.h"
#pragma OPENCL EXTENSION __cl_clang_variadic_functions : disable

// The order matters: each part builds on those above it.
#include "features.h"
#include "../math/core.h"

#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif

#include "overloads.h"
#include "types.h"
#include "constants.h"

#include "work_items.h"
#include "synchronization.h"
#include "atomics.h"
#if defined __USES_convert_ || defined __USES_mad_sat || defined __USES_amd_pack  // it is slow to parse
#include "conversions.h"
#endif
#include "memory.h"
#include "integer.h"
#include "relational.h"
#include "math.h"
#include "common.h"
#include "geometric.h"
#include "media.h"
#include "gds.h"
#include "images.h"
#if defined __USES___vertex || defined __USES___pixel  // other sources may have these names for their own
#include "shaders.h"
#endif

#if __OPENCL_C_VERSION__ >= 200
#include "ordered_atomics.h"
#include "generic_pointers.h"
#include "scans.h"
#include "sub_groups.h"
#include "work_groups.h"
#endif

#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : disable
#endif
