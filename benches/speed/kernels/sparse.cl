// A sparse matrix in compressed rows, times a vector.
kernel void sparse(global float *out, global const uint *starts, global const uint *columns,
                   global const float *values, global const float *vector) {
    int row = get_global_id(0);
    float sum = 0;
    for (uint at = starts[row]; at < starts[row + 1]; at++)
        sum += values[at] * vector[columns[at]];
    out[row] = sum;
}
