; run: combine gfx942
; not: v_cvt_f32_f16
; check: "v_fma_mix_f32"
; sameln: high_halves: 2, mixed_halves: 3

define float @f(<2 x half> %pair, float %sum) {
  %wide = fpext <2 x half> %pair to <2 x float>
  %low = extractelement <2 x float> %wide, i32 0
  %high = extractelement <2 x float> %wide, i32 1
  %result = call float @llvm.fma.f32(float %low, float %high, float %sum)
  ret float %result
}
