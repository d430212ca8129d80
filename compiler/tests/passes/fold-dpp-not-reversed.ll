; Only the sum may fetch by itself. The others would need an instruction with reversed sources.
; run: fold-dpp gfx900
; not: $(=rev_[ubi]32.*RowShr)
; check: v_add_u32
; sameln: RowShr

define i32 @f(i32 %x) {
  %a = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %x, i32 273, i32 15, i32 15, i1 true)
  %difference = sub i32 %x, %a
  %b = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %x, i32 274, i32 15, i32 15, i1 true)
  %left = shl i32 %difference, %b
  %c = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %x, i32 275, i32 15, i32 15, i1 true)
  %right = lshr i32 %left, %c
  %d = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %x, i32 276, i32 15, i32 15, i1 true)
  %signed = ashr i32 %right, %d
  %e = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %x, i32 277, i32 15, i32 15, i1 true)
  %sum = add i32 %signed, %e
  ret i32 %sum
}
