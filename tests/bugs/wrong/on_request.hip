// What `--check all` leaves out, since a correct program may do it.
#include <hip/hip_runtime.h>

// run: --global 16 --local 16 --arg buf:f32:16 --arg buf:f32:68 --arg i32=1 --check misaligned
extern "C" __global__ void vector_load_at_an_odd_offset(float *out, const float *in, int skipped) {
    float4 four = reinterpret_cast<const float4 *>(in + skipped)[threadIdx.x];  // bug: misaligned
    out[threadIdx.x] = four.x + four.y + four.z + four.w;
}

// run: --global 8 --local 8 --arg buf:u32:8 --arg buf:u8:64 --check misaligned
extern "C" __global__ void word_from_a_packed_record(unsigned *out, const char *records) {
    out[threadIdx.x] = *reinterpret_cast<const unsigned *>(records + 5 * threadIdx.x + 1);  // bug: misaligned
}

// run: --global 8 --local 8 --arg buf:i32:8 --arg i32=16 --check leaks
extern "C" __global__ void returns_early_without_free(int *out, int n) {
    int *scratch = static_cast<int *>(malloc(n * sizeof(int)));  // bug: leaks
    for (int i = 0; i < n; i++) scratch[i] = i * threadIdx.x;
    if (scratch[n / 2] == 0) return;
    out[threadIdx.x] = scratch[n - 1];
    free(scratch);
}

// run: --global 2 --local 2 --arg buf:f32:2 --arg i32=2000 --check leaks
extern "C" __global__ void large_array_never_deleted(float *out, int n) {
    float *row = new float[n];  // bug: leaks
    for (int i = 0; i < n; i += 100) row[i] = i;
    out[threadIdx.x] = row[100 * threadIdx.x];
}
