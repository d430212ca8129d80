// Running sums within each work-group, and the largest total by an atomic.
kernel void scan(global uint *out, global const uint *in) {
    local uint sums[256];
    uint item = get_local_id(0), id = get_global_id(0);
    sums[item] = in[id] % 1000;
    for (uint step = 1; step < get_local_size(0); step *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        uint before = item >= step ? sums[item - step] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        sums[item] += before;
    }
    out[id + 1] = sums[item];
    if (item == get_local_size(0) - 1)
        atomic_max(&out[0], sums[item]);
}
