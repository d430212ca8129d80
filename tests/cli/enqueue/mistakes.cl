// Each kernel takes a buffer of zeros, and is launched as one work-item unless it says otherwise.
#include "common.h"

kernel void unset(global int *out) {
    clk_event_t gate = create_user_event(), first;
    for (int i = 0; i < 3; i++)
        enqueue_kernel(QUEUE, NO_WAIT, ONE, 1, &gate, &first, ^{ out[0] = 1; });
    enqueue_kernel(QUEUE, NO_WAIT, ONE, 1, &first, NULL, ^{ out[0] = 2; });
    enqueue_marker(QUEUE, 1, &gate, &first);
}

// A grandchild waits for its own parent, which waits for it.
kernel void circle(global ulong *out) {
    clk_event_t own;
    enqueue_kernel(QUEUE, NO_WAIT, ONE, 0, NULL, &own, ^{
        clk_event_t parent = __builtin_astype((global void *)out[0], clk_event_t);
        enqueue_kernel(QUEUE, NO_WAIT, ONE, 1, &parent, NULL, ^{});
    });
    out[0] = (ulong)__builtin_astype(own, global void *);
}

void descend(global int *out, int left) {
    if (left == 0)
        out[5000] = 1;
    else
        enqueue_kernel(QUEUE, NO_WAIT, ndrange_1D(left), ^{ if (get_global_id(0) == 0) descend(out, left - 1); });
}

kernel void deep(global int *out) { descend(out, 20); }

kernel void released(global int *out) {
    clk_event_t event = create_user_event();
    release_event(event);
    enqueue_kernel(QUEUE, NO_WAIT, ONE, 1, &event, NULL, ^{});
}

kernel void bad_profile(global int *out) {
    clk_event_t event;
    enqueue_kernel(QUEUE, NO_WAIT, ONE, 0, NULL, &event, ^{});
    capture_event_profiling_info(event, CLK_PROFILING_COMMAND_EXEC_TIME, (global int *)64);
}

// Enqueues a block, and then stores over a word of the queue, or of that block's arguments if `at` is negative.
kernel void overwrite(global int *out, int at, int value) {
    enqueue_kernel(QUEUE, NO_WAIT, ndrange_1D(4), ^(local void *lds) { *out = *(local int *)lds; }, 64);
    global int *queue = __builtin_astype(QUEUE, global int *);
    global int *arguments = *(global int *global *)(queue + (64 + 104) / 4);
    *(at < 0 ? arguments + ~at / 4 : queue + at / 4) = value;
}

void branch(global int *out, int left) {
    add(out, 1);
    clk_event_t event;
    if (left > 0 && enqueue_kernel(QUEUE, NO_WAIT, ndrange_1D(2), 0, NULL, &event, ^{ branch(out, left - 1); }) == 0)
        release_event(event);
}

// Far more launches and events than the queue holds at once.
kernel void tree(global int *out, int depth) { branch(out, depth); }

// Each of many work-items has a child waiting, with an event.
kernel void wide(global int *out) {
    clk_event_t event;
    add(out, enqueue_kernel(QUEUE, NO_WAIT, ONE, 0, NULL, &event, ^{ add(out + 1, 1); }));
}
