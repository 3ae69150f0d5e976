; Doubles each element of a buffer, on gfx908.
.amdgcn_target "amdgcn-amd-amdhsa--gfx908"
.set value, 1
.macro wait_for counter
    s_waitcnt \counter\()(0)
.endm

.text
.globl twice
.p2align 8
twice: s_load_dwordx2 s[0:1], s[4:5], 0
    v_lshlrev_b32 v0, 2, v0              // bytes
    wait_for lgkmcnt
    global_load_dword v[value], v0, s[0:1]
    wait_for vmcnt
    /* a comment
       of two lines */
    V_ADD_F32 v[value], v[value], v[value]
    global_store_dword v0, v[value], s[0:1]
    s_endpgm

.rodata
.p2align 6
.amdhsa_kernel twice
    .amdhsa_user_sgpr_private_segment_buffer 1
    .amdhsa_user_sgpr_kernarg_segment_ptr 1
    .amdhsa_next_free_vgpr .amdgcn.next_free_vgpr
    .amdhsa_next_free_sgpr .amdgcn.next_free_sgpr
.end_amdhsa_kernel

.amdgpu_metadata
---
amdhsa.version: [1, 1]
amdhsa.kernels:
  - .name: twice
    .symbol: twice.kd
    .kernarg_segment_size: 8
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 0
    .private_segment_fixed_size: 0
    .wavefront_size: 64
    .sgpr_count: 6
    .vgpr_count: 2
    .max_flat_workgroup_size: 256
    .args:
      - {.name: data, .type_name: 'float*', .size: 8, .offset: 0, .value_kind: global_buffer, .address_space: global}
...
.end_amdgpu_metadata
