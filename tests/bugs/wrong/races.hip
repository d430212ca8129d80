// Work-items that use the same memory in no fixed order.
#include <hip/hip_runtime.h>

// run: --global 32 --local 32 --arg buf:i32:8
extern "C" __global__ void shared_histogram_without_atomics(int *out) {
    __shared__ int bins[8];
    if (threadIdx.x < 8) bins[threadIdx.x] = 0;
    __syncthreads();
    bins[threadIdx.x % 8] += 1;  // bug: race
    __syncthreads();
    if (threadIdx.x < 8) out[threadIdx.x] = bins[threadIdx.x];
}

// run: --global 32 --local 32 --arg buf:i32:32 --arg buf:i32:1
extern "C" __global__ void append_without_atomics(int *list, int *length) {
    if (threadIdx.x % 3 == 0) list[(*length)++] = threadIdx.x;  // bug: race
}

// run: --global 256 --local 256 --arg buf:i32:16
extern "C" __global__ void bins_cleared_without_a_barrier(int *out) {
    __shared__ int bins[16];
    if (threadIdx.x < 16) bins[threadIdx.x] = 0;  // bug: race
    atomicAdd(&bins[threadIdx.x % 16], 1);  // bug: race
    __syncthreads();
    if (threadIdx.x < 16) out[threadIdx.x] = bins[threadIdx.x];
}

// run: --global 256 --local 256 --arg buf:i32:256
extern "C" __global__ void count_read_without_a_barrier(int *out) {
    __shared__ int count;
    if (threadIdx.x == 0) count = 0;
    __syncthreads();
    atomicAdd(&count, 1);  // bug: race
    out[threadIdx.x] = count;  // bug: race
}

// run: --global 256 --local 256 --arg buf:f32:256 --arg buf:f32=3
// also: uninit
extern "C" __global__ void broadcast_without_a_barrier(float *out, const float *in) {
    __shared__ float scale;
    if (threadIdx.x == 0) scale = 1 / *in;  // bug: race
    out[threadIdx.x] = threadIdx.x * scale;  // bug: race
}

// run: --global 256 --local 256 --arg buf:i32:256
extern "C" __global__ void scan_in_place(int *out) {
    __shared__ int sums[256];
    sums[threadIdx.x] = 1;
    __syncthreads();
    for (unsigned step = 1; step < blockDim.x; step *= 2) {
        if (threadIdx.x >= step) sums[threadIdx.x] += sums[threadIdx.x - step];  // bug: race
        __syncthreads();
    }
    out[threadIdx.x] = sums[threadIdx.x];
}

// run: --global 256 --local 64 --arg buf:i32:1 --arg buf:i32:4 --arg buf:u32:1
extern "C" __global__ void last_block_without_a_fence(int *total, int *partial, unsigned *done) {
    if (threadIdx.x != 0) return;
    partial[blockIdx.x] = blockIdx.x + 1;  // bug: race
    if (atomicAdd(done, 1) == gridDim.x - 1) {
        int sum = 0;
        for (unsigned i = 0; i < gridDim.x; i++) sum += partial[i];  // bug: race
        *total = sum;
    }
}

// run: --global 128 --local 64 --arg buf:i32:128 --arg buf:i32:128
extern "C" __global__ void block_barrier_taken_for_a_grid_barrier(int *out, int *staged) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    staged[i] = i + 1;  // bug: race
    __syncthreads();
    out[i] = staged[127 - i];  // bug: race
}

// run: --global 128 --local 64 --arg buf:i32:128
extern "C" __global__ void block_index_forgotten(int *out) {
    out[threadIdx.x] = blockIdx.x + 1;  // bug: race
}
