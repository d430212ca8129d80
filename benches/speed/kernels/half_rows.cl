// A matrix of 16-bit floats, stored by columns, times a vector of them.
kernel void half_rows(global float *out, global const half *matrix, global const half *vector, int n) {
    int row = get_global_id(0);
    float sum = 0;
    for (int column = 0; column < n; column++)
        sum += vload_half(column * n + row, matrix) * vload_half(column, vector);
    out[row] = sum;
}
