// D = A * B + C by one wave, with the tiles spread over its lanes as AMD's manuals lay them out.
// A is SIDE x DEPTH, B is DEPTH x SIDE, and each lane has RUN of the factors and SUMS of the sums.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define VECTOR(type, length) type __attribute__((ext_vector_type(length)))
#define BRAIN(x) (short)(as_uint(x) >> 16)
#define SAME(x) (x)

#define PRODUCT(name, SIDE, DEPTH, RUN, SUMS, Factor, narrow, Sum, first_k, row_of_sum, multiply) \
    kernel void name(global float *d, global float *a, global float *b, global float *c) {       \
        int lane = get_local_id(0), place = lane % SIDE, group = lane / SIDE;                    \
        VECTOR(Factor, RUN) x, y;                                                                \
        VECTOR(Sum, SUMS) sum;                                                                   \
        for (int i = 0; i < RUN; i++) {                                                          \
            x[i] = narrow(a[place * DEPTH + first_k + i]);                                       \
            y[i] = narrow(b[(first_k + i) * SIDE + place]);                                      \
        }                                                                                        \
        for (int i = 0; i < SUMS; i++)                                                           \
            sum[i] = c[(row_of_sum) * SIDE + place];                                             \
        sum = multiply;                                                                          \
        for (int i = 0; i < SUMS; i++)                                                           \
            d[(row_of_sum) * SIDE + place] = sum[i];                                             \
    }

#if defined(__GFX9__)
#define MFMA(shape, x, y) __builtin_amdgcn_mfma_##shape(x, y, sum, 0, 0, 0)
#define IN_FOURS (i % 4 + 4 * group + 8 * (i / 4))
PRODUCT(f32_16_4, 16, 4, 1, 4, float, SAME, float, group, IN_FOURS, MFMA(f32_16x16x4f32, x[0], y[0]))
PRODUCT(f32_32_2, 32, 2, 1, 16, float, SAME, float, group, IN_FOURS, MFMA(f32_32x32x2f32, x[0], y[0]))
PRODUCT(f16_16_16, 16, 16, 4, 4, half, SAME, float, 4 * group, IN_FOURS, MFMA(f32_16x16x16f16, x, y))
PRODUCT(f16_32_8, 32, 8, 4, 16, half, SAME, float, 4 * group, IN_FOURS, MFMA(f32_32x32x8f16, x, y))
#ifndef __gfx908__
PRODUCT(f64_16_4, 16, 4, 1, 4, double, SAME, double, group, group + 4 * i, MFMA(f64_16x16x4f64, x[0], y[0]))
PRODUCT(bf16_16_16, 16, 16, 4, 4, short, BRAIN, float, 4 * group, IN_FOURS, MFMA(f32_16x16x16bf16_1k, x, y))
#endif
#ifdef __gfx942__
PRODUCT(i8_16_32, 16, 32, 8, 4, char, SAME, int, 8 * group, IN_FOURS, MFMA(i32_16x16x32_i8, as_long(x), as_long(y)))
#else
PRODUCT(i8_16_16, 16, 16, 4, 4, char, SAME, int, 4 * group, IN_FOURS, MFMA(i32_16x16x16i8, as_int(x), as_int(y)))
#endif

#elif defined(__GFX11__)
#define WMMA(sum, factor, ...) __builtin_amdgcn_wmma_##sum##_16x16x16_##factor##_w32(__VA_ARGS__)
PRODUCT(f16_16_16, 16, 16, 16, 8, half, SAME, float, 0, 2 * i + group, WMMA(f32, f16, x, y, sum))
PRODUCT(bf16_16_16, 16, 16, 16, 8, short, BRAIN, float, 0, 2 * i + group, WMMA(f32, bf16, x, y, sum))
PRODUCT(i8_16_16, 16, 16, 16, 8, char, SAME, int, 0, 2 * i + group, WMMA(i32, iu8, 1, as_int4(x), 1, as_int4(y), sum, 0))

#else
#define WMMA(sum, factor, ...) __builtin_amdgcn_wmma_##sum##_16x16x16_##factor##_w32_gfx12(__VA_ARGS__)
PRODUCT(f16_16_16, 16, 16, 8, 8, half, SAME, float, 8 * group, 8 * group + i, WMMA(f32, f16, x, y, sum))
PRODUCT(bf16_16_16, 16, 16, 8, 8, short, BRAIN, float, 8 * group, 8 * group + i, WMMA(f32, bf16, x, y, sum))
PRODUCT(i8_16_16, 16, 16, 8, 8, char, SAME, int, 8 * group, 8 * group + i,
        WMMA(i32, iu8, 1, as_int2(x), 1, as_int2(y), sum, 0))
#endif
