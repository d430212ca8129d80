// Work-items that use the same memory in no fixed order.

// run: --global 64 --local 64 --arg buf:i32:4
kernel void histogram_without_atomics(global int *bins) {
    bins[get_global_id(0) % 4]++;  // bug: race
}

// run: --global 16 --local 16 --arg buf:i32:1
kernel void everyone_stores_the_result(global int *out) {
    *out = get_global_id(0);  // bug: race
}

// run: --global 256 --local 256 --arg buf:i32:1
kernel void counter_zeroed_without_a_barrier(global int *out) {
    local int n;
    if (get_local_id(0) == 0) n = 0;  // bug: race
    atomic_inc(&n);  // bug: race
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) *out = n;
}

// run: --global 256 --local 64 --arg buf:i32:1
kernel void first_group_zeroes_the_total(global int *total) {
    if (get_global_id(0) == 0) *total = 0;  // bug: race
    barrier(CLK_GLOBAL_MEM_FENCE);
    atomic_add(total, 1);  // bug: race
}

// run: --global 256 --local 256 --arg buf:i32:1
kernel void reduction_without_barriers(global int *out) {
    local int sums[256];
    int i = get_local_id(0);
    sums[i] = i;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = 128; step > 0; step /= 2) {
        if (i < step) sums[i] += sums[i + step];  // bug: race
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (i == 0) *out = sums[0];
}

// run: --global 128 --local 128 --arg buf:f32:128 --arg buf:f32:512 --arg i32=4
kernel void tile_refilled_too_soon(global float *out, global const float *in, int tiles) {
    local float tile[128];
    int i = get_local_id(0);
    float sum = 0;
    for (int t = 0; t < tiles; t++) {
        tile[i] = in[t * 128 + i] + t;  // bug: race
        barrier(CLK_LOCAL_MEM_FENCE);
        sum += tile[127 - i];  // bug: race
    }
    out[i] = sum;
}

// run: --global 256 --local 64 --arg buf:f32:257
kernel void smooth_in_place(global float *values) {
    int i = get_global_id(0);
    values[i] = 1 + (values[i] + values[i + 1]) / 2;  // bug: race
}

// run: --global 256 --local 64 --arg buf:i32:1
kernel void groups_add_without_atomics(global int *total) {
    if (get_local_id(0) == 0) *total += get_group_id(0) + 1;  // bug: race
}

// run: --global 8 --local 8 --arg buf:i32:1 --arg buf:i32=3,1,4,1,5,9,2,6
kernel void maximum_by_compare_and_store(global int *best, global const int *in) {
    int mine = in[get_global_id(0)];
    if (mine > *best) *best = mine;  // bug: race
}

// run: --global 32 --local 32 --arg buf:u32:1
kernel void bits_set_without_atomics(global uint *mask) {
    *mask |= 1u << get_global_id(0);  // bug: race
}

// run: --global 8 --local 8 --arg buf:i32:8 --arg buf:i32=0,1,2,3,3,5,6,7
kernel void scatter_with_a_repeated_index(global int *out, global const int *where) {
    out[where[get_global_id(0)]] = get_global_id(0) + 1;  // bug: race
}
