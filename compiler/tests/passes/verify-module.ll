; %late is defined on only one of the ways to its use.
; run: verify-module gfx900
; check: error: test.ll

define i32 @f(i1 %flag) {
  br i1 %flag, label %then, label %join
then:
  %late = add i32 1, 2
  br label %join
join:
  ret i32 %late
}
