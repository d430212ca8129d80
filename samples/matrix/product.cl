// c = a * b for square matrices whose side is a multiple of the tile's.
// Each work-group loads a tile of a and one of b into LDS, so that it reads each element from memory only once.

#define TILE 16

__attribute__((reqd_work_group_size(TILE, TILE, 1)))
kernel void product(global float *c, global const float *a, global const float *b, uint side) {
    local float a_tile[TILE][TILE], b_tile[TILE][TILE];
    uint column = get_global_id(0), row = get_global_id(1), x = get_local_id(0), y = get_local_id(1);

    float sum = 0;
    for (uint start = 0; start < side; start += TILE) {
        a_tile[y][x] = a[row * side + start + x];
        b_tile[y][x] = b[(start + y) * side + column];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint k = 0; k < TILE; k++) sum = fma(a_tile[y][k], b_tile[k][x], sum);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    c[row * side + column] = sum;
}
