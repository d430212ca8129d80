// Layouts of data, and private arrays.

typedef struct {
    char tag;
    double weight;
    short count;
} Record;

// run: --global 64 --local 64 --arg buf:u8:1536:unwritten
kernel void padded_struct_through_lds(global Record *out) {
    local Record staged[64];
    int i = get_local_id(0);
    staged[i].tag = i;
    staged[i].weight = i;
    staged[i].count = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = staged[63 - i];
}

// run: --global 16 --local 16 --arg buf:u8:384:unwritten
kernel void padded_struct_from_a_private_array(global Record *out) {
    Record records[4];
    for (int k = 0; k < 4; k++) {
        records[k].tag = k;
        records[k].weight = 0.5 * k;
        records[k].count = get_global_id(0);
    }
    out[get_global_id(0)] = records[get_global_id(0) % 4];
}

// run: --global 21 --local 21 --arg buf:f32:63:unwritten --arg buf:f32:63
kernel void packed_triples(global float *out, global const float *in) {
    vstore3(2 * vload3(get_global_id(0), in), get_global_id(0), out);
}

// run: --global 256 --local 64 --arg buf:u8:250:unwritten --arg i32=250
kernel void neighbouring_bytes(global uchar *out, int n) {
    int i = get_global_id(0);
    if (i < n) out[i] = i;
}

// run: --global 128 --local 64 --arg buf:f32:1001 --arg i32=1001
kernel void vectors_and_then_a_tail(global float *values, int n) {
    int i = get_global_id(0);
    for (int at = i; at < n / 4; at += get_global_size(0)) vstore4(vload4(at, values) + 1, at, values);
    if (i < n % 4) values[n - 1 - i] += 1;
}

// run: --global 2 --local 2 --arg buf:i32:2 --arg buf:i32=9,3,7,1,5,2,8,4,6,0
// prints: 5 4
kernel void median_by_insertion(global int *out, global const int *in) {
    int window[5];
    for (int k = 0; k < 5; k++) {
        int value = in[5 * get_global_id(0) + k], at = k;
        for (; at > 0 && window[at - 1] > value; at--) window[at] = window[at - 1];
        window[at] = value;
    }
    out[get_global_id(0)] = window[2];
}

// run: --global 3 --local 3 --arg buf:i32:3 --arg buf:u32=7,4294967295,120
// prints: 7 4 1
kernel void digits_in_a_byte_array(global int *out, global const uint *in) {
    char digits[10];
    int count = 0;
    for (uint rest = in[get_global_id(0)]; rest > 0; rest /= 10) digits[count++] = rest % 10;
    out[get_global_id(0)] = digits[count - 1];
}

// run: --global 3 --local 3 --arg buf:f32:3:unwritten --arg buf:i32=0,2,2,5 --arg buf:i32=0,2,0,1,2 --arg buf:f32=1,2,3
// prints: 4 0 6
kernel void sparse_rows(global float *y, global const int *starts, global const int *columns, global const float *x) {
    int row = get_global_id(0);
    float sum = 0;
    for (int k = starts[row]; k < starts[row + 1]; k++) sum += x[columns[k]];
    y[row] = sum;
}

// run: --global 256 --local 64 --arg buf:i32:1
// prints: 1
kernel void everyone_raises_the_same_flag(global int *changed) {
    if (get_global_id(0) % 5 == 0) *changed = 1;
}

// run: --global 128 --local 64 --arg buf:f32:258 --arg i32=1
kernel void red_black_update_in_place(global float *grid, int colour) {
    int i = 2 * get_global_id(0) + colour;
    grid[i] = 1 + (grid[i - 1] + grid[i + 1]) / 2;
}

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

// run: --global 1 --local 1 --arg buf:f32:1 --arg buf:f16=1,2,3,4
// prints: 3
kernel void halves_in_a_private_array(global float *out, global const half *in) {
    volatile half copies[4];
    for (int k = 0; k < 4; k++) copies[k] = in[k];
    *out = vload_half(2, (private half *)copies);
}
