// Scales rows of halves, adds a bias to each column and clamps at zero.
// launch: --global 256 --local 64 --arg buf:f16:8000 --arg buf:f16:8000:random=-4..4
// launch: --arg buf:f16:2000:random=-1..1 --arg f32=0.5 --arg i32=2000
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

kernel void half_bias_relu(global half *out, global const half *in, global const half *bias,
                           float scale, int columns) {
    int start = get_group_id(0) * columns;
    for (int column = get_local_id(0); column < columns; column += get_local_size(0))
        out[start + column] = fmax(in[start + column] * (half)scale + bias[column], (half)0);
}
