// A filter with a finite impulse response on 16-bit samples, in fixed point with saturation.
// launch: --global 256 --local 64 --arg buf:i16:256 --arg buf:i16:320:random=-8000..8000
// launch: --arg buf:i16:63:random=-2000..2000 --arg i32=63
kernel void fir_filter(global short *out, global const short *samples, global const short *taps,
                       int count) {
    int first = get_global_id(0);
    int sum = 1 << 14;
#pragma unroll 8
    for (int i = 0; i < count; i++)
        sum += samples[first + i] * taps[count - 1 - i];
    out[first] = convert_short_sat(sum >> 15);
}
