; The least that enqueues a kernel: a parent reads a count from memory, and launches a child of that size.
;
; In OpenCL C the parent's body would be:
;   out[0] = enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(*count),
;                           ^{ size_t id = get_global_id(0); out[1 + id] = id * id; });

target triple = "amdgcn-amd-amdhsa"

; A block's literal is its kernel's one argument: its size, its alignment, and then whatever it captures.
%literal = type { i32, i32, ptr addrspace(1) }
%ndrange = type { i32, [3 x i64], [3 x i64], [3 x i64] }

; These come from wavekit's device library.
declare ptr addrspace(1) @_Z17get_default_queuev()
declare void @_Z10ndrange_1Dm(ptr addrspace(5), i64)
declare i32 @__enqueue_kernel_basic(ptr addrspace(1), i32, ptr addrspace(5), ptr, ptr)
declare i64 @_Z13get_global_idj(i32)

define amdgpu_kernel void @parent(ptr addrspace(1) %count, ptr addrspace(1) %out) {
  %range = alloca %ndrange, addrspace(5)
  %literal = alloca %literal, addrspace(5)
  %items = load i64, ptr addrspace(1) %count
  call void @_Z10ndrange_1Dm(ptr addrspace(5) %range, i64 %items)

  %squares = getelementptr i32, ptr addrspace(1) %out, i32 1
  %captured = insertvalue %literal { i32 16, i32 8, ptr addrspace(1) null }, ptr addrspace(1) %squares, 2
  store %literal %captured, ptr addrspace(5) %literal
  %literal.flat = addrspacecast ptr addrspace(5) %literal to ptr

  %queue = call ptr addrspace(1) @_Z17get_default_queuev()
  %code = call i32 @__enqueue_kernel_basic(ptr addrspace(1) %queue, i32 1, ptr addrspace(5) %range, ptr @child, ptr %literal.flat)
  store i32 %code, ptr addrspace(1) %out
  ret void
}

; The attribute gives it a runtime handle, which takes the place of `@child` above.
define internal amdgpu_kernel void @child(%literal %literal) "enqueued-block" {
  %squares = extractvalue %literal %literal, 2
  %id = call i64 @_Z13get_global_idj(i32 0)
  %number = trunc i64 %id to i32
  %square = mul i32 %number, %number
  %slot = getelementptr i32, ptr addrspace(1) %squares, i64 %id
  store i32 %square, ptr addrspace(1) %slot
  ret void
}
