; What gfx950 adds to gfx942.
; on: gfx950

define i32 @three_way_logic(i32 %a, i32 %b, i32 %c) {
  %result = call i32 @llvm.amdgcn.bitop3.i32(i32 %a, i32 %b, i32 %c, i32 202)
  ret i32 %result
}

define i32 @swaps(i32 %a, i32 %b) {
  %sum = add i32 %a, %b
  %rows = call { i32, i32 } @llvm.amdgcn.permlane16.swap(i32 %sum, i32 %b, i1 false, i1 false)
  %first = extractvalue { i32, i32 } %rows, 0
  %second = extractvalue { i32, i32 } %rows, 1
  %halves = call { i32, i32 } @llvm.amdgcn.permlane32.swap(i32 %first, i32 %second, i1 false, i1 true)
  %low = extractvalue { i32, i32 } %halves, 0
  %high = extractvalue { i32, i32 } %halves, 1
  %twice = shl i32 %high, 1
  %result = add i32 %low, %twice
  ret i32 %result
}

define <4 x half> @transposed(ptr addrspace(3) %lds) {
  %result = call <4 x half> @llvm.amdgcn.ds.read.tr16.b64.v4f16(ptr addrspace(3) %lds)
  ret <4 x half> %result
}

define <2 x float> @four_bits_and_back(float %a, float %b, i32 %old) {
  %packed = call i32 @llvm.amdgcn.cvt.scalef32.pk.fp4.f32(i32 %old, float %a, float %b, float 0.5, i32 2)
  %result = call <2 x float> @llvm.amdgcn.cvt.scalef32.pk.f32.fp4(i32 %packed, float 4.0, i32 2)
  ret <2 x float> %result
}

define <32 x half> @six_bits_and_back(<32 x half> %values) {
  %packed = call <6 x i32> @llvm.amdgcn.cvt.scalef32.pk32.fp6.f16(<32 x half> %values, float 2.0)
  %result = call <32 x half> @llvm.amdgcn.cvt.scalef32.pk32.f16.fp6(<6 x i32> %packed, float 1.0)
  ret <32 x half> %result
}

define <4 x float> @scaled_product(<4 x i32> %a, <6 x i32> %b, <4 x float> %sum, i1 %doubles) {
  %scale = select i1 %doubles, i32 32768, i32 32512
  %result = call <4 x float> @llvm.amdgcn.mfma.scale.f32.16x16x128.f8f6f4.v4i32.v6i32(<4 x i32> %a, <6 x i32> %b, <4 x float> %sum, i32 4, i32 2, i32 1, i32 %scale, i32 0, i32 126)
  ret <4 x float> %result
}

define <2 x bfloat> @to_bf16(<2 x float> %values) {
  %thirds = fmul <2 x float> %values, splat (float 0x3FD5555560000000)
  %result = fptrunc <2 x float> %thirds to <2 x bfloat>
  ret <2 x bfloat> %result
}

define i32 @wide_load_into_lds(ptr addrspace(1) %source, ptr addrspace(3) inreg %lds) {
  call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %source, ptr addrspace(3) %lds, i32 16, i32 0, i32 0)
  call void @llvm.amdgcn.wave.barrier()
  %place = getelementptr i32, ptr addrspace(3) %lds, i32 23
  %value = load i32, ptr addrspace(3) %place
  ret i32 %value
}
