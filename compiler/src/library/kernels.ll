; enqueue_kernel in its four forms.

; Whether there are 1 to 3 dimensions, the grid's sizes fit 32 bits, and a group has 1 to 256 work-items.
define internal i1 @kernel.accepts(ptr addrspace(5) %range) {
entry:
  %dimensions = load i32, ptr addrspace(5) %range
  %last_axis = sub i32 %dimensions, 1
  %has_dimensions = icmp ult i32 %last_axis, 3
  br label %check_axis

check_axis:
  %axis = phi i32 [ 0, %entry ], [ %next, %check_axis ]
  %items = phi i64 [ 1, %entry ], [ %more_items, %check_axis ]
  %fits = phi i1 [ %has_dimensions, %entry ], [ %still_fits, %check_axis ]
  %global = call i64 @range.get(ptr addrspace(5) %range, i32 1, i32 %axis)
  %local = call i64 @range.get(ptr addrspace(5) %range, i32 2, i32 %axis)
  %bounded = call i64 @llvm.umin.i64(i64 %local, i64 257)
  %more_items = mul i64 %items, %bounded
  %global_fits = icmp ule i64 %global, 4294967295
  %still_fits = and i1 %fits, %global_fits
  %next = add i32 %axis, 1
  %is_done = icmp eq i32 %next, 3
  br i1 %is_done, label %done, label %check_axis

done:
  %last_item = sub i64 %more_items, 1
  %group_fits = icmp ult i64 %last_item, 256
  %is_accepted = and i1 %still_fits, %group_fits
  ret i1 %is_accepted
}

; Lays out the local arguments after `%fixed` bytes of LDS, and stores their addresses unless `%pointers` is null.
; Returns the bytes of LDS in all, or an error code.
define internal i32 @kernel.place_locals(i32 %fixed, i32 %count, ptr addrspace(5) %sizes, ptr addrspace(1) %pointers) {
entry:
  br label %next

next:
  %index = phi i32 [ 0, %entry ], [ %following, %advance ]
  %used = phi i32 [ %fixed, %entry ], [ %end, %advance ]
  %is_too_much = icmp ugt i32 %used, 65536
  br i1 %is_too_much, label %out_of_resources, label %fits

fits:
  %is_done = icmp eq i32 %index, %count
  br i1 %is_done, label %done, label %place

place:
  %padded = add i32 %used, 15
  %start = and i32 %padded, -16
  %size.at = getelementptr i64, ptr addrspace(5) %sizes, i32 %index
  %size = load i64, ptr addrspace(5) %size.at
  %is_empty = icmp eq i64 %size, 0
  br i1 %is_empty, label %invalid_argument_size, label %has_size

has_size:
  %is_wanted = icmp ne ptr addrspace(1) %pointers, null
  br i1 %is_wanted, label %store, label %advance

store:
  %pointer = getelementptr i32, ptr addrspace(1) %pointers, i32 %index
  store i32 %start, ptr addrspace(1) %pointer
  br label %advance

advance:
  %bounded = call i64 @llvm.umin.i64(i64 %size, i64 65537)
  %bytes = trunc i64 %bounded to i32
  %end = add i32 %start, %bytes
  %following = add i32 %index, 1
  br label %next

done:
  ret i32 %used
out_of_resources:
  ret i32 -5
invalid_argument_size:
  ret i32 -51
}

define internal void @kernel.write_axis(ptr addrspace(1) %wrap, ptr addrspace(1) %hidden, ptr addrspace(5) %range, i32 %axis) alwaysinline {
  %offset = call i64 @range.get(ptr addrspace(5) %range, i32 0, i32 %axis)
  %global.wide = call i64 @range.get(ptr addrspace(5) %range, i32 1, i32 %axis)
  %local.wide = call i64 @range.get(ptr addrspace(5) %range, i32 2, i32 %axis)
  %global = trunc i64 %global.wide to i32
  %local = trunc i64 %local.wide to i32
  %halves = getelementptr i16, ptr addrspace(1) %wrap, i32 %axis
  %words = getelementptr i32, ptr addrspace(1) %wrap, i32 %axis
  call void @field.set16(ptr addrspace(1) %halves, i32 68, i32 %local)
  call void @field.set32(ptr addrspace(1) %words, i32 76, i32 %global)

  %offsets = getelementptr i64, ptr addrspace(1) %hidden, i32 %axis
  %offsets.at = call i32 @hidden.global_offsets_at()
  call void @field.set64(ptr addrspace(1) %offsets, i32 %offsets.at, i64 %offset)
  call void @hidden.write_sizes(ptr addrspace(1) %hidden, i32 %axis, i32 %global, i32 %local)
  ret void
}

; Writes the packet, which starts at byte 64 of the wrap, and the child's hidden arguments.
define internal void @kernel.write_launch(ptr addrspace(1) %wrap, ptr addrspace(1) %hidden, ptr addrspace(5) %range, ptr addrspace(1) %handle, i32 %lds) {
  %dimensions = load i32, ptr addrspace(5) %range
  %descriptor = call i64 @field.get64(ptr addrspace(1) %handle, i32 0)
  %scratch = call i32 @field.get32(ptr addrspace(1) %handle, i32 8)
  call void @field.set16(ptr addrspace(1) %wrap, i32 64, i32 2562) ; a dispatch with fences at agent scope
  call void @field.set16(ptr addrspace(1) %wrap, i32 66, i32 %dimensions)
  call void @field.set32(ptr addrspace(1) %wrap, i32 88, i32 %scratch)
  call void @field.set32(ptr addrspace(1) %wrap, i32 92, i32 %lds)
  call void @field.set64(ptr addrspace(1) %wrap, i32 96, i64 %descriptor)
  call void @kernel.write_axis(ptr addrspace(1) %wrap, ptr addrspace(1) %hidden, ptr addrspace(5) %range, i32 0)
  call void @kernel.write_axis(ptr addrspace(1) %wrap, ptr addrspace(1) %hidden, ptr addrspace(5) %range, i32 1)
  call void @kernel.write_axis(ptr addrspace(1) %wrap, ptr addrspace(1) %hidden, ptr addrspace(5) %range, i32 2)

  %queue.at = call i32 @hidden.default_queue_at()
  %wrap.at = add i32 %queue.at, 8
  call void @hidden.pass_on(ptr addrspace(1) %hidden, i32 %queue.at)
  call void @field.set_pointer(ptr addrspace(1) %hidden, i32 %wrap.at, ptr addrspace(1) %wrap)
  call void @hidden.write_rest(ptr addrspace(1) %hidden, i32 %dimensions)
  ret void
}

; The child's arguments are the block's literal, a 32-bit pointer for each local argument, and the hidden ones.
define internal i32 @kernel.enqueue(ptr addrspace(1) %queue, i32 %flags, ptr addrspace(5) %range, i32 %waits, ptr %list, ptr %result, ptr %block, ptr %literal, i32 %locals, ptr addrspace(5) %sizes) {
entry:
  %objection = call i32 @command.check(ptr addrspace(1) %queue, i32 %waits, ptr %list)
  %is_valid = icmp eq i32 %objection, 0
  br i1 %is_valid, label %check_range, label %done

check_range:
  %is_accepted = call i1 @kernel.accepts(ptr addrspace(5) %range)
  br i1 %is_accepted, label %check_lds, label %invalid_ndrange

check_lds:
  %handle = addrspacecast ptr %block to ptr addrspace(1)
  %fixed_lds = call i32 @field.get32(ptr addrspace(1) %handle, i32 12)
  %lds = call i32 @kernel.place_locals(i32 %fixed_lds, i32 %locals, ptr addrspace(5) %sizes, ptr addrspace(1) null)
  %has_no_lds = icmp slt i32 %lds, 0
  br i1 %has_no_lds, label %done, label %check_arguments

check_arguments:
  %literal_size = load i32, ptr %literal
  %literal_padded = add i32 %literal_size, 3
  %pointers.at = and i32 %literal_padded, -4
  %pointers_size = shl i32 %locals, 2
  %explicit_size = add i32 %pointers.at, %pointers_size
  %explicit_padded = add i32 %explicit_size, 7
  %hidden.at = and i32 %explicit_padded, -8
  %hidden_size = call i32 @hidden.size()
  %size = add i32 %hidden.at, %hidden_size
  ; If the sum has wrapped around, the literal alone is too large.
  %needed = call i32 @llvm.umax.i32(i32 %size, i32 %literal_size)
  %capacity = call i32 @field.get32(ptr addrspace(1) %queue, i32 40)
  %is_too_large = icmp ugt i32 %needed, %capacity
  br i1 %is_too_large, label %out_of_resources, label %take

take:
  %slot = call i32 @command.take(ptr addrspace(1) %queue, ptr %result)
  %is_refused = icmp slt i32 %slot, 0
  br i1 %is_refused, label %done, label %submit

submit:
  %wrap = call ptr addrspace(1) @command.wrap(ptr addrspace(1) %queue, i32 %slot)
  %arguments = call ptr addrspace(1) @field.pointer(ptr addrspace(1) %wrap, i32 104)
  %pointers = getelementptr i8, ptr addrspace(1) %arguments, i32 %pointers.at
  %hidden = getelementptr i8, ptr addrspace(1) %arguments, i32 %hidden.at
  call void @llvm.memcpy.p1.p0.i32(ptr addrspace(1) align 4 %arguments, ptr align 4 %literal, i32 %literal_size, i1 false)
  %same_lds = call i32 @kernel.place_locals(i32 %fixed_lds, i32 %locals, ptr addrspace(5) %sizes, ptr addrspace(1) %pointers)
  call void @kernel.write_launch(ptr addrspace(1) %wrap, ptr addrspace(1) %hidden, ptr addrspace(5) %range, ptr addrspace(1) %handle, i32 %lds)
  call void @command.submit(ptr addrspace(1) %queue, ptr addrspace(1) %wrap, i32 2, i32 %flags, i32 %waits, ptr %list, ptr %result)
  br label %done

done:
  %code = phi i32 [ %objection, %entry ], [ %lds, %check_lds ], [ %slot, %take ], [ 0, %submit ]
  ret i32 %code
invalid_ndrange:
  ret i32 -160
out_of_resources:
  ret i32 -5
}

define i32 @__enqueue_kernel_basic(ptr addrspace(1) %queue, i32 %flags, ptr addrspace(5) %range, ptr %block, ptr %literal) {
  %code = call i32 @kernel.enqueue(ptr addrspace(1) %queue, i32 %flags, ptr addrspace(5) %range, i32 0, ptr null, ptr null, ptr %block, ptr %literal, i32 0, ptr addrspace(5) null)
  ret i32 %code
}

define i32 @__enqueue_kernel_basic_events(ptr addrspace(1) %queue, i32 %flags, ptr addrspace(5) %range, i32 %waits, ptr %list, ptr %result, ptr %block, ptr %literal) {
  %code = call i32 @kernel.enqueue(ptr addrspace(1) %queue, i32 %flags, ptr addrspace(5) %range, i32 %waits, ptr %list, ptr %result, ptr %block, ptr %literal, i32 0, ptr addrspace(5) null)
  ret i32 %code
}

define i32 @__enqueue_kernel_varargs(ptr addrspace(1) %queue, i32 %flags, ptr addrspace(5) %range, ptr %block, ptr %literal, i32 %locals, ptr addrspace(5) %sizes) {
  %code = call i32 @kernel.enqueue(ptr addrspace(1) %queue, i32 %flags, ptr addrspace(5) %range, i32 0, ptr null, ptr null, ptr %block, ptr %literal, i32 %locals, ptr addrspace(5) %sizes)
  ret i32 %code
}

define i32 @__enqueue_kernel_events_varargs(ptr addrspace(1) %queue, i32 %flags, ptr addrspace(5) %range, i32 %waits, ptr %list, ptr %result, ptr %block, ptr %literal, i32 %locals, ptr addrspace(5) %sizes) {
  %code = call i32 @kernel.enqueue(ptr addrspace(1) %queue, i32 %flags, ptr addrspace(5) %range, i32 %waits, ptr %list, ptr %result, ptr %block, ptr %literal, i32 %locals, ptr addrspace(5) %sizes)
  ret i32 %code
}

define i32 @__get_kernel_work_group_size_impl(ptr %block, ptr %literal) {
  ret i32 256
}

define i32 @__get_kernel_preferred_work_group_size_multiple_impl(ptr %block, ptr %literal) {
  %lanes = call i32 @llvm.amdgcn.wavefrontsize()
  ret i32 %lanes
}
