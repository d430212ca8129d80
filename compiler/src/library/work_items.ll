; Where a work-item stands in its grid, so that a child can find its work without any other library.

; Past the third axis, OpenCL's sizes are 1 and its ids 0.
define internal i64 @axis.choose(i32 %axis, i32 %x, i32 %y, i32 %z, i32 %other) alwaysinline {
  %is_x = icmp eq i32 %axis, 0
  %is_y = icmp eq i32 %axis, 1
  %is_z = icmp eq i32 %axis, 2
  %from_z = select i1 %is_z, i32 %z, i32 %other
  %from_y = select i1 %is_y, i32 %y, i32 %from_z
  %chosen = select i1 %is_x, i32 %x, i32 %from_y
  %wide = zext i32 %chosen to i64
  ret i64 %wide
}

define internal i64 @axis.local_id(i32 %axis) alwaysinline {
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %y = call i32 @llvm.amdgcn.workitem.id.y()
  %z = call i32 @llvm.amdgcn.workitem.id.z()
  %id = call i64 @axis.choose(i32 %axis, i32 %x, i32 %y, i32 %z, i32 0)
  ret i64 %id
}

define internal i64 @axis.group_id(i32 %axis) alwaysinline {
  %x = call i32 @llvm.amdgcn.workgroup.id.x()
  %y = call i32 @llvm.amdgcn.workgroup.id.y()
  %z = call i32 @llvm.amdgcn.workgroup.id.z()
  %id = call i64 @axis.choose(i32 %axis, i32 %x, i32 %y, i32 %z, i32 0)
  ret i64 %id
}

define internal i32 @packet.word(i32 %index) alwaysinline {
  %packet = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
  %at = getelementptr i32, ptr addrspace(4) %packet, i32 %index
  %word = load i32, ptr addrspace(4) %at
  ret i32 %word
}

; That of a whole group.
define internal i64 @axis.group_size(i32 %axis) alwaysinline {
  %first = call i32 @packet.word(i32 1)
  %second = call i32 @packet.word(i32 2)
  %x = and i32 %first, 65535
  %y = lshr i32 %first, 16
  %z = and i32 %second, 65535
  %size = call i64 @axis.choose(i32 %axis, i32 %x, i32 %y, i32 %z, i32 1)
  ret i64 %size
}

define internal i64 @axis.grid_size(i32 %axis) alwaysinline {
  %x = call i32 @packet.word(i32 3)
  %y = call i32 @packet.word(i32 4)
  %z = call i32 @packet.word(i32 5)
  %size = call i64 @axis.choose(i32 %axis, i32 %x, i32 %y, i32 %z, i32 1)
  ret i64 %size
}

; The work-items before this group's first.
define internal i64 @axis.group_start(i32 %axis) alwaysinline {
  %group = call i64 @axis.group_id(i32 %axis)
  %size = call i64 @axis.group_size(i32 %axis)
  %start = mul i64 %group, %size
  ret i64 %start
}

define internal i64 @axis.offset(i32 %axis) alwaysinline {
  %exists = icmp ult i32 %axis, 3
  %index = select i1 %exists, i32 %axis, i32 0
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %offsets.at = call i32 @hidden.global_offsets_at()
  %at = getelementptr [8 x i8], ptr addrspace(4) %hidden, i32 %index, i32 %offsets.at
  %stored = load i64, ptr addrspace(4) %at
  %offset = select i1 %exists, i64 %stored, i64 0
  ret i64 %offset
}

define i64 @_Z13get_global_idj(i32 %axis) {
  %offset = call i64 @axis.offset(i32 %axis)
  %start = call i64 @axis.group_start(i32 %axis)
  %local = call i64 @axis.local_id(i32 %axis)
  %first = add i64 %offset, %start
  %id = add i64 %first, %local
  ret i64 %id
}

define i64 @_Z12get_local_idj(i32 %axis) {
  %id = call i64 @axis.local_id(i32 %axis)
  ret i64 %id
}

define i64 @_Z12get_group_idj(i32 %axis) {
  %id = call i64 @axis.group_id(i32 %axis)
  ret i64 %id
}

define i64 @_Z15get_global_sizej(i32 %axis) {
  %size = call i64 @axis.grid_size(i32 %axis)
  ret i64 %size
}

define i64 @_Z14get_local_sizej(i32 %axis) {
  %grid = call i64 @axis.grid_size(i32 %axis)
  %start = call i64 @axis.group_start(i32 %axis)
  %whole = call i64 @axis.group_size(i32 %axis)
  %left = sub i64 %grid, %start
  %size = call i64 @llvm.umin.i64(i64 %left, i64 %whole)
  ret i64 %size
}

define i64 @_Z17get_global_offsetj(i32 %axis) {
  %offset = call i64 @axis.offset(i32 %axis)
  ret i64 %offset
}
