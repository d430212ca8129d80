; Calls a function and reads a variable that another source defines.

target triple = "amdgcn-amd-amdhsa"

@modulus = external protected addrspace(4) constant i32

declare protected i32 @greatest_common_divisor(i32, i32)
declare i32 @llvm.amdgcn.workitem.id.x()

define amdgpu_kernel void @divisors(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %modulus = load i32, ptr addrspace(4) @modulus
  %divisor = call i32 @greatest_common_divisor(i32 %modulus, i32 %id)
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %divisor, ptr addrspace(1) %slot
  ret void
}
