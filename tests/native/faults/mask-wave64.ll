; On GFX11 in wave64, a comparison that overwrites a mask which a `v_cndmask` has read must be followed by a wait.
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k(ptr addrspace(1) %p) "target-features"="+wavefrontsize64" {
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  %q = getelementptr i32, ptr addrspace(1) %p, i32 %t
  %x = load i32, ptr addrspace(1) %q
  %c = icmp ult i32 %x, 10
  %y = select i1 %c, i32 %t, i32 %x
  %d = icmp ult i32 %y, 5
  %z = select i1 %d, i32 %x, i32 %t
  store i32 %z, ptr addrspace(1) %q
  ret void
}
