// Barriers that only some work-items reach.

// run: --global 128 --local 128 --arg buf:i32:128 --arg i32=100
kernel void returns_before_the_barrier(global int *out, int n) {
    local int tile[128];
    int i = get_local_id(0);
    if (i >= n) return;
    tile[i] = i;
    barrier(CLK_LOCAL_MEM_FENCE);  // bug: barrier
    out[i] = tile[i / 2];
}

// run: --global 128 --local 128 --arg buf:i32:1
kernel void barrier_inside_the_reduction_step(global int *out) {
    local int sums[128];
    int i = get_local_id(0);
    sums[i] = i;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (i < 64) {
        sums[i] += sums[i + 64];
        barrier(CLK_LOCAL_MEM_FENCE);  // bug: barrier
    }
    if (i == 0) *out = sums[0] + sums[1];
}

// run: --global 128 --local 128 --arg buf:i32:200 --arg i32=200
kernel void loop_count_differs_between_work_items(global int *out, int n) {
    for (int i = get_local_id(0); i < n; i += get_local_size(0)) {
        out[i] += 1;
        barrier(CLK_GLOBAL_MEM_FENCE);  // bug: barrier
    }
}
