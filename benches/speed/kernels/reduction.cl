// The sum of each work-group's 256 values, as a tree in local memory.
kernel void reduction(global uint *sums, global const uint *values) {
    local uint partial[256];
    uint item = get_local_id(0);
    partial[item] = values[get_global_id(0)];
    for (uint stride = get_local_size(0) / 2; stride > 0; stride /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item < stride)
            partial[item] += partial[item + stride];
    }
    if (item == 0)
        sums[get_group_id(0)] = partial[0];
}
