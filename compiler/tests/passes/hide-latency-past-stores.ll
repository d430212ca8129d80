; A load passes a store to a neighbouring word, and one through a `noalias` argument.
; run: hide-latency gfx900
; check: global_load_dword
; not: global_store_dword
; check: global_load_dword
; check: global_store_dword

define amdgpu_kernel void @k(ptr addrspace(1) %data, ptr addrspace(1) noalias %copy) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %first = getelementptr [2 x i32], ptr addrspace(1) %data, i32 %id
  %second = getelementptr i32, ptr addrspace(1) %first, i32 1
  %a = load i32, ptr addrspace(1) %first
  %square = mul i32 %a, %a
  store i32 %square, ptr addrspace(1) %first
  store i32 %a, ptr addrspace(1) %copy
  %b = load i32, ptr addrspace(1) %second
  %sum = add i32 %b, %square
  store i32 %sum, ptr addrspace(1) %second
  ret void
}
