
define i32 @neighbour(i32 %value, i32 inreg %factor) #0 {
  %product = mul i32 %value, %factor
  %moved = call i32 @llvm.amdgcn.update.dpp.i32(i32 %product, i32 %product, i32 273, i32 15, i32 15, i1 false)
  ret i32 %moved
}
