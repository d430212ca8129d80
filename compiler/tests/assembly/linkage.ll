; Each way in which a symbol can be defined.
$inline = comdat any

@text = private unnamed_addr addrspace(4) constant [9 x i8] c"a;\22b//\FF\0A\00"
@common = common addrspace(1) global i64 0, align 8
@local = internal addrspace(1) global [5 x i32] zeroinitializer
@weak = extern_weak addrspace(1) global i32
@"odd name" = addrspace(1) global { ptr addrspace(4), ptr addrspace(1), ptr addrspace(1), half, double }
  { ptr addrspace(4) @text, ptr addrspace(1) getelementptr (i8, ptr addrspace(1) @local, i64 4),
    ptr addrspace(1) @weak, half 1.0, double 0.1 }
@alias = alias i64, ptr addrspace(1) @"odd name"
@llvm.global_ctors = appending addrspace(1) global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 7, ptr @inline, ptr null }]

define linkonce_odr hidden void @inline() noinline comdat {
  store volatile i64 1, ptr addrspace(1) @common
  store volatile i32 2, ptr addrspace(1) @local
  ret void
}

define amdgpu_kernel void @far(i32 %n) {
  %skip = icmp eq i32 %n, 0
  br i1 %skip, label %end, label %long
long:
  call void @inline()
  call void asm sideeffect ".space 160000", ""()
  br label %end
end:
  store volatile i32 %n, ptr addrspace(1) @weak
  ret void
}
