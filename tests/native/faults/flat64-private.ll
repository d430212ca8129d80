; Leaves 12 in `out` if `which` is not 0. The hardware drops a 64-bit flat atomic on private memory, so the code must
; test for the private aperture.
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %which) {
  %slot = alloca i64, addrspace(5)
  store i64 5, ptr addrspace(5) %slot
  %private = addrspacecast ptr addrspace(5) %slot to ptr
  %global = addrspacecast ptr addrspace(1) %out to ptr
  %c = icmp ne i32 %which, 0
  %p = select i1 %c, ptr %private, ptr %global
  %old = atomicrmw add ptr %p, i64 7 syncscope("agent") monotonic
  %v = load i64, ptr addrspace(5) %slot
  store i64 %v, ptr addrspace(1) %out
  ret void
}
