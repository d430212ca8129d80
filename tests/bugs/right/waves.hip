// Lanes of one wave that work together.
#include <hip/hip_runtime.h>

__device__ int wave_sum(int value) {
    for (int step = warpSize / 2; step > 0; step /= 2) value += __shfl_down(value, step);
    return value;
}

// run: --global 256 --local 256 --arg buf:i32:1
// prints: 32640
extern "C" __global__ void block_sum_by_shuffles(int *out) {
    __shared__ int partial[8];
    int lane = threadIdx.x % warpSize, wave = threadIdx.x / warpSize;
    int sum = wave_sum(threadIdx.x);
    if (lane == 0) partial[wave] = sum;
    __syncthreads();
    if (wave == 0) sum = wave_sum(lane < blockDim.x / warpSize ? partial[lane] : 0);
    if (threadIdx.x == 0) *out = sum;
}

// run: --global 128 --local 128 --arg buf:i32:1
// prints: 8128
extern "C" __global__ void warp_synchronous_reduction(int *out) {
    __shared__ int sums[128];
    int i = threadIdx.x;
    sums[i] = i;
    __syncthreads();
    if (i < 64) sums[i] += sums[i + 64];
    __syncthreads();
    if (i < 32) {
        volatile int *last = sums;
        last[i] += last[i + 32];
        last[i] += last[i + 16];
        last[i] += last[i + 8];
        last[i] += last[i + 4];
        last[i] += last[i + 2];
        last[i] += last[i + 1];
    }
    if (i == 0) *out = sums[0];
}

// run: --global 32 --local 32 --arg buf:i32:1
// prints: 32
extern "C" __global__ void warp_synchronous_scan(int *out) {
    __shared__ volatile int sums[32];
    int i = threadIdx.x;
    sums[i] = 1;
    for (int step = 1; step < 32; step *= 2) {
        if (i >= step) sums[i] = sums[i] + sums[i - step];
    }
    if (i == 31) *out = sums[i];
}

// run: --global 32 --local 32 --arg buf:i32:32
extern "C" __global__ void exchange_with_a_wave_barrier(int *out) {
    __shared__ int slots[32];
    slots[threadIdx.x] = threadIdx.x;
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
    __builtin_amdgcn_wave_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
    out[threadIdx.x] = slots[31 - threadIdx.x];
}

// run: --global 64 --local 64 --arg buf:f32:64 --arg buf:f32:64
extern "C" __global__ void softmax_by_butterflies(float *out, const float *in) {
    float mine = in[threadIdx.x], most = mine;
    for (int mask = 16; mask > 0; mask /= 2) most = fmaxf(most, __shfl_xor(most, mask, 32));
    float power = __expf(mine - most), sum = power;
    for (int mask = 16; mask > 0; mask /= 2) sum += __shfl_xor(sum, mask, 32);
    out[threadIdx.x] = power / sum;
}

// run: --global 20 --local 20 --arg buf:i32:1
// prints: 20
extern "C" __global__ void scan_in_a_partial_wave(int *out) {
    int sum = 1;
    for (int step = 1; step < 32; step *= 2) {
        int below = __shfl_up(sum, step);
        if (threadIdx.x >= step) sum += below;
    }
    if (threadIdx.x == blockDim.x - 1) *out = sum;
}

// run: --global 64 --local 64 --arg buf:i32:1 --arg i32=20
// prints: 190
extern "C" __global__ void shuffles_whose_missing_lanes_are_dropped(int *out, int n) {
    if (threadIdx.x >= n) return;
    int sum = threadIdx.x;
    for (int step = 16; step > 0; step /= 2) {
        int above = __shfl_down(sum, step, 32);
        if (threadIdx.x + step < n) sum += above;
    }
    if (threadIdx.x == 0) *out = sum;
}

// run: --global 64 --local 64 --arg buf:i32:1
// prints: 120
extern "C" __global__ void only_the_first_lane_matters(int *out) {
    if (threadIdx.x >= 16) return;
    int sum = threadIdx.x;
    for (int step = 8; step > 0; step /= 2) sum += __shfl_down(sum, step);
    if (threadIdx.x == 0) *out = sum;
}

// run: --global 256 --local 128 --arg buf:i32:1 --arg buf:i32:86:unwritten
// prints: 86
extern "C" __global__ void one_atomic_for_each_wave(int *length, int *list) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i % 3 != 0) return;
    unsigned long long active = __ballot(1);
    int lane = __lane_id(), leader = __ffsll(active) - 1, start = 0;
    if (lane == leader) start = atomicAdd(length, __popcll(active));
    start = __shfl(start, leader);
    list[start + __popcll(active & ((1ull << lane) - 1))] = i;
}

// run: --global 64 --local 64 --arg buf:f64:64:unwritten --arg buf:f64=2.5
extern "C" __global__ void broadcast_of_a_double(double *out, const double *in) {
    double value = 0;
    if (threadIdx.x % warpSize == 0) value = *in;
    out[threadIdx.x] = __shfl(value, 0);
}

// run: --global 128 --local 128 --arg buf:i32:4
extern "C" __global__ void all_lanes_store_the_same_sum(int *out) {
    int sum = threadIdx.x;
    for (int mask = 16; mask > 0; mask /= 2) sum += __shfl_xor(sum, mask, 32);
    out[threadIdx.x / 32] = sum;
}

// run: --global 256 --local 256 --arg buf:i32:1
// prints: 86
extern "C" __global__ void barrier_that_counts(int *out) {
    int count = __syncthreads_count(threadIdx.x % 3 == 0);
    if (threadIdx.x == 0) *out = count;
}

// run: --global 128 --local 128 --shared 65024 --arg buf:i32:100 --arg i32=100
extern "C" __global__ void early_return_and_nearly_all_lds(int *out, int n) {
    __shared__ int fixed[128];
    extern __shared__ int dynamic[];
    if (threadIdx.x >= n) return;
    fixed[threadIdx.x] = threadIdx.x;
    dynamic[16255 - threadIdx.x] = threadIdx.x;
    __syncthreads();
    out[threadIdx.x] = fixed[n - 1 - threadIdx.x] + dynamic[16256 - n + threadIdx.x];
}
