// Interpolates in a table of 4,097 floats.
kernel void lookup(global float *out, global const uint *keys, global const float *table) {
    int i = get_global_id(0);
    uint at = keys[i] % 4096;
    float part = (keys[i] >> 28) / 16.0f;
    out[i] = table[at] + part * (table[at + 1] - table[at]);
}
