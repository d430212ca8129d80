// Encrypts blocks of 64 bytes with the rounds of ChaCha.
// launch: --global 128 --local 64 --arg buf:u32:4096:random=0..4294967296
// launch: --arg buf:u32:16:random=0..4294967296 --arg i32=20 --arg u32=256
static void quarter_round(uint *x, int a, int b, int c, int d) {
    x[a] += x[b];
    x[d] = rotate(x[d] ^ x[a], 16u);
    x[c] += x[d];
    x[b] = rotate(x[b] ^ x[c], 12u);
    x[a] += x[b];
    x[d] = rotate(x[d] ^ x[a], 8u);
    x[c] += x[d];
    x[b] = rotate(x[b] ^ x[c], 7u);
}

kernel void chacha(global uint *data, constant uint *key, int rounds, uint blocks) {
    for (uint block = get_global_id(0); block < blocks; block += get_global_size(0)) {
        uint start[16];
        uint x[16];
        for (int i = 0; i < 16; i++)
            x[i] = start[i] = i == 12 ? block : key[i];
        for (int round = 0; round < rounds; round += 2) {
#pragma unroll
            for (int i = 0; i < 4; i++)
                quarter_round(x, i, 4 + i, 8 + i, 12 + i);
#pragma unroll
            for (int i = 0; i < 4; i++)
                quarter_round(x, i, 4 + (i + 1) % 4, 8 + (i + 2) % 4, 12 + (i + 3) % 4);
        }
        for (int i = 0; i < 16; i++)
            data[16 * block + i] ^= x[i] + start[i];
    }
}
