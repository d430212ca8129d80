#define ENQUEUE(items, block) enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(items), block)

// Below each work-item are a kernel of 100 work-items, 100 kernels of 1,000, and 100,000 that are empty.
kernel void launches(void) {
    ENQUEUE(100, ^{ ENQUEUE(1000, ^{ ENQUEUE(1, ^{}); }); });
}
