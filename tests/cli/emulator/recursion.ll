; Adds the numbers from 1 to %depth to @total, and stores that. Each level of the recursion takes over 256 bytes of stack.
@total = addrspace(1) global i32 0

define internal i32 @sum(i32 %n) noinline {
  %frame = alloca [64 x i32], addrspace(5)
  %index = and i32 %n, 63
  %slot = getelementptr i32, ptr addrspace(5) %frame, i32 %index
  store volatile i32 %n, ptr addrspace(5) %slot
  %done = icmp eq i32 %n, 0
  br i1 %done, label %last, label %more
more:
  %next = sub i32 %n, 1
  %rest = call i32 @sum(i32 %next)
  %own = load volatile i32, ptr addrspace(5) %slot
  %all = add i32 %rest, %own
  ret i32 %all
last:
  ret i32 0
}

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %depth) {
  %sum = call i32 @sum(i32 %depth)
  %old = load i32, ptr addrspace(1) @total
  %new = add i32 %old, %sum
  store i32 %new, ptr addrspace(1) @total
  store i32 %new, ptr addrspace(1) %out
  ret void
}
