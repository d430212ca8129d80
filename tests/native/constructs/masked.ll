; on: gfx900 gfx1100

define <4 x i32> @load(ptr addrspace(1) %place, i32 %bits, <4 x i32> %others) {
  %shifted = lshr i32 %bits, 4
  %nibble = trunc i32 %shifted to i4
  %mask = bitcast i4 %nibble to <4 x i1>
  %result = call <4 x i32> @llvm.masked.load.v4i32.p1(ptr addrspace(1) align 4 %place, <4 x i1> %mask, <4 x i32> %others)
  ret <4 x i32> %result
}

define void @store(ptr addrspace(1) %place, i32 %bits, <4 x half> %values) {
  %shifted = lshr i32 %bits, 4
  %nibble = trunc i32 %shifted to i4
  %mask = bitcast i4 %nibble to <4 x i1>
  call void @llvm.masked.store.v4f16.p1(<4 x half> %values, ptr addrspace(1) align 2 %place, <4 x i1> %mask)
  ret void
}
