; A generated kernel for gfx1100 in wave64, whose code must have no hazard.
; `s_getpc_b64` overwrites a lane mask that the VALU has read.
declare i32 @llvm.amdgcn.workitem.id.x()
@lds = internal addrspace(3) global [128 x [4 x i64]] undef, align 16
define internal i32 @stir(i32 %a, i32 %b) noinline "target-features"="+wavefrontsize64" {
  %odd = trunc i32 %a to i1
  br i1 %odd, label %more, label %done
more:
  %inner = call i32 @twist(i32 %b, i32 %a)
  %sum = add i32 %inner, %a
  br label %done
done:
  %result = phi i32 [ %sum, %more ], [ %b, %0 ]
  ret i32 %result
}
define internal i32 @twist(i32 %a, i32 %b) noinline "target-features"="+wavefrontsize64" {
  %product = mul i32 %a, 77
  %result = xor i32 %product, %b
  ret i32 %result
}
define internal i32 @pile(i32 %a, i32 %b) noinline "target-features"="+wavefrontsize64" {
  %last = and i32 %a, 7
  %count = add i32 %last, 1
  %room = alloca i32, i32 %count, addrspace(5)
  %top = getelementptr i32, ptr addrspace(5) %room, i32 %last
  store volatile i32 %b, ptr addrspace(5) %top
  %inner = call i32 @stir(i32 %a, i32 %b)
  %kept = load volatile i32, ptr addrspace(5) %top
  %result = sub i32 %kept, %inner
  ret i32 %result
}
define amdgpu_kernel void @k33241(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %seed) #0 {
entry:
  %array = alloca [4 x i64], align 16, addrspace(5)
  %other = alloca [4 x i64], align 16, addrspace(5)
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %row = getelementptr [4 x i64], ptr addrspace(1) %out, i32 %id
  %shared = getelementptr [4 x i64], ptr addrspace(3) @lds, i32 %id
  %t1 = mul i32 %id, -1843325887
  %t2 = mul i32 %seed, -1268019005
  %t3 = trunc i32 %t2 to i8
  %t4 = mul i32 %id, -1731542527
  %t5 = zext i32 %t4 to i64
  %t6 = mul i32 %id, 1842088369
  %t7 = trunc i32 %t6 to i1
  %t8 = mul i32 %seed, -1517530979
  %t9 = trunc i32 %t8 to i1
  %t10 = mul i32 %id, -1454182731
  %t11 = bitcast i32 %t10 to <2 x i16>
  %t12 = mul i32 %id, 1965595285
  %t13 = trunc i32 %t12 to i8
  store [4 x i64] zeroinitializer, ptr addrspace(5) %array
  br label %b0
b0:
  %v0.0 = phi i32 [ 12, %entry ]
  %v1.0 = phi i32 [ %t1, %entry ]
  %v2.0 = phi i8 [ %t3, %entry ]
  %v3.0 = phi i64 [ %t5, %entry ]
  %v4.0 = phi i1 [ %t7, %entry ]
  %v5.0 = phi i1 [ %t9, %entry ]
  %v6.0 = phi <2 x i16> [ %t11, %entry ]
  %v7.0 = phi i8 [ %t13, %entry ]
  %t14 = sext i8 %v2.0 to i32
  %t15 = trunc i64 %v3.0 to i32
  %t16 = and i32 %t15, 3
  %t17 = getelementptr i32, ptr addrspace(5) %array, i32 %t16
  %t18 = getelementptr i32, ptr addrspace(5) %t17, i32 0
  %t19 = load i32, ptr addrspace(5) %t18, align 4
  %t20 = add i32 %v1.0, %t19
  %t21 = xor <2 x i16> %v6.0, splat (i16 -11)
  %t22 = trunc i64 %v3.0 to i32
  %t23 = mul i32 %t20, %t22
  %t24 = icmp ne i16 -256, -1693
  %t25 = and i1 %v5.0, %t24
  %t26 = lshr i32 %t23, 8
  %t27 = and i32 %t26, 65535
  %t28 = and i32 %v0.0, 1008
  %t29 = add i32 %t27, %t28
  %t30 = sext i8 %v2.0 to i32
  %t31 = and i32 %t30, 31
  %t32 = add nuw nsw i32 %t31, 2
  %t33 = zext i32 %t32 to i64
  %t34 = getelementptr i32, ptr addrspace(1) %in, i64 %t33
  %t35 = load i64, ptr addrspace(1) %t34, align 4
  %t36 = icmp ne i32 -65536, 65535
  %t37 = xor i1 %t25, %t36
  %t38 = trunc i32 %v0.0 to i1
  %t39 = icmp sle i32 255, 16777215
  %t40 = and i1 %t37, %t39
  %t41 = sext i1 %v4.0 to i64
  %t42 = call i64 @llvm.ctpop.i64(i64 %t35)
  %t43 = add i64 %t42, %t41
  %t44 = zext i8 %v2.0 to i32
  %t45 = bitcast i32 %t44 to <2 x i16>
  %t46 = xor <2 x i16> %t21, %t45
  %t47 = icmp sge i32 -110504932, -82
  %t48 = or i1 %t40, %t47
  %t49 = zext i8 %v2.0 to i32
  %t50 = icmp sge i32 -65536, %t49
  br i1 %t50, label %b1, label %b1
b1:
  %v0.1 = phi i32 [ %v0.0, %b0 ], [ %v0.0, %b0 ]
  %v1.1 = phi i32 [ %t29, %b0 ], [ %t29, %b0 ]
  %v2.1 = phi i8 [ %v2.0, %b0 ], [ %v2.0, %b0 ]
  %v3.1 = phi i64 [ %t43, %b0 ], [ %t43, %b0 ]
  %v4.1 = phi i1 [ %t40, %b0 ], [ %t40, %b0 ]
  %v5.1 = phi i1 [ %t48, %b0 ], [ %t48, %b0 ]
  %v6.1 = phi <2 x i16> [ %t46, %b0 ], [ %t46, %b0 ]
  %v7.1 = phi i8 [ %v7.0, %b0 ], [ %v7.0, %b0 ]
  %t51 = icmp ugt i8 -16, -1
  %t52 = or i1 %v5.1, %t51
  %t53 = icmp slt i16 -13, -1
  %t54 = select i1 %t53, i1 %t52, i1 -1
  %t55 = bitcast <2 x i16> %v6.1 to i32
  %t56 = bitcast i32 %t55 to <2 x i16>
  %t57 = getelementptr i64, ptr addrspace(1) %row, i32 1
  %t58 = bitcast <2 x i16> %v6.1 to i32
  %t59 = zext i32 %t58 to i64
  store i64 %t59, ptr addrspace(1) %t57, align 8
  %t60 = sext i1 %v4.1 to i8
  %t61 = trunc i32 %v0.1 to i1
  %t62 = trunc i8 %v2.1 to i1
  %t63 = select i1 %t61, i8 %v7.1, i8 %t60
  %t64 = and <2 x i16> %v6.1, splat (i16 11506)
  %t65 = shl <2 x i16> %v6.1, splat (i16 8)
  %t66 = and <2 x i16> %t65, splat (i16 -11507)
  %t67 = or <2 x i16> %t64, %t66
  %t68 = sext i8 %v2.1 to i64
  %t69 = zext i32 %v1.1 to i64
  %t70 = icmp sge i64 %t68, %t69
  br label %b2
b2:
  %v0.2 = phi i32 [ %v0.1, %b1 ]
  %v1.2 = phi i32 [ %v1.1, %b1 ]
  %v2.2 = phi i8 [ %v2.1, %b1 ]
  %v3.2 = phi i64 [ %v3.1, %b1 ]
  %v4.2 = phi i1 [ %v4.1, %b1 ]
  %v5.2 = phi i1 [ %t54, %b1 ]
  %v6.2 = phi <2 x i16> [ %t67, %b1 ]
  %v7.2 = phi i8 [ %t63, %b1 ]
  %t71 = icmp ne i8 -1, -1
  %t72 = xor i1 %v5.2, %t71
  %t73 = trunc i64 %v3.2 to i32
  %t74 = xor i32 %v1.2, %t73
  %t75 = sext i8 %v2.2 to i32
  %t76 = bitcast i32 %t75 to <2 x i16>
  %t77 = sext i1 %v4.2 to i32
  %t78 = trunc i64 %v3.2 to i32
  %t79 = sext i8 %v7.2 to i32
  %t80 = icmp slt i32 %v0.2, %t79
  %t81 = select i1 %t80, ptr @stir, ptr @twist
  %t82 = call i32 %t81(i32 %t77, i32 %t78)
  %t83 = bitcast i32 %t82 to <2 x i16>
  %t84 = trunc i64 %v3.2 to i32
  %t85 = zext i1 %t72 to i32
  %t86 = icmp slt i32 %t84, %t85
  br i1 %t86, label %b3, label %b3
b3:
  %v0.3 = phi i32 [ %v0.2, %b2 ], [ %v0.2, %b2 ]
  %v1.3 = phi i32 [ %t74, %b2 ], [ %t74, %b2 ]
  %v2.3 = phi i8 [ %v2.2, %b2 ], [ %v2.2, %b2 ]
  %v3.3 = phi i64 [ %v3.2, %b2 ], [ %v3.2, %b2 ]
  %v4.3 = phi i1 [ %v4.2, %b2 ], [ %v4.2, %b2 ]
  %v5.3 = phi i1 [ %t72, %b2 ], [ %t72, %b2 ]
  %v6.3 = phi <2 x i16> [ %t83, %b2 ], [ %t83, %b2 ]
  %v7.3 = phi i8 [ %v7.2, %b2 ], [ %v7.2, %b2 ]
  %t87 = load <4 x i64>, ptr addrspace(5) %array, align 8
  %t88 = call i64 @llvm.vector.reduce.add.v4i64(<4 x i64> %t87)
  %t89 = load i64, ptr addrspace(1) %row
  %t90 = sext i32 %v0.3 to i64
  %t91 = add i64 %t89, %t90
  %t92 = zext i32 %v1.3 to i64
  %t93 = xor i64 %t91, %t92
  %t94 = sext i8 %v2.3 to i64
  %t95 = sub i64 %t93, %t94
  %t96 = add i64 %t95, %v3.3
  %t97 = sext i1 %v4.3 to i64
  %t98 = xor i64 %t96, %t97
  %t99 = zext i1 %v5.3 to i64
  %t100 = sub i64 %t98, %t99
  %t101 = bitcast <2 x i16> %v6.3 to i32
  %t102 = zext i32 %t101 to i64
  %t103 = add i64 %t100, %t102
  %t104 = zext i8 %v7.3 to i64
  %t105 = xor i64 %t103, %t104
  %t106 = sub i64 %t105, %t88
  store i64 %t106, ptr addrspace(1) %row
  ret void
}
attributes #0 = { "target-features"="+wavefrontsize64" "amdgpu-flat-work-group-size"="1,128" "amdgpu-waves-per-eu"="1" }
