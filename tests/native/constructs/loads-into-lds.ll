; Each lane's data lands in LDS at the uniform address, plus the lane's number times its size.
; The barriers only keep llc from moving a read up, past what other lanes load.
; on: gfx900 gfx942 gfx950 gfx1030

define i32 @from_global_memory(ptr addrspace(1) %source, ptr addrspace(3) inreg %lds) {
  call void @llvm.amdgcn.load.to.lds.p1(ptr addrspace(1) %source, ptr addrspace(3) %lds, i32 4, i32 16, i32 0)
  call void @llvm.amdgcn.wave.barrier()
  %place = getelementptr i32, ptr addrspace(3) %lds, i32 9
  %value = load i32, ptr addrspace(3) %place
  ret i32 %value
}

define i32 @from_a_buffer(ptr addrspace(8) inreg %buffer, ptr addrspace(3) inreg %lds, i32 %offset) {
  call void @llvm.amdgcn.raw.ptr.buffer.load.lds(ptr addrspace(8) %buffer, ptr addrspace(3) %lds, i32 4, i32 %offset, i32 0, i32 0, i32 0)
  call void @llvm.amdgcn.wave.barrier()
  %place = getelementptr i32, ptr addrspace(3) %lds, i32 5
  %value = load i32, ptr addrspace(3) %place
  ret i32 %value
}
