; Assembly that reaches beyond its operands.
; on: gfx900 gfx1100

module asm ".set STEP, 12"
module asm ".macro add_step to, from"
module asm "  v_xor_b32 \5Cto, STEP, \5Cfrom"
module asm ".endm"
module asm ".section .rodata"
module asm ".p2align 2"
module asm ".protected from_assembly"
module asm ".globl from_assembly"
module asm "from_assembly: .long 77, 78"
module asm ".size from_assembly, 8"

@from_assembly = external protected addrspace(4) constant [2 x i32]
@from_ir = internal addrspace(1) global i32 41
@llvm.used = appending global [1 x ptr] [ptr addrspacecast (ptr addrspace(1) @from_ir to ptr)], section "llvm.metadata"

define i32 @uses_a_macro(i32 %a) {
  %result = call i32 asm "add_step $0, $1", "=v,v"(i32 %a)
  ret i32 %result
}

define i32 @uses_data() {
  %result = load i32, ptr addrspace(4) getelementptr (i32, ptr addrspace(4) @from_assembly, i32 1)
  ret i32 %result
}

define i32 @names_a_symbol() {
  %place = call ptr addrspace(1) asm "s_getpc_b64 s[8:9]\0As_add_u32 s8, s8, from_ir@rel32@lo+4\0As_addc_u32 s9, s9, from_ir@rel32@hi+12", "={s[8:9]},~{scc}"()
  %result = load i32, ptr addrspace(1) %place
  ret i32 %result
}

define i32 @goes_through_m0(i32 inreg %a) {
  %twice = call i32 asm "s_lshl_b32 $0, $1, 1", "={m0},s,~{scc}"(i32 %a)
  %result = call i32 asm "s_add_u32 $0, m0, 3", "=s,{m0},~{scc}"(i32 %twice)
  ret i32 %result
}
