; sum[i] = a[i] + b[i], with a work-item for each element.

target triple = "amdgcn-amd-amdhsa"

declare i32 @llvm.amdgcn.workgroup.id.x()
declare i32 @llvm.amdgcn.workitem.id.x()

define amdgpu_kernel void @add(ptr addrspace(1) %sum, ptr addrspace(1) %a, ptr addrspace(1) %b, i32 %length) !reqd_work_group_size !0 {
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %first = mul i32 %group, 256
  %index = add i32 %first, %item
  ; The grid is whole groups, so the last one has work-items to spare.
  %inside = icmp ult i32 %index, %length
  br i1 %inside, label %work, label %done

work:
  %wide = zext i32 %index to i64
  %a.at = getelementptr float, ptr addrspace(1) %a, i64 %wide
  %b.at = getelementptr float, ptr addrspace(1) %b, i64 %wide
  %sum.at = getelementptr float, ptr addrspace(1) %sum, i64 %wide
  %x = load float, ptr addrspace(1) %a.at
  %y = load float, ptr addrspace(1) %b.at
  %result = fadd float %x, %y
  store float %result, ptr addrspace(1) %sum.at
  br label %done

done:
  ret void
}

!0 = !{i32 256, i32 1, i32 1}
