// Sums the work-items' ids through blocks from ROCm's `malloc`. Each is freed, so that other waves get it again.
#include <hip/hip_runtime.h>

extern "C" __global__ void k(int *sum, int words, int rounds) {
    int id = blockIdx.x * blockDim.x + threadIdx.x;
    for (int round = 0; round < rounds; round++) {
        int *block = static_cast<int *>(malloc(words * sizeof(int)));
        block[words - 1] = id;
        asm volatile("" :: "v"(block) : "memory");
        atomicAdd(sum, block[words - 1]);
        free(block);
    }
}
