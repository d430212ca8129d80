; Every kind of global, constant and instruction that bitcode has a record for and the compiler takes.
target triple = "amdgcn-amd-amdhsa"

%pair = type { i32, double }
%packed = type <{ i8, i32 }>

$shared = comdat any

@text = private unnamed_addr addrspace(4) constant [6 x i8] c"hello\00"
@bytes = internal addrspace(4) constant [3 x i8] c"\01\00\FF"
@table = protected addrspace(1) global [2 x %pair] [%pair { i32 -1, double 1.5 }, %pair zeroinitializer], align 16
@odd = hidden addrspace(1) global %packed <{ i8 1, i32 undef }>, section ".data.odd"
@wide = weak addrspace(1) global i128 -170141183460469231731687303715884105727
@halves = addrspace(1) global <2 x half> <half 0xH3C00, half 0xHC000>
@words = addrspace(1) externally_initialized global [3 x i32] [i32 1, i32 2, i32 -3]
@inside = addrspace(1) global ptr addrspacecast (ptr addrspace(1) getelementptr ([2 x %pair], ptr addrspace(1) @table, i64 0, i64 1, i32 1) to ptr)
@number = addrspace(1) global i64 ptrtoint (ptr addrspace(1) @words to i64)
@elsewhere = external addrspace(1) global i32
@maybe = extern_weak addrspace(1) global i32
@lds = internal addrspace(3) global [64 x i32] undef, align 4
@other_name = alias i32 (i16, i8), ptr @shared
@llvm.used = appending addrspace(1) global [1 x ptr] [ptr addrspacecast (ptr addrspace(4) @bytes to ptr)], section "llvm.metadata"

declare i32 @llvm.amdgcn.workitem.id.x()
declare float @llvm.fma.f32(float, float, float)
declare void @llvm.memcpy.p5.p4.i64(ptr addrspace(5), ptr addrspace(4), i64, i1)
declare hidden i32 @undefined(i32)

define linkonce_odr i32 @shared(i16 signext %a, i8 zeroext %b) noinline comdat {
  %x = sext i16 %a to i32
  %y = zext i8 %b to i32
  %z = sdiv exact i32 %x, %y
  ret i32 %z
}

define internal %pair @by_value(ptr addrspace(5) byval(%pair) align 8 %p) noinline {
  %v = load %pair, ptr addrspace(5) %p
  %n = extractvalue %pair %v, 0
  %m = mul nsw i32 %n, 3
  %w = insertvalue %pair %v, i32 %m, 0
  ret %pair %w
}

define amdgpu_kernel void @k(ptr addrspace(1) noalias %out, ptr addrspace(4) byref(%pair) %in, float %f, ptr %call) #0 !reqd_work_group_size !0 {
entry:
  %copy = alloca %pair, align 8, addrspace(5)
  %id = call i32 @llvm.amdgcn.workitem.id.x(), !range !1
  call void @llvm.memcpy.p5.p4.i64(ptr addrspace(5) align 8 %copy, ptr addrspace(4) align 8 %in, i64 16, i1 false)
  %pair = call %pair @by_value(ptr addrspace(5) byval(%pair) align 8 %copy)
  %first = extractvalue %pair %pair, 0
  switch i32 %first, label %loop [ i32 -5, label %never
                                   i32 7, label %floats ]
never:
  unreachable
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %slot = getelementptr inbounds [64 x i32], ptr addrspace(3) @lds, i32 0, i32 %i
  %old = atomicrmw umax ptr addrspace(3) %slot, i32 %id syncscope("workgroup") acq_rel
  %next = add nuw i32 %i, 1
  %more = icmp ult i32 %next, %old
  br i1 %more, label %loop, label %end
floats:
  %minus = fneg float %f
  %quotient = fdiv float %minus, 3.0, !fpmath !2
  %quick = fdiv fast float %quotient, %f
  %fused = tail call nnan float @llvm.fma.f32(float %quick, float %f, float 0x7FF0000000000000)
  %one = insertelement <2 x float> <float poison, float 2.0>, float %fused, i32 0
  %two = shufflevector <2 x float> %one, <2 x float> zeroinitializer, <2 x i32> <i32 1, i32 0>
  %picked = extractelement <2 x float> %two, i32 %id
  %less = fcmp uno float %picked, %f
  %chosen = select i1 %less, float %picked, float %f
  %whole = fptosi float %chosen to i32
  br label %end
end:
  %value = phi i32 [ %old, %loop ], [ %whole, %floats ]
  %frozen = freeze i32 %value
  fence syncscope("agent") release
  %swap = cmpxchg weak volatile ptr addrspace(1) @elsewhere, i32 %frozen, i32 1 seq_cst monotonic
  %seen = extractvalue { i32, i1 } %swap, 0
  %loaded = load atomic i32, ptr addrspace(1) @maybe acquire, align 4
  %letter = load i8, ptr addrspace(4) getelementptr ([6 x i8], ptr addrspace(4) @text, i64 0, i64 1), !invariant.load !3
  %short = trunc i32 %loaded to i16
  %a = call i32 @other_name(i16 signext %short, i8 zeroext %letter)
  %b = call i32 @undefined(i32 %seen)
  %c = call i32 %call(i32 %a)
  %sum = call i32 asm sideeffect "v_add_u32 $0, $1, $2", "=v,v,v"(i32 %b, i32 %c)
  store i32 %sum, ptr addrspace(1) %out, !nontemporal !4
  store atomic i32 %sum, ptr addrspace(1) @words syncscope("agent") release, align 4
  ret void
}

attributes #0 = { "amdgpu-flat-work-group-size"="64,64" "denormal-fp-math-f32"="preserve-sign,preserve-sign" "uniform-work-group-size"="true" }

!0 = !{i32 64, i32 1, i32 1}
!1 = !{i32 0, i32 64}
!2 = !{float 2.5}
!3 = !{}
!4 = !{i32 1}
