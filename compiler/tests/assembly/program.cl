// A bit of everything that shows in an assembly file: calls, data with pointers, LDS, printf and an enqueued block.
global int counter = 3;
global int *pointer = &counter;
global long zeroed[100];
constant float table[] = {1, 2, 3, 4};

__attribute__((noinline)) static float pick(int index) {
    return table[index & 3] + counter;
}

kernel void parent(global float *out, local float *shared, int n) {
    for (int i = 0; i < n; i++) {
        shared[i] = pick(i) * *pointer;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = sqrt(shared[get_local_id(0)]) + zeroed[n];
    printf("n is %d\n", n);
    // llvm-mc 22 refuses the sections that clang 22 writes for a block.
#if __clang_major__ < 22
    enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(1), ^{ out[0] = n; });
#endif
}
