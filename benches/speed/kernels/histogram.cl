// Counts bytes with atomics: first in local memory, then in global memory.
kernel void histogram(global uint *counts, global const uint *words) {
    local uint group_counts[256];
    uint item = get_local_id(0), word = words[get_global_id(0)];
    group_counts[item] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int shift = 0; shift < 32; shift += 8)
        atomic_inc(&group_counts[word >> shift & 255]);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&counts[item], group_counts[item]);
}
