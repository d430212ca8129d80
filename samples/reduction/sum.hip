// Adds up an array: within each wave by shuffles, and across waves by one atomic each.

#include <hip/hip_runtime.h>

__device__ unsigned long long total;

extern "C" __global__ void sum(const unsigned *values, unsigned length) {
    unsigned long long own = 0;
    for (unsigned index = blockIdx.x * blockDim.x + threadIdx.x; index < length; index += gridDim.x * blockDim.x) {
        own += values[index];
    }
    for (int distance = warpSize / 2; distance > 0; distance /= 2) own += __shfl_down(own, distance);
    if (threadIdx.x % warpSize == 0) atomicAdd(&total, own);
}
