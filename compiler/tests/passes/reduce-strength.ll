; The first two loads share a pointer. The third index may wrap, so its address is still worked out.
; run: reduce-strength gfx900
; check: $(pointer=%\d+): b64):
; check: align: 4) $pointer
; check: offset: 4) $pointer
; check: ShiftRightSigned
; check: Add $pointer, 4

define i32 @f(ptr addrspace(1) %data, i32 %start, i32 %other, i32 %count) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %total, %loop ]
  %next = add nsw i32 %i, 1
  %first = add nsw i32 %i, %start
  %second = add nsw i32 %next, %start
  %third = add i32 %i, %other
  %p = getelementptr i32, ptr addrspace(1) %data, i32 %first
  %a = load i32, ptr addrspace(1) %p
  %q = getelementptr i32, ptr addrspace(1) %data, i32 %second
  %b = load i32, ptr addrspace(1) %q
  %r = getelementptr i32, ptr addrspace(1) %data, i32 %third
  %c = load i32, ptr addrspace(1) %r
  %ab = mul i32 %a, %b
  %abc = mul i32 %ab, %c
  %total = add i32 %sum, %abc
  %is_last = icmp eq i32 %next, %count
  br i1 %is_last, label %done, label %loop
done:
  ret i32 %total
}
