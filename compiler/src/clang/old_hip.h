// HIP 5's headers, the only ones that Debian has, call these functions, which ROCm 6's device libraries dropped.
// They are inline, so a program that does not call them gets nothing.
#define WAVEKIT_FENCE(scope)                                                                                           \
    (order == __ATOMIC_ACQUIRE   ? __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, scope)                                     \
     : order == __ATOMIC_RELEASE ? __builtin_amdgcn_fence(__ATOMIC_RELEASE, scope)                                     \
                                 : __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, scope))

__attribute__((device)) inline void __wavekit_fence(unsigned, int, int) __asm__("__atomic_work_item_fence");
__attribute__((device)) inline void __wavekit_fence(unsigned, int order, int scope) {
    if (order == __ATOMIC_RELAXED) return;
    if (scope == __OPENCL_MEMORY_SCOPE_WORK_GROUP) WAVEKIT_FENCE("workgroup");
    else if (scope == __OPENCL_MEMORY_SCOPE_DEVICE) WAVEKIT_FENCE("agent");
    else WAVEKIT_FENCE("");
}
#undef WAVEKIT_FENCE

__attribute__((device)) inline _Float16 __wavekit_reciprocal(_Float16) __asm__("__llvm_amdgcn_rcp_f16");
__attribute__((device)) inline _Float16 __wavekit_reciprocal(_Float16 x) {
    return 1 / x;
}
