// Breadth-first search in which the device sizes each level, so that the host launches once and reads nothing back.

#define UNREACHED UINT_MAX

typedef struct {
    // The edges of vertex v are targets[starts[v]] up to targets[starts[v + 1]].
    global const uint *starts, *targets;
    global atomic_uint *depths;
    // The vertices in the order that they were reached, and how many there are. A level is a run of them.
    global uint *reached;
    global atomic_uint *count;
    global int *status;
} Search;

void reach(Search search, uint vertex, uint depth) {
    uint unreached = UNREACHED;
    if (atomic_compare_exchange_strong(search.depths + vertex, &unreached, depth))
        search.reached[atomic_fetch_add(search.count, 1)] = vertex;
}

// Expands the level that starts at `first`, with a work-item for each of its vertices, and then goes on to the next.
void expand(Search search, uint first, uint depth) {
    uint end = atomic_load(search.count);
    if (end == first)
        return;
    int code = enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(first, end - first, 64), ^{
        uint vertex = search.reached[get_global_id(0)];
        for (uint edge = search.starts[vertex]; edge < search.starts[vertex + 1]; edge++)
            reach(search, search.targets[edge], depth + 1);
        if (get_global_id(0) != first)
            return;
        // The flag holds this back until the whole level has been expanded.
        int code = enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(1), ^{
            expand(search, end, depth + 1);
        });
        if (code != CLK_SUCCESS)
            *search.status = code;
    });
    if (code != CLK_SUCCESS)
        *search.status = code;
}

kernel void breadth_first(global const uint *starts, global const uint *targets, global atomic_uint *depths,
                          global uint *reached, global atomic_uint *count, global int *status) {
    Search search = {starts, targets, depths, reached, count, status};
    reach(search, 0, 0);
    expand(search, 0, 0);
}
