; v_div_fmas with VCC set and a third operand in [1, 2), which scales down: 3 * 2^-64. Then v_div_scale's flag for x/0,
; 1/denormal and 2^-126/1, which is set for all three. tinygrad's tests, which also run on hardware, expect the same.
declare float @llvm.amdgcn.div.fmas.f32(float, float, float, i1)
declare { float, i1 } @llvm.amdgcn.div.scale.f32(float, float, i1)
define float @flag(float %numerator, float %denominator) noinline {
  %pair = call { float, i1 } @llvm.amdgcn.div.scale.f32(float %numerator, float %denominator, i1 true)
  %bit = extractvalue { float, i1 } %pair, 1
  %r = uitofp i1 %bit to float
  ret float %r
}
define amdgpu_kernel void @k(ptr addrspace(1) %out, float %zero, float %one) {
  %a = call float @llvm.amdgcn.div.fmas.f32(float %one, float 2.0, float %one, i1 true)
  %b = call float @flag(float %one, float %zero)
  %c = call float @flag(float %one, float 0x36A0000000000000)
  %d = call float @flag(float 0x3810000000000000, float %one)
  %v0 = insertelement <4 x float> poison, float %a, i32 0
  %v1 = insertelement <4 x float> %v0, float %b, i32 1
  %v2 = insertelement <4 x float> %v1, float %c, i32 2
  %v3 = insertelement <4 x float> %v2, float %d, i32 3
  store <4 x float> %v3, ptr addrspace(1) %out
  ret void
}
