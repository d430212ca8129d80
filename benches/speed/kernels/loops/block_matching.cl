// For each 8 by 8 block of a frame, the shift with the least sum of absolute differences.
// launch: --global 8,8 --local 8,8 --arg buf:i32:64 --arg buf:u8:5184:random=0..256
// launch: --arg buf:u8:5184:random=0..256 --arg i32=72 --arg i32=4
#define BLOCK 8

kernel void block_matching(global int *shifts, global const uchar *frame, global const uchar *previous,
                           int pitch, int range) {
    int corner = (get_global_id(1) * pitch + get_global_id(0)) * BLOCK;
    uint least = UINT_MAX;
    int best = 0;
    for (int dy = 0; dy < range; dy++)
        for (int dx = 0; dx < range; dx++) {
            uint sum = 0;
            for (int y = 0; y < BLOCK; y++)
                for (int x = 0; x < BLOCK; x++)
                    sum += abs_diff(frame[corner + y * pitch + x], previous[corner + (y + dy) * pitch + x + dx]);
            if (sum < least) {
                least = sum;
                best = dy * range + dx;
            }
        }
    shifts[get_global_id(1) * get_global_size(0) + get_global_id(0)] = best;
}
