// Quicksort in which each partition is a launch, and enqueues the sorting of its two sides.
//
// Keys move back and forth between `keys` and `spare`, and end in `keys`.

#define GROUP 256
// A range of at most this many keys is sorted in LDS by one work-group.
#define SMALL 2048

typedef struct {
    global uint *keys, *spare;
    // For the partition that starts at each multiple of SMALL, how many keys have gone left and right.
    global atomic_uint *counters;
    global int *status;
} Buffers;

// A bitonic sort, over the next power of two.
void sort_small(global const uint *from, global uint *to, uint count, local uint *tile) {
    uint id = get_local_id(0), size = 2u << (31 - clz(count - 1 | 1));
    for (uint i = id; i < size; i += GROUP)
        tile[i] = i < count ? from[i] : UINT_MAX;
    for (uint run = 2; run <= size; run *= 2) {
        for (uint gap = run / 2; gap > 0; gap /= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            for (uint pair = id; pair < size / 2; pair += GROUP) {
                uint i = 2 * pair - (pair & (gap - 1)), a = tile[i], b = tile[i + gap];
                bool is_rising = (i & run) == 0;
                tile[i] = is_rising ? min(a, b) : max(a, b);
                tile[i + gap] = is_rising ? max(a, b) : min(a, b);
            }
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = id; i < count; i += GROUP)
        to[i] = tile[i];
}

void check(Buffers buffers, int code) {
    if (code != CLK_SUCCESS)
        *buffers.status = code;
}

// Sorts `count` keys from `start`, which are now in `from`. One work-item calls it.
void sort(Buffers buffers, global uint *from, uint start, uint count) {
    queue_t queue = get_default_queue();
    const int flags = CLK_ENQUEUE_FLAGS_WAIT_KERNEL;
    if (count == 0)
        return;
    if (count <= SMALL) {
        check(buffers, enqueue_kernel(queue, flags, ndrange_1D(GROUP, GROUP), ^(local void *tile) {
            sort_small(from + start, buffers.keys + start, count, tile);
        }, (uint)(SMALL * sizeof(uint))));
        return;
    }

    global uint *to = from == buffers.keys ? buffers.spare : buffers.keys;
    global atomic_uint *left = buffers.counters + 2 * (start / SMALL), *right = left + 1;
    uint a = from[start], b = from[start + count / 2], c = from[start + count - 1];
    uint pivot = max(min(a, b), min(max(a, b), c));
    atomic_init(left, 0);
    atomic_init(right, 0);

    clk_event_t partitioned;
    int code = enqueue_kernel(queue, flags, ndrange_1D(start, count, GROUP), 0, NULL, &partitioned, ^{
        uint key = from[get_global_id(0)];
        if (key < pivot)
            to[start + atomic_fetch_add_explicit(left, 1, memory_order_relaxed)] = key;
        else if (key > pivot)
            to[start + count - 1 - atomic_fetch_add_explicit(right, 1, memory_order_relaxed)] = key;
    });
    check(buffers, code);
    if (code != CLK_SUCCESS)
        return;

    check(buffers, enqueue_kernel(queue, flags, ndrange_1D(1), 1, &partitioned, NULL, ^{
        uint below = atomic_load(left), above = atomic_load(right);
        // What is left between the two sides equals the pivot.
        check(buffers, enqueue_kernel(get_default_queue(), flags, ndrange_1D(start + below, count - below - above, GROUP), ^{
            buffers.keys[get_global_id(0)] = pivot;
        }));
        sort(buffers, to, start, below);
        sort(buffers, to, start + count - above, above);
    }));
    release_event(partitioned);
}

kernel void quicksort(global uint *keys, global uint *spare, global atomic_uint *counters, global int *status, uint count) {
    sort((Buffers){keys, spare, counters, status}, keys, 0, count);
}
