// Accesses outside a buffer or an array.

// run: --global 128 --local 64 --arg buf:f32:100 --arg buf:f32:100 --arg i32=100
kernel void guard_lets_one_through(global float *y, global const float *x, int n) {
    int i = get_global_id(0);
    if (i <= n) y[i] += 2 * x[i];  // bug: bounds
}

// run: --global 64 --local 64 --arg buf:f32:64 --arg buf:f32:64
kernel void stencil_without_an_edge(global float *out, global const float *in) {
    int i = get_global_id(0);
    out[i] = in[i] - in[i - 1];  // bug: bounds
}

// run: --global 16,8 --local 8,8 --arg buf:f32:128 --arg buf:f32:128 --arg i32=16
kernel void transpose_with_the_wrong_stride(global float *out, global const float *in, int width) {
    int x = get_global_id(0), y = get_global_id(1);
    out[x * width + y] = in[y * width + x];  // bug: bounds
}

// run: --global 8 --local 8 --arg buf:f32:30
kernel void vector_past_the_tail(global float *out) {
    vstore4((float4)(1), get_global_id(0), out);  // bug: bounds
}

constant float weights[4] = {0.1f, 0.2f, 0.3f, 0.4f};

// run: --global 64 --local 64 --arg buf:f32:64
kernel void table_too_short(global float *out) {
    int i = get_global_id(0);
    out[i] = weights[i % 5];  // bug: bounds
}

// run: --global 64 --local 64 --arg buf:f32:64 --arg buf:f32:66
kernel void tile_without_room_for_its_halo(global float *out, global const float *in) {
    local float tile[64];
    local float scale[64];
    int i = get_local_id(0);
    scale[i] = i;
    tile[i] = in[i];
    if (i < 2) tile[64 + i] = in[64 + i];  // bug: bounds
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = tile[63 - i] * scale[63 - i];
}

// run: --global 64 --local 64 --arg buf:i32:64
// also: uninit
kernel void scan_reads_before_its_array(global int *out) {
    local int keys[64];
    local int sums[64];
    int i = get_local_id(0);
    keys[i] = i;
    sums[i] = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    int left = sums[i - 1];  // bug: bounds
    out[i] = left + keys[63 - i];
}

// run: --global 64 --local 64 --arg buf:i32:64 --arg local:64 --arg local:256
kernel void local_argument_sized_in_elements(global int *out, local int *keys, local int *values) {
    int i = get_local_id(0);
    if (i < 32) keys[i] = i;  // bug: bounds
    values[i] = 2 * i;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = keys[i % 16] + values[63 - i];
}

// run: --global 64 --local 64 --arg buf:i32:64 --arg buf:i32:64
kernel void private_loop_runs_once_too_often(global int *out, global const int *in) {
    int squares[8], cubes[8];
    int id = get_global_id(0);
    for (int i = 0; i < 8; i++) cubes[i] = i * i * i + id;
    for (int i = 0; i <= 8; i++) squares[i] = i * i + id;  // bug: bounds
    out[id] = squares[in[id] & 7] + cubes[id & 7];
}

// run: --global 4 --local 4 --arg buf:u8:4 --arg buf:u32=7,42,999,123456
kernel void too_many_digits(global uchar *out, global const uint *in) {
    uchar digits[4];
    int count = 0;
    for (uint rest = in[get_global_id(0)]; rest > 0; rest /= 10)
        digits[count++] = rest % 10;  // bug: bounds
    out[get_global_id(0)] = digits[(count - 1) / 2];
}
