// A damped wave.
kernel void ripple(global float *out, global const float *in) {
    int i = get_global_id(0);
    float x = in[i] + 0.001f * (i % 1000);
    out[i] = 2.0f + sin(3.0f * x) * exp(-0.1f * x) + 0.5f * tanh(x - 8.0f);
}
