; The queries about sub-groups. clang 22 passes them a flat pointer to the range, and clang 19 a private one, for which
; each `ptr` in front of a name that starts with `%range` is replaced.

define internal i32 @sub_group.items(ptr %range) {
  %range.x = getelementptr i8, ptr %range, i32 56
  %range.y = getelementptr i8, ptr %range, i32 64
  %range.z = getelementptr i8, ptr %range, i32 72
  %x = load i32, ptr %range.x
  %y = load i32, ptr %range.y
  %z = load i32, ptr %range.z
  %layer = mul i32 %x, %y
  %items = mul i32 %layer, %z
  ret i32 %items
}

define i32 @__get_kernel_sub_group_count_for_ndrange_impl(ptr %range, ptr %block, ptr %literal) {
  %items = call i32 @sub_group.items(ptr %range)
  %lanes = call i32 @llvm.amdgcn.wavefrontsize()
  %slack = sub i32 %lanes, 1
  %padded = add i32 %items, %slack
  %count = udiv i32 %padded, %lanes
  ret i32 %count
}

define i32 @__get_kernel_max_sub_group_size_for_ndrange_impl(ptr %range, ptr %block, ptr %literal) {
  %items = call i32 @sub_group.items(ptr %range)
  %lanes = call i32 @llvm.amdgcn.wavefrontsize()
  %size = call i32 @llvm.umin.i32(i32 %items, i32 %lanes)
  ret i32 %size
}
