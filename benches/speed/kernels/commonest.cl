// How often the commonest value comes in a run of 6-bit numbers, counted in a private array.
kernel void commonest(global uint *out, global const uint *in, int count) {
    uint counts[64] = {0};
    int id = get_global_id(0), ids = get_global_size(0);
    uint most = 0;
    for (int i = 0; i < count; i++)
        most = max(most, ++counts[in[i * ids + id] % 64]);
    out[id] = most;
}
