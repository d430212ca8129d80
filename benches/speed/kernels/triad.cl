// STREAM's triad, on vectors of four floats.
kernel void triad(global float4 *out, global const float4 *a, global const float4 *b) {
    size_t i = get_global_id(0);
    out[i] = a[i] + 2.0f * b[i];
}
