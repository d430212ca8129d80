// The counting pass of a radix sort, with atomics in local memory and then in global memory.
// launch: --global 256 --local 128 --arg buf:u32:256 --arg buf:u32:8000:random=0..4294967296
// launch: --arg u32=8 --arg u32=8000
#define DIGITS 256

kernel void count_digits(global uint *totals, global const uint *keys, uint shift, uint count) {
    local uint counts[DIGITS];
    for (uint digit = get_local_id(0); digit < DIGITS; digit += get_local_size(0))
        counts[digit] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = get_global_id(0); i < count; i += get_global_size(0))
        atomic_inc(&counts[(keys[i] >> shift) % DIGITS]);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint digit = get_local_id(0); digit < DIGITS; digit += get_local_size(0))
        if (counts[digit] != 0)
            atomic_add(&totals[digit], counts[digit]);
}
