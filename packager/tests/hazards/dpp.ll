
define i32 @neighbour(i32 %value) #0 {
  %square = mul i32 %value, %value
  %moved = call i32 @llvm.amdgcn.update.dpp.i32(i32 %square, i32 %square, i32 273, i32 15, i32 15, i1 false)
  ret i32 %moved
}
