; The hidden arguments of code objects v3 and v4.

define internal i32 @hidden.size() alwaysinline {
  ret i32 56
}

define internal i32 @hidden.global_offsets_at() alwaysinline {
  ret i32 0
}

define internal i32 @hidden.printf_buffer_at() alwaysinline {
  ret i32 24
}

; The running kernel's own wrap follows it.
define internal i32 @hidden.default_queue_at() alwaysinline {
  ret i32 32
}

; Sizes are read from the packet alone.
define internal void @hidden.write_sizes(ptr addrspace(1) %child, i32 %axis, i32 %global, i32 %local) alwaysinline {
  ret void
}

define internal void @hidden.write_rest(ptr addrspace(1) %child, i32 %dimensions) alwaysinline {
  call void @hidden.pass_on(ptr addrspace(1) %child, i32 24) ; printf's buffer, or the hostcall buffer
  ret void
}

define i32 @_Z12get_work_dimv() {
  %header = call i32 @packet.word(i32 0)
  %setup = lshr i32 %header, 16
  %dimensions = and i32 %setup, 3
  ret i32 %dimensions
}
