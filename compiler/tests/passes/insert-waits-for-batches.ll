; The last batch has two loads, which may stay in flight. The mark and the wait for tensors do nothing.
; run: insert-waits gfx950
; check: offset:512
; not: vmcnt(0)
; check: s_waitcnt vmcnt(2)
; not: vmcnt(0)
; check: ds_read_b32

define i32 @f(ptr addrspace(1) %from, ptr addrspace(3) inreg %to) {
  call void @llvm.amdgcn.global.load.async.lds(ptr addrspace(1) %from, ptr addrspace(3) %to, i32 4, i32 0, i32 0)
  call void @llvm.amdgcn.asyncmark(i32 0)
  call void @llvm.amdgcn.global.load.async.lds(ptr addrspace(1) %from, ptr addrspace(3) %to, i32 4, i32 256, i32 0)
  call void @llvm.amdgcn.asyncmark(i32 1)
  call void @llvm.amdgcn.global.load.async.lds(ptr addrspace(1) %from, ptr addrspace(3) %to, i32 4, i32 512, i32 0)
  call void @llvm.amdgcn.asyncmark(i32 32)
  call void @llvm.amdgcn.wait.asyncmark(i16 0, i32 1)
  call void @llvm.amdgcn.wait.asyncmark(i16 1, i32 0)
  %first = load i32, ptr addrspace(3) %to
  ret i32 %first
}
