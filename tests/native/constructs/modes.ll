; Rounding modes, and the operations that must stay on their side of a change.
; on: gfx900 gfx950 gfx1100 gfx1200

define <2 x float> @both_ways(float %a, float %b) strictfp {
  call void @llvm.set.rounding(i32 2) strictfp
  %up = call float @llvm.experimental.constrained.fmul.f32(float %a, float 0x3FD5555560000000, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  call void @llvm.set.rounding(i32 3) strictfp
  %down = call float @llvm.experimental.constrained.fmul.f32(float %b, float 0x3FD5555560000000, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  call void @llvm.set.rounding(i32 1) strictfp
  %1 = insertelement <2 x float> poison, float %up, i32 0
  %2 = insertelement <2 x float> %1, float %down, i32 1
  ret <2 x float> %2
}

define i32 @set_and_get(i32 inreg %any) strictfp {
  %sixteenth = lshr i32 %any, 4
  %mode = and i32 %sixteenth, 3
  call void @llvm.set.rounding(i32 %mode) strictfp
  %found = call i32 @llvm.get.rounding() strictfp
  call void @llvm.set.rounding(i32 1) strictfp
  ret i32 %found
}
