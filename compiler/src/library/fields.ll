; The fields of records, by their offsets in bytes. `wavekit_formats::queue` has the layouts.

define internal i32 @field.get32(ptr addrspace(1) %record, i32 %offset) alwaysinline {
  %at = getelementptr i8, ptr addrspace(1) %record, i32 %offset
  %value = load i32, ptr addrspace(1) %at
  ret i32 %value
}

define internal i64 @field.get64(ptr addrspace(1) %record, i32 %offset) alwaysinline {
  %at = getelementptr i8, ptr addrspace(1) %record, i32 %offset
  %value = load i64, ptr addrspace(1) %at
  ret i64 %value
}

define internal ptr addrspace(1) @field.pointer(ptr addrspace(1) %record, i32 %offset) alwaysinline {
  %at = getelementptr i8, ptr addrspace(1) %record, i32 %offset
  %value = load ptr addrspace(1), ptr addrspace(1) %at
  ret ptr addrspace(1) %value
}

define internal void @field.set16(ptr addrspace(1) %record, i32 %offset, i32 %value) alwaysinline {
  %at = getelementptr i8, ptr addrspace(1) %record, i32 %offset
  %half = trunc i32 %value to i16
  store i16 %half, ptr addrspace(1) %at
  ret void
}

define internal void @field.set32(ptr addrspace(1) %record, i32 %offset, i32 %value) alwaysinline {
  %at = getelementptr i8, ptr addrspace(1) %record, i32 %offset
  store i32 %value, ptr addrspace(1) %at
  ret void
}

define internal void @field.set64(ptr addrspace(1) %record, i32 %offset, i64 %value) alwaysinline {
  %at = getelementptr i8, ptr addrspace(1) %record, i32 %offset
  store i64 %value, ptr addrspace(1) %at
  ret void
}

define internal void @field.set_pointer(ptr addrspace(1) %record, i32 %offset, ptr addrspace(1) %value) alwaysinline {
  %at = getelementptr i8, ptr addrspace(1) %record, i32 %offset
  store ptr addrspace(1) %value, ptr addrspace(1) %at
  ret void
}

; Returns what the field held before.
define internal i32 @field.add(ptr addrspace(1) %record, i32 %offset, i32 %amount) alwaysinline {
  %at = getelementptr i8, ptr addrspace(1) %record, i32 %offset
  %old = atomicrmw add ptr addrspace(1) %at, i32 %amount syncscope("agent") monotonic
  ret i32 %old
}

; One of the running kernel's hidden arguments.
define internal ptr addrspace(1) @hidden.pointer(i32 %offset) alwaysinline {
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %at = getelementptr i8, ptr addrspace(4) %hidden, i32 %offset
  %value = load ptr addrspace(1), ptr addrspace(4) %at
  ret ptr addrspace(1) %value
}

define internal void @hidden.pass_on(ptr addrspace(1) %child, i32 %offset) alwaysinline {
  %value = call ptr addrspace(1) @hidden.pointer(i32 %offset)
  call void @field.set_pointer(ptr addrspace(1) %child, i32 %offset, ptr addrspace(1) %value)
  ret void
}
