; Kernels that need no compiler. Each takes a buffer and a float, and runs as one group.
.text
.globl scale, spin, unwaited
.type scale, @function
.type spin, @function
.type unwaited, @function

.p2align 8
scale:                                  ; buffer[id] *= factor
    s_load_dwordx2 s[2:3], s[0:1], 0
    v_lshlrev_b32 v0, 2, v0
    s_load_dword s0, s[0:1], 8
    s_waitcnt lgkmcnt(0)
    global_load_dword v1, v0, s[2:3]
    s_waitcnt vmcnt(0)
    v_mul_f32 v1, s0, v1
    global_store_dword v0, v1, s[2:3]
    s_endpgm
.size scale, . - scale

.p2align 8
spin:
    s_nop 0
again:
    s_branch again
.size spin, . - spin

.p2align 8
unwaited:
    s_load_dword s2, s[0:1], 8
    v_mov_b32 v1, s2
    s_endpgm
.size unwaited, . - unwaited

.rodata
.p2align 6
.amdhsa_kernel scale
    .amdhsa_user_sgpr_kernarg_segment_ptr 1
    .amdhsa_next_free_vgpr 2
    .amdhsa_next_free_sgpr 4
.end_amdhsa_kernel
.amdhsa_kernel spin
    .amdhsa_next_free_vgpr 1
    .amdhsa_next_free_sgpr 1
.end_amdhsa_kernel
.amdhsa_kernel unwaited
    .amdhsa_user_sgpr_kernarg_segment_ptr 1
    .amdhsa_next_free_vgpr 2
    .amdhsa_next_free_sgpr 3
.end_amdhsa_kernel

.amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.kernels:
  - { .name: scale, .symbol: scale.kd, .vgpr_count: 2, .sgpr_count: 10, .wavefront_size: 64,
      .kernarg_segment_size: 12, .kernarg_segment_align: 8, .max_flat_workgroup_size: 256,
      .group_segment_fixed_size: 0, .private_segment_fixed_size: 0,
      .args: [{ .name: buffer, .offset: 0, .size: 8, .value_kind: global_buffer },
              { .name: factor, .offset: 8, .size: 4, .value_kind: by_value }] }
  - { .name: spin, .symbol: spin.kd, .vgpr_count: 2, .sgpr_count: 10, .wavefront_size: 64,
      .kernarg_segment_size: 12, .kernarg_segment_align: 8, .max_flat_workgroup_size: 256,
      .group_segment_fixed_size: 0, .private_segment_fixed_size: 0,
      .args: [{ .name: buffer, .offset: 0, .size: 8, .value_kind: global_buffer },
              { .name: factor, .offset: 8, .size: 4, .value_kind: by_value }] }
  - { .name: unwaited, .symbol: unwaited.kd, .vgpr_count: 2, .sgpr_count: 10, .wavefront_size: 64,
      .kernarg_segment_size: 12, .kernarg_segment_align: 8, .max_flat_workgroup_size: 256,
      .group_segment_fixed_size: 0, .private_segment_fixed_size: 0,
      .args: [{ .name: buffer, .offset: 0, .size: 8, .value_kind: global_buffer },
              { .name: factor, .offset: 8, .size: 4, .value_kind: by_value }] }
.end_amdgpu_metadata
