; An inlined function keeps its own high bits.
; run: lower gfx900
; check: Collect %0, 0x1234

define internal ptr @widen(ptr addrspace(6) %short) "amdgpu-32bit-address-high-bits"="0x1234" {
  %whole = addrspacecast ptr addrspace(6) %short to ptr
  ret ptr %whole
}

define ptr @f(ptr addrspace(6) %short) {
  %whole = call ptr @widen(ptr addrspace(6) %short)
  ret ptr %whole
}
