// Each group's part of a dot product: a strided loop, then a tree in local memory.
// launch: --global 512 --local 256 --arg buf:f32:2 --arg buf:f32:16000:random=-2..2
// launch: --arg buf:f32:16000:random=-2..2 --arg local:1024 --arg u32=16000
kernel void dot_product(global float *sums, global const float *a, global const float *b,
                        local float *partial, uint n) {
    size_t item = get_local_id(0);
    float sum = 0;
    for (size_t i = get_global_id(0); i < n; i += get_global_size(0))
        sum += a[i] * b[i];
    partial[item] = sum;
    for (size_t step = get_local_size(0) / 2; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item < step)
            partial[item] += partial[item + step];
    }
    if (item == 0)
        sums[get_group_id(0)] = partial[0];
}
