; What kernels and markers have in common: a wrap, a wait list and an event.

; 0, or the error code for this queue and wait list.
define internal i32 @command.check(ptr addrspace(1) %queue, i32 %waits, ptr %list) {
entry:
  %has_queue = call i1 @handle.is_valid(ptr addrspace(1) %queue)
  br i1 %has_queue, label %check_list, label %invalid_queue

check_list:
  %has_waits = icmp ne i32 %waits, 0
  %has_list = icmp ne ptr %list, null
  %disagree = xor i1 %has_waits, %has_list
  br i1 %disagree, label %invalid_list, label %check_length

check_length:
  %capacity = call i32 @field.get32(ptr addrspace(1) %queue, i32 36)
  %is_too_long = icmp ugt i32 %waits, %capacity
  br i1 %is_too_long, label %out_of_resources, label %next

next:
  %index = phi i32 [ 0, %check_length ], [ %following, %check_event ]
  %is_done = icmp eq i32 %index, %waits
  br i1 %is_done, label %success, label %check_event

check_event:
  %at = getelementptr i64, ptr %list, i32 %index
  %event = load ptr addrspace(1), ptr %at
  %is_event = call i1 @handle.is_valid(ptr addrspace(1) %event)
  %following = add i32 %index, 1
  br i1 %is_event, label %next, label %invalid_list

success:
  ret i32 0
invalid_queue:
  ret i32 -102
invalid_list:
  ret i32 -57
out_of_resources:
  ret i32 -5
}

define internal ptr addrspace(1) @command.wrap(ptr addrspace(1) %queue, i32 %slot) alwaysinline {
  %wrap = getelementptr [128 x i8], ptr addrspace(1) %queue, i32 %slot, i32 64
  ret ptr addrspace(1) %wrap
}

; Takes a wrap, with an event if the caller wants a `%result`. Returns its slot, or an error code.
define internal i32 @command.take(ptr addrspace(1) %queue, ptr %result) {
entry:
  %count = call i32 @field.get32(ptr addrspace(1) %queue, i32 0)
  %mask = call ptr addrspace(1) @field.pointer(ptr addrspace(1) %queue, i32 24)
  %slot = call i32 @slot.take(ptr addrspace(1) %mask, i32 %count)
  %is_full = icmp slt i32 %slot, 0
  br i1 %is_full, label %queue_full, label %has_wrap

has_wrap:
  %wants_event = icmp ne ptr %result, null
  br i1 %wants_event, label %take_event, label %success

take_event:
  ; One reference is the caller's and the other the scheduler's.
  %event = call ptr addrspace(1) @event.take(ptr addrspace(1) %queue, i32 2)
  %has_event = call i1 @handle.is_valid(ptr addrspace(1) %event)
  br i1 %has_event, label %success, label %event_allocation_failure

success:
  %completion = phi ptr addrspace(1) [ null, %has_wrap ], [ %event, %take_event ]
  %wrap = call ptr addrspace(1) @command.wrap(ptr addrspace(1) %queue, i32 %slot)
  call void @field.set_pointer(ptr addrspace(1) %wrap, i32 16, ptr addrspace(1) %completion)
  ret i32 %slot

queue_full:
  ret i32 -161
event_allocation_failure:
  call void @slot.free(ptr addrspace(1) %mask, i32 %slot)
  ret i32 -100
}

define internal ptr addrspace(1) @command.own_wrap() alwaysinline {
  %queue_offset = call i32 @hidden.default_queue_at()
  %offset = add i32 %queue_offset, 8
  %wrap = call ptr addrspace(1) @hidden.pointer(i32 %offset)
  ret ptr addrspace(1) %wrap
}

; Fills in the rest of a wrap, and hands it to the scheduler. `%result` may point into `%list`.
define internal void @command.submit(ptr addrspace(1) %queue, ptr addrspace(1) %wrap, i32 %state, i32 %flags, i32 %waits, ptr %list, ptr %result) {
entry:
  %id = call i32 @field.add(ptr addrspace(1) %queue, i32 32, i32 1)
  %parent = call ptr addrspace(1) @command.own_wrap()
  %siblings = call i32 @field.add(ptr addrspace(1) %parent, i32 12, i32 1)
  call void @field.set32(ptr addrspace(1) %wrap, i32 4, i32 %flags)
  call void @field.set32(ptr addrspace(1) %wrap, i32 8, i32 %id)
  call void @field.set_pointer(ptr addrspace(1) %wrap, i32 24, ptr addrspace(1) %parent)
  call void @field.set32(ptr addrspace(1) %wrap, i32 40, i32 %waits)
  br label %next

next:
  %index = phi i32 [ 0, %entry ], [ %following, %retain ]
  %is_done = icmp eq i32 %index, %waits
  br i1 %is_done, label %listed, label %retain

retain:
  %from = getelementptr i64, ptr %list, i32 %index
  %event = load ptr addrspace(1), ptr %from
  %references = call i32 @field.add(ptr addrspace(1) %event, i32 4, i32 1)
  %copy = call ptr addrspace(1) @field.pointer(ptr addrspace(1) %wrap, i32 32)
  %to = getelementptr i64, ptr addrspace(1) %copy, i32 %index
  store ptr addrspace(1) %event, ptr addrspace(1) %to
  %following = add i32 %index, 1
  br label %next

listed:
  %wants_event = icmp ne ptr %result, null
  br i1 %wants_event, label %give_event, label %publish

give_event:
  %completion = call ptr addrspace(1) @field.pointer(ptr addrspace(1) %wrap, i32 16)
  store ptr addrspace(1) %completion, ptr %result
  br label %publish

publish:
  store atomic i32 %state, ptr addrspace(1) %wrap syncscope("agent") release, align 4
  ret void
}

define internal i32 @command.marker(ptr addrspace(1) %queue, i32 %waits, ptr %list, ptr %result) {
entry:
  %objection = call i32 @command.check(ptr addrspace(1) %queue, i32 %waits, ptr %list)
  %is_valid = icmp eq i32 %objection, 0
  br i1 %is_valid, label %take, label %done

take:
  %slot = call i32 @command.take(ptr addrspace(1) %queue, ptr %result)
  %is_refused = icmp slt i32 %slot, 0
  br i1 %is_refused, label %done, label %submit

submit:
  %wrap = call ptr addrspace(1) @command.wrap(ptr addrspace(1) %queue, i32 %slot)
  call void @command.submit(ptr addrspace(1) %queue, ptr addrspace(1) %wrap, i32 3, i32 0, i32 %waits, ptr %list, ptr %result)
  br label %done

done:
  %code = phi i32 [ %objection, %entry ], [ %slot, %take ], [ 0, %submit ]
  ret i32 %code
}

; As clang 19 names it.
define i32 @_Z14enqueue_marker9ocl_queuejPU3AS0K12ocl_clkeventPU3AS0S0_(ptr addrspace(1) %queue, i32 %waits, ptr %list, ptr %result) {
  %code = call i32 @command.marker(ptr addrspace(1) %queue, i32 %waits, ptr %list, ptr %result)
  ret i32 %code
}

; As clang 22 names it.
define i32 @_Z14enqueue_marker9ocl_queuejPK12ocl_clkeventPS0_(ptr addrspace(1) %queue, i32 %waits, ptr %list, ptr %result) {
  %code = call i32 @command.marker(ptr addrspace(1) %queue, i32 %waits, ptr %list, ptr %result)
  ret i32 %code
}
