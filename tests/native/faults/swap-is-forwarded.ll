; A generated kernel for gfx1100 in wave64, whose code must have no hazard.
; A result of `v_swap_b32` is read across a change of EXEC.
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
define amdgpu_kernel void @k34254(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %seed) #0 {
entry:
  %array = alloca [4 x i64], align 16, addrspace(5)
  %other = alloca [4 x i64], align 16, addrspace(5)
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %row = getelementptr [4 x i64], ptr addrspace(1) %out, i32 %id
  %shared = getelementptr [4 x i64], ptr addrspace(3) @lds, i32 %id
  %t1 = mul i32 %id, -159567145
  %t2 = mul i32 %seed, 40611875
  %t3 = bitcast i32 %t2 to <2 x i16>
  %t4 = mul i32 %id, -1951045177
  %t5 = trunc i32 %t4 to i8
  %t6 = mul i32 %id, 385587203
  %t7 = sext i32 %t6 to i64
  %t8 = mul i32 %id, -1588637263
  %t9 = zext i32 %t8 to i48
  %t10 = bitcast i48 %t9 to <3 x i16>
  %t11 = mul i32 %seed, 2078060797
  %t12 = bitcast i32 %t11 to <2 x i16>
  %t13 = mul i32 %id, 196919507
  store [4 x i64] zeroinitializer, ptr addrspace(5) %other
  br label %b0
b0:
  %v0.0 = phi i32 [ 12, %entry ]
  %v1.0 = phi i32 [ %t1, %entry ]
  %v2.0 = phi <2 x i16> [ %t3, %entry ]
  %v3.0 = phi i8 [ %t5, %entry ]
  %v4.0 = phi i64 [ %t7, %entry ]
  %v5.0 = phi <3 x i16> [ %t10, %entry ]
  %v6.0 = phi <2 x i16> [ %t12, %entry ]
  %v7.0 = phi i32 [ %t13, %entry ]
  %t14 = sext i32 %v0.0 to i48
  %t15 = bitcast i48 %t14 to <3 x i16>
  %t16 = shl <3 x i16> %v5.0, splat (i16 8)
  %t17 = and <3 x i16> %t16, splat (i16 0)
  %t18 = ashr <3 x i16> %v5.0, splat (i16 8)
  %t19 = and <3 x i16> %t18, splat (i16 255)
  %t20 = or <3 x i16> %t17, %t19
  %t21 = call <2 x i16> @llvm.ssub.sat.v2i16(<2 x i16> %v2.0, <2 x i16> splat (i16 0))
  %t22 = add <2 x i16> %t21, splat (i16 0)
  %t23 = bitcast <2 x i16> %v6.0 to i32
  %t24 = zext i32 %t23 to i64
  %t25 = icmp slt i64 %t24, 16711935
  br i1 %t25, label %b1, label %b1
b1:
  %v0.1 = phi i32 [ %v0.0, %b0 ], [ %v0.0, %b0 ]
  %v1.1 = phi i32 [ %v1.0, %b0 ], [ %v1.0, %b0 ]
  %v2.1 = phi <2 x i16> [ %t22, %b0 ], [ %t22, %b0 ]
  %v3.1 = phi i8 [ %v3.0, %b0 ], [ %v3.0, %b0 ]
  %v4.1 = phi i64 [ %v4.0, %b0 ], [ %v4.0, %b0 ]
  %v5.1 = phi <3 x i16> [ %t20, %b0 ], [ %t20, %b0 ]
  %v6.1 = phi <2 x i16> [ %v6.0, %b0 ], [ %v6.0, %b0 ]
  %v7.1 = phi i32 [ %v7.0, %b0 ], [ %v7.0, %b0 ]
  %t26 = sext i32 %v1.1 to i64
  %t27 = trunc i64 %v4.1 to i8
  %t28 = trunc i32 %v7.1 to i8
  %t29 = icmp ugt i8 %t27, %t28
  %t30 = select i1 %t29, ptr @stir, ptr @twist
  %t31 = call i32 @twist(i32 0, i32 %v7.1)
  %t32 = sext i32 %t31 to i64
  %t33 = bitcast <2 x i16> %v6.1 to i32
  %t34 = zext i32 %t33 to i64
  %t35 = bitcast <2 x i16> %v6.1 to i32
  %t36 = and i32 %t35, 1
  %t37 = getelementptr i64, ptr addrspace(5) %other, i32 %t36
  %t38 = getelementptr i64, ptr addrspace(5) %t37, i32 1
  %t39 = sext i32 %v7.1 to i64
  store i64 %t39, ptr addrspace(5) %t38, align 8
  %t40 = getelementptr i64, ptr addrspace(5) %t37, i32 0
  %t41 = bitcast <2 x i16> %v6.1 to i32
  %t42 = sext i32 %t41 to i64
  store i64 %t42, ptr addrspace(5) %t40, align 8
  %t43 = getelementptr i64, ptr addrspace(5) %t37, i32 1
  %t44 = sext i32 %v7.1 to i64
  store i64 %t44, ptr addrspace(5) %t43, align 8
  %t45 = getelementptr i64, ptr addrspace(5) %t37, i32 0
  store i64 %t32, ptr addrspace(5) %t45, align 8
  %t46 = bitcast <3 x i16> %v5.1 to i48
  %t47 = bitcast i48 %t46 to <3 x i16>
  %t48 = mul <3 x i16> %v5.1, %t47
  %t49 = icmp ugt i32 %v0.1, %v7.1
  br i1 %t49, label %b3, label %b2
b2:
  %v0.2 = phi i32 [ %v0.1, %b1 ]
  %v1.2 = phi i32 [ %v1.1, %b1 ]
  %v2.2 = phi <2 x i16> [ %v2.1, %b1 ]
  %v3.2 = phi i8 [ %v3.1, %b1 ]
  %v4.2 = phi i64 [ %t32, %b1 ]
  %v5.2 = phi <3 x i16> [ %t48, %b1 ]
  %v6.2 = phi <2 x i16> [ %v6.1, %b1 ]
  %v7.2 = phi i32 [ %v7.1, %b1 ]
  %t50 = and i32 16777215, 31
  %t51 = add nuw nsw i32 %t50, 6
  %t52 = zext i32 %t51 to i64
  %t53 = getelementptr i32, ptr addrspace(1) %in, i64 %t52
  %t54 = load <2 x i16>, ptr addrspace(1) %t53, align 4
  %t55 = trunc i32 %v0.2 to i8
  %t56 = and i32 %v0.2, 15
  %t57 = and i32 %v1.2, 15
  %t58 = sext i8 %v3.2 to i16
  %t59 = insertelement <17 x i16> <i16 0, i16 1, i16 2, i16 3, i16 4, i16 5, i16 6, i16 7, i16 8, i16 9, i16 10, i16 11, i16 12, i16 13, i16 14, i16 15, i16 16>, i16 %t58, i32 %t56
  %t60 = extractelement <17 x i16> %t59, i32 %t57
  %t61 = trunc i16 %t60 to i8
  %t62 = add i8 %t61, %v3.2
  %t63 = shl <2 x i16> %t54, splat (i16 13)
  %t64 = and <2 x i16> %t63, splat (i16 0)
  %t65 = shl <2 x i16> splat (i16 -2), splat (i16 15)
  %t66 = and <2 x i16> %t65, splat (i16 86)
  %t67 = or <2 x i16> %t64, %t66
  %t68 = sext i8 %t62 to i64
  %t69 = call i64 @llvm.umax.i64(i64 %v4.2, i64 %t68)
  %t70 = add i64 %t69, %t68
  %t71 = bitcast <3 x i16> %v5.2 to i48
  %t72 = trunc i48 %t71 to i32
  %t73 = ashr i16 -1, 11
  %t74 = sitofp i16 %t73 to half
  %t75 = call half @llvm.fabs.f16(half %t74)
  %t76 = trunc i32 %v0.2 to i16
  %t77 = ashr i16 %t76, 11
  %t78 = sitofp i16 %t77 to half
  %t79 = call half @llvm.fabs.f16(half %t78)
  %t80 = fadd half %t75, %t79
  %t81 = call half @llvm.minnum.f16(half %t80, half %t79)
  %t82 = fptosi half %t81 to i16
  %t83 = sext i16 %t82 to i32
  %t84 = bitcast <3 x i16> %v5.2 to i48
  %t85 = trunc i48 %t84 to i32
  %t86 = bitcast <2 x i16> %v2.2 to i32
  %t87 = icmp sle i32 %t85, %t86
  br i1 %t87, label %b7, label %b3
b3:
  %v0.3 = phi i32 [ %v0.1, %b1 ], [ %v0.2, %b2 ], [ %t149, %b3 ], [ %t170, %b5 ]
  %v1.3 = phi i32 [ %v1.1, %b1 ], [ %t83, %b2 ], [ %v1.3, %b3 ], [ %v1.5, %b5 ]
  %v2.3 = phi <2 x i16> [ %v2.1, %b1 ], [ %v2.2, %b2 ], [ %t145, %b3 ], [ %v2.5, %b5 ]
  %v3.3 = phi i8 [ %v3.1, %b1 ], [ %t62, %b2 ], [ %t147, %b3 ], [ %v3.5, %b5 ]
  %v4.3 = phi i64 [ %t32, %b1 ], [ %t70, %b2 ], [ %t143, %b3 ], [ %t168, %b5 ]
  %v5.3 = phi <3 x i16> [ %t48, %b1 ], [ %v5.2, %b2 ], [ %t136, %b3 ], [ %v5.5, %b5 ]
  %v6.3 = phi <2 x i16> [ %v6.1, %b1 ], [ %t67, %b2 ], [ %t138, %b3 ], [ %v6.5, %b5 ]
  %v7.3 = phi i32 [ %v7.1, %b1 ], [ %v7.2, %b2 ], [ %t129, %b3 ], [ %v7.5, %b5 ]
  %t88 = sext i32 %v0.3 to i48
  %t89 = bitcast i48 %t88 to <3 x i16>
  %t90 = call <3 x i16> @llvm.abs.v3i16(<3 x i16> %v5.3, i1 false)
  %t91 = add <3 x i16> %t90, %t89
  %t92 = getelementptr i32, ptr addrspace(5) %other, i32 7
  %t93 = load i32, ptr addrspace(5) %t92, align 4
  %t94 = trunc i32 %t93 to i8
  %t95 = add i8 %v3.3, %t94
  %t96 = getelementptr i32, ptr addrspace(5) %other, i32 0
  %t97 = load i32, ptr addrspace(5) %t96, align 4
  %t98 = trunc i32 %t97 to i8
  %t99 = add i8 %t95, %t98
  %t100 = getelementptr i32, ptr addrspace(5) %other, i32 1
  %t101 = load i32, ptr addrspace(5) %t100, align 4
  %t102 = trunc i32 %t101 to i8
  %t103 = add i8 %t99, %t102
  %t104 = getelementptr i32, ptr addrspace(5) %other, i32 2
  %t105 = load i32, ptr addrspace(5) %t104, align 4
  %t106 = trunc i32 %t105 to i8
  %t107 = add i8 %t103, %t106
  %t108 = bitcast i32 %v0.3 to <2 x i16>
  %t109 = and <2 x i16> %v2.3, %t108
  %t110 = sext i8 %t107 to i32
  %t111 = sdiv i32 %v7.3, 10
  %t112 = xor i32 %t111, %t110
  %t113 = trunc i64 %v4.3 to i8
  %t114 = bitcast <3 x i16> %t91 to i48
  %t115 = trunc i48 %t114 to i1
  %t116 = select i1 %t115, i8 %t107, i8 %t113
  %t117 = trunc i32 %v0.3 to i16
  %t118 = ashr i16 %t117, 11
  %t119 = sitofp i16 %t118 to double
  %t120 = call double @llvm.fabs.f64(double %t119)
  %t121 = bitcast <2 x i16> %t109 to i32
  %t122 = trunc i32 %t121 to i16
  %t123 = ashr i16 %t122, 11
  %t124 = sitofp i16 %t123 to double
  %t125 = call double @llvm.fabs.f64(double %t124)
  %t126 = fmul contract double %t120, %t125
  %t127 = fadd contract double %t126, %t125
  %t128 = fptosi double %t127 to i16
  %t129 = zext i16 %t128 to i32
  %t130 = and <2 x i16> %t109, splat (i16 -1)
  %t131 = and <2 x i16> %t109, splat (i16 0)
  %t132 = or <2 x i16> %t130, %t131
  %t133 = bitcast <3 x i16> %t91 to i48
  %t134 = bitcast i48 %t133 to <3 x i16>
  %t135 = call <3 x i16> @llvm.umin.v3i16(<3 x i16> %t91, <3 x i16> %t134)
  %t136 = add <3 x i16> %t135, %t134
  %t137 = sdiv <2 x i16> %v6.3, splat (i16 10)
  %t138 = xor <2 x i16> %t137, splat (i16 255)
  %t139 = shl i64 %v4.3, 54
  %t140 = and i64 %t139, -6152555733106778148
  %t141 = ashr i64 %v4.3, 15
  %t142 = and i64 %t141, 6152555733106778147
  %t143 = or i64 %t140, %t142
  %t144 = call <2 x i16> @llvm.bitreverse.v2i16(<2 x i16> %t132)
  %t145 = call <2 x i16> @llvm.umin.v2i16(<2 x i16> %t144, <2 x i16> splat (i16 10132))
  %t146 = trunc i64 %t143 to i8
  %t147 = sub i8 %t116, %t146
  %t148 = icmp ne i64 618759610, 23952198
  %t149 = sub i32 %v0.3, 1
  %t150 = icmp sgt i32 %t149, 0
  br i1 %t150, label %b3, label %b4
b4:
  %v0.4 = phi i32 [ %t149, %b3 ]
  %v1.4 = phi i32 [ %v1.3, %b3 ]
  %v2.4 = phi <2 x i16> [ %t145, %b3 ]
  %v3.4 = phi i8 [ %t147, %b3 ]
  %v4.4 = phi i64 [ %t143, %b3 ]
  %v5.4 = phi <3 x i16> [ %t136, %b3 ]
  %v6.4 = phi <2 x i16> [ %t138, %b3 ]
  %v7.4 = phi i32 [ %t129, %b3 ]
  %t151 = sext i8 %v3.4 to i32
  %t152 = bitcast <3 x i16> %v5.4 to i48
  %t153 = trunc i48 %t152 to i32
  %t154 = bitcast <2 x i16> %v6.4 to i32
  %t155 = icmp ne i32 %t153, %t154
  %t156 = select i1 %t155, ptr @stir, ptr @twist
  %t157 = call i32 %t156(i32 %t151, i32 %v7.4)
  %t158 = trunc i64 %v4.4 to i32
  %t159 = bitcast <3 x i16> %v5.4 to i48
  %t160 = trunc i48 %t159 to i32
  %t161 = icmp slt i32 %t158, %t160
  br i1 %t161, label %b9, label %b5
b5:
  %v0.5 = phi i32 [ %v0.4, %b4 ]
  %v1.5 = phi i32 [ %v1.4, %b4 ]
  %v2.5 = phi <2 x i16> [ %v2.4, %b4 ]
  %v3.5 = phi i8 [ %v3.4, %b4 ]
  %v4.5 = phi i64 [ %v4.4, %b4 ]
  %v5.5 = phi <3 x i16> [ %v5.4, %b4 ]
  %v6.5 = phi <2 x i16> [ %v6.4, %b4 ]
  %v7.5 = phi i32 [ %t157, %b4 ]
  %t162 = zext i32 %v1.5 to i64
  %t163 = bitcast <2 x i16> %v6.5 to i32
  %t164 = zext i32 %t163 to i64
  %t165 = bitcast <2 x i16> %v2.5 to i32
  %t166 = sext i32 %t165 to i64
  %t167 = icmp slt i64 %t164, %t166
  %t168 = select i1 %t167, i64 %v4.5, i64 %t162
  %t169 = icmp ne i8 -1, -16
  %t170 = sub i32 %v0.5, 1
  %t171 = icmp sgt i32 %t170, 0
  br i1 %t171, label %b3, label %b6
b6:
  %v0.6 = phi i32 [ %t170, %b5 ]
  %v1.6 = phi i32 [ %v1.5, %b5 ]
  %v2.6 = phi <2 x i16> [ %v2.5, %b5 ]
  %v3.6 = phi i8 [ %v3.5, %b5 ]
  %v4.6 = phi i64 [ %t168, %b5 ]
  %v5.6 = phi <3 x i16> [ %v5.5, %b5 ]
  %v6.6 = phi <2 x i16> [ %v6.5, %b5 ]
  %v7.6 = phi i32 [ %v7.5, %b5 ]
  %t172 = trunc i32 %v0.6 to i8
  %t173 = icmp ne i8 %t172, 0
  br label %b7
b7:
  %v0.7 = phi i32 [ %v0.2, %b2 ], [ %v0.6, %b6 ]
  %v1.7 = phi i32 [ %t83, %b2 ], [ %v1.6, %b6 ]
  %v2.7 = phi <2 x i16> [ %v2.2, %b2 ], [ %v2.6, %b6 ]
  %v3.7 = phi i8 [ %t62, %b2 ], [ %v3.6, %b6 ]
  %v4.7 = phi i64 [ %t70, %b2 ], [ %v4.6, %b6 ]
  %v5.7 = phi <3 x i16> [ %v5.2, %b2 ], [ %v5.6, %b6 ]
  %v6.7 = phi <2 x i16> [ %t67, %b2 ], [ %v6.6, %b6 ]
  %v7.7 = phi i32 [ %v7.2, %b2 ], [ %v7.6, %b6 ]
  %t174 = bitcast <3 x i16> %v5.7 to i48
  %t175 = trunc i48 %t174 to i32
  %t176 = shl i32 %v1.7, 0
  %t177 = xor i32 %t176, %t175
  %t178 = bitcast <3 x i16> %v5.7 to i48
  %t179 = sext i48 %t178 to i64
  %t180 = getelementptr i64, ptr addrspace(1) %row, i32 2
  %t181 = zext i32 %t177 to i64
  store i64 %t181, ptr addrspace(1) %t180, align 8
  %t182 = bitcast <2 x i16> %v6.7 to i32
  %t183 = bitcast i32 %t182 to <2 x i16>
  %t184 = and <2 x i16> %t183, splat (i16 15)
  %t185 = ashr <2 x i16> %v2.7, %t184
  %t186 = or <2 x i16> %t185, %t183
  %t187 = and i32 16777215, 31
  %t188 = add nuw nsw i32 %t187, 0
  %t189 = sext i32 %t188 to i64
  %t190 = getelementptr i32, ptr addrspace(1) %in, i64 %t189
  %t191 = load <2 x i16>, ptr addrspace(1) %t190, align 4
  %t192 = bitcast <2 x i16> %t191 to i32
  %t193 = bitcast i32 %t192 to <2 x i16>
  %t194 = and i32 1011638367, 1
  %t195 = and i32 255, 1
  %t196 = bitcast <2 x i16> %v6.7 to i32
  %t197 = trunc i32 %t196 to i8
  %t198 = insertelement <2 x i8> <i8 0, i8 1>, i8 %t197, i32 %t194
  %t199 = extractelement <2 x i8> %t198, i32 %t195
  %t200 = zext i8 %t199 to i32
  %t201 = bitcast i32 %t200 to <2 x i16>
  %t202 = add <2 x i16> %t201, %v6.7
  %t203 = bitcast <2 x i16> %t202 to i32
  %t204 = bitcast i32 %t203 to <2 x i16>
  %t205 = ashr <2 x i16> %t202, splat (i16 8)
  %t206 = and <2 x i16> %t205, splat (i16 127)
  %t207 = and <2 x i16> %t204, splat (i16 -37)
  %t208 = or <2 x i16> %t206, %t207
  %t209 = bitcast <3 x i16> %v5.7 to i48
  %t210 = trunc i48 %t209 to i32
  %t211 = getelementptr i32, ptr addrspace(1) %row, i32 1
  %t212 = bitcast <2 x i16> %t191 to i32
  store i32 %t212, ptr addrspace(1) %t211, align 4
  %t213 = getelementptr i32, ptr addrspace(1) %row, i32 2
  store i32 %t177, ptr addrspace(1) %t213, align 4
  %t214 = getelementptr i32, ptr addrspace(1) %row, i32 2
  store i32 %v0.7, ptr addrspace(1) %t214, align 4
  %t215 = trunc i64 %v4.7 to i32
  %t216 = bitcast <2 x i16> %t208 to i32
  %t217 = getelementptr i32, ptr addrspace(1) %row, i32 6
  store i32 %v0.7, ptr addrspace(1) %t217, align 4
  %t218 = bitcast <2 x i16> %t208 to i32
  %t219 = and i32 %t218, 7
  %t220 = and i32 -1, 7
  %t221 = bitcast <2 x i16> %t191 to i32
  %t222 = insertelement <9 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8>, i32 %t221, i32 %t219
  %t223 = extractelement <9 x i32> %t222, i32 %t220
  %t224 = bitcast i32 %t223 to <2 x i16>
  %t225 = add <2 x i16> %t224, %t191
  %t226 = zext i32 %v0.7 to i64
  %t227 = add i64 %v4.7, %t226
  %t228 = trunc i64 %t227 to i8
  %t229 = lshr i8 %v3.7, 0
  %t230 = add i8 %t229, %t228
  %t231 = trunc i32 %t177 to i8
  %t232 = icmp ne i8 -87, %t231
  %t233 = and i32 %t177, 15
  switch i32 %t233, label %b14 [ i32 1, label %b9 i32 2, label %b10 i32 3, label %b11 i32 4, label %b12 i32 5, label %b13 i32 6, label %b14 i32 7, label %b14 i32 8, label %b8 i32 9, label %b14 i32 10, label %b14 i32 11, label %b14 i32 12, label %b14 i32 13, label %b14 ]
b8:
  %v0.8 = phi i32 [ %v0.7, %b7 ]
  %v1.8 = phi i32 [ %t177, %b7 ]
  %v2.8 = phi <2 x i16> [ %t225, %b7 ]
  %v3.8 = phi i8 [ %t230, %b7 ]
  %v4.8 = phi i64 [ %t227, %b7 ]
  %v5.8 = phi <3 x i16> [ %v5.7, %b7 ]
  %v6.8 = phi <2 x i16> [ %t208, %b7 ]
  %v7.8 = phi i32 [ %t215, %b7 ]
  %t234 = bitcast <2 x i16> %v2.8 to i32
  %t235 = bitcast i32 %t234 to <2 x i16>
  %t236 = bitcast <2 x i16> %v6.8 to i32
  %t237 = and i32 %t236, 31
  %t238 = add nuw nsw i32 %t237, 3
  %t239 = sext i32 %t238 to i64
  %t240 = getelementptr i32, ptr addrspace(1) %in, i64 %t239
  %t241 = load <2 x i16>, ptr addrspace(1) %t240, align 4
  %t242 = trunc i32 %v0.8 to i8
  %t243 = icmp sge i8 -96, %t242
  br i1 %t243, label %b9, label %b9
b9:
  %v0.9 = phi i32 [ %v0.4, %b4 ], [ %v0.7, %b7 ], [ %v0.8, %b8 ], [ %v0.8, %b8 ]
  %v1.9 = phi i32 [ %v1.4, %b4 ], [ %t177, %b7 ], [ %v1.8, %b8 ], [ %v1.8, %b8 ]
  %v2.9 = phi <2 x i16> [ %v2.4, %b4 ], [ %t225, %b7 ], [ %v2.8, %b8 ], [ %v2.8, %b8 ]
  %v3.9 = phi i8 [ %v3.4, %b4 ], [ %t230, %b7 ], [ %v3.8, %b8 ], [ %v3.8, %b8 ]
  %v4.9 = phi i64 [ %v4.4, %b4 ], [ %t227, %b7 ], [ %v4.8, %b8 ], [ %v4.8, %b8 ]
  %v5.9 = phi <3 x i16> [ %v5.4, %b4 ], [ %v5.7, %b7 ], [ %v5.8, %b8 ], [ %v5.8, %b8 ]
  %v6.9 = phi <2 x i16> [ %v6.4, %b4 ], [ %t208, %b7 ], [ %t241, %b8 ], [ %t241, %b8 ]
  %v7.9 = phi i32 [ %t157, %b4 ], [ %t215, %b7 ], [ %v7.8, %b8 ], [ %v7.8, %b8 ]
  %t244 = add <2 x i16> %v2.9, splat (i16 255)
  %t245 = icmp slt i32 16711935, 65280
  br i1 %t245, label %b11, label %b10
b10:
  %v0.10 = phi i32 [ %v0.7, %b7 ], [ %v0.9, %b9 ]
  %v1.10 = phi i32 [ %t177, %b7 ], [ %v1.9, %b9 ]
  %v2.10 = phi <2 x i16> [ %t225, %b7 ], [ %t244, %b9 ]
  %v3.10 = phi i8 [ %t230, %b7 ], [ %v3.9, %b9 ]
  %v4.10 = phi i64 [ %t227, %b7 ], [ %v4.9, %b9 ]
  %v5.10 = phi <3 x i16> [ %v5.7, %b7 ], [ %v5.9, %b9 ]
  %v6.10 = phi <2 x i16> [ %t208, %b7 ], [ %v6.9, %b9 ]
  %v7.10 = phi i32 [ %t215, %b7 ], [ %v7.9, %b9 ]
  %t246 = bitcast <2 x i16> %v6.10 to i32
  %t247 = addrspacecast ptr addrspace(5) %other to ptr
  %t248 = getelementptr i8, ptr %t247, i32 6
  %t249 = bitcast <2 x i16> %v2.10 to i32
  %t250 = trunc i32 %t249 to i8
  store i8 %t250, ptr %t248, align 1
  %t251 = getelementptr i8, ptr %t247, i32 7
  store i8 -1, ptr %t251, align 1
  %t252 = getelementptr i8, ptr %t247, i32 8
  %t253 = load i8, ptr %t252, align 1
  %t254 = sext i8 %t253 to i32
  %t255 = add i32 %v1.10, %t254
  %t256 = getelementptr i8, ptr %t247, i32 8
  %t257 = load i8, ptr %t256, align 1
  %t258 = zext i8 %t257 to i32
  %t259 = add i32 %t255, %t258
  %t260 = shl i32 %v7.10, 10
  %t261 = xor i32 %t260, 16777215
  %t262 = bitcast i32 %v0.10 to <2 x i16>
  %t263 = add <2 x i16> %v6.10, %t262
  %t264 = trunc i64 %v4.10 to i32
  %t265 = ashr i32 -65536, 2
  %t266 = add i32 %t265, %t264
  %t267 = icmp ult i64 16777215, -67
  br i1 %t267, label %b12, label %b11
b11:
  %v0.11 = phi i32 [ %v0.7, %b7 ], [ %v0.9, %b9 ], [ %v0.10, %b10 ]
  %v1.11 = phi i32 [ %t177, %b7 ], [ %v1.9, %b9 ], [ %t259, %b10 ]
  %v2.11 = phi <2 x i16> [ %t225, %b7 ], [ %t244, %b9 ], [ %v2.10, %b10 ]
  %v3.11 = phi i8 [ %t230, %b7 ], [ %v3.9, %b9 ], [ %v3.10, %b10 ]
  %v4.11 = phi i64 [ %t227, %b7 ], [ %v4.9, %b9 ], [ %v4.10, %b10 ]
  %v5.11 = phi <3 x i16> [ %v5.7, %b7 ], [ %v5.9, %b9 ], [ %v5.10, %b10 ]
  %v6.11 = phi <2 x i16> [ %t208, %b7 ], [ %v6.9, %b9 ], [ %t263, %b10 ]
  %v7.11 = phi i32 [ %t215, %b7 ], [ %v7.9, %b9 ], [ %t266, %b10 ]
  %t268 = bitcast <2 x i16> %v6.11 to i32
  %t269 = trunc i32 %t268 to i8
  %t270 = lshr i8 %v3.11, 0
  %t271 = xor i8 %t270, %t269
  %t272 = trunc i64 %v4.11 to i32
  %t273 = trunc i32 %v0.11 to i16
  %t274 = bitcast <2 x i16> %v2.11 to i32
  %t275 = trunc i32 %t274 to i16
  %t276 = icmp sge i16 %t273, %t275
  br i1 %t276, label %b13, label %b12
b12:
  %v0.12 = phi i32 [ %v0.7, %b7 ], [ %v0.10, %b10 ], [ %v0.11, %b11 ]
  %v1.12 = phi i32 [ %t177, %b7 ], [ %t259, %b10 ], [ %t272, %b11 ]
  %v2.12 = phi <2 x i16> [ %t225, %b7 ], [ %v2.10, %b10 ], [ %v2.11, %b11 ]
  %v3.12 = phi i8 [ %t230, %b7 ], [ %v3.10, %b10 ], [ %t271, %b11 ]
  %v4.12 = phi i64 [ %t227, %b7 ], [ %v4.10, %b10 ], [ %v4.11, %b11 ]
  %v5.12 = phi <3 x i16> [ %v5.7, %b7 ], [ %v5.10, %b10 ], [ %v5.11, %b11 ]
  %v6.12 = phi <2 x i16> [ %t208, %b7 ], [ %t263, %b10 ], [ %v6.11, %b11 ]
  %v7.12 = phi i32 [ %t215, %b7 ], [ %t266, %b10 ], [ %v7.11, %b11 ]
  %t277 = add <2 x i16> %v6.12, splat (i16 255)
  %t278 = and i8 %v3.12, 7
  %t279 = shl i8 %v3.12, %t278
  %t280 = add i8 %t279, %v3.12
  %t281 = call <2 x i16> @llvm.fshl.v2i16(<2 x i16> %t277, <2 x i16> %t277, <2 x i16> splat (i16 0))
  %t282 = add <2 x i16> %t281, splat (i16 3377)
  %t283 = bitcast <2 x i16> %t282 to i32
  %t284 = sub i32 %v1.12, %t283
  %t285 = bitcast i32 %v0.12 to <2 x i16>
  %t286 = ashr <2 x i16> %t285, splat (i16 11)
  %t287 = sitofp <2 x i16> %t286 to <2 x half>
  %t288 = fneg <2 x half> %t287
  %t289 = bitcast <3 x i16> %v5.12 to i48
  %t290 = trunc i48 %t289 to i32
  %t291 = bitcast i32 %t290 to <2 x i16>
  %t292 = ashr <2 x i16> %t291, splat (i16 11)
  %t293 = sitofp <2 x i16> %t292 to <2 x half>
  %t294 = call <2 x half> @llvm.maxnum.v2f16(<2 x half> %t288, <2 x half> %t293)
  %t295 = call <2 x half> @llvm.minnum.v2f16(<2 x half> %t294, <2 x half> %t293)
  %t296 = fptosi <2 x half> %t295 to <2 x i16>
  %t297 = bitcast <2 x i16> %t296 to i32
  %t298 = sext i32 %t297 to i48
  %t299 = bitcast i48 %t298 to <3 x i16>
  %t300 = add i32 %v7.12, %v7.12
  %t301 = add <2 x i16> %v2.12, splat (i16 127)
  %t302 = bitcast <3 x i16> %t299 to i48
  %t303 = trunc i48 %t302 to i8
  %t304 = zext i8 %t280 to i64
  %t305 = icmp ult i64 %t304, %v4.12
  %t306 = select i1 %t305, ptr @stir, ptr @twist
  %t307 = call i32 @twist(i32 %t284, i32 %t284)
  %t308 = trunc i32 %t307 to i8
  %t309 = bitcast i32 %v0.12 to <2 x i16>
  %t310 = add <2 x i16> %t282, %t309
  %t311 = bitcast <2 x i16> %t310 to i32
  %t312 = sext i32 %t311 to i48
  %t313 = bitcast i48 %t312 to <3 x i16>
  %t314 = and <3 x i16> %t299, %t313
  %t315 = bitcast <3 x i16> %t314 to i48
  %t316 = bitcast i48 %t315 to <3 x i16>
  %t317 = shl <3 x i16> %t314, splat (i16 0)
  %t318 = and <3 x i16> %t317, splat (i16 1008)
  %t319 = lshr <3 x i16> %t316, splat (i16 8)
  %t320 = and <3 x i16> %t319, splat (i16 17349)
  %t321 = or <3 x i16> %t318, %t320
  %t322 = trunc i64 %v4.12 to i32
  %t323 = call i32 @llvm.fshl.i32(i32 %t300, i32 %t322, i32 16)
  %t324 = call i32 @llvm.smax.i32(i32 %t323, i32 255)
  %t325 = bitcast <2 x i16> %t310 to i32
  %t326 = trunc i32 %t325 to i1
  %t327 = bitcast <2 x i16> %t301 to i32
  %t328 = trunc i32 %t327 to i1
  %t329 = and i32 %v0.12, 3
  switch i32 %t329, label %b13 [ i32 1, label %b14 i32 2, label %b14 ]
b13:
  %v0.13 = phi i32 [ %v0.7, %b7 ], [ %v0.11, %b11 ], [ %v0.12, %b12 ]
  %v1.13 = phi i32 [ %t177, %b7 ], [ %t272, %b11 ], [ %t284, %b12 ]
  %v2.13 = phi <2 x i16> [ %t225, %b7 ], [ %v2.11, %b11 ], [ %t301, %b12 ]
  %v3.13 = phi i8 [ %t230, %b7 ], [ %t271, %b11 ], [ %t308, %b12 ]
  %v4.13 = phi i64 [ %t227, %b7 ], [ %v4.11, %b11 ], [ %v4.12, %b12 ]
  %v5.13 = phi <3 x i16> [ %v5.7, %b7 ], [ %v5.11, %b11 ], [ %t321, %b12 ]
  %v6.13 = phi <2 x i16> [ %t208, %b7 ], [ %v6.11, %b11 ], [ %t310, %b12 ]
  %v7.13 = phi i32 [ %t215, %b7 ], [ %v7.11, %b11 ], [ %t324, %b12 ]
  %t330 = trunc i64 %v4.13 to i8
  %t331 = mul i8 %v3.13, %t330
  %t332 = bitcast <2 x i16> %v2.13 to i32
  %t333 = sext i32 %t332 to i48
  %t334 = bitcast i48 %t333 to <3 x i16>
  %t335 = add <3 x i16> %v5.13, %t334
  %t336 = bitcast <2 x i16> %v6.13 to i32
  %t337 = sext i32 %t336 to i64
  %t338 = sext i32 %v1.13 to i64
  %t339 = icmp slt i64 %t337, %t338
  %t340 = bitcast <2 x i16> %v2.13 to i32
  %t341 = and i32 %t340, 3
  switch i32 %t341, label %b14 [ i32 1, label %b14 i32 2, label %b14 ]
b14:
  %v0.14 = phi i32 [ %v0.7, %b7 ], [ %v0.7, %b7 ], [ %v0.7, %b7 ], [ %v0.7, %b7 ], [ %v0.7, %b7 ], [ %v0.7, %b7 ], [ %v0.7, %b7 ], [ %v0.7, %b7 ], [ %v0.12, %b12 ], [ %v0.12, %b12 ], [ %v0.13, %b13 ], [ %v0.13, %b13 ], [ %v0.13, %b13 ]
  %v1.14 = phi i32 [ %t177, %b7 ], [ %t177, %b7 ], [ %t177, %b7 ], [ %t177, %b7 ], [ %t177, %b7 ], [ %t177, %b7 ], [ %t177, %b7 ], [ %t177, %b7 ], [ %t284, %b12 ], [ %t284, %b12 ], [ %v1.13, %b13 ], [ %v1.13, %b13 ], [ %v1.13, %b13 ]
  %v2.14 = phi <2 x i16> [ %t225, %b7 ], [ %t225, %b7 ], [ %t225, %b7 ], [ %t225, %b7 ], [ %t225, %b7 ], [ %t225, %b7 ], [ %t225, %b7 ], [ %t225, %b7 ], [ %t301, %b12 ], [ %t301, %b12 ], [ %v2.13, %b13 ], [ %v2.13, %b13 ], [ %v2.13, %b13 ]
  %v3.14 = phi i8 [ %t230, %b7 ], [ %t230, %b7 ], [ %t230, %b7 ], [ %t230, %b7 ], [ %t230, %b7 ], [ %t230, %b7 ], [ %t230, %b7 ], [ %t230, %b7 ], [ %t308, %b12 ], [ %t308, %b12 ], [ %t331, %b13 ], [ %t331, %b13 ], [ %t331, %b13 ]
  %v4.14 = phi i64 [ %t227, %b7 ], [ %t227, %b7 ], [ %t227, %b7 ], [ %t227, %b7 ], [ %t227, %b7 ], [ %t227, %b7 ], [ %t227, %b7 ], [ %t227, %b7 ], [ %v4.12, %b12 ], [ %v4.12, %b12 ], [ %v4.13, %b13 ], [ %v4.13, %b13 ], [ %v4.13, %b13 ]
  %v5.14 = phi <3 x i16> [ %v5.7, %b7 ], [ %v5.7, %b7 ], [ %v5.7, %b7 ], [ %v5.7, %b7 ], [ %v5.7, %b7 ], [ %v5.7, %b7 ], [ %v5.7, %b7 ], [ %v5.7, %b7 ], [ %t321, %b12 ], [ %t321, %b12 ], [ %t335, %b13 ], [ %t335, %b13 ], [ %t335, %b13 ]
  %v6.14 = phi <2 x i16> [ %t208, %b7 ], [ %t208, %b7 ], [ %t208, %b7 ], [ %t208, %b7 ], [ %t208, %b7 ], [ %t208, %b7 ], [ %t208, %b7 ], [ %t208, %b7 ], [ %t310, %b12 ], [ %t310, %b12 ], [ %v6.13, %b13 ], [ %v6.13, %b13 ], [ %v6.13, %b13 ]
  %v7.14 = phi i32 [ %t215, %b7 ], [ %t215, %b7 ], [ %t215, %b7 ], [ %t215, %b7 ], [ %t215, %b7 ], [ %t215, %b7 ], [ %t215, %b7 ], [ %t215, %b7 ], [ %t324, %b12 ], [ %t324, %b12 ], [ %v7.13, %b13 ], [ %v7.13, %b13 ], [ %v7.13, %b13 ]
  %t342 = load <4 x i64>, ptr addrspace(5) %other, align 8
  %t343 = call i64 @llvm.vector.reduce.add.v4i64(<4 x i64> %t342)
  %t344 = load i64, ptr addrspace(1) %row
  %t345 = sext i32 %v0.14 to i64
  %t346 = add i64 %t344, %t345
  %t347 = zext i32 %v1.14 to i64
  %t348 = xor i64 %t346, %t347
  %t349 = bitcast <2 x i16> %v2.14 to i32
  %t350 = zext i32 %t349 to i64
  %t351 = sub i64 %t348, %t350
  %t352 = zext i8 %v3.14 to i64
  %t353 = add i64 %t351, %t352
  %t354 = xor i64 %t353, %v4.14
  %t355 = bitcast <3 x i16> %v5.14 to i48
  %t356 = sext i48 %t355 to i64
  %t357 = sub i64 %t354, %t356
  %t358 = bitcast <2 x i16> %v6.14 to i32
  %t359 = sext i32 %t358 to i64
  %t360 = add i64 %t357, %t359
  %t361 = sext i32 %v7.14 to i64
  %t362 = xor i64 %t360, %t361
  %t363 = sub i64 %t362, %t343
  store i64 %t363, ptr addrspace(1) %row
  ret void
}
attributes #0 = { "target-features"="+wavefrontsize64" "amdgpu-flat-work-group-size"="1,128" "amdgpu-waves-per-eu"="1" }
