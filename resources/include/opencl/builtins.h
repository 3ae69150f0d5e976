// The OpenCL C 1.2 library, images aside, for r600 and amdgcn.
#pragma once

// Before version 1.2, `static` is an extension.
#pragma OPENCL EXTENSION cl_clang_storage_class_specifiers : enable

// The order matters: each part builds on those above it.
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
#include "conversions.h"
#include "memory.h"
#include "integer.h"
#include "relational.h"
#include "math.h"
#include "common.h"
#include "geometric.h"
#include "media.h"
#include "gds.h"

#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : disable
#endif
