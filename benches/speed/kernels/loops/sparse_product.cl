// y = A * x for a matrix in compressed sparse rows, which differ in length.
// launch: --global 256 --local 64 --arg buf:f32:256 --arg buf:i32:257:rising=0..32
// launch: --arg buf:i32:8192:random=0..256 --arg buf:f32:8192:random=-2..2 --arg buf:f32:256:random=-2..2
kernel void sparse_product(global float *y, global const int *starts, global const int *columns,
                           global const float *values, global const float *x) {
    int row = get_global_id(0);
    float sum = 0;
    for (int i = starts[row]; i < starts[row + 1]; i++)
        sum += values[i] * x[columns[i]];
    y[row] = sum;
}
