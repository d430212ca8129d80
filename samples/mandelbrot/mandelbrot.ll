; The Mandelbrot set by the Mariani-Silver algorithm, with the device deciding where to look closer.
;
; The set is connected, so a square whose whole border escapes after the same number of steps is taken to do so inside
; as well. Each work-group traces the border of one square, and then enqueues one of three kernels: a flat fill, a
; closer look at its four quarters, or, for a small square, a work-item for each pixel. The host launches only once.
;
; The functions that are only declared come from wavekit's device library.

target triple = "amdgcn-amd-amdhsa"

; The picture, its width, the most steps, the left and top edges, and the size of a pixel.
%view = type { ptr addrspace(1), i32, i32, float, float, float }
; A block's literal, which is its kernel's one argument: size, alignment, and then whatever it captures. Here that is
; the view, the left and top of an area, the side of its squares, and the value to fill it with.
%job = type { i32, i32, %view, i32, i32, i32, i32 }
%ndrange = type { i32, [3 x i64], [3 x i64], [3 x i64] }

@lowest = internal addrspace(3) global i32 poison
@highest = internal addrspace(3) global i32 poison

declare ptr addrspace(1) @_Z17get_default_queuev()
declare void @_Z10ndrange_2DPU3AS5KmS0_(ptr addrspace(5), ptr addrspace(5), ptr addrspace(5))
declare i32 @__enqueue_kernel_basic(ptr addrspace(1), i32, ptr addrspace(5), ptr, ptr)

declare i32 @llvm.amdgcn.workitem.id.x()
declare i32 @llvm.amdgcn.workitem.id.y()
declare i32 @llvm.amdgcn.workgroup.id.x()
declare i32 @llvm.amdgcn.workgroup.id.y()
declare void @llvm.amdgcn.s.barrier()
declare void @llvm.trap()

; The steps after which the point of a pixel escapes, up to the view's limit.
define internal i32 @escape(%view %view, i32 %x, i32 %y) {
entry:
  %limit = extractvalue %view %view, 2
  %left = extractvalue %view %view, 3
  %top = extractvalue %view %view, 4
  %pixel = extractvalue %view %view, 5
  %x.float = uitofp i32 %x to float
  %y.float = uitofp i32 %y to float
  %across = fmul float %x.float, %pixel
  %down = fmul float %y.float, %pixel
  %c.re = fadd float %left, %across
  %c.im = fsub float %top, %down
  br label %step

step:
  %steps = phi i32 [ 0, %entry ], [ %more, %step ]
  %re = phi float [ %c.re, %entry ], [ %next.re, %step ]
  %im = phi float [ %c.im, %entry ], [ %next.im, %step ]
  %re.2 = fmul float %re, %re
  %im.2 = fmul float %im, %im
  %norm = fadd float %re.2, %im.2
  %difference = fsub float %re.2, %im.2
  %next.re = fadd float %difference, %c.re
  %twice.re = fadd float %re, %re
  %product = fmul float %twice.re, %im
  %next.im = fadd float %product, %c.im
  %more = add i32 %steps, 1
  %is_near = fcmp ole float %norm, 4.0
  %may_go_on = icmp ult i32 %steps, %limit
  %goes_on = and i1 %is_near, %may_go_on
  br i1 %goes_on, label %step, label %done

done:
  ret i32 %steps
}

; Enqueues a block over `%columns` by `%rows` work-items, in groups of 8 by 8.
define internal void @enqueue(ptr %block, %job %job, i32 %columns, i32 %rows) {
entry:
  %literal = alloca %job, addrspace(5)
  %range = alloca %ndrange, addrspace(5)
  %global = alloca [2 x i64], addrspace(5)
  %local = alloca [2 x i64], addrspace(5)
  store %job %job, ptr addrspace(5) %literal
  %columns.wide = zext i32 %columns to i64
  %rows.wide = zext i32 %rows to i64
  %rows.at = getelementptr i64, ptr addrspace(5) %global, i32 1
  store i64 %columns.wide, ptr addrspace(5) %global
  store i64 %rows.wide, ptr addrspace(5) %rows.at
  store [2 x i64] [i64 8, i64 8], ptr addrspace(5) %local
  call void @_Z10ndrange_2DPU3AS5KmS0_(ptr addrspace(5) %range, ptr addrspace(5) %global, ptr addrspace(5) %local)

  %queue = call ptr addrspace(1) @_Z17get_default_queuev()
  %literal.flat = addrspacecast ptr addrspace(5) %literal to ptr
  %code = call i32 @__enqueue_kernel_basic(ptr addrspace(1) %queue, i32 0, ptr addrspace(5) %range, ptr %block, ptr %literal.flat)
  %is_queued = icmp eq i32 %code, 0
  br i1 %is_queued, label %done, label %refused

refused:
  call void @llvm.trap()
  unreachable

done:
  ret void
}

; The host launches this as one work-item. The width and the height are multiples of 128.
define amdgpu_kernel void @mandelbrot(ptr addrspace(1) %picture, i32 %width, i32 %height, i32 %limit, float %left, float %top, float %pixel) {
  %with.picture = insertvalue %job { i32 56, i32 8, %view zeroinitializer, i32 0, i32 0, i32 128, i32 0 }, ptr addrspace(1) %picture, 2, 0
  %with.width = insertvalue %job %with.picture, i32 %width, 2, 1
  %with.limit = insertvalue %job %with.width, i32 %limit, 2, 2
  %with.left = insertvalue %job %with.limit, float %left, 2, 3
  %with.top = insertvalue %job %with.left, float %top, 2, 4
  %job = insertvalue %job %with.top, float %pixel, 2, 5
  ; A group of 8 by 8 for each square of 128 by 128.
  %columns = lshr i32 %width, 4
  %rows = lshr i32 %height, 4
  call void @enqueue(ptr @examine, %job %job, i32 %columns, i32 %rows)
  ret void
}

define internal void @meet() {
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  ret void
}

; The pixel at `%step` on the way round a square: along the top, the bottom, the left and the right.
define internal i32 @escape_on_border(%view %view, i32 %left, i32 %top, i32 %side, i32 %step) {
  %edge = udiv i32 %step, %side
  %along = urem i32 %step, %side
  %last = sub i32 %side, 1
  %is_far = trunc i32 %edge to i1
  %across = select i1 %is_far, i32 %last, i32 0
  %is_level = icmp ult i32 %edge, 2
  %dx = select i1 %is_level, i32 %along, i32 %across
  %dy = select i1 %is_level, i32 %across, i32 %along
  %x = add i32 %left, %dx
  %y = add i32 %top, %dy
  %steps = call i32 @escape(%view %view, i32 %x, i32 %y)
  ret i32 %steps
}

; Each work-group examines one square of the job's area.
define internal amdgpu_kernel void @examine(%job %job) "enqueued-block" {
entry:
  %view = extractvalue %job %job, 2
  %area.left = extractvalue %job %job, 3
  %area.top = extractvalue %job %job, 4
  %side = extractvalue %job %job, 5
  %column = call i32 @llvm.amdgcn.workgroup.id.x()
  %row = call i32 @llvm.amdgcn.workgroup.id.y()
  %across = mul i32 %column, %side
  %down = mul i32 %row, %side
  %left = add i32 %area.left, %across
  %top = add i32 %area.top, %down
  %id.x = call i32 @llvm.amdgcn.workitem.id.x()
  %id.y = call i32 @llvm.amdgcn.workitem.id.y()
  %id.row = shl i32 %id.y, 3
  %id = add i32 %id.row, %id.x
  %perimeter = shl i32 %side, 2
  store i32 -1, ptr addrspace(3) @lowest
  store i32 0, ptr addrspace(3) @highest
  call void @meet()
  br label %trace

trace:
  %step = phi i32 [ %id, %entry ], [ %next.step, %trace ]
  %steps = call i32 @escape_on_border(%view %view, i32 %left, i32 %top, i32 %side, i32 %step)
  %was.lowest = atomicrmw umin ptr addrspace(3) @lowest, i32 %steps syncscope("workgroup") monotonic
  %was.highest = atomicrmw umax ptr addrspace(3) @highest, i32 %steps syncscope("workgroup") monotonic
  %next.step = add i32 %step, 64
  %has_more = icmp ult i32 %next.step, %perimeter
  br i1 %has_more, label %trace, label %traced

traced:
  call void @meet()
  %is_leader = icmp eq i32 %id, 0
  br i1 %is_leader, label %decide, label %done

decide:
  %with.left = insertvalue %job %job, i32 %left, 3
  %square = insertvalue %job %with.left, i32 %top, 4
  %lowest = load i32, ptr addrspace(3) @lowest
  %highest = load i32, ptr addrspace(3) @highest
  %is_flat = icmp eq i32 %lowest, %highest
  br i1 %is_flat, label %flat, label %varied

flat:
  %filling = insertvalue %job %square, i32 %lowest, 6
  call void @enqueue(ptr @fill, %job %filling, i32 %side, i32 %side)
  br label %done

varied:
  %is_small = icmp ule i32 %side, 16
  br i1 %is_small, label %small, label %split

small:
  call void @enqueue(ptr @compute, %job %square, i32 %side, i32 %side)
  br label %done

split:
  %half = lshr i32 %side, 1
  %quarters = insertvalue %job %square, i32 %half, 5
  call void @enqueue(ptr @examine, %job %quarters, i32 16, i32 16)
  br label %done

done:
  ret void
}

define internal i32 @coordinate(i32 %start, i32 %group, i32 %item) {
  %group.start = shl i32 %group, 3
  %within = add i32 %group.start, %item
  %coordinate = add i32 %start, %within
  ret i32 %coordinate
}

; The pixel of this work-item: its column, its row and its address.
define internal { i32, i32, ptr addrspace(1) } @own_pixel(%job %job) {
  %picture = extractvalue %job %job, 2, 0
  %width = extractvalue %job %job, 2, 1
  %left = extractvalue %job %job, 3
  %top = extractvalue %job %job, 4
  %group.x = call i32 @llvm.amdgcn.workgroup.id.x()
  %group.y = call i32 @llvm.amdgcn.workgroup.id.y()
  %item.x = call i32 @llvm.amdgcn.workitem.id.x()
  %item.y = call i32 @llvm.amdgcn.workitem.id.y()
  %x = call i32 @coordinate(i32 %left, i32 %group.x, i32 %item.x)
  %y = call i32 @coordinate(i32 %top, i32 %group.y, i32 %item.y)
  %row = mul i32 %y, %width
  %index = add i32 %row, %x
  %address = getelementptr [2 x i16], ptr addrspace(1) %picture, i32 %index
  %with.x = insertvalue { i32, i32, ptr addrspace(1) } poison, i32 %x, 0
  %with.y = insertvalue { i32, i32, ptr addrspace(1) } %with.x, i32 %y, 1
  %pixel = insertvalue { i32, i32, ptr addrspace(1) } %with.y, ptr addrspace(1) %address, 2
  ret { i32, i32, ptr addrspace(1) } %pixel
}

; A pixel holds its steps, and above them the side of the square that was filled with them, if one was.
define internal amdgpu_kernel void @fill(%job %job) "enqueued-block" {
  %pixel = call { i32, i32, ptr addrspace(1) } @own_pixel(%job %job)
  %address = extractvalue { i32, i32, ptr addrspace(1) } %pixel, 2
  %side = extractvalue %job %job, 5
  %steps = extractvalue %job %job, 6
  %upper = shl i32 %side, 16
  %both = or i32 %upper, %steps
  store i32 %both, ptr addrspace(1) %address
  ret void
}

define internal amdgpu_kernel void @compute(%job %job) "enqueued-block" {
  %pixel = call { i32, i32, ptr addrspace(1) } @own_pixel(%job %job)
  %x = extractvalue { i32, i32, ptr addrspace(1) } %pixel, 0
  %y = extractvalue { i32, i32, ptr addrspace(1) } %pixel, 1
  %address = extractvalue { i32, i32, ptr addrspace(1) } %pixel, 2
  %view = extractvalue %job %job, 2
  %steps = call i32 @escape(%view %view, i32 %x, i32 %y)
  store i32 %steps, ptr addrspace(1) %address
  ret void
}
