; Kernel arguments that arrive in SGPRs, where the processor can do that.
; on: gfx900 gfx90a gfx950

define amdgpu_kernel void @mixed(i8 inreg %byte, i16 inreg %short, ptr addrspace(1) inreg %out, <3 x i32> inreg %words, i64 inreg %pair, i32 %loaded) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %a = sext i8 %byte to i32
  %b = zext i16 %short to i32
  %c = extractelement <3 x i32> %words, i32 2
  %high = lshr i64 %pair, 32
  %d = trunc i64 %high to i32
  %ab = xor i32 %a, %b
  %cd = sub i32 %c, %d
  %all = add i32 %ab, %cd
  %more = mul i32 %loaded, %id
  %sum = add i32 %all, %more
  %result = add i32 %sum, %group
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %result, ptr addrspace(1) %place
  ret void
}
