// The median of each run of 32 words, by an insertion sort in a private array.
kernel void median(global uint *out, global const uint *in, int count) {
    uint sorted[64];
    int id = get_global_id(0);
    for (int i = 0; i < count; i++) {
        uint value = in[id * count + i];
        int at = i;
        for (; at > 0 && sorted[at - 1] > value; at--)
            sorted[at] = sorted[at - 1];
        sorted[at] = value;
    }
    out[id] = sorted[count / 2];
}
