; run: release-vgprs gfx1100
; check: global_store_b32
; check: s_nop 0
; nextln: s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)
; nextln: s_endpgm

define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  %value = call i32 asm "v_mov_b32 $0, 1", "={v150}"()
  store i32 %value, ptr addrspace(1) %out
  ret void
}
