; on: gfx908 gfx90a gfx950

; Its 288 words of sums fit only in the VGPRs and AGPRs together.
define amdgpu_kernel void @nine_sums(ptr addrspace(1) %factors, ptr addrspace(1) %out) "amdgpu-flat-work-group-size"="64,64" {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  br label %loop
loop:
  %turn = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum0 = phi <32 x float> [ zeroinitializer, %entry ], [ %new0, %loop ]
  %sum1 = phi <32 x float> [ zeroinitializer, %entry ], [ %new1, %loop ]
  %sum2 = phi <32 x float> [ zeroinitializer, %entry ], [ %new2, %loop ]
  %sum3 = phi <32 x float> [ zeroinitializer, %entry ], [ %new3, %loop ]
  %sum4 = phi <32 x float> [ zeroinitializer, %entry ], [ %new4, %loop ]
  %sum5 = phi <32 x float> [ zeroinitializer, %entry ], [ %new5, %loop ]
  %sum6 = phi <32 x float> [ zeroinitializer, %entry ], [ %new6, %loop ]
  %sum7 = phi <32 x float> [ zeroinitializer, %entry ], [ %new7, %loop ]
  %sum8 = phi <32 x float> [ zeroinitializer, %entry ], [ %new8, %loop ]
  %place = getelementptr [4 x float], ptr addrspace(1) %factors, i32 %id, i32 %turn
  %a = load float, ptr addrspace(1) %place
  %new0 = call <32 x float> @llvm.amdgcn.mfma.f32.32x32x1f32(float %a, float 1.0, <32 x float> %sum0, i32 0, i32 0, i32 0)
  %new1 = call <32 x float> @llvm.amdgcn.mfma.f32.32x32x1f32(float %a, float 2.0, <32 x float> %sum1, i32 0, i32 0, i32 0)
  %new2 = call <32 x float> @llvm.amdgcn.mfma.f32.32x32x1f32(float %a, float 3.0, <32 x float> %sum2, i32 0, i32 0, i32 0)
  %new3 = call <32 x float> @llvm.amdgcn.mfma.f32.32x32x1f32(float %a, float 4.0, <32 x float> %sum3, i32 0, i32 0, i32 0)
  %new4 = call <32 x float> @llvm.amdgcn.mfma.f32.32x32x1f32(float %a, float 5.0, <32 x float> %sum4, i32 0, i32 0, i32 0)
  %new5 = call <32 x float> @llvm.amdgcn.mfma.f32.32x32x1f32(float %a, float 6.0, <32 x float> %sum5, i32 0, i32 0, i32 0)
  %new6 = call <32 x float> @llvm.amdgcn.mfma.f32.32x32x1f32(float %a, float 7.0, <32 x float> %sum6, i32 0, i32 0, i32 0)
  %new7 = call <32 x float> @llvm.amdgcn.mfma.f32.32x32x1f32(float %a, float 8.0, <32 x float> %sum7, i32 0, i32 0, i32 0)
  %new8 = call <32 x float> @llvm.amdgcn.mfma.f32.32x32x1f32(float %a, float 9.0, <32 x float> %sum8, i32 0, i32 0, i32 0)
  %next = add i32 %turn, 1
  %is_last = icmp eq i32 %next, 3
  br i1 %is_last, label %done, label %loop
done:
  %total1 = fadd <32 x float> %new0, %new1
  %total2 = fadd <32 x float> %total1, %new2
  %total3 = fadd <32 x float> %total2, %new3
  %total4 = fadd <32 x float> %total3, %new4
  %total5 = fadd <32 x float> %total4, %new5
  %total6 = fadd <32 x float> %total5, %new6
  %total7 = fadd <32 x float> %total6, %new7
  %total8 = fadd <32 x float> %total7, %new8
  %row = getelementptr <32 x float>, ptr addrspace(1) %out, i32 %id
  store <32 x float> %total8, ptr addrspace(1) %row
  ret void
}

define i32 @named_in_assembly(i32 %a) {
  %kept = call i32 asm "v_accvgpr_write_b32 $0, $1\0As_nop 4", "=a,v"(i32 %a)
  %back = call i32 asm "s_nop 4\0Av_accvgpr_read_b32 $0, a7", "=v,{a7}"(i32 %kept)
  %result = add i32 %back, %kept
  ret i32 %result
}
