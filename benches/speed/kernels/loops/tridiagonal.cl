// Thomas's algorithm, with a system for each work-item: elimination, then substitution backwards.
// launch: --global 128 --local 64 --arg buf:f32:4096:random=-4..4 --arg buf:f32:4096:random=-1..1
// launch: --arg buf:f32:4096:random=4..8 --arg buf:f32:4096:random=-1..1 --arg i32=32
kernel void tridiagonal(global float *x, global const float *lower, global const float *diagonal,
                        global float *upper, int n) {
    int stride = get_global_size(0);
    int at = get_global_id(0);
    upper[at] /= diagonal[at];
    x[at] /= diagonal[at];
    for (int i = 1; i < n; i++) {
        at += stride;
        float pivot = diagonal[at] - lower[at] * upper[at - stride];
        upper[at] /= pivot;
        x[at] = (x[at] - lower[at] * x[at - stride]) / pivot;
    }
    for (int i = n - 2; i >= 0; i--) {
        at -= stride;
        x[at] -= upper[at] * x[at + stride];
    }
}
