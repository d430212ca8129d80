// Launched as one group of 128 with `n` below that. Work-items that have returned do not count against a barrier.
#include <hip/hip_runtime.h>

#define KERNEL(name) extern "C" __global__ void name(int *out, int n)
#define ITEM ((int)threadIdx.x)

KERNEL(right_early_return) {
    __shared__ int tile[128];
    if (ITEM >= n) return;
    tile[ITEM] = ITEM;
    __syncthreads();
    int other = tile[n - 1 - ITEM];
    __syncthreads();
    tile[ITEM] = other;
    __syncthreads();
    out[ITEM] = tile[n - 1 - ITEM];
}

// The compiler makes one store of the two.
KERNEL(right_store_before_return) {
    __shared__ int tile[128];
    if (ITEM >= n) {
        out[ITEM] = -1;
        return;
    }
    tile[ITEM] = ITEM;
    __syncthreads();
    out[ITEM] = tile[n - 1 - ITEM];
}

KERNEL(right_return_in_a_loop) {
    for (int left = n; left > 0; left /= 2) {
        if (ITEM >= left) return;
        out[ITEM]++;
        __syncthreads();
    }
}

KERNEL(wrong_skips_the_first) {
    if (ITEM < n) __syncthreads();
    out[ITEM] = 1;
    __syncthreads();
    out[ITEM] += out[127 - ITEM];
}

KERNEL(wrong_skips_and_reads) {
    __shared__ int tile[128];
    tile[ITEM] = ITEM;
    if (ITEM != n) __syncthreads();
    out[ITEM] = tile[127 - ITEM];
}
