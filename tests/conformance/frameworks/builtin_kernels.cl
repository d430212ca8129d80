// Kernels that reach instructions which neither Triton nor IREE uses. builtin_cases.py chooses one
// with -D, and gives it the names in capitals.

#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define VECTOR(type, length) type __attribute__((ext_vector_type(length)))
#define LANE __builtin_amdgcn_workitem_id_x()

typedef VECTOR(uint, 6) uint6;
typedef VECTOR(float, 32) float32;
typedef VECTOR(half, 32) half32;
typedef VECTOR(__bf16, 32) bfloat32;
typedef VECTOR(__bf16, 2) bfloat2;
typedef VECTOR(__bf16, 8) bfloat8;
typedef VECTOR(__bf16, 16) bfloat16;

// One call in each lane. A, B and C are the types of its inputs, beside one more word, and D that of
// its result. Each lies in memory without padding.
#ifdef CALL
#define LOAD(type, name, words)                                                   \
    union { type value; uint word[words]; } name##_bits;                          \
    _Pragma("unroll") for (int i = 0; i < words; i++)                             \
        name##_bits.word[i] = name##_words[LANE * words + i];                     \
    type name = name##_bits.value

kernel void call(global const uint *a_words, global const uint *b_words, global const uint *c_words,
                 global const uint *e_words, global uint *out) {
    LOAD(A, a, A_WORDS);
    LOAD(B, b, B_WORDS);
    LOAD(C, c, C_WORDS);
    LOAD(uint, e, 1);
    union { D value; uint word[D_WORDS]; } d = {CALL};
#pragma unroll
    for (int i = 0; i < D_WORDS; i++) out[LANE * D_WORDS + i] = d.word[i];
}
#endif

// Reverses a group's data by way of LDS, which loads of SIZE bytes fill.
#ifdef SIZE
kernel void reverse(global uint *in, global uint *out) {
    enum { WORDS = SIZE / 4, COUNT = 128 * WORDS };
    local uint tile[COUNT];
    uint wave_start = __builtin_amdgcn_readfirstlane(LANE) * WORDS;
    __builtin_amdgcn_global_load_lds(in + LANE * WORDS, tile + wave_start, SIZE, 0, 0);
    __builtin_amdgcn_s_waitcnt(0);
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
    for (int i = LANE; i < COUNT; i += 128) out[i] = tile[COUNT - 1 - i];
}
#endif

// Loads a matrix of 16 by 16 that is stored by rows as WMMA's B, and multiplies A by it.
#ifdef TRANSPOSED_HALVES
kernel void product(global const half8 *a, global half8 *b, global float *out) {
    uint line = LANE % 16, side = LANE / 16;
    half8 right = __builtin_amdgcn_global_load_tr_b128_v8f16(b + 2 * (LANE % 8 + 8 * side) + line / 8);
    float8 sums = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12(a[2 * line + side], right, (float8)0);
#pragma unroll
    for (int i = 0; i < 8; i++) out[(8 * side + i) * 16 + line] = sums[i];
}
#endif
