; Code for every processor. It has no fences, so each of its waits guards a register.

@shared = addrspace(3) global [256 x float] poison

define amdgpu_kernel void @gather(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %count) #0 {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  br label %loop
loop:
  %index = phi i32 [ %id, %entry ], [ %next, %latch ]
  %sum = phi float [ 0.0, %entry ], [ %new, %latch ]
  %at = getelementptr float, ptr addrspace(1) %in, i32 %index
  %far = getelementptr float, ptr addrspace(1) %at, i32 100
  %a = load float, ptr addrspace(1) %at
  %b = load float, ptr addrspace(1) %far
  %slot = getelementptr float, ptr addrspace(3) @shared, i32 %index
  %positive = fcmp ogt float %a, 0.0
  br i1 %positive, label %divide, label %latch
divide:
  %old = load float, ptr addrspace(3) %slot
  %quotient = fdiv float %old, %b
  store float %quotient, ptr addrspace(1) %at
  br label %latch
latch:
  %term = phi float [ %quotient, %divide ], [ %b, %loop ]
  %new = fadd float %sum, %term
  %own = getelementptr float, ptr addrspace(3) @shared, i32 %id
  store float %new, ptr addrspace(3) %own
  %next = add i32 %index, 64
  %again = icmp ult i32 %next, %count
  br i1 %again, label %loop, label %exit
exit:
  store float %new, ptr addrspace(1) %out
  ret void
}

define i32 @pick(i32 %value, i32 %lane) #0 {
  %first = call i32 @llvm.amdgcn.readfirstlane(i32 %lane)
  %picked = call i32 @llvm.amdgcn.readlane(i32 %value, i32 %first)
  ret i32 %picked
}

define double @divide(ptr addrspace(1) inreg %at, double %by) #0 {
  %value = load double, ptr addrspace(1) %at
  %quotient = fdiv double %value, %by
  ret double %quotient
}

define i32 @mode(i32 inreg %bits) #0 {
  call void @llvm.amdgcn.s.setreg(i32 6145, i32 %bits)
  %mode = call i32 @llvm.amdgcn.s.getreg(i32 6145)
  ret i32 %mode
}

attributes #0 = { nounwind }
