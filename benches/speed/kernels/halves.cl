// Scales and shifts 16-bit floats.
kernel void halves(global half *out, global const half *in) {
    size_t i = get_global_id(0);
    vstore_half(0.5f * vload_half(i, in) + 1.0f, i, out);
}
