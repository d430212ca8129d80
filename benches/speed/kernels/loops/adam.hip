// A step of the Adam optimiser, in a loop that strides over the grid.
// launch: --global 256 --local 128 --arg buf:f32:4000:random=-2..2 --arg buf:f32:4000:random=-1..1
// launch: --arg buf:f32:4000:random=0..1 --arg buf:f32:4000:random=-1..1 --arg f32=0.01 --arg u64=4000
#include <hip/hip_runtime.h>

extern "C" __global__ void adam(float *__restrict__ weights, float *__restrict__ means,
                                float *__restrict__ variances, const float *__restrict__ gradients,
                                float rate, size_t count) {
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += blockDim.x * gridDim.x) {
        float gradient = gradients[i];
        means[i] = fmaf(0.9f, means[i], 0.1f * gradient);
        variances[i] = fmaf(0.999f, variances[i], 0.001f * gradient * gradient);
        weights[i] -= rate * means[i] / (sqrtf(variances[i]) + 1e-8f);
    }
}
