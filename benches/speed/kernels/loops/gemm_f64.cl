// c = a * b in double precision, straight from global memory.
// launch: --global 16,16 --local 16,4 --arg buf:f64:256 --arg buf:f64:1024:random=-2..2
// launch: --arg buf:f64:1024:random=-2..2 --arg i32=16 --arg i32=64
kernel void gemm_f64(global double *c, global const double *a, global const double *b, int n, int k) {
    int column = get_global_id(0);
    int row = get_global_id(1);
    double sum = 0;
#pragma unroll 4
    for (int i = 0; i < k; i++)
        sum += a[row * k + i] * b[i * n + column];
    c[row * n + column] = sum;
}
