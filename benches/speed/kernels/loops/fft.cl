// A Fourier transform of each group's points, by radix-2 butterflies in local memory.
// launch: --global 256 --local 128 --arg buf:f32:1024:random=-2..2 --arg local:2048 --arg i32=8
static uint reversed(uint index, int bits) {
    uint result = 0;
    for (int bit = 0; bit < bits; bit++)
        result = result << 1 | (index >> bit & 1);
    return result;
}

kernel void fft(global float2 *signal, local float2 *points, int stages) {
    uint item = get_local_id(0);
    uint count = 1u << stages;
    signal += get_group_id(0) * count;
    for (uint i = item; i < count; i += get_local_size(0))
        points[reversed(i, stages)] = signal[i];
    for (uint span = 1; span < count; span *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        uint place = item & (span - 1);
        uint first = 2 * (item - place) + place;
        float angle = -M_PI_F * place / span;
        float2 twiddle = (float2)(native_cos(angle), native_sin(angle));
        float2 even = points[first];
        float2 odd = points[first + span];
        float2 turned = (float2)(odd.x * twiddle.x - odd.y * twiddle.y, odd.x * twiddle.y + odd.y * twiddle.x);
        points[first] = even + turned;
        points[first + span] = even - turned;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = item; i < count; i += get_local_size(0))
        signal[i] = points[i];
}
