// HIP's headers convert small floats with gfx950's instructions on the GPU, and in software on the host. The two must agree.
// The results pass through the far end of gfx950's LDS.
#include <hip/hip_runtime.h>

#include <hip/hip_fp4.h>
#include <hip/hip_fp8.h>

#include <cmath>

#include "check.h"

constexpr int GROUP = 256, COUNT = 16 * GROUP, KINDS = 3, LDS_BYTES = 160 << 10;

struct Codes {
    unsigned of[KINDS];
};

__host__ __device__ Codes narrow(float x) {
    return {{
        __hip_cvt_float_to_fp8(x, __HIP_SATFINITE, __HIP_E4M3),
        __hip_cvt_float_to_fp8(x, __HIP_SATFINITE, __HIP_E5M2),
        __hip_cvt_float_to_fp4(x, __HIP_E2M1, hipRoundNearest) & 15u,
    }};
}

__global__ void convert(const float *in, Codes *out) {
    extern __shared__ Codes lds[];
    Codes *last = lds + LDS_BYTES / sizeof(Codes) - 1;
    int first = blockIdx.x * GROUP, item = threadIdx.x;
    last[-item] = narrow(in[first + item]);
    __syncthreads();
    out[first + GROUP - 1 - item] = last[item - (GROUP - 1)];
}

int main() {
    float *in;
    Codes *out;
    OK(hipHostMalloc(&in, COUNT * sizeof *in));
    OK(hipHostMalloc(&out, COUNT * sizeof *out));
    // Every value and every tie of each format, and what is too small or too large for all.
    for (int i = 0; i < COUNT; i++) in[i] = std::ldexp((i % 2 ? -1 : 1) * (1 + i / 2 % 32 / 32.0f), i / 64 - 32);
    convert<<<COUNT / GROUP, GROUP, LDS_BYTES>>>(in, out);
    OK(hipDeviceSynchronize());
    int right = 0;
    for (int i = 0; i < COUNT; i++) {
        for (int kind = 0; kind < KINDS; kind++) {
            unsigned expected = narrow(in[i]).of[kind], got = out[i].of[kind];
            if (got == expected) right++;
            else printf("kind %d of %g is %#x, not %#x\n", kind, in[i], got, expected);
        }
    }
    printf("%d right\n", right);
}
