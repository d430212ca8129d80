; on: gfx1200

define <8 x float> @twice(<8 x half> %a, <16 x half> %b, <8 x float> %sum, i1 %is_odd) {
  %indices = select i1 %is_odd, i16 u0x9ce4, i16 u0x8c4e
  %first = call <8 x float> @llvm.amdgcn.swmmac.f32.16x16x32.f16.v8f32.v8f16.v16f16.i16(<8 x half> %a, <16 x half> %b, <8 x float> %sum, i16 %indices)
  %second = call <8 x float> @llvm.amdgcn.swmmac.f32.16x16x32.f16.v8f32.v8f16.v16f16.i16(<8 x half> %a, <16 x half> %b, <8 x float> %first, i16 %indices)
  %result = fadd <8 x float> %second, %sum
  ret <8 x float> %result
}
