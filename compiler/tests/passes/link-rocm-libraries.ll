; run: link-rocm-libraries gfx900
; check: define internal
; sameln: @wavekit.__ocml_fabs_f32(

declare float @__ocml_fabs_f32(float)

define float @size(float %x) {
  %size = call float @__ocml_fabs_f32(float %x)
  ret float %size
}
