; On gfx90a the amount of a 64-bit shift must not be in the last VGPR that the wave is granted.
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k(ptr addrspace(1) %p) {
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %q = getelementptr <8 x i32>, ptr addrspace(1) %p, i32 %i
  %a = load volatile i64, ptr addrspace(1) %q
  %v = load volatile <4 x i32>, ptr addrspace(1) %q
  %n = extractelement <4 x i32> %v, i32 3
  %m = zext i32 %n to i64
  %s = shl i64 %a, %m
  store volatile i64 %s, ptr addrspace(1) %q
  store volatile <4 x i32> %v, ptr addrspace(1) %q
  ret void
}
