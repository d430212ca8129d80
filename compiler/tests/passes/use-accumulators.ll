; On gfx908 the sum is in AGPRs, and is copied out to be returned.
; run: use-accumulators gfx908
; check: $(sum=%\d+):a4 = v_mfma_f32_4x4x1_16b_f32
; check: :v1 = collect 0: $sum

define float @f(float %a, <4 x float> %old) {
  %sum = call <4 x float> @llvm.amdgcn.mfma.f32.4x4x1f32(float %a, float %a, <4 x float> %old, i32 0, i32 0, i32 0)
  %first = extractelement <4 x float> %sum, i32 0
  ret float %first
}
