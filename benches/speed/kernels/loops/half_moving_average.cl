// The mean of a window of halves, summed in single precision.
// launch: --global 256 --local 64 --arg buf:f16:256 --arg buf:f16:320:random=-8..8 --arg i32=48
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

kernel void half_moving_average(global half *means, global const half *samples, int window) {
    size_t first = get_global_id(0);
    float sum = 0;
    for (int i = 0; i < window; i++)
        sum += vload_half(first + i, samples);
    vstore_half(sum / window, first, means);
}
