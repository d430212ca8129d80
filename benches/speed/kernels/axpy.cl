// Two streams in and one out.
kernel void axpy(global float *out, global const float *a, global const float *b, int n) {
    int i = get_global_id(0);
    if (i < n)
        out[i] = a[i] + 3.0f * b[i];
}
