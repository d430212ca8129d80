// Inline assembly that lacks a wait. The native back end would add it, and LLVM does not.

// run: --global 64 --local 64 --arg buf:i32:64 --arg buf:i32:64
// on: llvm
kernel void global_load_without_a_wait(global int *out, global const int *in) {
    int i = get_global_id(0), value;
#ifdef __gfx1100__
    __asm__ volatile("global_load_b32 %0, %1, off" : "=&v"(value) : "v"(in + i) : "memory");
#else
    __asm__ volatile("global_load_dword %0, %1, off" : "=&v"(value) : "v"(in + i) : "memory");
#endif
    out[i] = value + 1;  // bug: waits
}

// run: --global 64 --local 64 --arg buf:i32:64 --arg local:256
// on: llvm
kernel void lds_read_with_the_wrong_counter(global int *out, local int *tile) {
    int i = get_local_id(0), value;
    tile[i] = i;
    barrier(CLK_LOCAL_MEM_FENCE);
    __asm__ volatile("ds_read_b32 %0, %1\ns_waitcnt vmcnt(0)" : "=&v"(value) : "v"(tile + 63 - i) : "memory");  // bug: waits
    out[i] = value + 1;
}

// run: --global 64 --local 64 --arg buf:i32:64
// on: llvm
kernel void permute_without_a_wait(global int *out) {
    int i = get_local_id(0), value;
    __asm__ volatile("ds_bpermute_b32 %0, %1, %2" : "=&v"(value) : "v"(4 * (i ^ 1)), "v"(i));  // bug: waits
    out[i] = value * 3;
}
