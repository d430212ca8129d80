; The first loop asks for two copies, and gets them beside itself. The second asks for none.
; run: unroll gfx900
; check: v_sin_f32
; check: v_sin_f32
; check: v_sin_f32
; not: v_sin_f32
; check: v_cos_f32
; not: v_cos_f32

define float @f(float %start, i32 %count) {
entry:
  br label %first
first:
  %i = phi i32 [ 0, %entry ], [ %next_i, %first ]
  %x = phi float [ %start, %entry ], [ %sine, %first ]
  %sine = call float @llvm.amdgcn.sin.f32(float %x)
  %next_i = add i32 %i, 1
  %more_i = icmp ult i32 %next_i, %count
  br i1 %more_i, label %first, label %second, !llvm.loop !0
second:
  %j = phi i32 [ 0, %first ], [ %next_j, %second ]
  %y = phi float [ %sine, %first ], [ %cosine, %second ]
  %cosine = call float @llvm.amdgcn.cos.f32(float %y)
  %next_j = add i32 %j, 1
  %more_j = icmp ult i32 %next_j, 3
  br i1 %more_j, label %second, label %done, !llvm.loop !2
done:
  ret float %cosine
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.unroll.count", i32 2}
!2 = distinct !{!2, !3}
!3 = !{!"llvm.loop.unroll.disable"}
