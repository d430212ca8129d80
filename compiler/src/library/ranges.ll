; ndrange_t is the number of dimensions and then three rows of three i64: offsets, global sizes and local sizes.

define internal i64 @range.get(ptr addrspace(5) %range, i32 %row, i32 %axis) alwaysinline {
  %at = getelementptr { i64, [3 x [3 x i64]] }, ptr addrspace(5) %range, i32 0, i32 1, i32 %row, i32 %axis
  %value = load i64, ptr addrspace(5) %at
  ret i64 %value
}

define internal void @range.set_axis(ptr addrspace(5) %range, i32 %axis, i64 %offset, i64 %global, i64 %local) alwaysinline {
  %column = getelementptr i64, ptr addrspace(5) %range, i32 %axis
  %offset.at = getelementptr i8, ptr addrspace(5) %column, i32 8
  %global.at = getelementptr i8, ptr addrspace(5) %column, i32 32
  %local.at = getelementptr i8, ptr addrspace(5) %column, i32 56
  store i64 %offset, ptr addrspace(5) %offset.at
  store i64 %global, ptr addrspace(5) %global.at
  store i64 %local, ptr addrspace(5) %local.at
  ret void
}

; Starts a range, whose second and third axes are unused until they are set.
define internal void @range.start(ptr addrspace(5) %range, i32 %dimensions) alwaysinline {
  store i32 %dimensions, ptr addrspace(5) %range
  call void @range.set_axis(ptr addrspace(5) %range, i32 1, i64 0, i64 1, i64 1)
  call void @range.set_axis(ptr addrspace(5) %range, i32 2, i64 0, i64 1, i64 1)
  ret void
}

; The local size where none is given: the global size, but from 1 to `%most`.
define internal i64 @range.choose_local(i64 %global, i64 %most) alwaysinline {
  %is_empty = icmp eq i64 %global, 0
  %bounded = call i64 @llvm.umin.i64(i64 %global, i64 %most)
  %local = select i1 %is_empty, i64 1, i64 %bounded
  ret i64 %local
}

; Fills a range from arrays. Without `%has_offsets` they are 0, and with `%most` other than 0 local sizes are chosen.
define internal void @range.fill(ptr addrspace(5) %range, i32 %dimensions, i1 %has_offsets, ptr addrspace(5) %offsets, ptr addrspace(5) %globals, ptr addrspace(5) %locals, i64 %most) {
entry:
  call void @range.start(ptr addrspace(5) %range, i32 %dimensions)
  %has_locals = icmp eq i64 %most, 0
  br label %fill_axis

fill_axis:
  %axis = phi i32 [ 0, %entry ], [ %next, %fill_axis ]
  %offset.at = getelementptr i64, ptr addrspace(5) %offsets, i32 %axis
  %global.at = getelementptr i64, ptr addrspace(5) %globals, i32 %axis
  %local.at = getelementptr i64, ptr addrspace(5) %locals, i32 %axis
  %given_offset = load i64, ptr addrspace(5) %offset.at
  %global = load i64, ptr addrspace(5) %global.at
  %given_local = load i64, ptr addrspace(5) %local.at
  %chosen_local = call i64 @range.choose_local(i64 %global, i64 %most)
  %offset = select i1 %has_offsets, i64 %given_offset, i64 0
  %local = select i1 %has_locals, i64 %given_local, i64 %chosen_local
  call void @range.set_axis(ptr addrspace(5) %range, i32 %axis, i64 %offset, i64 %global, i64 %local)
  %next = add i32 %axis, 1
  %is_done = icmp eq i32 %next, %dimensions
  br i1 %is_done, label %done, label %fill_axis

done:
  ret void
}

define void @_Z10ndrange_1Dm(ptr addrspace(5) %range, i64 %global) {
  %local = call i64 @range.choose_local(i64 %global, i64 64)
  call void @range.start(ptr addrspace(5) %range, i32 1)
  call void @range.set_axis(ptr addrspace(5) %range, i32 0, i64 0, i64 %global, i64 %local)
  ret void
}

define void @_Z10ndrange_1Dmm(ptr addrspace(5) %range, i64 %global, i64 %local) {
  call void @range.start(ptr addrspace(5) %range, i32 1)
  call void @range.set_axis(ptr addrspace(5) %range, i32 0, i64 0, i64 %global, i64 %local)
  ret void
}

define void @_Z10ndrange_1Dmmm(ptr addrspace(5) %range, i64 %offset, i64 %global, i64 %local) {
  call void @range.start(ptr addrspace(5) %range, i32 1)
  call void @range.set_axis(ptr addrspace(5) %range, i32 0, i64 %offset, i64 %global, i64 %local)
  ret void
}

define void @_Z10ndrange_2DPU3AS5Km(ptr addrspace(5) %range, ptr addrspace(5) %globals) {
  call void @range.fill(ptr addrspace(5) %range, i32 2, i1 false, ptr addrspace(5) %globals, ptr addrspace(5) %globals, ptr addrspace(5) %globals, i64 8)
  ret void
}

define void @_Z10ndrange_2DPU3AS5KmS0_(ptr addrspace(5) %range, ptr addrspace(5) %globals, ptr addrspace(5) %locals) {
  call void @range.fill(ptr addrspace(5) %range, i32 2, i1 false, ptr addrspace(5) %globals, ptr addrspace(5) %globals, ptr addrspace(5) %locals, i64 0)
  ret void
}

define void @_Z10ndrange_2DPU3AS5KmS0_S0_(ptr addrspace(5) %range, ptr addrspace(5) %offsets, ptr addrspace(5) %globals, ptr addrspace(5) %locals) {
  call void @range.fill(ptr addrspace(5) %range, i32 2, i1 true, ptr addrspace(5) %offsets, ptr addrspace(5) %globals, ptr addrspace(5) %locals, i64 0)
  ret void
}

define void @_Z10ndrange_3DPU3AS5Km(ptr addrspace(5) %range, ptr addrspace(5) %globals) {
  call void @range.fill(ptr addrspace(5) %range, i32 3, i1 false, ptr addrspace(5) %globals, ptr addrspace(5) %globals, ptr addrspace(5) %globals, i64 4)
  ret void
}

define void @_Z10ndrange_3DPU3AS5KmS0_(ptr addrspace(5) %range, ptr addrspace(5) %globals, ptr addrspace(5) %locals) {
  call void @range.fill(ptr addrspace(5) %range, i32 3, i1 false, ptr addrspace(5) %globals, ptr addrspace(5) %globals, ptr addrspace(5) %locals, i64 0)
  ret void
}

define void @_Z10ndrange_3DPU3AS5KmS0_S0_(ptr addrspace(5) %range, ptr addrspace(5) %offsets, ptr addrspace(5) %globals, ptr addrspace(5) %locals) {
  call void @range.fill(ptr addrspace(5) %range, i32 3, i1 true, ptr addrspace(5) %offsets, ptr addrspace(5) %globals, ptr addrspace(5) %locals, i64 0)
  ret void
}
