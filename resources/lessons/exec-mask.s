; y = x < limit ? x^16 : x + 8, in GCN 1 assembly.
;
; A wave has one program counter. For an if/else it runs
; both sides, and the 64 bits of EXEC say which lanes take
; part. With SKIP, it jumps over a side that no lane wants.

.amdgcn_target "amdgcn-amd-amdhsa--gfx600"
.ifndef SKIP
.set SKIP, 0
.endif

.text
.globl choose
.p2align 8
choose:
    ; s[0:1] points to the arguments, s2 is the group's
    ; number, and v0 the lane's place in the group.
    s_load_dwordx2 s[4:5], s[0:1], 0    ; y
    s_load_dwordx2 s[8:9], s[0:1], 2    ; x
    s_load_dword s3, s[0:1], 4          ; limit
    s_mov_b32 s6, 0
    s_mov_b32 s7, 0xf000
    s_mov_b64 s[10:11], s[6:7]
    s_lshl_b32 s2, s2, 6
    v_add_i32 v0, vcc, s2, v0
    v_lshlrev_b32 v0, 2, v0             ; in bytes
    v_mov_b32 v1, 0
    s_waitcnt lgkmcnt(0)
    buffer_load_dword v2, v[0:1], s[8:11], 0 addr64
    s_waitcnt vmcnt(0)

    ; if: a bit for each lane. Keep the old mask, and
    ; switch off the lanes that failed.
    v_cmp_gt_f32 vcc, s3, v2
    s_and_saveexec_b64 s[12:13], vcc
.if SKIP
    s_cbranch_execz otherwise
.endif
    v_mul_f32 v2, v2, v2
    v_mul_f32 v2, v2, v2
    v_mul_f32 v2, v2, v2
    v_mul_f32 v2, v2, v2

otherwise:
    ; else: the lanes that were on before, but not just now.
    s_andn2_b64 exec, s[12:13], exec
.if SKIP
    s_cbranch_execz done
.endif
    v_add_f32 v2, 2.0, v2
    v_add_f32 v2, 2.0, v2
    v_add_f32 v2, 2.0, v2
    v_add_f32 v2, 2.0, v2

done:
    s_mov_b64 exec, s[12:13]            ; all together again
    buffer_store_dword v2, v[0:1], s[4:7], 0 addr64
    s_endpgm

.rodata
.p2align 6
.amdhsa_kernel choose
    .amdhsa_user_sgpr_kernarg_segment_ptr 1
    .amdhsa_next_free_vgpr 3
    .amdhsa_next_free_sgpr 14
.end_amdhsa_kernel

.amdgpu_metadata
---
amdhsa.version: [1, 1]
amdhsa.kernels:
  - .name: choose
    .symbol: choose.kd
    .kernarg_segment_size: 20
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 0
    .private_segment_fixed_size: 0
    .wavefront_size: 64
    .sgpr_count: 16
    .vgpr_count: 3
    .max_flat_workgroup_size: 64
    .reqd_workgroup_size: [64, 1, 1]
    .args:
      - {.name: y, .type_name: 'float*', .size: 8, .offset: 0, .value_kind: global_buffer, .address_space: global}
      - {.name: x, .type_name: 'float*', .size: 8, .offset: 8, .value_kind: global_buffer, .address_space: global, .is_const: true}
      - {.name: limit, .type_name: float, .size: 4, .offset: 16, .value_kind: by_value}
...
.end_amdgpu_metadata
