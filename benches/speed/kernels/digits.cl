// The sum of each word's digits, in a base that the compiler does not know.
kernel void digits(global uint *out, global const uint *in, uint base) {
    int i = get_global_id(0);
    uint sum = 0;
    for (uint rest = in[i]; rest != 0; rest /= base)
        sum += rest % base;
    out[i] = sum;
}
