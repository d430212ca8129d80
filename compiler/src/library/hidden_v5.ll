; The hidden arguments of code objects v5 and v6.

define internal i32 @hidden.size() alwaysinline {
  ret i32 256
}

define internal i32 @hidden.global_offsets_at() alwaysinline {
  ret i32 40
}

define internal i32 @hidden.printf_buffer_at() alwaysinline {
  ret i32 72
}

; The running kernel's own wrap follows it.
define internal i32 @hidden.default_queue_at() alwaysinline {
  ret i32 104
}

define internal void @hidden.write_sizes(ptr addrspace(1) %child, i32 %axis, i32 %global, i32 %local) alwaysinline {
  %whole_groups = udiv i32 %global, %local
  %remainder = urem i32 %global, %local
  %words = getelementptr i32, ptr addrspace(1) %child, i32 %axis
  %halves = getelementptr i16, ptr addrspace(1) %child, i32 %axis
  call void @field.set32(ptr addrspace(1) %words, i32 0, i32 %whole_groups)
  call void @field.set16(ptr addrspace(1) %halves, i32 12, i32 %local)
  call void @field.set16(ptr addrspace(1) %halves, i32 18, i32 %remainder)
  ret void
}

define internal void @hidden.write_rest(ptr addrspace(1) %child, i32 %dimensions) alwaysinline {
  call void @field.set16(ptr addrspace(1) %child, i32 64, i32 %dimensions)
  call void @hidden.pass_on(ptr addrspace(1) %child, i32 72) ; printf's buffer
  call void @hidden.pass_on(ptr addrspace(1) %child, i32 80) ; the hostcall buffer
  call void @hidden.pass_on(ptr addrspace(1) %child, i32 192) ; the apertures
  call void @hidden.pass_on(ptr addrspace(1) %child, i32 200) ; the hardware queue
  ret void
}

; Not from the packet, where HIP always says 3.
define i32 @_Z12get_work_dimv() {
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %at = getelementptr i8, ptr addrspace(4) %hidden, i32 64
  %stored = load i16, ptr addrspace(4) %at
  %dimensions = zext i16 %stored to i32
  ret i32 %dimensions
}
