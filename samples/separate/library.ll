target triple = "amdgcn-amd-amdhsa"

@modulus = protected addrspace(4) constant i32 360

; Euclid's algorithm. Each lane needs its own number of steps.
define protected i32 @greatest_common_divisor(i32 %first, i32 %second) {
entry:
  br label %loop

loop:
  %a = phi i32 [ %first, %entry ], [ %b, %step ]
  %b = phi i32 [ %second, %entry ], [ %rest, %step ]
  %finished = icmp eq i32 %b, 0
  br i1 %finished, label %done, label %step

step:
  %rest = urem i32 %a, %b
  br label %loop

done:
  ret i32 %a
}
