// Turns a square image by a quarter, without local memory.
kernel void rotate_image(global uint *out, global const uint *in, int n) {
    int x = get_global_id(0), y = get_global_id(1);
    out[y * n + x] = in[(n - 1 - x) * n + y];
}
