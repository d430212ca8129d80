; Operations on a whole wave. Each is also run with some lanes inactive.
; on: gfx803 gfx942 gfx1030 gfx1100 gfx1200

define <4 x i32> @reductions(i32 %a, i32 %b) {
  %sum = call i32 @llvm.amdgcn.wave.reduce.add.i32(i32 %a, i32 0)
  %least = call i32 @llvm.amdgcn.wave.reduce.min.i32(i32 %b, i32 0)
  %most = call i32 @llvm.amdgcn.wave.reduce.umax.i32(i32 %b, i32 0)
  %bits = call i32 @llvm.amdgcn.wave.reduce.xor.i32(i32 %a, i32 0)
  %1 = insertelement <4 x i32> poison, i32 %sum, i32 0
  %2 = insertelement <4 x i32> %1, i32 %least, i32 1
  %3 = insertelement <4 x i32> %2, i32 %most, i32 2
  %4 = insertelement <4 x i32> %3, i32 %bits, i32 3
  ret <4 x i32> %4
}

define i32 @sum_of_a_uniform_value(i32 inreg %a) {
  %sum = call i32 @llvm.amdgcn.wave.reduce.add.i32(i32 %a, i32 0)
  ret i32 %sum
}

define i32 @scan_with_inactive_lanes(i32 %a, i1 %takes_part) {
entry:
  %kept = mul i32 %a, 3
  br i1 %takes_part, label %scan, label %done
scan:
  %start = call i32 @llvm.amdgcn.set.inactive.i32(i32 %a, i32 5)
  %left = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %start, i32 273, i32 15, i32 15, i1 false)
  %pairs = add i32 %start, %left
  %further = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %pairs, i32 274, i32 15, i32 15, i1 false)
  %fours = add i32 %pairs, %further
  %sum = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %fours)
  br label %done
done:
  %result = phi i32 [ %sum, %scan ], [ %kept, %entry ]
  ret i32 %result
}
