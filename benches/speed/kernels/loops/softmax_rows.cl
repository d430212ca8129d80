// The softmax of each row, in three passes by one work-item.
// launch: --global 64 --local 64 --arg buf:f32:6400 --arg buf:f32:6400:random=-4..4 --arg i32=100
kernel void softmax_rows(global float *out, global const float *in, int columns) {
    in += get_global_id(0) * columns;
    out += get_global_id(0) * columns;
    float greatest = -INFINITY;
    for (int i = 0; i < columns; i++)
        greatest = fmax(greatest, in[i]);
    float sum = 0;
    for (int i = 0; i < columns; i++) {
        out[i] = exp(in[i] - greatest);
        sum += out[i];
    }
    for (int i = 0; i < columns; i++)
        out[i] /= sum;
}
