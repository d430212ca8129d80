; run: preload-header gfx942
; check: s_load_dwordx2 s[2:3], s[0:1], 0x0
; nextln: s_waitcnt lgkmcnt(0)
; nextln: s_branch 60

define amdgpu_kernel void @k(ptr addrspace(1) inreg %out) {
  store i32 1, ptr addrspace(1) %out
  ret void
}
