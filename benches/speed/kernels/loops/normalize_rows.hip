// Layer normalisation, with a block for each row and sums that cross lanes.
// launch: --global 512 --local 128 --arg buf:f32:6000 --arg buf:f32:6000:random=-4..4
// launch: --arg buf:f32:1500:random=0..2 --arg buf:f32:1500:random=-1..1 --arg i32=1500
#include <hip/hip_runtime.h>

// Every processor's waves have at least this many lanes.
constexpr int LANES = 32;

static __device__ float block_sum(float value, float *partial) {
    for (int distance = LANES / 2; distance > 0; distance /= 2)
        value += __shfl_xor(value, distance, LANES);
    if (threadIdx.x % LANES == 0)
        partial[threadIdx.x / LANES] = value;
    __syncthreads();
    float sum = 0;
    for (unsigned i = 0; i < blockDim.x / LANES; i++)
        sum += partial[i];
    __syncthreads();
    return sum;
}

extern "C" __global__ void normalize_rows(float *out, const float *in, const float *gain,
                                          const float *bias, int columns) {
    __shared__ float partial[1024 / LANES];
    const float *row = in + blockIdx.x * columns;
    float sum = 0;
    for (int i = threadIdx.x; i < columns; i += blockDim.x)
        sum += row[i];
    float mean = block_sum(sum, partial) / columns;
    float squares = 0;
    for (int i = threadIdx.x; i < columns; i += blockDim.x)
        squares += (row[i] - mean) * (row[i] - mean);
    float scale = rsqrtf(block_sum(squares, partial) / columns + 1e-5f);
    for (int i = threadIdx.x; i < columns; i += blockDim.x)
        out[blockIdx.x * columns + i] = (row[i] - mean) * scale * gain[i] + bias[i];
}
