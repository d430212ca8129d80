// Uses of values that were never written.
#include <hip/hip_runtime.h>

// run: --global 64 --local 64 --arg buf:f32:64:unwritten --arg buf:f32:64
extern "C" __global__ void accumulates_into_a_new_buffer(float *sums, const float *in) {
    sums[threadIdx.x] += in[threadIdx.x];  // bug: uninit
}

// run: --global 64 --local 64 --arg buf:i32:16
extern "C" __global__ void bins_never_cleared(int *out) {
    __shared__ int bins[16];
    atomicAdd(&bins[threadIdx.x % 16], 1);
    __syncthreads();
    if (threadIdx.x < 16) out[threadIdx.x] = bins[threadIdx.x];  // bug: uninit
}

// run: --global 64 --local 64 --arg buf:f32:1 --arg buf:f32:50 --arg i32=50
extern "C" __global__ void tail_of_the_tile_not_filled(float *out, const float *in, int n) {
    __shared__ float tile[64];
    if (threadIdx.x < n) tile[threadIdx.x] = in[threadIdx.x];
    __syncthreads();
    if (threadIdx.x != 0) return;
    float sum = 0;
    for (int i = 0; i < 64; i++) sum += tile[i];  // bug: uninit
    *out = sum;
}

// run: --global 4 --local 4 --arg buf:i32:4 --arg buf:i32=1,5,2,7,1,0,3,3
extern "C" __global__ void private_counts_never_cleared(int *out, const int *in) {
    int counts[8];
    for (int i = 0; i < 8; i++) counts[in[i]]++;
    out[threadIdx.x] = counts[threadIdx.x] * 2;  // bug: uninit
}

// run: --global 64 --local 64 --arg buf:i32:64 --arg i32=0
extern "C" __global__ void flag_set_on_one_path_only(int *out, int wanted) {
    __shared__ int found;
    if (threadIdx.x + 1 == wanted) found = threadIdx.x;
    __syncthreads();
    if (found > 3) out[threadIdx.x] = 1;  // bug: uninit
}

// run: --global 64 --local 64 --arg buf:i32:1
// on: gfx942
extern "C" __global__ void rotation_written_for_32_lanes(int *out) {
    if (threadIdx.x < 32) {
        int before = __shfl(1 + (int)(threadIdx.x >> 6), threadIdx.x - 1);  // bug: uninit
        if (threadIdx.x == 0) *out = before;
    }
}

// run: --global 64 --local 64 --arg buf:f32:1 --arg buf:f32:20 --arg i32=20
extern "C" __global__ void shuffles_after_some_lanes_have_returned(float *out, const float *in, int n) {
    if (threadIdx.x >= n) return;
    float sum = in[threadIdx.x];
    for (int step = 16; step > 0; step /= 2) sum += __shfl_down(sum, step, 32);  // bug: uninit
    if (threadIdx.x == 0) *out = sum;
}

// run: --global 32 --local 32 --arg buf:i32:32 --arg buf:i32:32
extern "C" __global__ void shuffle_inside_a_branch(int *out, const int *in) {
    int mine = in[threadIdx.x] + threadIdx.x;
    if (threadIdx.x % 2 == 0) out[threadIdx.x] = __shfl_xor(mine, 1);  // bug: uninit
}
