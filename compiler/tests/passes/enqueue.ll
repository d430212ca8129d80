; run: enqueue gfx900
; check: @child.runtime_handle =

define amdgpu_kernel void @child() "enqueued-block" {
  ret void
}

define amdgpu_kernel void @parent(ptr addrspace(1) %out) {
  store ptr @child, ptr addrspace(1) %out
  ret void
}
