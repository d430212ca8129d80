// Convolves an image with a square filter of any radius, repeating the pixels at its edges.
// launch: --global 32,16 --local 16,8 --arg buf:f32:512 --arg buf:f32:512:random=0..4
// launch: --arg buf:f32:49:random=-1..1 --arg i32=32 --arg i32=16 --arg i32=3
kernel void convolution(global float *out, global const float *image, constant float *filter,
                        int width, int height, int radius) {
    int x = get_global_id(0);
    int y = get_global_id(1);
    float sum = 0;
    for (int dy = -radius; dy <= radius; dy++) {
        int row = clamp(y + dy, 0, height - 1);
        for (int dx = -radius; dx <= radius; dx++) {
            int column = clamp(x + dx, 0, width - 1);
            sum += image[row * width + column] * filter[(dy + radius) * (2 * radius + 1) + dx + radius];
        }
    }
    out[y * width + x] = sum;
}
