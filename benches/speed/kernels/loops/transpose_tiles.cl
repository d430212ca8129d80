// Transposes a matrix through tiles in local memory, with several rows for each work-item.
// launch: --global 64,16 --local 32,8 --arg buf:f32:3600 --arg buf:f32:3600:random=-100..100
// launch: --arg i32=60 --arg i32=60
#define TILE 32

kernel void transpose_tiles(global float *out, global const float *in, int width, int height) {
    local float tile[TILE][TILE + 1];
    int x = get_local_id(0);
    int left = get_group_id(0) * TILE;
    int top = get_group_id(1) * TILE;
    for (int y = get_local_id(1); y < TILE; y += get_local_size(1))
        if (left + x < width && top + y < height)
            tile[y][x] = in[(top + y) * width + left + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int y = get_local_id(1); y < TILE; y += get_local_size(1))
        if (top + x < height && left + y < width)
            out[(left + y) * height + top + x] = tile[x][y];
}
