; run: constructors gfx900
; check: amdgpu_kernel void @amdgcn.device.init(

@llvm.global_ctors = appending addrspace(1) global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 1, ptr @set_up, ptr null }]

define internal void @set_up() {
  ret void
}
