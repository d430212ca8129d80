%pair = type { i8, <3 x half> }
@shared = internal addrspace(3) global [64 x i64] undef, align 8
@table = addrspace(4) constant [2 x ptr] [ptr @step, ptr null]
@text = private addrspace(1) global [3 x i8] c"a\0A\00"

define internal %pair @step(i65 %a, ptr addrspace(5) byval([2 x i32]) %b) noinline {
  %q = udiv i65 %a, 7
  %t = trunc i65 %q to i8
  %r = insertvalue %pair zeroinitializer, i8 %t, 0
  ret %pair %r
}

define amdgpu_kernel void @k(ptr addrspace(1) noalias %out) #0 {
entry:
  %own = alloca [2 x i32], align 4, addrspace(5)
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %wide = zext i32 %id to i65
  %at = getelementptr inbounds i64, ptr addrspace(3) @shared, i32 %id
  %old = atomicrmw umax ptr addrspace(3) %at, i64 5 syncscope("workgroup") acq_rel
  call void @llvm.amdgcn.s.barrier()
  switch i32 %id, label %loop [ i32 1, label %done ]
loop:
  %x = phi <4 x float> [ zeroinitializer, %entry ], [ %y, %loop ]
  %f = uitofp i64 %old to float
  %e = call float @llvm.sqrt.f32(float %f)
  %v = insertelement <4 x float> %x, float %e, i32 %id
  %y = fdiv contract <4 x float> %v, %x
  %z = extractelement <4 x float> %y, i32 2
  %c = fcmp olt float %z, 0x3FF8000000000000
  br i1 %c, label %loop, label %done
done:
  %p = call %pair @step(i65 %wide, ptr addrspace(5) byval([2 x i32]) %own)
  store volatile %pair %p, ptr addrspace(1) %out, align 2
  %s = cmpxchg ptr addrspace(1) %out, i16 1, i16 2 seq_cst monotonic
  %w = call i32 asm "v_mov_b32 $0, $1", "=v,s"(i32 7)
  %d = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %w, i32 273, i32 15, i32 15, i1 true)
  %m = call i32 @llvm.fshl.i32(i32 %d, i32 %id, i32 3)
  call void @llvm.memcpy.p1.p1.i32(ptr addrspace(1) %out, ptr addrspace(1) @text, i32 %m, i1 false)
  fence syncscope("agent") release
  ret void
}

attributes #0 = { "amdgpu-flat-work-group-size"="1,256" "denormal-fp-math-f32"="preserve-sign" }
