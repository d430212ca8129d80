// One of many objects. The benchmark gives each copy its own numbers in place of the two placeholders.
float shape_NEXT(float x);

__attribute__((noinline)) float shape_SELF(float x) { return sin(x) * x + 1; }

kernel void blur_SELF(global float *out, global const float *in, int width) {
    size_t at = get_global_id(1) * width + get_global_id(0);
    float sum = in[at] + in[at + 1] + in[at + width] + in[at + width + 1];
#ifdef CALLS
    sum = shape_NEXT(sum);
#endif
    out[at] = sum / 4;
}
