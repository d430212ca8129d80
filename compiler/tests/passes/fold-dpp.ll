; run: fold-dpp gfx900
; check: v_add_f32
; sameln: RowShr

define float @f(float %x) {
  %neighbour = call float @llvm.amdgcn.update.dpp.f32(float 0.0, float %x, i32 273, i32 15, i32 15, i1 true)
  %sum = fadd float %x, %neighbour
  ret float %sum
}
