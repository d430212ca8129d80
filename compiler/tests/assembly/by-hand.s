# What people write and compilers do not.
.amdgcn_target "amdgcn-amd-amdhsa--gfx900" // a comment
step = 4
.set step, step * 2 + (1 << 4 | 1) /* set again,
   over two lines */
.text
.globl count, elsewhere
.p2align 8
.type count, @function
count:  s_mov_b32 s9, step
1:      s_sub_u32 s9, s9, /* one */ 1
        s_cbranch_scc0 1b
        s_branch 1f
        v_mov_b32 v6, shared@abs32@lo
1:      s_mov_b32 s0, elsewhere+8
        s_mov_b32 s1, data@abs32@hi
        s_add_u32 s0, s0, (.Lend-1b)&4294967295
        s_branch .
        .balign 32
        s_endpgm
.Lend:
.size count, . - count
later = 1000

.rodata
.p2align 6
.amdhsa_kernel count
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
  .amdhsa_next_free_vgpr .amdgcn.next_free_vgpr
  .amdhsa_next_free_sgpr .amdgcn.next_free_sgpr
.end_amdhsa_kernel

.data
data:   .byte 1, -1, 0b11, 017
        .short .Lend - count, 3 > 2, !0, ~0 >> 60
        .p2align 4, 0xaa
        .long elsewhere - ., data + 2, later
        .quad count - data, 0xffffffffffffffff
        .float 1.5, -2e3
        .ascii "tab\t\x41\101", "; no comment"
        .uleb128 300
        .sleb128 -300
        .fill 3, 2, 0x1234
.local hidden
.comm hidden, 24, 3
.amdgpu_lds shared, 64, 16
