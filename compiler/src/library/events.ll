; Slots and events.

; Takes a free slot of a mask and returns its number, or -1. Each lane starts at a word of its own.
define internal i32 @slot.take(ptr addrspace(1) %mask, i32 %slots) {
entry:
  %words = lshr i32 %slots, 5
  %lane.low = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %lane = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %lane.low)
  %first = urem i32 %lane, %words
  br label %look

look:
  %index = phi i32 [ %first, %entry ], [ %index, %claim ], [ %next, %move ]
  %at = getelementptr i32, ptr addrspace(1) %mask, i32 %index
  %seen = load atomic i32, ptr addrspace(1) %at syncscope("agent") monotonic, align 4
  %is_full = icmp eq i32 %seen, -1
  br i1 %is_full, label %move, label %claim

claim:
  %free = xor i32 %seen, -1
  %place = call i32 @llvm.cttz.i32(i32 %free, i1 true)
  %bit = shl i32 1, %place
  %before = atomicrmw or ptr addrspace(1) %at, i32 %bit syncscope("agent") acquire
  %rival = and i32 %before, %bit
  %is_ours = icmp eq i32 %rival, 0
  br i1 %is_ours, label %taken, label %look

move:
  %after = add i32 %index, 1
  %is_past_end = icmp eq i32 %after, %words
  %next = select i1 %is_past_end, i32 0, i32 %after
  %is_round = icmp eq i32 %next, %first
  br i1 %is_round, label %none, label %look

taken:
  %base = shl i32 %index, 5
  %slot = or i32 %base, %place
  ret i32 %slot

none:
  ret i32 -1
}

define internal void @slot.free(ptr addrspace(1) %mask, i32 %slot) {
  %index = lshr i32 %slot, 5
  %place = and i32 %slot, 31
  %bit = shl i32 1, %place
  %others = xor i32 %bit, -1
  %at = getelementptr i32, ptr addrspace(1) %mask, i32 %index
  %before = atomicrmw and ptr addrspace(1) %at, i32 %others syncscope("agent") release
  ret void
}

define internal ptr addrspace(1) @queue.default() alwaysinline {
  %offset = call i32 @hidden.default_queue_at()
  %queue = call ptr addrspace(1) @hidden.pointer(i32 %offset)
  ret ptr addrspace(1) %queue
}

; Whether an event or a queue is neither 0 nor CLK_NULL_EVENT, which is all ones.
define internal i1 @handle.is_valid(ptr addrspace(1) %handle) alwaysinline {
  %address = ptrtoint ptr addrspace(1) %handle to i64
  %shifted = add i64 %address, 1
  %is_valid = icmp ugt i64 %shifted, 1
  ret i1 %is_valid
}

; A new event with the status CL_SUBMITTED, or CLK_NULL_EVENT.
define internal ptr addrspace(1) @event.take(ptr addrspace(1) %queue, i32 %references) {
entry:
  %count = call i32 @field.get32(ptr addrspace(1) %queue, i32 4)
  %mask = call ptr addrspace(1) @field.pointer(ptr addrspace(1) %queue, i32 8)
  %slot = call i32 @slot.take(ptr addrspace(1) %mask, i32 %count)
  %is_refused = icmp slt i32 %slot, 0
  br i1 %is_refused, label %refuse, label %fill

fill:
  %events = call ptr addrspace(1) @field.pointer(ptr addrspace(1) %queue, i32 16)
  %event = getelementptr [40 x i8], ptr addrspace(1) %events, i32 %slot
  call void @field.set32(ptr addrspace(1) %event, i32 0, i32 2)
  call void @field.set32(ptr addrspace(1) %event, i32 4, i32 %references)
  call void @field.set64(ptr addrspace(1) %event, i32 32, i64 0)
  ret ptr addrspace(1) %event

refuse:
  ; The host could not tell otherwise, since events may be released before the kernel ends.
  %flag = getelementptr i8, ptr addrspace(1) %queue, i32 56
  store atomic i32 1, ptr addrspace(1) %flag syncscope("agent") monotonic, align 4
  %null_event = inttoptr i64 -1 to ptr addrspace(1)
  ret ptr addrspace(1) %null_event
}

define ptr addrspace(1) @_Z17get_default_queuev() {
  %queue = call ptr addrspace(1) @queue.default()
  ret ptr addrspace(1) %queue
}

define ptr addrspace(1) @_Z17create_user_eventv() {
  %queue = call ptr addrspace(1) @queue.default()
  %event = call ptr addrspace(1) @event.take(ptr addrspace(1) %queue, i32 1)
  ret ptr addrspace(1) %event
}

define zeroext i1 @_Z14is_valid_event12ocl_clkevent(ptr addrspace(1) %event) {
  %is_valid = call i1 @handle.is_valid(ptr addrspace(1) %event)
  ret i1 %is_valid
}

define void @_Z12retain_event12ocl_clkevent(ptr addrspace(1) %event) {
  %before = call i32 @field.add(ptr addrspace(1) %event, i32 4, i32 1)
  ret void
}

define void @_Z13release_event12ocl_clkevent(ptr addrspace(1) %event) {
entry:
  %before = call i32 @field.add(ptr addrspace(1) %event, i32 4, i32 -1)
  %was_last = icmp eq i32 %before, 1
  br i1 %was_last, label %free, label %done

free:
  %queue = call ptr addrspace(1) @queue.default()
  %mask = call ptr addrspace(1) @field.pointer(ptr addrspace(1) %queue, i32 8)
  %first = call i64 @field.get64(ptr addrspace(1) %queue, i32 16)
  %address = ptrtoint ptr addrspace(1) %event to i64
  %distance = sub i64 %address, %first
  %bytes = trunc i64 %distance to i32
  %slot = udiv i32 %bytes, 40
  call void @slot.free(ptr addrspace(1) %mask, i32 %slot)
  br label %done

done:
  ret void
}

define void @_Z21set_user_event_status12ocl_clkeventi(ptr addrspace(1) %event, i32 %status) {
  store atomic i32 %status, ptr addrspace(1) %event syncscope("agent") release, align 4
  ret void
}

; The scheduler stores the durations when the event completes, unless it has already.
define void @_Z28capture_event_profiling_info12ocl_clkeventiPU3AS1v(ptr addrspace(1) %event, i32 %name, ptr addrspace(1) %durations) {
entry:
  call void @field.set_pointer(ptr addrspace(1) %event, i32 32, ptr addrspace(1) %durations)
  %status = load atomic i32, ptr addrspace(1) %event syncscope("agent") acquire, align 4
  %is_complete = icmp eq i32 %status, 0
  br i1 %is_complete, label %store, label %done

store:
  %start = call i64 @field.get64(ptr addrspace(1) %event, i32 8)
  %end = call i64 @field.get64(ptr addrspace(1) %event, i32 16)
  %complete = call i64 @field.get64(ptr addrspace(1) %event, i32 24)
  %own = sub i64 %end, %start
  %with_children = sub i64 %complete, %start
  call void @field.set64(ptr addrspace(1) %durations, i32 0, i64 %own)
  call void @field.set64(ptr addrspace(1) %durations, i32 8, i64 %with_children)
  br label %done

done:
  ret void
}
