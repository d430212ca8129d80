// Multiplies 16 x 16 matrices of f16 again and again, into four sums.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

kernel void products(global float *out, int rounds) {
#ifdef __GFX11__
    half16 a = (half)(get_local_id(0) % 4), b = 0.5h;
    float8 sums[4] = {0.0f, 1.0f, 2.0f, 3.0f};
#define PRODUCT(sum) __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(a, b, sum)
#else
    half4 a = (half)(get_local_id(0) % 4), b = 0.5h;
    float4 sums[4] = {0.0f, 1.0f, 2.0f, 3.0f};
#define PRODUCT(sum) __builtin_amdgcn_mfma_f32_16x16x16f16(a, b, sum, 0, 0, 0)
#endif
    for (int round = 0; round < rounds; round++)
        for (int i = 0; i < 4; i++)
            sums[i] = PRODUCT(sums[i]);
    out[get_global_id(0)] = (sums[0] + sums[1] + sums[2] + sums[3]).x;
}
