; Each load's default is written before it, so both are in flight together and one wait serves them.
; run: insert-waits gfx1100
; check: global_load_b32
; not: vmcnt
; check: global_load_b32
; not: v_mov_b32_e32
; check: s_waitcnt vmcnt(0)
; nextln: v_add_f32_e32

define amdgpu_kernel void @add(ptr addrspace(1) %left, ptr addrspace(1) %right, i32 %lefts, i32 %rights) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at_left = getelementptr float, ptr addrspace(1) %left, i32 %id
  %at_right = getelementptr float, ptr addrspace(1) %right, i32 %id
  %has_left = icmp ult i32 %id, %lefts
  br i1 %has_left, label %load_left, label %middle
load_left:
  %loaded_left = load float, ptr addrspace(1) %at_left
  br label %middle
middle:
  %first = phi float [0.0, %entry], [%loaded_left, %load_left]
  %has_right = icmp ult i32 %id, %rights
  br i1 %has_right, label %load_right, label %end
load_right:
  %loaded_right = load float, ptr addrspace(1) %at_right
  br label %end
end:
  %second = phi float [1.0, %middle], [%loaded_right, %load_right]
  %sum = fadd float %first, %second
  store float %sum, ptr addrspace(1) %at_left
  ret void
}
