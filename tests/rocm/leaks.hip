// Leaves what its comments say, and frees the rest in the ways that programs do.
#include <hip/hip_runtime.h>

#include "check.h"

// It is made before HIP starts, and frees its buffer only after `main`.
static struct Holder {
    void *buffer = nullptr;
    ~Holder() { (void)hipFree(buffer); }
} holder;

__global__ void allocate(void **blocks) {
    blocks[threadIdx.x] = malloc(24);  // leaks 4 times: memory from `malloc` in a kernel is never freed
}

__global__ void release_even(void **blocks) {
    if (threadIdx.x % 2 == 0) free(blocks[threadIdx.x]);
}

int main() {
    void **blocks, *lost, *pooled;
    OK(hipMalloc(&holder.buffer, 64));
    OK(hipMalloc(&blocks, 8 * sizeof(void *)));
    for (int round = 0; round < 3; round++) {
        OK(hipMalloc(&lost, 100));  // leaks 2 times: 200 bytes of device memory are never freed
    }
    OK(hipFree(lost));
    hipStream_t stream;
    OK(hipStreamCreate(&stream));
    OK(hipMallocAsync(&pooled, 1000, stream));
    OK(hipFreeAsync(pooled, stream));
    allocate<<<1, 8>>>(blocks);
    release_even<<<1, 8>>>(blocks);
    OK(hipFree(blocks));
}
