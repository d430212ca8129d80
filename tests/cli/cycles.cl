// Kernels without a branch. Each takes 16 KiB, and leans on another part of the model.
#define TIMES_4(step) step(0) step(1) step(2) step(3)
#define TIMES_16(step) TIMES_4(step) TIMES_4(step) TIMES_4(step) TIMES_4(step)
#define TIMES_64(step) TIMES_16(step) TIMES_16(step) TIMES_16(step) TIMES_16(step)
#define ID __builtin_amdgcn_workitem_id_x()

kernel void chain(global void *buffer) {
    global float *data = buffer;
    float x = data[ID];
#define CHAIN(i) x = x * x + i;
    TIMES_64(CHAIN)
    data[ID] = x;
}

kernel void side_by_side(global void *buffer) {
    global float4 *data = buffer;
    float4 x = data[ID];
#define SIDE_BY_SIDE(i) x = x * x.yzwx + i;
    TIMES_64(SIDE_BY_SIDE)
    data[ID] = x;
}

kernel void doubles(global void *buffer) {
    global double *data = buffer;
    double x = data[ID];
#define DOUBLES(i) x = (x + i) / (x * x + 2);
    TIMES_16(DOUBLES)
    data[ID] = x;
}

kernel void roots(global void *buffer) {
    global float *data = buffer;
    float x = data[ID];
#define ROOTS(i) x = __builtin_amdgcn_rsqf(x + i) + (float)(int)(x * 3);
    TIMES_64(ROOTS)
    data[ID] = x;
}

kernel void integers(global void *buffer) {
    global ulong *data = buffer;
    ulong x = data[ID];
#define INTEGERS(i) x = (x ^ x >> (29 + i)) * 0x9e3779b97f4a7c15 + i;
    TIMES_16(INTEGERS)
    data[ID] = x;
}

kernel void loads_together(global void *buffer) {
    global float *data = buffer;
    float sum = 0;
    uint at = ID;
#define TOGETHER(i) sum += data[at += 64];
    TIMES_16(TOGETHER)
    data[ID] = sum;
}

kernel void loads_in_turn(global void *buffer) {
    global uint *data = buffer;
    uint at = ID;
#define IN_TURN(i) at = data[at % 1024 + i];
    TIMES_16(IN_TURN)
    data[ID] = at;
}

kernel void lds(global void *buffer) {
    global uint *data = buffer;
    volatile local uint shared[64];
    uint x = data[ID];
#define LDS(i) shared[ID] = x + i, x = shared[x % 64];
    TIMES_16(LDS)
    data[ID] = x;
}

kernel void matrices(global void *buffer) {
    global float4 *data = buffer;
    float4 x = data[ID], y = data[ID + 64];
#ifdef __gfx942__
#define MATRICES(i) \
    x = __builtin_amdgcn_mfma_f32_16x16x4f32(i, 2, x, 0, 0, 0), y = __builtin_amdgcn_mfma_f32_16x16x4f32(3, i, y, 0, 0, 0);
    TIMES_16(MATRICES)
#endif
    data[ID] = x + y;
}
