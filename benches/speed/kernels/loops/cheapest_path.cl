// The cheapest way down a grid of costs, by dynamic programming over two rows in local memory.
// launch: --global 128 --local 128 --arg buf:i32:128 --arg buf:i32:6144:random=0..10 --arg i32=48
#define WIDTH 128

kernel void cheapest_path(global int *totals, global const int *costs, int rows) {
    local int best[2][WIDTH];
    int x = get_local_id(0);
    best[0][x] = costs[x];
    for (int row = 1; row < rows; row++) {
        barrier(CLK_LOCAL_MEM_FENCE);
        local int *previous = best[(row - 1) % 2];
        int least = previous[x];
        if (x > 0)
            least = min(least, previous[x - 1]);
        if (x < WIDTH - 1)
            least = min(least, previous[x + 1]);
        best[row % 2][x] = least + costs[row * WIDTH + x];
    }
    totals[x] = best[(rows - 1) % 2][x];
}
