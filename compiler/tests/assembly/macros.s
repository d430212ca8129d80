// What people write by hand, to be compared with llvm-mc.
.amdhsa_code_object_version 5

.macro clear first:req, count=1     ; a comment's `.endm` ends nothing
  .set n, \first
  .rept \count
    v_mov_b32 v[n], 0
    n = n + 1
  .endr
.endm

.macro .each operation, registers:vararg
  .irp register, \registers
    \operation \register, \+
  .endr
.endm

.macro countdown from
  .ifle \from
    .exitm
  .endif
  s_nop \from
  countdown (\from - 1)
.endm

.macro skip what
  s_branch .Lpast\@
  \what
.Lpast\@:
.endm

.macro define name, type
  .macro \name a, b
    v_add_\type\()_e64 \a, \a, \b
  .endm
.endm

.macro three a b c
  .long \a, \b, \c
.endm

.macro blank value, other=x
  .ifb \value
    .long 1
  .elseif \value > 3
    .long 2
  .else
    .ifc \other, x
      .long 3
    .endif
    .ifnes "\other", "x"
      .long 4
    .endif
  .endif
.endm

.text
.globl kernel
.type kernel, STT_FUNC
kernel:
  clear 4, 3
  clear count=2, first=10
  .each v_mov_b32, v1, v2 v3
  countdown 3
  skip "s_mov_b32 s0, 1"
  skip s_endpgm
  define add, f32
  add v0, 1.0
  .purgem add
  define add, u32
  add v0 v1
  three 1 + 2 (3) 4 -1
  blank
  blank 5
  blank 1
  blank 1, y
  .irpc digit, 135
    s_nop \digit
  .endr
  .rept 0
    not even assembly
  .endr

.altmacro
.macro label number
  at_\number:
.endm
  label %(2 * 21)
  three <1 + 1>, %n, 'a'
.noaltmacro

.IF .amdgcn.gfx_generation_number == 9 && .amdgcn.gfx_generation_minor <> 0
  .ifdef kernel
    v_mfma_f32_32x32x1f32 acc[0:31], v0, v1, 0
    v_accvgpr_read v2, acc3
  .endif
  .ifndef later
    v_mov_b32 v0, lit(1)
  .endif
.else
  .if undefined
    .error "not reached"
  .else
    .err
  .endif
.endif
  .p2align 6, , 4
  .p2align 4, , 12
  .long later
later = 1
later = 2
  .long later, .amdgcn.next_free_vgpr

.pushsection .rodata, "a"
table:
  .long 0, 0
  .reloc table + 4, R_AMDGPU_ABS32_LO, elsewhere + 8
  .quad elsewhere@rel64
  .org table + 22, 7
  .balignw 8, 0x0101
.section .mine, #alloc, #write
  .byte (6 ! 0xfe) & 0xff
.previous
  .byte 1
.popsection
  s_endpgm
.end
  nothing is read from here on
