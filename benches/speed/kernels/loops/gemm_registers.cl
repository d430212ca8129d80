// c = a * b through tiles in local memory, with 4 by 4 results in each work-item's registers.
// launch: --global 16,16 --local 16,16 --arg buf:f32:4096 --arg buf:f32:4096:random=-2..2
// launch: --arg buf:f32:4096:random=-2..2 --arg i32=64 --arg i32=64
#define SIDE 16
#define EACH 4
#define TILE (SIDE * EACH)
#define DEPTH 16

kernel __attribute__((reqd_work_group_size(SIDE, SIDE, 1)))
void gemm_registers(global float *c, global const float *a, global const float *b, int n, int k) {
    local float tile_a[DEPTH][TILE + 1];
    local float tile_b[DEPTH][TILE];
    int x = get_local_id(0);
    int y = get_local_id(1);
    int left = get_group_id(0) * TILE;
    int top = get_group_id(1) * TILE;
    float sums[EACH][EACH] = {{0}};
    for (int start = 0; start < k; start += DEPTH) {
        for (int i = 0; i < EACH; i++) {
            tile_a[x][y + i * SIDE] = a[(top + y + i * SIDE) * k + start + x];
            tile_b[y][x + i * SIDE] = b[(start + y) * n + left + x + i * SIDE];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int step = 0; step < DEPTH; step++)
            for (int i = 0; i < EACH; i++)
                for (int j = 0; j < EACH; j++)
                    sums[i][j] += tile_a[step][y + i * SIDE] * tile_b[step][x + j * SIDE];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int i = 0; i < EACH; i++)
        for (int j = 0; j < EACH; j++)
            c[(top + y + i * SIDE) * n + left + x + j * SIDE] = sums[i][j];
}
