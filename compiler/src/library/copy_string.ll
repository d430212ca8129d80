; Copies a string with its NUL into %size bytes, of which there are at least 4. One that does not fit ends in "...".
; There is one for each address space.
define void @__wavekit_copy_string_pSPACE(ptr addrspace(1) %to, ptr addrspace(SPACE) %from, i32 %size) alwaysinline {
start:
  br label %copy
copy:
  %index = phi i32 [ 0, %start ], [ %next, %more ]
  %source = getelementptr i8, ptr addrspace(SPACE) %from, i32 %index
  %destination = getelementptr i8, ptr addrspace(1) %to, i32 %index
  %byte = load i8, ptr addrspace(SPACE) %source
  store i8 %byte, ptr addrspace(1) %destination
  %is.end = icmp eq i8 %byte, 0
  br i1 %is.end, label %done, label %more
more:
  %next = add i32 %index, 1
  %has.room = icmp ult i32 %next, %size
  br i1 %has.room, label %copy, label %cut
cut:
  %last.offset = sub i32 %size, 4
  %last = getelementptr i8, ptr addrspace(1) %to, i32 %last.offset
  store <4 x i8> <i8 46, i8 46, i8 46, i8 0>, ptr addrspace(1) %last
  br label %done
done:
  ret void
}
