; run: printf gfx900
; check: call i32 @wavekit.printf
; check: store i32 %1
; check: !{!"1:1:4:%d"}

@format = private addrspace(4) constant [3 x i8] c"%d\00"
declare i32 @printf(ptr addrspace(4), ...)

define amdgpu_kernel void @k(i32 %number) {
  call i32 (ptr addrspace(4), ...) @printf(ptr addrspace(4) @format, i32 %number)
  ret void
}
