; The second load moves up past the product, but the third stays behind `sched_barrier`.
; run: hide-latency gfx900
; check: ds_read_b32
; nextln: ds_read_b32
; nextln: v_mul_f32
; check: Barrier
; nextln: ds_read_b32

define float @f(ptr addrspace(3) %p, ptr addrspace(3) %q, ptr addrspace(3) %r) {
  %a = load float, ptr addrspace(3) %p
  %aa = fmul float %a, %a
  %b = load float, ptr addrspace(3) %q
  %ab = fmul float %aa, %b
  call void @llvm.amdgcn.sched.barrier(i32 0)
  %c = load float, ptr addrspace(3) %r
  %abc = fmul float %ab, %c
  ret float %abc
}
