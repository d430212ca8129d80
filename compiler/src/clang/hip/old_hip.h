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

// Depending on its version, clang's own header declares these or does not.
#if __CLANG_HIP_RUNTIME_WRAPPER_INCLUDED__
template <typename Halves> __attribute__((device)) inline Halves __wavekit_reciprocal(Halves x) {
    return 1 / x;
}
#define __llvm_amdgcn_rcp_f16 __wavekit_reciprocal
#define __llvm_amdgcn_rcp_2f16 __wavekit_reciprocal
#endif

// Their atomicInc and atomicDec declare and then call an intrinsic that LLVM 17 dropped. The last argument tells the
// declaration, where it is `bool`, from the call, where it is `false`.
#define __builtin_amdgcn_atomic_inc(at, limit, order, scope, last) WAVEKIT_WRAP_##last(inc, at, limit, order)
#define __builtin_amdgcn_atomic_dec(at, limit, order, scope, last) WAVEKIT_WRAP_##last(dec, at, limit, order)
#define WAVEKIT_WRAP_bool(name, at, limit, order) __wavekit_never_called_##name(at, limit, order)
#define WAVEKIT_WRAP_false(name, at, limit, order) __builtin_amdgcn_atomic_##name##32(at, limit, order, "agent")
