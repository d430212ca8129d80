; The two stores merge into one with a stride of 64. On GFX6 the address must take the first offset, as its sign is
; unknown.
define void @f(ptr addrspace(3) %p, i32 %x, i32 %y) {
  %a = getelementptr inbounds i32, ptr addrspace(3) %p, i32 64
  %b = getelementptr inbounds i32, ptr addrspace(3) %p, i32 256
  store i32 %x, ptr addrspace(3) %a
  store i32 %y, ptr addrspace(3) %b
  ret void
}
