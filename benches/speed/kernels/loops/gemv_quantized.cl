// A matrix of 4-bit weights, with a scale for each 32 of them, times a vector.
// launch: --global 128 --local 64 --arg buf:f32:128 --arg buf:u8:16384:random=0..256
// launch: --arg buf:f32:1024:random=0..1 --arg buf:f32:256:random=-2..2 --arg i32=8
#define BLOCK 32

kernel void gemv_quantized(global float *y, global const uchar *weights, global const float *scales,
                           global const float *x, int blocks) {
    int row = get_global_id(0);
    float sum = 0;
    for (int block = 0; block < blocks; block++) {
        global const uchar *packed = weights + (row * blocks + block) * (BLOCK / 2);
        global const float *values = x + block * BLOCK;
        float partial = 0;
        for (int i = 0; i < BLOCK / 2; i++) {
            partial += ((packed[i] & 15) - 8) * values[2 * i];
            partial += ((packed[i] >> 4) - 8) * values[2 * i + 1];
        }
        sum += partial * scales[row * blocks + block];
    }
    y[row] = sum;
}
