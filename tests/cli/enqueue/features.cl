// Each kernel takes a buffer of zeros, and is launched as one work-item unless it says otherwise.
#include "common.h"

// 128 work-items. With either waiting flag, a child sees what all of its parent's group wrote.
kernel void flags(global int *out) {
    int id = get_global_id(0);
    if (id < 3)
        enqueue_kernel(QUEUE, id, ndrange_1D(128), ^{ add(out + id, id ? out[3 + get_global_id(0)] : 1); });
    out[3 + id] = id;
}

// For each axis: the sum of the global ids, the largest group id, the sum of the local sizes, the size and the offset.
void survey(global int *out) {
    out[0] = get_work_dim();
    for (uint axis = 0; axis < 3; axis++) {
        global int *row = out + 1 + 5 * axis;
        add(row, get_global_id(axis));
        __atomic_fetch_max(row + 1, (int)get_group_id(axis), __ATOMIC_RELAXED);
        add(row + 2, get_local_size(axis));
        row[3] = get_global_size(axis);
        row[4] = get_global_offset(axis);
    }
}

kernel void shapes(global int *out) {
    size_t offset[] = {100, 20, 3}, size[] = {13, 7, 5}, group[] = {4, 3, 2};
    ndrange_t ranges[] = {
        ndrange_1D(130),  ndrange_1D(13, 4),       ndrange_1D(100, 13, 4),
        ndrange_2D(size), ndrange_2D(size, group), ndrange_2D(offset, size, group),
        ndrange_3D(size), ndrange_3D(size, group), ndrange_3D(offset, size, group),
    };
    for (int i = 0; i < 9; i++)
        enqueue_kernel(QUEUE, NO_WAIT, ranges[i], ^{ survey(out + 16 * i); });
    enqueue_kernel(QUEUE, NO_WAIT, ndrange_1D(0, 64), ^{ survey(out); });
}

kernel void local_memory(global int *out) {
    clk_event_t first;
    void (^reverse)(local void *, local void *) = ^(local void *bytes, local void *words) {
        int id = get_local_id(0);
        ((local char *)bytes)[id] = id;
        ((local int *)words)[id] = 1000 * id;
        meet();
        add(out + id, ((local char *)bytes)[69 - id] + ((local int *)words)[69 - id] + (size_t)words % 16);
    };
    enqueue_kernel(QUEUE, NO_WAIT, ndrange_1D(140, 70), reverse, 70, 280);
    enqueue_kernel(QUEUE, NO_WAIT, ndrange_1D(70, 70), 0, NULL, &first, reverse, 71, 60000);
    enqueue_kernel(QUEUE, NO_WAIT, ONE, 1, &first, NULL, ^(local void *unused) { out[70] = out[0]; }, 4);
    release_event(first);
}

// More than the 1,088 bytes that ROCm's runtime allows.
typedef struct { int values[300]; } Large;

kernel void captures(global int *out) {
    char small = out[0] + 7;
    int16 aligned = (int16)(small) + (int16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    double wide = small * 0.5;
    Large large;
    for (int i = 0; i < 300; i++)
        large.values[i] = i * small;
    enqueue_kernel(QUEUE, NO_WAIT, ONE, ^{ out[0] = small; });
    enqueue_kernel(QUEUE, NO_WAIT, ONE, ^{ out[1] = aligned.s0 + aligned.sf + small + (int)(wide * 2); });
    enqueue_kernel(QUEUE, NO_WAIT, ONE, ^{ out[2] = large.values[1] + large.values[299]; });
}

void fibonacci(global int *out, int n) {
    if (n < 2)
        add(out, n);
    else
        enqueue_kernel(QUEUE, NO_WAIT, ndrange_1D(2), ^{ fibonacci(out, n - 1 - (int)get_global_id(0)); });
}

// An event completes only when the whole tree below it has.
kernel void recursion(global int *out) {
    clk_event_t tree;
    enqueue_kernel(QUEUE, NO_WAIT, ONE, 0, NULL, &tree, ^{ fibonacci(out, 10); });
    enqueue_kernel(QUEUE, NO_WAIT, ONE, 1, &tree, NULL, ^{ out[1] = out[0]; });
    release_event(tree);
}

// The kernels are enqueued in another order than the events let them run in.
kernel void events(global int *out) {
    clk_event_t gate = create_user_event(), done[2], all;
    out[1] = is_valid_event(gate);
    enqueue_kernel(QUEUE, NO_WAIT, ONE, 0, NULL, &done[0], ^{
        clk_event_t list[] = {gate};
        enqueue_kernel(QUEUE, NO_WAIT, ONE, 1, list, NULL, ^{ step(out, 2); });
        release_event(gate);
    });
    enqueue_kernel(QUEUE, NO_WAIT, ONE, 1, done, &done[1], ^{ step(out, 3); });
    enqueue_marker(QUEUE, 2, done, &all);
    enqueue_kernel(QUEUE, NO_WAIT, ONE, 1, &all, NULL, ^{ step(out, 4); });
    retain_event(gate);
    enqueue_kernel(QUEUE, NO_WAIT, ONE, ^{
        step(out, 1);
        set_user_event_status(gate, CL_COMPLETE);
        release_event(gate);
    });
    release_event(done[0]);
    release_event(done[1]);
    release_event(all);
}

// A marker without a wait list, in a child.
kernel void bare_marker(global int *out) {
    enqueue_kernel(QUEUE, NO_WAIT, ONE, ^{
        clk_event_t gate = create_user_event(), all;
        enqueue_kernel(QUEUE, NO_WAIT, ONE, 1, &gate, NULL, ^{ step(out, 2); });
        enqueue_marker(QUEUE, 0, NULL, &all);
        enqueue_kernel(QUEUE, NO_WAIT, ONE, 1, &all, NULL, ^{ step(out, 3); });
        enqueue_kernel(QUEUE, NO_WAIT, ONE, ^{
            step(out, 1);
            set_user_event_status(gate, CL_COMPLETE);
        });
    });
}

// Failure spreads along wait lists, without waiting for the rest of them.
kernel void failure(global int *out) {
    clk_event_t list[] = {create_user_event(), create_user_event()}, skipped, marker;
    clk_event_t doomed = list[1];
    enqueue_kernel(QUEUE, NO_WAIT, ONE, 2, list, &skipped, ^{ step(out, 8); });
    enqueue_marker(QUEUE, 1, &skipped, &marker);
    enqueue_kernel(QUEUE, NO_WAIT, ONE, 1, &marker, NULL, ^{ step(out, 9); });
    enqueue_kernel(QUEUE, NO_WAIT, ONE, ^{
        step(out, 1);
        set_user_event_status(doomed, -5);
        clk_event_t failed = doomed;
        enqueue_kernel(QUEUE, NO_WAIT, ONE, 1, &failed, NULL, ^{ step(out, 7); });
    });
}

// The profile is asked for before its kernel has run, and again after.
kernel void profiling(global ulong *out) {
    clk_event_t timed;
    enqueue_kernel(QUEUE, NO_WAIT, ONE, 0, NULL, &timed, ^{ enqueue_kernel(QUEUE, NO_WAIT, ONE, ^{}); });
    capture_event_profiling_info(timed, CLK_PROFILING_COMMAND_EXEC_TIME, out);
    enqueue_kernel(QUEUE, NO_WAIT, ONE, 1, &timed, NULL, ^{
        capture_event_profiling_info(timed, CLK_PROFILING_COMMAND_EXEC_TIME, out + 2);
        release_event(timed);
    });
}

kernel void queries(global int *out) {
    out[0] = get_kernel_work_group_size(^{});
    out[1] = get_kernel_preferred_work_group_size_multiple(^{});
    enqueue_kernel(QUEUE, NO_WAIT, ndrange_1D(out[0], out[0]), ^{ add(out + 2, 1); });
}

// ROCm's libraries have no sub-group queries, and give every error the same code.
#ifndef STOCK_ONLY
kernel void sub_groups(global int *out) {
    size_t size[] = {100, 100}, group[] = {13, 10};
    ndrange_t large = ndrange_2D(size, group), small = ndrange_1D(100, 20);
    out[0] = get_kernel_sub_group_count_for_ndrange(large, ^{});
    out[1] = get_kernel_max_sub_group_size_for_ndrange(large, ^{});
    out[2] = get_kernel_max_sub_group_size_for_ndrange(small, ^{});
}

kernel void error_codes(global int *out) {
    clk_event_t list[65] = {CLK_NULL_EVENT};
    void (^with_lds)(local void *) = ^(local void *lds) { out[9] = 1; };
    queue_t none = CLK_NULL_QUEUE;
    out[0] = enqueue_kernel(none, NO_WAIT, ONE, ^{ out[9] = 1; });
    out[1] = enqueue_kernel(QUEUE, NO_WAIT, ndrange_1D(512, 512), with_lds, 4);
    out[2] = enqueue_kernel(QUEUE, NO_WAIT, ndrange_1D(512, 0), with_lds, 4);
    out[3] = enqueue_kernel(QUEUE, NO_WAIT, ndrange_1D(1ul << 32), with_lds, 4);
    out[4] = enqueue_kernel(QUEUE, NO_WAIT, ONE, 1, list, NULL, with_lds, 4);
    out[5] = enqueue_marker(QUEUE, 1, NULL, list);
    out[6] = enqueue_marker(QUEUE, 65, list, list);
    out[7] = enqueue_kernel(QUEUE, NO_WAIT, ONE, with_lds, 0);
    out[8] = enqueue_kernel(QUEUE, NO_WAIT, ONE, with_lds, 65537);
}
#endif

// With queues of 32. Each has room of its own, and an event of one can be waited for in another.
kernel void queues(global int *out, queue_t first, queue_t second) {
    clk_event_t event;
    enqueue_kernel(second, NO_WAIT, ONE, 0, NULL, &event, ^{ step(out, 1); });
    enqueue_kernel(first, NO_WAIT, ONE, 1, &event, NULL, ^{ step(out, 2); });
    release_event(event);
    for (int i = 0; i < 40; i++)
        out[1] += enqueue_kernel(second, NO_WAIT, ONE, ^{ add(out + 3, 1); }) == CLK_SUCCESS;
    for (int i = 0; i < 40; i++)
        out[2] += enqueue_kernel(QUEUE, NO_WAIT, ONE, ^{ add(out + 3, 1); }) == CLK_SUCCESS;
}

// With queues of 32. A full queue gives an error code, and what did fit runs.
kernel void overflow(global int *out) {
    for (int i = 0; i < 33; i++)
        out[0] = enqueue_kernel(QUEUE, NO_WAIT, ONE, ^{ add(out + 1, 1); });
}

kernel void no_events(global int *out) {
    clk_event_t event;
    for (int i = 0; i < 40; i++)
        out[1] += is_valid_event(create_user_event());
    out[0] = enqueue_kernel(QUEUE, NO_WAIT, ONE, 0, NULL, &event, ^{ out[2] += 10; });
    enqueue_kernel(QUEUE, NO_WAIT, ONE, ^{ out[2] += 1; });
}
