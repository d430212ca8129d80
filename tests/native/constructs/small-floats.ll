; Conversions to and from the floats of 8 bits.
; on: gfx942 gfx950 gfx1200

define <4 x float> @widen(i32 %bytes) {
  %third = call float @llvm.amdgcn.cvt.f32.fp8(i32 %bytes, i32 2)
  %second = call float @llvm.amdgcn.cvt.f32.bf8(i32 %bytes, i32 1)
  %high = call <2 x float> @llvm.amdgcn.cvt.pk.f32.fp8(i32 %bytes, i1 true)
  %1 = shufflevector <2 x float> %high, <2 x float> poison, <4 x i32> <i32 0, i32 1, i32 0, i32 0>
  %2 = insertelement <4 x float> %1, float %third, i32 2
  %3 = insertelement <4 x float> %2, float %second, i32 3
  ret <4 x float> %3
}

define i32 @narrow(float %a, float %b, i32 %old, i32 %noise) {
  %low = call i32 @llvm.amdgcn.cvt.pk.fp8.f32(float %a, float %b, i32 %old, i1 false)
  %both = call i32 @llvm.amdgcn.cvt.pk.bf8.f32(float %b, float %a, i32 %low, i1 true)
  %rounded = call i32 @llvm.amdgcn.cvt.sr.fp8.f32(float %a, i32 %noise, i32 %both, i32 3)
  %result = add i32 %rounded, %low
  ret i32 %result
}
