// Prints the milliseconds that some children take: `children COUNT ROUNDS_OF_WORK device|host`.
#include <hip/hip_runtime.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>

__global__ void leaf(unsigned *out, int rounds) {
    if (rounds == 0) return;
    unsigned value = threadIdx.x;
    for (int round = 0; round < rounds; round++) value = value * 1664525 + (value >> 7) + round;
    out[threadIdx.x] = value;
}

extern "C" __global__ void parent(unsigned *out, int count, int rounds) {
    for (int index = threadIdx.x; index < count; index += blockDim.x) {
        // Empty children share the block's stream, and so run in order.
        if (rounds == 0) leaf<<<1, 1>>>(out, 0);
        else leaf<<<1, 64, 0, hipStreamFireAndForget>>>(out + 64 * index, rounds);
    }
}

int main(int, char **arguments) {
    int count = atoi(arguments[1]), rounds = atoi(arguments[2]);
    unsigned *out;
    if (hipMalloc(&out, 256 * count)) return 1;
    double best = 1e9;
    for (int trial = 0; trial < 5; trial++) {
        auto start = std::chrono::steady_clock::now();
        if (arguments[3][0] == 'd') parent<<<1, 64>>>(out, count, rounds);
        // Without launches from the device, the host waits for each kernel to learn what comes next.
        for (int index = 0; arguments[3][0] == 'h' && index < count; index++) {
            leaf<<<1, 1>>>(out, rounds);
            if (hipStreamSynchronize(nullptr)) return 1;
        }
        if (hipDeviceSynchronize()) return 1;
        best = std::min(best, std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
    }
    printf("%f\n", best);
}
