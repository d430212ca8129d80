; Accesses through a resource, which here differs between lanes unless it is `inreg`.
; on: gfx700 gfx803 gfx900 gfx950 gfx1030 gfx1100 gfx1200

define <4 x i32> @raw_load(ptr addrspace(8) inreg %buffer, i32 %offset, i32 inreg %more) {
  %place = add i32 %offset, 5000
  %value = call <4 x i32> @llvm.amdgcn.raw.ptr.buffer.load.v4i32(ptr addrspace(8) %buffer, i32 %place, i32 %more, i32 0)
  ret <4 x i32> %value
}

define i32 @masked_load(ptr addrspace(8) inreg %buffer, i32 %offset, i1 %is_wanted) {
  %place = select i1 %is_wanted, i32 %offset, i32 -2147483648
  %value = call i32 @llvm.amdgcn.raw.ptr.buffer.load.i32(ptr addrspace(8) %buffer, i32 %place, i32 0, i32 0)
  ret i32 %value
}

define i32 @divergent_resource_and_offset(ptr addrspace(8) %buffer, i32 %offset, i32 %more) {
  %place = add i32 %offset, 3
  %byte = call i8 @llvm.amdgcn.raw.ptr.buffer.load.i8(ptr addrspace(8) %buffer, i32 %place, i32 %more, i32 0)
  %value = sext i8 %byte to i32
  ret i32 %value
}

define void @raw_store(ptr addrspace(8) %buffer, i32 %offset, <2 x float> %value) {
  %place = mul i32 %offset, 16
  call void @llvm.amdgcn.raw.ptr.buffer.store.v2f32(<2 x float> %value, ptr addrspace(8) %buffer, i32 %place, i32 0, i32 0)
  ret void
}

define <2 x float> @structured(ptr addrspace(8) inreg %buffer, i32 %index, i32 %offset) {
  %value = call <2 x float> @llvm.amdgcn.struct.ptr.buffer.load.v2f32(ptr addrspace(8) %buffer, i32 %index, i32 %offset, i32 0, i32 0)
  ret <2 x float> %value
}

define <4 x float> @formatted(ptr addrspace(8) inreg %buffer, i32 %offset) {
  %value = call <4 x float> @llvm.amdgcn.raw.ptr.buffer.load.format.v4f32(ptr addrspace(8) %buffer, i32 %offset, i32 0, i32 0)
  ret <4 x float> %value
}

define i32 @atomics(ptr addrspace(8) %buffer, i32 %offset, i32 %value) {
  %place = mul i32 %offset, 16
  %unused = call i32 @llvm.amdgcn.raw.ptr.buffer.atomic.xor.i32(i32 %value, ptr addrspace(8) %buffer, i32 %place, i32 0, i32 0)
  %old = call i32 @llvm.amdgcn.raw.ptr.buffer.atomic.add.i32(i32 %value, ptr addrspace(8) %buffer, i32 %place, i32 0, i32 0)
  %sum = add i32 %old, %value
  %last = call i32 @llvm.amdgcn.raw.ptr.buffer.atomic.cmpswap.i32(i32 7, i32 %sum, ptr addrspace(8) %buffer, i32 %place, i32 0, i32 0)
  ret i32 %last
}

define <3 x i32> @through_a_pointer(ptr addrspace(8) inreg %buffer, i32 %offset, i16 %value) {
  %start = addrspacecast ptr addrspace(8) %buffer to ptr addrspace(7)
  %place = getelementptr i32, ptr addrspace(7) %start, i32 %offset
  %words = load <3 x i32>, ptr addrspace(7) %place
  %half = getelementptr i8, ptr addrspace(7) %place, i32 18
  store i16 %value, ptr addrspace(7) %half
  %word = getelementptr i8, ptr addrspace(7) %place, i32 20
  %old = atomicrmw nand ptr addrspace(7) %word, i32 %offset syncscope("agent") monotonic
  %result = insertelement <3 x i32> %words, i32 %old, i32 0
  ret <3 x i32> %result
}
