; Must be refused for gfx9-4-generic, since its member gfx950 lacks the instruction.
define amdgpu_kernel void @k(ptr addrspace(1) %out, <2 x float> %a) {
  %r = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x8.xf32(<2 x float> %a, <2 x float> %a, <4 x float> zeroinitializer, i32 0, i32 0, i32 0)
  store <4 x float> %r, ptr addrspace(1) %out
  ret void
}
