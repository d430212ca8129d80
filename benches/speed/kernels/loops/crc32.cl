// The CRC-32 of each message, by a table that the group first builds in local memory.
// launch: --global 128 --local 64 --arg buf:u32:128 --arg buf:u8:12800:random=0..256 --arg u32=100
kernel void crc32(global uint *checks, global const uchar *messages, uint length) {
    local uint table[256];
    for (uint byte = get_local_id(0); byte < 256; byte += get_local_size(0)) {
        uint remainder = byte;
        for (int bit = 0; bit < 8; bit++)
            remainder = remainder & 1 ? remainder >> 1 ^ 0xedb88320 : remainder >> 1;
        table[byte] = remainder;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    global const uchar *message = messages + get_global_id(0) * length;
    uint check = ~0u;
    for (uint i = 0; i < length; i++)
        check = table[(check ^ message[i]) & 255] ^ check >> 8;
    checks[get_global_id(0)] = ~check;
}
