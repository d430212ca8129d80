; An MFMA reads the second register that a `v_swap_b32` has just written, and must come two wait states later.
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k(ptr addrspace(1) %p) "amdgpu-flat-work-group-size"="1,256" {
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  %q = getelementptr <64 x i32>, ptr addrspace(1) %p, i32 %t
  %p0 = getelementptr i32, ptr addrspace(1) %q, i32 16
  %x = load i32, ptr addrspace(1) %p0
  %d = call i32 @llvm.amdgcn.udot4(i32 %x, i32 %x, i32 %x, i1 0)
  %p1 = getelementptr i32, ptr addrspace(1) %q, i32 40
  %y = load i32, ptr addrspace(1) %p1
  %e = call i32 @llvm.amdgcn.udot4(i32 %y, i32 %d, i32 %d, i1 0)
  %f = add i32 %e, %e
  %p2 = getelementptr i32, ptr addrspace(1) %q, i32 72
  %a = load <4 x half>, ptr addrspace(1) %p2
  %p3 = getelementptr i32, ptr addrspace(1) %q, i32 88
  %c = load <32 x float>, ptr addrspace(1) %p3
  %m = call <32 x float> @llvm.amdgcn.mfma.f32.32x32x4f16(<4 x half> %a, <4 x half> %a, <32 x float> %c, i32 0, i32 0, i32 0)
  %twice = fadd <32 x float> %m, %m
  %p4 = getelementptr i32, ptr addrspace(1) %q, i32 120
  %b = load <4 x half>, ptr addrspace(1) %p4
  %p5 = getelementptr i32, ptr addrspace(1) %q, i32 136
  %c2 = load <16 x float>, ptr addrspace(1) %p5
  %n = call <16 x float> @llvm.amdgcn.mfma.f32.16x16x4f16(<4 x half> %b, <4 x half> %a, <16 x float> %c2, i32 0, i32 0, i32 0)
  store i32 %d, ptr addrspace(1) %q
  %o2 = getelementptr <64 x i32>, ptr addrspace(1) %q, i32 2
  store i32 %f, ptr addrspace(1) %o2
  %o3 = getelementptr <64 x i32>, ptr addrspace(1) %q, i32 3
  store <32 x float> %m, ptr addrspace(1) %o3
  %o4 = getelementptr <64 x i32>, ptr addrspace(1) %q, i32 4
  store <32 x float> %twice, ptr addrspace(1) %o4
  %o5 = getelementptr <64 x i32>, ptr addrspace(1) %q, i32 5
  store <16 x float> %n, ptr addrspace(1) %o5
  ret void
}
