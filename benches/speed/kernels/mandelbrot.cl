// A loop whose trip count differs between neighbours. Without contraction, every device rounds alike.
#pragma OPENCL FP_CONTRACT OFF

kernel void mandelbrot(global uint *steps, int limit) {
    int column = get_global_id(0), row = get_global_id(1), width = get_global_size(0);
    float real = column * 0x3p-10f - 2.25f, imaginary = row * 0x3p-10f - 1.5f;
    float x = 0, y = 0;
    int step = 0;
    for (; step < limit && x * x + y * y < 4; step++) {
        float next = x * x - y * y + real;
        y = 2 * x * y + imaginary;
        x = next;
    }
    steps[row * width + column] = step;
}
