// Work-groups that share LDS, with the barriers that they need.

// run: --global 512 --local 256 --arg buf:i32:2
// prints: 32640 32640
kernel void tree_reduction(global int *out) {
    local int sums[256];
    int i = get_local_id(0);
    sums[i] = i;
    for (int step = 128; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (i < step) sums[i] += sums[i + step];
    }
    if (i == 0) out[get_group_id(0)] = sums[0];
}

// run: --global 128 --local 128 --arg buf:i32:1
// prints: 128
kernel void scan_with_two_buffers(global int *out) {
    local int first[128], second[128];
    local int *from = first, *to = second;
    int i = get_local_id(0);
    from[i] = 1;
    for (int step = 1; step < 128; step *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        to[i] = from[i] + (i >= step ? from[i - step] : 0);
        local int *swapped = from;
        from = to;
        to = swapped;
    }
    if (i == 127) *out = from[i];
}

// run: --global 128 --local 128 --arg buf:i32:1 --arg local:1024
// prints: 255
kernel void work_efficient_scan(global int *out, local int *tree) {
    int i = get_local_id(0), stride = 1;
    tree[2 * i] = tree[2 * i + 1] = 1;
    for (int active = 128; active > 0; active /= 2, stride *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (i < active) tree[stride * (2 * i + 2) - 1] += tree[stride * (2 * i + 1) - 1];
    }
    if (i == 0) tree[255] = 0;
    for (int active = 1; active < 256; active *= 2) {
        stride /= 2;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (i < active) {
            int a = stride * (2 * i + 1) - 1, b = stride * (2 * i + 2) - 1, left = tree[a];
            tree[a] = tree[b];
            tree[b] += left;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (i == 0) *out = tree[255];
}

// run: --global 32,32 --local 16,16 --arg buf:f32:900:unwritten --arg buf:f32:900 --arg i32=30
kernel void padded_transpose(global float *out, global const float *in, int n) {
    local float tile[16][17];
    int x = get_local_id(0), y = get_local_id(1);
    int left = get_group_id(0) * 16, top = get_group_id(1) * 16;
    if (left + x < n && top + y < n) tile[y][x] = in[(top + y) * n + left + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (top + x < n && left + y < n) out[(left + y) * n + top + x] = tile[x][y];
}

// run: --global 32,32 --local 16,16 --arg buf:f32:1024:unwritten --arg buf:f32:1024 --arg buf:f32:1024 --arg i32=32
kernel void tiled_product(global float *c, global const float *a, global const float *b, int n) {
    local float a_tile[16][16], b_tile[16][16];
    int x = get_local_id(0), y = get_local_id(1), column = get_global_id(0), row = get_global_id(1);
    float sum = 0;
    for (int t = 0; t < n; t += 16) {
        a_tile[y][x] = a[row * n + t + x] + t;
        b_tile[y][x] = b[(t + y) * n + column] + t;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < 16; k++) sum += a_tile[y][k] * b_tile[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    c[row * n + column] = sum;
}

// run: --global 128 --local 64 --arg buf:f32:128:unwritten --arg buf:f32:128 --arg i32=128
kernel void stencil_with_a_halo(global float *out, global const float *in, int n) {
    local float tile[66];
    int i = get_global_id(0), at = get_local_id(0) + 1;
    tile[at] = in[i];
    if (at == 1) tile[0] = i > 0 ? in[i - 1] : 0;
    if (at == 64) tile[65] = i + 1 < n ? in[i + 1] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = tile[at - 1] + 2 * tile[at] + tile[at + 1];
}

// run: --global 512 --local 128 --arg buf:i32:4
// prints: 128 128 128 128
kernel void histogram_in_lds(global int *out) {
    local int bins[4];
    if (get_local_id(0) < 4) bins[get_local_id(0)] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(&bins[get_global_id(0) % 4]);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) < 4) atomic_add(&out[get_local_id(0)], bins[get_local_id(0)]);
}

// run: --global 128 --local 128 --arg buf:i32:2
// prints: 0 127
kernel void bitonic_sort(global int *ends) {
    local int keys[128];
    int i = get_local_id(0);
    keys[i] = i * 37 % 128;
    for (int size = 2; size <= 128; size *= 2) {
        for (int step = size / 2; step > 0; step /= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            int other = i ^ step;
            if (other > i && (keys[i] > keys[other]) == ((i & size) == 0)) {
                int mine = keys[i];
                keys[i] = keys[other];
                keys[other] = mine;
            }
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (i < 2) ends[i] = keys[i * 127];
}

// run: --global 128 --local 128 --arg buf:i32:1
// prints: 1
kernel void any_through_a_flag(global int *out) {
    local int found;
    if (get_local_id(0) == 0) found = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) % 7 == 3) found = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) *out = found;
}

// run: --global 128 --local 128 --arg buf:f32:128 --arg buf:f32:128
kernel void asynchronous_copy(global float *out, global const float *in) {
    local float tile[128];
    event_t copied = async_work_group_copy(tile, in, 128, 0);
    wait_group_events(1, &copied);
    out[get_local_id(0)] = tile[127 - get_local_id(0)];
}

// run: --global 256 --local 256 --arg buf:i32:1
// prints: 32896
kernel void built_in_group_functions(global int *out) {
    int position = work_group_scan_inclusive_add(1);
    int sum = work_group_reduce_add(position);
    if (get_local_id(0) == 0) *out = sum;
}

// run: --global 64 --local 64 --arg buf:i32:1 --arg local:256 --arg local:64
// prints: 126
kernel void two_local_arguments(global int *out, local int *words, local uchar *bytes) {
    int i = get_local_id(0);
    words[i] = i;
    bytes[i] = i;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (i == 0) *out = words[63] + bytes[63];
}

// run: --global 256 --local 256 --arg buf:i32:1
// prints: 16382
kernel void all_of_the_lds(global int *out) {
    local int low[8192], high[8192];
    for (int i = get_local_id(0); i < 8192; i += 256) low[i] = high[i] = i;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) *out = low[8191 - *out] + high[8191 - *out];
}
