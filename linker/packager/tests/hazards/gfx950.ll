
define i32 @swap(i32 %a, i32 %b) #0 {
  %product = mul i32 %a, %b
  %pair = call { i32, i32 } @llvm.amdgcn.permlane32.swap(i32 %product, i32 %b, i1 false, i1 false)
  %result = extractvalue { i32, i32 } %pair, 1
  ret i32 %result
}

define i32 @convert(i32 %old, <2 x half> %values, i32 %random, float %scale) #0 {
  %packed = call i32 @llvm.amdgcn.cvt.scalef32.sr.pk.fp4.f16(i32 %old, <2 x half> %values, i32 %random, float %scale, i32 0)
  %result = xor i32 %packed, %random
  ret i32 %result
}

define float @scaled(<8 x i32> %wide, <4 x i32> %narrow, i32 %scale) #0 {
  %slow = call <4 x float> @llvm.amdgcn.mfma.scale.f32.16x16x128.f8f6f4.v8i32.v4i32(<8 x i32> %wide, <4 x i32> %narrow, <4 x float> zeroinitializer, i32 0, i32 4, i32 0, i32 %scale, i32 0, i32 %scale)
  %element = extractelement <4 x float> %slow, i32 1
  %next = bitcast float %element to i32
  %fast = call <4 x float> @llvm.amdgcn.mfma.scale.f32.16x16x128.f8f6f4.v4i32.v4i32(<4 x i32> %narrow, <4 x i32> %narrow, <4 x float> zeroinitializer, i32 4, i32 4, i32 0, i32 %next, i32 0, i32 %scale)
  %result = extractelement <4 x float> %fast, i32 2
  ret float %result
}

define float @sparse(<4 x half> %a, <8 x half> %b, <4 x float> %sum, i32 %bits) #0 {
  %indices = xor i32 %bits, 5
  %product = call <4 x float> @llvm.amdgcn.smfmac.f32.16x16x32.f16(<4 x half> %a, <8 x half> %b, <4 x float> %sum, i32 %indices, i32 0, i32 0)
  %result = extractelement <4 x float> %product, i32 3
  ret float %result
}

@front = internal addrspace(3) global [64 x i32] poison
@back = internal addrspace(3) global [64 x i32] poison

define amdgpu_kernel void @two_tiles(ptr addrspace(1) %values) #0 {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i32, ptr addrspace(1) %values, i32 %id
  call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %own, ptr addrspace(3) @front, i32 4, i32 0, i32 0)
  call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %own, ptr addrspace(3) @back, i32 4, i32 0, i32 0)
  %in_front = getelementptr i32, ptr addrspace(3) @front, i32 %id
  %first = load i32, ptr addrspace(3) %in_front
  call void @llvm.amdgcn.wave.barrier()
  %in_back = getelementptr i32, ptr addrspace(3) @back, i32 %id
  %second = load i32, ptr addrspace(3) %in_back
  %sum = add i32 %first, %second
  store i32 %sum, ptr addrspace(1) %own
  ret void
}
