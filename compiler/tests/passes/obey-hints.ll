; Left alone, both loads would come first. The hints ask for a load and a product in turn.
; run: obey-hints gfx900
; check: ds_read_b32
; not: ds_read_b32
; check: v_mul_f32
; check: ds_read_b32

define float @f(ptr addrspace(3) %p, ptr addrspace(3) %q) {
  %a = load float, ptr addrspace(3) %p
  %b = load float, ptr addrspace(3) %q
  %aa = fmul float %a, %a
  %bb = fmul float %b, %aa
  call void @llvm.amdgcn.sched.group.barrier(i32 256, i32 1, i32 0)
  call void @llvm.amdgcn.sched.group.barrier(i32 2, i32 1, i32 0)
  call void @llvm.amdgcn.sched.group.barrier(i32 256, i32 1, i32 0)
  ret float %bb
}
