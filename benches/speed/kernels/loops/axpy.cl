// y = a * x + y, in a loop that strides over the grid.
// launch: --global 256 --local 128 --arg buf:f32:8000:random=-4..4 --arg buf:f32:8000:random=-4..4
// launch: --arg f32=1.5 --arg i32=8000
kernel void axpy(global float *y, global const float *x, float a, int n) {
    for (int i = get_global_id(0); i < n; i += get_global_size(0))
        y[i] = a * x[i] + y[i];
}
