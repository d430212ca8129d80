; Conway's Game of Life on a board of 64 by 16 cells whose edges wrap around.
;
; One work-group plays all the generations, with a work-item for each cell. Each generation goes through LDS: every
; work-item writes its cell, waits at a barrier, and reads its eight neighbours. Two boards take turns, so one barrier
; a generation is enough.

target triple = "amdgcn-amd-amdhsa"

@boards = internal addrspace(3) global [2 x [16 x [64 x i8]]] poison

declare i32 @llvm.amdgcn.workitem.id.x()
declare i32 @llvm.amdgcn.workitem.id.y()
declare void @llvm.amdgcn.s.barrier()

define internal ptr addrspace(3) @cell(i32 %board, i32 %x, i32 %y) {
  %column = and i32 %x, 63
  %row = and i32 %y, 15
  %cell = getelementptr [16 x [64 x i8]], ptr addrspace(3) @boards, i32 %board, i32 %row, i32 %column
  ret ptr addrspace(3) %cell
}

; The living cells among (x - 1, y), (x, y) and (x + 1, y).
define internal i8 @count_row(i32 %board, i32 %x, i32 %y) {
  %x.left = sub i32 %x, 1
  %x.right = add i32 %x, 1
  %left.at = call ptr addrspace(3) @cell(i32 %board, i32 %x.left, i32 %y)
  %middle.at = call ptr addrspace(3) @cell(i32 %board, i32 %x, i32 %y)
  %right.at = call ptr addrspace(3) @cell(i32 %board, i32 %x.right, i32 %y)
  %left = load i8, ptr addrspace(3) %left.at
  %middle = load i8, ptr addrspace(3) %middle.at
  %right = load i8, ptr addrspace(3) %right.at
  %two = add i8 %left, %middle
  %three = add i8 %two, %right
  ret i8 %three
}

define amdgpu_kernel void @life(ptr addrspace(1) %cells, i32 %generations) !reqd_work_group_size !0 {
entry:
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %y = call i32 @llvm.amdgcn.workitem.id.y()
  %y.above = sub i32 %y, 1
  %y.below = add i32 %y, 1
  %own = getelementptr [64 x i8], ptr addrspace(1) %cells, i32 %y, i32 %x
  %first = load i8, ptr addrspace(1) %own
  br label %loop

loop:
  %generation = phi i32 [ 0, %entry ], [ %next.generation, %step ]
  %alive = phi i8 [ %first, %entry ], [ %next.alive, %step ]
  %finished = icmp eq i32 %generation, %generations
  br i1 %finished, label %done, label %step

step:
  %board = and i32 %generation, 1
  %shared = call ptr addrspace(3) @cell(i32 %board, i32 %x, i32 %y)
  store i8 %alive, ptr addrspace(3) %shared
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire

  %above = call i8 @count_row(i32 %board, i32 %x, i32 %y.above)
  %level = call i8 @count_row(i32 %board, i32 %x, i32 %y)
  %below = call i8 @count_row(i32 %board, i32 %x, i32 %y.below)
  %upper = add i8 %above, %level
  %square = add i8 %upper, %below

  ; With three in the square a cell lives, and with four it stays as it is.
  %has.three = icmp eq i8 %square, 3
  %has.four = icmp eq i8 %square, 4
  %kept = select i1 %has.four, i8 %alive, i8 0
  %next.alive = select i1 %has.three, i8 1, i8 %kept
  %next.generation = add i32 %generation, 1
  br label %loop

done:
  store i8 %alive, ptr addrspace(1) %own
  ret void
}

!0 = !{i32 64, i32 16, i32 1}
