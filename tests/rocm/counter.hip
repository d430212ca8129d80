// Compiled twice, so that a program has two bundles and the second must move when the first shrinks.
#include <hip/hip_runtime.h>

#include <cstdio>

static __global__ void multiply(int *value) { *value *= FACTOR; }

int NAME(int value) {
    int *memory;
    if (hipMalloc(&memory, sizeof value) || hipMemcpy(memory, &value, sizeof value, hipMemcpyHostToDevice)) return -1;
    multiply<<<1, 1>>>(memory);
    return hipMemcpy(&value, memory, sizeof value, hipMemcpyDeviceToHost) ? -1 : value;
}

#if FACTOR == 3
int twice(int);

// Unwinding needs the tables that lie behind the bundles.
extern "C" int report() {
    try {
        throw NAME(twice(7));
    } catch (int result) {
        return std::printf("%d\n", result) < 0;
    }
}
#endif
