; on: gfx942 gfx950

define <4 x float> @twice(<4 x half> %a, <8 x half> %b, <4 x float> %sum, i1 %is_odd) {
  %indices = select i1 %is_odd, i32 u0xd8e49ce4, i32 u0x4e9d8c4e
  %first = call <4 x float> @llvm.amdgcn.smfmac.f32.16x16x32.f16(<4 x half> %a, <8 x half> %b, <4 x float> %sum, i32 %indices, i32 0, i32 1)
  %second = call <4 x float> @llvm.amdgcn.smfmac.f32.16x16x32.f16(<4 x half> %a, <8 x half> %b, <4 x float> %first, i32 %indices, i32 0, i32 3)
  %result = fadd <4 x float> %second, %sum
  ret <4 x float> %result
}
