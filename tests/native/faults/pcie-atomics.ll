; PCIe has only add, swap and compare-and-swap, so each of these must be a loop around the last. The one at agent
; scope may be a single instruction on gfx942 and GFX12.
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k(ptr addrspace(1) %base, i32 %x) {
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr i32, ptr addrspace(1) %base, i32 %i
  %a = atomicrmw or ptr addrspace(1) %p, i32 %x monotonic
  %b = atomicrmw and ptr addrspace(1) %p, i32 %x monotonic
  %c = atomicrmw max ptr addrspace(1) %p, i32 %x monotonic
  %d = atomicrmw sub ptr addrspace(1) %p, i32 %x monotonic
  %e = atomicrmw xor ptr addrspace(1) %p, i32 %x syncscope("agent") monotonic
  %f = atomicrmw uinc_wrap ptr addrspace(1) %p, i32 %x monotonic
  ret void
}
