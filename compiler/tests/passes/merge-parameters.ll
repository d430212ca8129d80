; run: merge-parameters gfx942
; check: $(sum=%\d+): b128):
; nextln: Extract(0) $sum

define <4 x float> @f(float %a, i32 %turns) {
entry:
  br label %loop
loop:
  %turn = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi <4 x float> [ zeroinitializer, %entry ], [ %new, %loop ]
  %new = call <4 x float> @llvm.amdgcn.mfma.f32.4x4x1f32(float %a, float %a, <4 x float> %sum, i32 0, i32 0, i32 0)
  %next = add i32 %turn, 1
  %is_last = icmp eq i32 %next, %turns
  br i1 %is_last, label %done, label %loop
done:
  ret <4 x float> %new
}
