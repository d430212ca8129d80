// Each work-item enqueues a kernel whose 1,000 work-items each enqueue an empty one.
kernel void launches(void) {
    enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(1000), ^{
        enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(1), ^{});
    });
}
