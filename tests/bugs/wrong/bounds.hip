// Accesses outside a buffer or an array.
#include <hip/hip_runtime.h>

// run: --global 256 --local 128 --arg buf:f32:200
extern "C" __global__ void no_guard(float *out) {
    out[blockIdx.x * blockDim.x + threadIdx.x] = 1;  // bug: bounds
}

// run: --global 64 --local 64 --arg buf:f32:64
extern "C" __global__ void shared_array_smaller_than_the_block(float *out) {
    __shared__ __attribute__((aligned(256))) float few[32];
    __shared__ float many[64];
    many[threadIdx.x] = 1;
    __syncthreads();
    few[threadIdx.x] = 2;  // bug: bounds
    __syncthreads();
    out[threadIdx.x] = many[63 - threadIdx.x] + few[31 - threadIdx.x % 32];
}

// run: --global 16,8 --local 16,8 --arg buf:f32:128
// also: uninit
extern "C" __global__ void tile_indices_swapped(float *out) {
    __shared__ float a[8][16], b[8][16];
    int x = threadIdx.x, y = threadIdx.y;
    a[y][x] = x;
    b[y][x] = y;
    __syncthreads();
    float left = a[x][y];  // bug: bounds
    out[y * 16 + x] = left * b[7 - y][x];
}

// run: --global 64 --local 64 --shared 64 --arg buf:f32:64
extern "C" __global__ void dynamic_size_not_in_bytes(float *out) {
    extern __shared__ float staged[];
    staged[threadIdx.x] = threadIdx.x;  // bug: bounds
    __syncthreads();
    out[threadIdx.x] = staged[threadIdx.x / 4];
}

// run: --global 128 --local 128 --shared 512 --arg buf:i32:128
extern "C" __global__ void static_array_runs_into_the_dynamic_one(int *out) {
    __shared__ int flags[64];
    extern __shared__ int values[];
    values[threadIdx.x] = threadIdx.x;
    __syncthreads();
    flags[threadIdx.x] = 1;  // bug: bounds
    __syncthreads();
    out[threadIdx.x] = values[127 - threadIdx.x] + flags[threadIdx.x / 2];
}

// run: --global 4 --local 4 --arg buf:i32:16 --arg buf:f32=0,0.25,0.5,1
extern "C" __global__ void last_bin_is_one_too_far(int *out, const float *in) {
    __shared__ int bins[16];
    __shared__ int total;
    for (int i = threadIdx.x; i < 16; i += blockDim.x) bins[i] = 0;
    if (threadIdx.x == 0) total = 0;
    __syncthreads();
    atomicAdd(&bins[int(in[threadIdx.x] * 16)], 1);  // bug: bounds
    atomicAdd(&total, 1);
    __syncthreads();
    for (int i = threadIdx.x; i < 16; i += blockDim.x) out[i] = bins[i] * total;
}

// run: --global 2 --local 2 --arg buf:i32:2 --arg buf:i32=3,9
extern "C" __global__ void stack_overflows(int *out, const int *depths) {
    int stack[8], seen[8] = {};
    int top = 0;
    for (int level = 0; level < depths[threadIdx.x]; level++) {
        stack[top++] = level * level;  // bug: bounds
        seen[level % 8]++;
    }
    out[threadIdx.x] = stack[top / 2] + seen[top % 8];
}

__device__ __noinline__ void clear(float *row, int count) {
    for (int i = 0; i < count; i++) row[i] = 0;
}

// run: --global 64 --local 64 --arg buf:f32:64 --arg i32=6
extern "C" __global__ void helper_is_told_too_much(float *out, int count) {
    float sums[4], rest[4];
    clear(rest, 4);
    clear(sums, count);  // bug: bounds
    out[threadIdx.x] = sums[threadIdx.x % 4] + rest[threadIdx.x % 4];
}

// run: --global 64 --local 64 --arg buf:f32:64 --arg null
extern "C" __global__ void optional_input_is_null(float *out, const float *bias) {
    out[threadIdx.x] += bias[threadIdx.x];  // bug: bounds
}
