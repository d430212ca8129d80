// y = alpha * A * x + beta * y, with a work-item for each row.
// launch: --global 128 --local 64 --arg buf:f32:128:random=-2..2 --arg buf:f32:12800:random=-2..2
// launch: --arg buf:f32:100:random=-2..2 --arg f32=2 --arg f32=0.5 --arg i32=120 --arg i32=100
kernel void gemv(global float *restrict y, global const float *restrict a,
                 global const float *restrict x, float alpha, float beta, int rows, int columns) {
    int row = get_global_id(0);
    if (row >= rows)
        return;
    float sum = 0;
    for (int column = 0; column < columns; column++)
        sum += a[row * columns + column] * x[column];
    y[row] = alpha * sum + beta * y[row];
}
