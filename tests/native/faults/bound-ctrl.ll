; Leaves 7 100 101 102 from GFX11 on, where `bound_ctrl:0` clears the bit. Before that it sets it: 0 100 101 102.
declare i32 @llvm.amdgcn.workitem.id.x()
define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %x = add i32 %id, 100
  %y = call i32 asm "v_mov_b32_dpp $0, $1 row_shr:1 row_mask:0xf bank_mask:0xf bound_ctrl:0", "=&v,v,0"(i32 %x, i32 7)
  %p = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %y, ptr addrspace(1) %p
  ret void
}
