// Kernels choose their code by these macros, so each is defined only if all of its functions are here.
#pragma once

#ifndef __IMAGE_SUPPORT__
#define __IMAGE_SUPPORT__ 1
#endif
#ifndef cl_khr_mipmap_image
#define cl_khr_mipmap_image 1
#endif

// Writes to a mip level, pipes and device-side enqueue are not simulated.
#undef cl_khr_mipmap_image_writes
#undef __opencl_c_pipes
#undef __opencl_c_device_enqueue

#if __OPENCL_C_VERSION__ >= 200

// clang defines these for amdgcn only.
#define __opencl_c_atomic_order_acq_rel 1
#define __opencl_c_atomic_order_seq_cst 1
#define __opencl_c_atomic_scope_device 1
#define __opencl_c_atomic_scope_all_devices 1
#define __opencl_c_work_group_collective_functions 1

#ifdef cl_khr_subgroups
#define __opencl_c_subgroups 1
#define cl_khr_subgroup_ballot 1
#define cl_khr_subgroup_extended_types 1
#define cl_khr_subgroup_non_uniform_vote 1
#define cl_khr_subgroup_shuffle 1
#define cl_khr_subgroup_shuffle_relative 1
#endif

#endif
