// Encodes each three bytes as four letters.
// launch: --global 128 --local 64 --arg buf:u8:8000 --arg buf:u8:6000:random=0..256 --arg u32=2000
constant char ALPHABET[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

kernel void base64(global char *letters, global const uchar *bytes, uint triples) {
    for (size_t i = get_global_id(0); i < triples; i += get_global_size(0)) {
        uint bits = bytes[3 * i] << 16 | bytes[3 * i + 1] << 8 | bytes[3 * i + 2];
        for (int j = 0; j < 4; j++)
            letters[4 * i + j] = ALPHABET[bits >> (18 - 6 * j) & 63];
    }
}
