// Counts keys in a table of 65,536 words, with atomics in global memory.
kernel void tally(global uint *counts, global const uint *keys) {
    atomic_inc(&counts[keys[get_global_id(0)] % 65536]);
}
