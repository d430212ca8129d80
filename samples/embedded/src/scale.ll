define amdgpu_kernel void @scale(ptr addrspace(1) %values, i32 %factor) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i32, ptr addrspace(1) %values, i32 %id
  %old = load i32, ptr addrspace(1) %at
  %new = mul i32 %old, %factor
  store i32 %new, ptr addrspace(1) %at
  ret void
}
