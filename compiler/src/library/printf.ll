; The buffer of printf starts with the bytes in use and the limit, which counts those two words. Then come the records.

; Room for one record, or null if the buffer is full.
define ptr addrspace(1) @__printf_alloc(i32 %size) {
start:
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %offset = call i32 @hidden.printf_buffer_at()
  %argument = getelementptr i8, ptr addrspace(4) %hidden, i32 %offset
  %buffer = load ptr addrspace(1), ptr addrspace(4) %argument
  %limit.at = getelementptr i8, ptr addrspace(1) %buffer, i32 4
  %limit = load i32, ptr addrspace(1) %limit.at
  %seen = load atomic i32, ptr addrspace(1) %buffer syncscope("agent") monotonic, align 4
  br label %try
try:
  %used = phi i32 [ %seen, %start ], [ %found, %claim ]
  %record.offset = add i32 %used, 8
  %end = add i32 %record.offset, %size
  %is.full = icmp ugt i32 %end, %limit
  br i1 %is.full, label %full, label %claim
claim:
  %more = add i32 %used, %size
  %swap = cmpxchg ptr addrspace(1) %buffer, i32 %used, i32 %more syncscope("agent") monotonic monotonic
  %found = extractvalue { i32, i1 } %swap, 0
  %is.claimed = extractvalue { i32, i1 } %swap, 1
  br i1 %is.claimed, label %claimed, label %try
claimed:
  %record = getelementptr i8, ptr addrspace(1) %buffer, i32 %record.offset
  ret ptr addrspace(1) %record
full:
  ret ptr addrspace(1) null
}

; Like that, with the format's id stored in the record's first word.
define ptr addrspace(1) @__wavekit_printf_begin(i32 %size, i32 %id) alwaysinline {
start:
  %record = call ptr addrspace(1) @__printf_alloc(i32 %size)
  %is.full = icmp eq ptr addrspace(1) %record, null
  br i1 %is.full, label %done, label %mark
mark:
  store i32 %id, ptr addrspace(1) %record
  br label %done
done:
  ret ptr addrspace(1) %record
}
