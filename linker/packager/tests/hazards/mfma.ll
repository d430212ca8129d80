
define float @small(float %a, float %b) #0 {
  %square = fmul float %a, %a
  %first = call <4 x float> @llvm.amdgcn.mfma.f32.4x4x1f32(float %square, float %b, <4 x float> zeroinitializer, i32 0, i32 0, i32 0)
  %factor = extractelement <4 x float> %first, i32 3
  %second = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x4f32(float %factor, float %b, <4 x float> %first, i32 0, i32 0, i32 0)
  %result = extractelement <4 x float> %second, i32 0
  ret float %result
}

define float @large(<4 x half> %a, <4 x half> %b) #0 {
  %product = call <16 x float> @llvm.amdgcn.mfma.f32.32x32x8f16(<4 x half> %a, <4 x half> %b, <16 x float> zeroinitializer, i32 0, i32 0, i32 0)
  %result = extractelement <16 x float> %product, i32 7
  ret float %result
}
