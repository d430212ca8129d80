// The edit distance of two texts, as a graph of kernels that events hold in order.
//
// The table of distances is cut into tiles, and each tile is a launch that waits for the one above it and the one to
// its left. A user event holds the whole graph back until the table's edges are written, and a marker joins its end.

#define TILE 64
#define TILES 8
#define LENGTH (TILE * TILES)

typedef global uint (*Table)[LENGTH + 1];

// A work-item for each row. At each step the group fills one antidiagonal.
void fill_tile(Table table, global const uchar *a, global const uchar *b, int top, int left) {
    int row = get_local_id(0), y = top + row;
    for (int column = -row; column < 2 * TILE - 1 - row; column++) {
        int x = left + column;
        if (column >= 0 && column < TILE)
            table[y + 1][x + 1] = min(table[y][x] + (a[y] != b[x]), min(table[y][x + 1], table[y + 1][x]) + 1);
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
}

// `result` gets the distance, whether any enqueue failed, and the profile of the last tile.
kernel void edit_distance(global const uchar *a, global const uchar *b, global uint *cells, global ulong *result) {
    Table table = (Table)cells;
    queue_t queue = get_default_queue();
    const int flags = CLK_ENQUEUE_FLAGS_NO_WAIT;
    int failed = 0;

    // The latest tile of each column. Before the first row, that is the gate.
    clk_event_t gate = create_user_event(), latest[TILES], finished;
    for (int column = 0; column < TILES; column++) {
        retain_event(gate);
        latest[column] = gate;
    }
    for (int row = 0; row < TILES; row++) {
        for (int column = 0; column < TILES; column++) {
            clk_event_t above_and_left[] = {latest[column], latest[max(column - 1, 0)]};
            failed |= enqueue_kernel(queue, flags, ndrange_1D(TILE, TILE), 2, above_and_left, &latest[column], ^{
                fill_tile(table, a, b, row * TILE, column * TILE);
            });
            release_event(above_and_left[0]);
        }
    }
    capture_event_profiling_info(latest[TILES - 1], CLK_PROFILING_COMMAND_EXEC_TIME, result + 2);
    failed |= enqueue_marker(queue, TILES, latest, &finished);
    failed |= enqueue_kernel(queue, flags, ndrange_1D(1), 1, &finished, NULL, ^{ result[0] = table[LENGTH][LENGTH]; });
    for (int column = 0; column < TILES; column++)
        release_event(latest[column]);
    release_event(finished);

    // Enqueued last, and the first to run.
    failed |= enqueue_kernel(queue, flags, ndrange_1D(1), ^{
        for (uint i = 0; i <= LENGTH; i++)
            table[0][i] = table[i][0] = i;
        set_user_event_status(gate, CL_COMPLETE);
        release_event(gate);
    });
    result[1] = failed != CLK_SUCCESS;
}
